//! The application probes, against real processes and sockets.

use serde_json::json;

use crate::support::TestHost;

fn warnings(host: &TestHost, operation: &str) -> serde_json::Value {
    host.run(&format!("handrail --json safeguard check {operation}"))
        .succeeds()
        .json()["warnings"]
        .clone()
}

#[test]
#[ignore = "needs root: tests/run"]
fn running_services_are_named_for_the_operations_that_concern_them() {
    let host = TestHost::new();
    host.start("nginx", "pgrep nginx");
    host.start("redis-server", "redis-cli ping");
    let database = "database connections may be affected (Redis on 6379)";
    let web = "web server traffic may be affected (nginx)";
    assert_eq!(
        warnings(&host, "firewall_iptables_add"),
        json!([database, web])
    );
    assert_eq!(warnings(&host, "harden SERVICE stop"), json!([web]));
    assert_eq!(warnings(&host, "harden umask"), json!([]));

    // No word of its name says so, but its steps touch the firewall.
    host.run(
        "iptables -P INPUT DROP; handrail -qy firewall add INPUT -j ACCEPT; handrail -n rollback last",
    )
    .says(database);
}

#[test]
#[ignore = "needs root: tests/run"]
fn docker_is_reported_with_up_to_five_names() {
    let host = TestHost::new().with_docker();
    let idle = host
        .run("handrail -n firewall add FORWARD -j DROP")
        .succeeds();
    assert!(
        !idle.transcript().contains("Docker containers"),
        "{}",
        idle.transcript()
    );
    host.setup(
        "for name in {1..6}; do docker run -d --network none --name c$name busybox sleep 600; done",
    );
    assert_eq!(
        warnings(&host, "container"),
        json!([
            "Docker containers may be affected (6 containers running: c1, c2, c3, c4, c5 and 1 \
             more)"
        ])
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_probe_that_hangs_or_fails_is_a_warning_and_never_stops_a_change() {
    let host = TestHost::new().with_docker();
    host.setup("pkill -STOP -x dockerd; mkfifo .mcp.json");
    host.run("handrail -y --strict firewall add FORWARD -j DROP")
        .succeeds()
        .says("Docker containers may be affected (its socket exists)")
        .says("the probe for Docker failed: it took more than its one second")
        .says("the probe for MCP servers failed");
}

#[test]
#[ignore = "needs root: tests/run"]
fn under_sudo_the_home_and_uid_are_the_invoking_users() {
    let host = TestHost::new().with_alice();
    host.setup(
        r#"mkdir -p /home/alice/.vscode /run/user/1000 /srv/project
           touch /run/user/1000/vscode-ipc-1.sock
           echo '{"mcpServers": {"a": {}, "b": {}}}' >/home/alice/.mcp.json
           printf '\xef\xbb\xbf{"mcpServers": {"c": {}}}\r\n' >/srv/project/.mcp.json"#,
    );
    host.start(
        "python3 -c 'import time; time.sleep(600)' mcp-server",
        "pgrep -x python3",
    );
    let ran = host.run_as_alice("cd /srv/project; sudo handrail safeguard check");
    insta::assert_snapshot!(ran.succeeds().transcript(), @r"
    APPLICATION  DETECTED  DETAIL
    VS Code      yes       ~/.vscode exists, 1 IPC socket
    Docker       no
    MCP servers  yes       3 configured, 1 running
    Databases    no
    Web servers  no
    ");
    host.run_as_alice("sudo handrail safeguard check harden umask")
        .succeeds()
        .says("VS Code")
        .says("No blockers");
    assert_eq!(warnings(&host, "harden umask"), json!([]));
}

#[test]
#[ignore = "needs root: tests/run"]
fn look_alikes_are_not_detected() {
    let host = TestHost::new();
    host.setup("touch nginx.conf mcp.py; cp /bin/sleep /bin/unicode; cp /bin/sleep /bin/code");
    host.start("tail -f nginx.conf mcp.py", "pgrep -x tail");
    host.start("unicode 600", "pgrep -x unicode");
    assert_eq!(warnings(&host, "firewall add"), json!([]));

    host.start("code 600", "pgrep -x code");
    assert_eq!(
        warnings(&host, "anything"),
        json!(["VS Code is in use here (its process runs)"])
    );
}
