//! `active-response`, as Wazuh's execd runs it.

use crate::support::{Ran, TestHost};

/// Keeps the pipe open, and answers `check_keys` with `$3`.
const EXECD: &str = r#"execd() {
    cd /var/ossec; coproc active-response/bin/firewall-drop; pid=$COPROC_PID
    echo '{"version":1,"command":"'$1'","parameters":{"alert":{"data":{"srcip":"'$2'"}}}}' \
        >&${COPROC[1]}
    read -r keys <&${COPROC[0]} && echo "$keys" && [[ $3 ]] &&
        echo '{"version":1,"command":"'$3'"}' >&${COPROC[1]}
    wait $pid
}; execd"#;

fn agent() -> TestHost {
    let host = TestHost::new();
    host.setup(
        "mkdir -p /var/ossec/{active-response/bin,etc/lists}; cd /var/ossec; ln -s \
         /usr/local/bin/handrail active-response/bin/firewall-drop; echo 10.0.0.9 \
         >etc/lists/active-response-whitelist",
    );
    host
}

fn execd(host: &TestHost, words: &str) -> Ran {
    host.run(&format!("{EXECD} {words}"))
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_ban_is_made_once_and_deleting_it_leaves_the_admins_own() {
    let host = agent();
    host.setup(
        "iptables -A INPUT -s 10.0.0.2 -j DROP; handrail -y --revert-after 1h firewall policy \
         FORWARD DROP",
    );
    execd(&host, "add 10.0.0.2 abort")
        .succeeds()
        .says(r#""command":"check_keys","parameters":{"keys":["10.0.0.2"]}"#);
    assert_eq!(host.rules("INPUT").len(), 1);
    for answer in ["continue", "continue", ""] {
        execd(&host, &format!("add 10.0.0.2 {answer}")).succeeds();
        assert_eq!(host.rules("INPUT").len(), 2);
    }
    host.setup("rm /var/ossec/etc/lists/*");
    for _ in 0..2 {
        execd(&host, "delete 10.0.0.2")
            .succeeds()
            .does_not_say("check_keys");
        assert_eq!(host.rules("INPUT"), ["-s 10.0.0.2/32 -j DROP"]);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_whitelisted_address_is_skipped_and_recorded_and_a_network_is_refused() {
    let host = agent();
    let before = host.firewall();
    execd(&host, "add ::ffff:10.0.0.9 continue").succeeds();
    host.run("handrail history").says("10.0.0.9 is whitelisted");
    execd(&host, "add 0.0.0.0/0 continue").exits(2);
    assert_eq!(host.firewall(), before);
    execd(&host, "add fd00::2 continue").succeeds();
    assert!(host.firewall().contains("fd00::2/128"));
}

#[test]
#[ignore = "needs root: tests/run"]
fn wazuh_5_is_understood() {
    let host = agent();
    for (command, address, rules) in [
        ("enable", "10.0.0.9", 0),
        ("enable", "10.0.0.2", 1),
        ("disable", "10.0.0.2", 0),
    ] {
        let message = serde_json::json!({
            "wazuh": { "active_response": { "name": "block-ip", "type": "stateful" } },
            "source": { "ip": address, "port": 4444 },
            "command": command,
        });
        host.setup(&format!("echo '{message}' | handrail active-response"));
        assert_eq!(host.rules("INPUT").len(), rules);
    }
}
