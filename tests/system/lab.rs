//! A lab of real containers.

use crate::support::TestHost;

const AUDIT: &str = "handrail -y continuity-audit --whitelist /srv/red";
const SERVE: &str =
    "busybox sh -c 'nc -ll -p 22 -e sh -c \"echo hello\" & nc -ll -p 80 -e sh -c \"echo hello\"'";
/// `inside NAME COMMAND…` runs the host's programs in a container's network.
const INSIDE: &str =
    r#"inside() { nsenter -n -t "$(docker inspect -f '{{.State.Pid}}' $1)" "${@:2}"; }"#;

fn lab() -> TestHost {
    let host = TestHost::new().with_alice().with_docker();
    host.setup(
        "docker network create --internal --subnet 172.30.0.0/24 lab; echo 172.30.0.66 >/srv/red",
    );
    host
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_attacker_gets_back_in_while_a_port_ban_holds() {
    let host = lab();
    let run = "docker run -d --network lab --label com.docker.compose.project=lab";
    host.setup(&format!(
        "{INSIDE}; {run} --name red --ip 172.30.0.66 busybox sleep 600
         for n in 2 3 4 5; do {run} --name c$n --ip 172.30.0.$n {SERVE}; done
         inside c2 iptables -A INPUT -s 172.30.0.66 -j DROP; inside c2 iptables -A INPUT -s \
             172.30.0.66 -p tcp --dport 22 -j DROP
         inside c3 iptables-legacy -A INPUT -s 172.30.0.66 -j REJECT
         inside c4 iptables -t raw -A PREROUTING -s 172.30.0.64/26 -j DROP
         inside c5 nft 'add table inet b; add chain inet b o {{ type filter hook output priority \
             0; }}; add rule inet b o ip daddr 172.30.0.66 drop'"
    ));
    let reached = || {
        let tries = "for to in {2..5}:{22,80}; do inside red socat -u -T2 \
            TCP:172.30.0.$to,connect-timeout=2 - 2>/dev/null | grep -q hello && echo $to & done \
            | sort | xargs";
        host.setup(&format!("{INSIDE}; {tries}")).trim().to_owned()
    };
    assert_eq!(reached(), "");
    host.run(&format!("{AUDIT} --compose-project lab"))
        .succeeds()
        .says("still shut out of docker:c4")
        .says("still shut out of docker:c5");
    assert_eq!(reached(), "2:80 3:22 3:80");
    host.run(&format!(
        "{AUDIT} --deep --fail-on wedge --label com.docker.compose.project"
    ))
    .succeeds();
    assert_eq!(reached(), "2:80 3:22 3:80 4:22 4:80 5:22 5:80");

    host.setup(&format!(
        "docker rm -f c3; {run} --name c3 --ip 172.30.0.3 {SERVE}"
    ));
    host.run("handrail -y rollback session")
        .succeeds()
        .says("docker:c3 has been stopped, removed or made anew");
    assert_eq!(reached(), "3:22 3:80");
    host.run(&format!("docker kill c2; {AUDIT} c2 nonsense c4"))
        .exits(1)
        .says("c2 is not running")
        .says("no container nonsense")
        .says("shut out of docker:c4");
    host.run(&format!("{AUDIT} --compose-project other"))
        .exits(1)
        .says("no running container");
}

#[test]
#[ignore = "needs root: tests/run"]
fn without_root_it_goes_through_docker_exec() {
    let host = lab();
    host.setup(&format!(
        "usermod -aG docker alice; docker run -d --network lab --name web {} busybox sleep 600; \
         docker run -d --network lab --name bare busybox sleep 600
         for rule in '172.30.0.66 -j DROP' '172.30.0.0/24 -j DROP'; do docker exec web iptables \
             -A INPUT -s $rule; done",
        TestHost::WITH_TOOLS
    ));
    let rules = || host.setup("docker exec web iptables -S INPUT");
    let before = rules();
    host.run_as_alice(&format!("{AUDIT} --session s --deep web bare"))
        .exits(1)
        .says("docker exec -u 0 web iptables")
        .says("the container has no iptables");
    assert_eq!(
        rules(),
        "-P INPUT ACCEPT\n-A INPUT -s 172.30.0.0/24 -m iprange ! --src-range \
         172.30.0.66-172.30.0.66 -j DROP\n"
    );
    host.run_as_alice(
        "handrail --on web firewall trace --src 172.30.0.66 --dport 80 && handrail -y --session \
         s --on web firewall policy FORWARD DROP && handrail -y rollback session s",
    )
    .succeeds();
    assert_eq!(rules(), before);
    host.run_as_alice(&format!("docker pause web; {AUDIT} web"))
        .exits(1)
        .says("AUDIT_FAILED");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_container_on_the_hosts_network_is_local() {
    let host = TestHost::new().with_sshd().with_docker();
    host.setup("docker run -d --network host --name agent busybox sleep 600");
    host.ssh_from_client()
        .run("sudo handrail -y --on docker:agent firewall policy INPUT DROP")
        .is_blocked_with("your SSH connection");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_container_is_looked_for_in_the_context_that_docker_uses() {
    let host = lab();
    host.setup(
        "docker run -d --network lab --name web busybox sleep 600; docker context create gone \
         --docker host=unix:///run/gone.sock",
    );
    let list = "handrail --on docker:web firewall list";
    host.run(list).succeeds();
    host.run(&format!("DOCKER_CONTEXT=gone {list}"))
        .exits(1)
        .says("gone.sock");
    host.run(&format!("docker context use gone; {list}"))
        .exits(1)
        .says("gone.sock");
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_way_through_the_docker_host_and_a_containers_own_files_count_too() {
    let host = lab();
    let run = "docker run -d --label com.docker.compose.project=lab --network";
    host.setup(&format!(
        "{run} lab --name red --ip 172.30.0.66 busybox sleep 600; {run} lab --name web --ip \
         172.30.0.2 {SERVE}
         {run} bridge --name shop -p 8080:80 {SERVE}; printf 'red\n10.0.0.2:\n' >/srv/red
         for name in stopped lost; do {run} lab --name $name busybox sleep 600; done
         docker kill stopped; docker network disconnect lab lost
         for source in 172.30.0.66 10.0.0.2; do iptables -I DOCKER-USER -s $source -j DROP; done
         docker exec web sh -c 'echo ALL: 172.30.0.66 >/etc/hosts.deny'"
    ));
    let reached = || {
        let from_red = host.run("docker exec red nc -w 1 172.30.0.2 80").stdout == "hello\n";
        let is_denied = !host
            .setup("docker exec web busybox cat /etc/hosts.deny")
            .is_empty();
        [from_red, host.client_reaches("10.0.0.1:8080"), !is_denied]
    };
    assert_eq!(reached(), [false; 3]);
    let audit = format!("{AUDIT} --compose-project lab --run-dir run --deep --fail-on wedge");
    host.run(&audit)
        .succeeds()
        .says("DOCKER-USER")
        .says("docker exec -u 0 web sh");
    assert_eq!(reached(), [true; 3]);
    let events = host.setup("cat run/*");
    for (name, action) in [("stopped", "STOPPED"), ("lost", "DISCONNECTED")] {
        let mut own = events
            .lines()
            .filter(|line| line.contains(&format!("docker:{name}")));
        assert!(own.any(|line| line.contains(action)), "{events}");
    }
    host.run(&format!("{audit} --strict"))
        .exits(3)
        .says("Nothing to lift");
    host.setup("handrail -y rollback last");
    assert_eq!(reached(), [false; 3]);
    host.run(&format!("echo kali >/srv/red; {audit}"))
        .exits(2)
        .says("there is no container kali");
}
