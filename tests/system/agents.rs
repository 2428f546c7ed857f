//! `handrail mcp` and `approve`, through the official Python client.

use serde_json::{Value, json};

use crate::support::TestHost;

const REVISIONS: [&str; 2] = ["2025-06-18", "newest"];
const LOCAL: &str = "newest asks handrail mcp";

#[track_caller]
fn assert_says(result: &Value, words: &str) {
    assert!(
        result.to_string().contains(words),
        "no {words:?} in {result}"
    );
}

#[track_caller]
fn assert_status(result: &Value, status: &str) {
    assert_eq!(result["status"], status, "{result}");
}

/// Runs `handrail approve` at a terminal, types `keys`, and gives all that was shown.
fn approve(host: &TestHost, result: &Value, keys: &str) -> String {
    let hint = result["error"]["hint"].as_str().unwrap();
    let command = &hint[hint.find("handrail ").unwrap()..];
    let mut terminal = host.terminal(&format!("cd /; {command}; echo \"exit $?\""));
    let mut shown = String::new();
    for key in keys.chars() {
        shown += &terminal.exp_string("[y/N]").unwrap();
        terminal.send_line(&key.to_string()).unwrap();
    }
    shown + &terminal.exp_eof().unwrap()
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_person_approves_each_change_which_is_made_once_and_names_the_client() {
    let host = TestHost::new();
    let mut sessions = Vec::new();
    for (revision, spoken) in REVISIONS.into_iter().zip(["2025-06-18", "2026-07-28"]) {
        let mut agent = host.agent(&format!("{revision} asks handrail mcp"));
        assert_eq!(agent.greeting["revision"], spoken);
        let tools = agent.greeting["tools"].as_array().unwrap().iter();
        let hints = tools.map(|tool| json!([tool["name"], tool["annotations"]["readOnlyHint"]]));
        assert_eq!(
            Value::from_iter(hints),
            json!([["inspect", true], ["preview", true], ["apply", false]])
        );
        assert_says(&agent.greeting["instructions"], "firewall open|close");
        assert!(agent.greeting["instructions"].as_str().unwrap().len() < 2048);
        assert_says(&agent.inspect("firewall add --help")["help"], "--dport");

        let preview = agent.preview("firewall add INPUT -i a -j DROP --reason why");
        assert_status(&preview, "previewed");
        assert!(agent.questions.is_empty());
        assert_eq!(
            host.setup("stat -c '%a %U' /run/handrail/previews/*"),
            "700 root\n"
        );
        for answer in [
            json!({"action": "decline"}),
            json!({"action": "cancel"}),
            json!({"action": "accept", "content": {"approve": false}}),
            json!({"action": "accept", "content": {}}),
        ] {
            let yes = std::mem::replace(&mut agent.answer, answer);
            let refused = agent.apply(&preview);
            assert_eq!(refused["exit_code"], 4);
            assert_says(&refused["error"]["hint"], "handrail approve ");
            assert!(host.rules("INPUT").is_empty());
            agent.answer = yes;
        }
        let applied = agent.apply(&preview);
        assert_status(&applied, "applied");
        assert!(
            agent.question().contains("-I INPUT -i a -j DROP"),
            "{}",
            agent.question()
        );
        assert_eq!(
            agent.questions[0]["requestedSchema"]["properties"]["approve"]["type"],
            "boolean"
        );
        assert_eq!(host.rules("INPUT"), ["-i a -j DROP"]);
        assert_eq!(agent.apply(&preview)["error"]["code"], "not_found");

        let id = applied["operation_id"].as_str().unwrap();
        host.run(&format!("handrail history show {id}"))
            .says("test-agent 1.0")
            .says("why");
        assert_status(&agent.change("rollback session"), "applied");
        assert!(host.rules("INPUT").is_empty());
        sessions.push(applied["session_id"].clone());
    }
    assert_ne!(sessions[0], sessions[1]);
}

#[test]
#[ignore = "needs root: tests/run"]
fn without_elicitation_a_person_approves_at_a_terminal() {
    let host = TestHost::new();
    for revision in REVISIONS {
        let mut agent = host.agent(&format!(
            "{revision} mute handrail --state-dir /srv/state mcp --with guard"
        ));
        let waiting = agent.change("firewall add INPUT -i a -j DROP");
        assert!(approve(&host, &waiting, "n").contains("exit 4"));
        assert_eq!(agent.apply(&waiting)["error"]["code"], "not_found");

        let waiting = agent.change("firewall add INPUT -i a -j DROP");
        let id = waiting["operation_id"].as_str().unwrap();
        host.run(&format!("handrail approve {id} --yes"))
            .exits(2)
            .says("takes no --yes");
        host.run(&format!("echo y | handrail approve {id}"))
            .exits(4)
            .says("no terminal");
        assert_eq!(
            agent.preview(&format!("approve {id}"))["error"]["code"],
            "not_offered"
        );
        assert!(host.rules("INPUT").is_empty());
        let shown = approve(&host, &waiting, "y");
        assert!(
            shown.contains("test-agent 1.0 asks to run") && shown.contains("exit 0"),
            "{shown}"
        );
        assert_eq!(shown.matches("-I INPUT").count(), 1, "{shown}");
        assert_eq!(host.rules("INPUT"), ["-i a -j DROP"]);

        let unrehearsed = agent.preview("guard -- touch made");
        assert_says(&agent.apply(&unrehearsed), "not been rehearsed");
        assert!(approve(&host, &unrehearsed, "yy").contains("exit 0"));
        host.setup("test -e /root/made");
        assert_status(&agent.preview("rollback session"), "previewed");
        host.setup(
            "handrail --state-dir /srv/state -y rollback session $(handrail --state-dir /srv/state \
             history sessions | grep -om1 'mcp-[0-9a-f]*'); ! test -e /root/made",
        );
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_preview_is_not_applied_once_the_host_has_moved_or_its_time_is_up() {
    let host = TestHost::new();
    let mut agent = host.agent("newest asks handrail mcp --with guard");
    host.setup("iptables -A INPUT -i a -j DROP; echo one >/srv/a");
    for (line, meanwhile) in [
        ("firewall delete INPUT 1", "iptables -I INPUT -i b -j DROP"),
        ("harden banner --text new", "echo theirs >/etc/issue"),
        ("guard -- sh -c 'echo two >>/srv/a'", "echo theirs >/srv/a"),
    ] {
        let preview = agent.preview(line);
        host.setup(meanwhile);
        let before = host.state("/etc /srv");
        let moved = agent.apply(&preview);
        assert_eq!(moved["exit_code"], 3, "{moved}");
        assert_says(&moved["error"], "preview it again");
        assert_eq!(host.state("/etc /srv"), before);
    }
    let preview = agent.preview("firewall add INPUT -i c -j DROP");
    host.setup("touch -d '-16 minutes' /run/handrail/previews/*");
    assert_says(&agent.apply(&preview)["error"], "15 minutes");
    assert_eq!(host.setup("ls -A /run/handrail/previews"), "");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_cancelled_call_or_a_dead_client_leaves_nothing_half_made() {
    let host = TestHost::new();
    host.before_each_iptables_command(
        "[[ $* != *'-I INPUT'*'-i b'* ]] || { touch /run/midway; sleep $(cat /run/pause); }",
    );
    let plan = "firewall add INPUT -i a -j DROP\nfirewall add INPUT -i b -j DROP\nfirewall add INPUT -i c -j DROP";
    for (revision, die) in [
        (REVISIONS[0], false),
        (REVISIONS[1], false),
        (REVISIONS[0], true),
        (REVISIONS[1], true),
    ] {
        // The SDK waits five seconds for calls in flight before the server ends.
        host.write("/run/pause", if die { "7" } else { "1" });
        let mut agent = host.agent(&format!("{revision} asks handrail mcp"));
        let id = agent.preview_with("apply -", Some(plan))["operation_id"].clone();
        let call = json!({
            "tool": "apply", "arguments": {"operation_id": id}, "interrupt_at": "/run/midway", "die": die,
        });
        assert_eq!(agent.send(call), Value::Null);
        host.wait_until("! pgrep -f 'mcp --cal[l]'");
        assert_eq!(host.statuses()[0], "failed", "{revision} {die}");
        assert!(host.rules("INPUT").is_empty());
        if !die {
            assert_eq!(agent.inspect("status")["needs_recovery"], false);
        }
        assert_eq!(
            host.setup("rm /run/midway; ls -A /run/handrail/previews"),
            ""
        );
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_ssh_connection_is_protected_and_allowed_changes_go_through_under_a_timer() {
    let host = TestHost::new().with_plain_sshd();
    host.write(
        "/etc/sudoers.d/alice",
        "alice ALL=(root) NOPASSWD: /usr/local/bin/handrail mcp *\n",
    );
    let login = host.ssh_from_client();
    let server = login.command(
        "",
        "sudo handrail mcp --allow 'firewall open' --allow 'firewall policy'",
    );
    for (revision, port) in REVISIONS.into_iter().zip([80, 81]) {
        let mut agent = host.agent(&format!("{revision} mute {server}"));
        let blocked = agent.preview("firewall add INPUT -p tcp --dport 22 -j DROP");
        assert_eq!(blocked["safety"]["blocker_codes"], json!(["lockout"]));
        assert_eq!(agent.apply(&blocked)["error"]["code"], "not_found");
        assert_eq!(
            agent.preview("firewall policy INPUT DROP --force")["error"]["code"],
            "not_offered"
        );

        host.setup(&format!("iptables -A INPUT -p tcp --dport {port} -j DROP"));
        for line in [
            "firewall close 99 --reason 'firewall open'",
            &format!("firewall open {port} --revert-after 9m"),
        ] {
            assert_eq!(agent.change(line)["exit_code"], 4, "{line}");
        }
        let kept = agent.change(&format!("firewall open {port}"));
        assert_status(&kept, "applied");
        assert!(
            kept["revert_at"].is_string() && kept["client"] == "10.0.0.2",
            "{kept}"
        );
        assert_eq!(agent.inspect("status")["pending"], json!([]));
        assert!(login.has_access_within(5));
    }

    // What no check can foresee is left to the timer.
    let mut agent = host.agent(&format!("newest mute {server}"));
    host.setup("iptables -A INPUT -p tcp --dport 82 -j DROP");
    host.before_each_iptables_command("[[ $* != *'-A INPUT'* ]] || echo closed >/etc/nologin");
    let pending = agent.change("firewall open 82");
    assert_status(&pending, "pending");
    assert_says(&pending["remarks"], "a trial login fails");
}

#[test]
#[ignore = "needs root: tests/run"]
fn nothing_that_only_root_may_read_is_read_out() {
    let host = TestHost::new();
    host.setup(
        r#"mkdir -m 700 /srv/private; echo hush-hush | tee /srv/private/a /srv/group >/dev/null; chmod 640 /srv/group
           echo '{"mcpServers": {"hush-hush": {"command": "a"}}}' >/srv/private/.mcp.json
           ln -s private/a /srv/link; mkfifo /srv/fifo; echo 'harden banner --file /srv/group' >/srv/plan
           handrail -y checkpoint create one --path /srv/private"#,
    );
    let backups = ["/srv/private/a", "/srv/group"].map(|path| host.back_up(path));
    host.setup("handrail -y guard -- sh -c 'echo more | tee -a /srv/private/a /srv/group'");
    let mut agent = host.agent(LOCAL);
    let guarded = agent.inspect("history")["operations"][0]["operation_id"].clone();
    let mut results = Vec::new();
    for line in [
        &format!("history show {guarded}"),
        &format!("backup diff {}", backups[0]),
        &format!("backup diff {}", backups[1]),
        "checkpoint diff one",
        "drift",
        "addon audit /srv/private/.mcp.json /srv/group /srv/private",
        "pam check ../../srv/group /srv/group",
    ] {
        results.push(agent.inspect(line));
    }
    for line in [
        &format!("rollback operation {guarded}"),
        &format!("backup restore {}", backups[1]),
        "checkpoint restore one",
        "container seccomp /srv/group --allow read",
        "apply /srv/link",
        "apply /srv/fifo",
        "apply /srv/plan",
        "cmdfilter run /srv/group",
        "continuity-audit local --whitelist /srv/group",
    ] {
        results.push(agent.preview(line));
    }
    for result in &results {
        assert!(!result.to_string().contains("hush-hush"), "{result}");
    }
    assert_says(&results[0], "not for everybody to read");
    assert_says(
        &agent.preview("harden sysctl net.ipv4.TCP_FASTOPEN_KEY=1"),
        "is a secret",
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn guard_and_edit_are_approved_before_the_rehearsal_and_apply_what_it_did() {
    let host = TestHost::new();
    let line = "guard -- sh -c 'head -c9 /dev/urandom | base64 | tee /srv/drawn'";
    assert_says(&host.agent(LOCAL).preview(line)["error"], "--with guard");
    for revision in REVISIONS {
        let mut agent = host.agent(&format!("{revision} asks handrail mcp --with guard,edit"));
        assert_eq!(
            agent.greeting["tools"][1]["annotations"]["readOnlyHint"],
            false
        );
        let recorded = host.statuses();
        let yes = std::mem::replace(&mut agent.answer, json!({"action": "decline"}));
        assert_eq!(agent.preview_with("apply -", Some(line))["exit_code"], 4);
        assert!(agent.question().contains(line));
        assert_eq!(host.statuses(), recorded);

        agent.answer = yes;
        let preview = agent.preview(line);
        assert!(agent.question().contains("asks to rehearse"));
        let drawn = preview["output"].as_str().unwrap();
        // A server without guard applies no preview of it.
        assert_eq!(
            host.agent(LOCAL).apply(&preview)["error"]["code"],
            "not_offered"
        );
        assert_status(&agent.apply(&preview), "applied");
        assert!(agent.question().contains(&format!("+{drawn}")));
        assert_eq!(host.setup("cat /srv/drawn"), drawn);

        let preview = agent.preview_with("edit /srv/drawn --from -", Some("edited\n"));
        assert!(agent.question().contains("| edited"));
        assert_status(&agent.apply(&preview), "applied");
        assert_eq!(host.setup("cat /srv/drawn"), "edited\n");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn each_kind_of_change_goes_from_preview_to_apply() {
    let host = TestHost::new().with_plain_sshd();
    host.setup(
        "echo a >/srv/a; echo 10.0.0.9 >/srv/red; echo 'firewall close 81' >/srv/plan
         iptables -A INPUT -s 10.0.0.9 -j DROP; chmod 755 /root",
    );
    let mut agent = host.agent(LOCAL);
    for line in [
        "continuity-audit local --whitelist /srv/red",
        "checkpoint create one",
        "backup create /srv/a",
        "apply /srv/plan",
        "firewall close 80 --revert-after 5m",
        "keep",
        "firewall ufw allow 22/tcp",
        "harden sysctl net.ipv4.tcp_syncookies=0 --persist",
        "harden permissions /srv/a --mode 600",
        "harden umask 027",
        "access ssh MaxAuthTries=5",
        "access password-policy --user bob --max-days 90",
        "access shell bob",
        "pam faillock --deny 5",
        "network mtls /srv/tls --server a --client b",
        "container seccomp /srv/profile.json --allow read --with-startup",
        "schedule create nightly --cron -- drift",
        "rollback last",
        "checkpoint restore one",
        "checkpoint delete one",
    ] {
        let result = agent.change(line);
        let is_made = result["status"] == "applied" || result["status"] == "pending";
        assert!(is_made && agent.questions.len() == 1, "{line}: {result}");
    }
    let checked = agent.inspect("compliance check --failed");
    assert!(
        checked["exit_code"] == 3 && checked["checks"][0]["status"] == "fail",
        "{checked}"
    );
    assert_eq!(
        agent.inspect("firewall ufw status")["status"],
        "Status: inactive"
    );
    let long = agent.inspect("history --limit 500");
    assert!(long.to_string().len() < 25_000);
    assert_says(&long["shortened"], "/operations: the first");
}
