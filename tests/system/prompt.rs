//! The prompt, on a real pseudo-terminal.

use rexpect::session::PtySession;

use crate::support::TestHost;

fn at_the_prompt(host: &TestHost, arguments: &str) -> PtySession {
    let mut terminal = host.terminal(&format!(
        "trap : INT; handrail {arguments}; echo \"exit $?\""
    ));
    terminal.exp_string("Rollback command").unwrap();
    terminal.exp_string("[y/N]").unwrap();
    terminal
}

/// Types `keys`, and gives all that is shown from then on.
fn answer(mut terminal: PtySession, keys: &str) -> String {
    terminal.send(keys).unwrap();
    terminal.flush().unwrap();
    terminal.exp_eof().unwrap()
}

#[test]
#[ignore = "needs root: tests/run"]
fn yes_applies() {
    let host = TestHost::new();
    for (keys, name) in [("y\n", "a"), (" YES \n", "b")] {
        let shown = answer(
            at_the_prompt(&host, &format!("firewall add INPUT -i {name} -j DROP")),
            keys,
        );
        assert!(
            shown.contains("Applied") && shown.contains("exit 0"),
            "{shown}"
        );
    }
    assert_eq!(host.rules("INPUT").len(), 2);
}

#[test]
#[ignore = "needs root: tests/run"]
fn no_enter_ctrl_c_and_ctrl_d_decline_and_are_recorded() {
    let host = TestHost::new();
    for keys in ["n\n", "\n", "\x03", "\x04", "no way\n"] {
        let shown = answer(at_the_prompt(&host, "firewall add INPUT -j DROP"), keys);
        assert!(
            shown.contains("nothing was changed") && shown.contains("exit 4"),
            "{keys:?}: {shown}"
        );
    }
    assert_eq!(host.statuses(), ["declined"; 5]);
    assert_eq!(host.rules("INPUT"), [""; 0]);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_piped_yes_and_force_are_no_confirmation() {
    let host = TestHost::new();
    host.run("echo y | handrail --force firewall add INPUT -j DROP")
        .exits(4)
        .says("add --yes");
    assert_eq!(host.rules("INPUT"), [""; 0]);
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_plan_is_shown_before_the_prompt_even_when_stdout_is_json_in_a_file() {
    let host = TestHost::new();
    answer(
        at_the_prompt(&host, "--json firewall add INPUT -j DROP >/tmp/out"),
        "y\n",
    );
    assert_eq!(host.run("cat /tmp/out").json()["status"], "applied");
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_rule_that_was_shown_is_deleted_even_if_its_number_changes_at_the_prompt() {
    for host in TestHost::each_backend() {
        host.setup("iptables -A INPUT -i a -j DROP; iptables -A INPUT -i b -j DROP");
        let terminal = at_the_prompt(&host, "firewall delete INPUT 2");
        // This would wait for ever if the prompt held the lock.
        host.setup("handrail -y firewall add INPUT -i new -j DROP");
        assert!(answer(terminal, "y\n").contains("-I INPUT 3 -i b -j DROP"));
        assert_eq!(host.rules("INPUT"), ["-i new -j DROP", "-i a -j DROP"]);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_change_that_became_needless_or_impossible_at_the_prompt_is_not_made() {
    let host = TestHost::new();
    let terminal = at_the_prompt(&host, "firewall add INPUT -j DROP");
    host.setup("iptables -A INPUT -j DROP; iptables -N bans");
    assert!(answer(terminal, "y\n").contains("Nothing to do"));

    let terminal = at_the_prompt(&host, "firewall add INPUT -j bans");
    host.setup("iptables -X bans");
    assert!(answer(terminal, "y\n").contains("exit 3"));
    assert_eq!(host.rules("INPUT"), ["-j DROP"]);
}

#[test]
#[ignore = "needs root: tests/run"]
fn colour_is_for_terminals_that_want_it() {
    let host = TestHost::new();
    let shown = |environment: &str| {
        host.terminal(&format!("{environment} handrail firewall add"))
            .exp_eof()
            .unwrap()
    };
    assert!(shown("").contains('\x1b') && !shown("NO_COLOR=1").contains('\x1b'));
    assert!(!host.run("handrail firewall add").stderr.contains('\x1b'));
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_change_that_has_become_pointless_or_impossible_at_the_prompt_is_not_made() {
    let host = TestHost::new();
    host.setup("iptables -N mine");
    let terminal = at_the_prompt(&host, "firewall add INPUT -i a -j DROP");
    host.setup("iptables -A INPUT -i a -j DROP");
    assert!(answer(terminal, "y\n").contains("Nothing to do"));

    let terminal = at_the_prompt(&host, "firewall add INPUT -j mine");
    host.setup("iptables -X mine");
    assert!(answer(terminal, "y\n").contains("exit 3"));
    assert_eq!(host.rules("INPUT"), ["-i a -j DROP"]);
}
