//! A warning is worth reading, and a preview fits a screen.

use serde_json::json;

use crate::support::TestHost;

#[test]
#[ignore = "needs root: tests/run"]
fn an_application_is_named_only_if_the_change_may_touch_it() {
    let host = TestHost::new();
    host.start("nginx", "ss -Hltn sport = 80 | grep -q .");
    host.listen_on(5432);
    let preview = |rule: &str| {
        host.run(&format!("handrail -n firewall add {rule}"))
            .succeeds()
    };
    preview("INPUT -i lo -j ACCEPT").does_not_say("Warning");
    preview("INPUT -p tcp --dport 80 -j DROP")
        .says("web server traffic")
        .does_not_say("database");
    preview("OUTPUT -p tcp --syn -j DROP")
        .says("web server traffic")
        .says("database");
    let safety = &preview("INPUT -i lo -j ACCEPT --json").json()["safety"];
    assert_eq!(safety["impacted_apps"], json!(["Databases", "Web servers"]));
    host.run("handrail safeguard check firewall add")
        .says("web server traffic");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_long_preview_is_a_line_for_each_thing_asked_with_the_findings_above_the_prompt() {
    let host = TestHost::new();
    let rules = (1..=30).map(|number| format!("firewall add INPUT -i a{number} -j DROP\n"));
    host.write(
        "plan",
        &format!("{}firewall add INPUT -i b\n", String::from_iter(rules)),
    );
    let mut terminal = host.terminal("handrail apply plan");
    let shown = terminal.exp_string("Apply this change? (d shows").unwrap();
    assert!(
        shown.contains("line 30: firewall add INPUT -i a30 -j DROP") && !shown.contains("iptables"),
        "{shown}"
    );
    assert!(
        shown.contains("In all: 31 steps") && shown.trim().ends_with("neither accepts nor drops"),
        "{shown}"
    );
    terminal.send_line("d").unwrap();
    let shown = terminal.exp_string("Apply this change?").unwrap();
    assert!(
        shown.contains("-D INPUT -i a30") && shown.trim().ends_with("neither accepts nor drops"),
        "{shown}"
    );
    terminal.send_line("y").unwrap();
    terminal.exp_string("Applied").unwrap();

    let again = host.run("handrail -y apply plan").succeeds().transcript();
    assert_eq!(
        again.to_lowercase().matches("nothing to do").count(),
        1,
        "{again}"
    );
    assert!(
        host.run("handrail -n firewall ufw enable")
            .transcript()
            .lines()
            .count()
            < 15
    );
    host.run("handrail -nv firewall ufw enable")
        .says("+:ufw-user-input");
}

#[test]
#[ignore = "needs root: tests/run"]
fn quiet_prints_only_what_went_wrong() {
    let host = TestHost::new();
    for line in [
        "-y firewall add INPUT -i a",
        "-y firewall add INPUT -i a",
        "-n harden umask 027",
        "backup create /etc/hosts",
    ] {
        assert_eq!(
            host.run(&format!("handrail -q {line}"))
                .succeeds()
                .transcript(),
            "",
            "{line}"
        );
    }
    let blocked = host
        .run("handrail -qn --protect 10.0.0.2:22 firewall policy INPUT DROP")
        .exits(3);
    assert!(
        blocked.stdout.is_empty() && blocked.stderr.starts_with("Error:"),
        "{blocked:?}"
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_trace_leaves_out_the_jumps_that_decide_nothing() {
    let host = TestHost::new();
    host.setup("ufw allow 22; ufw --force enable");
    let trace = |flag: &str| {
        host.run(&format!(
            "handrail firewall trace --src 10.0.0.2 --dport 22 {flag}"
        ))
    };
    trace("")
        .says("-j ufw-user-input")
        .says("--dport 22 -j ACCEPT")
        .does_not_say("logging")
        .does_not_say("not-local");
    trace("-v").says("ufw-before-logging-input");
    trace("--json").says("ufw-before-logging-input");
}

#[test]
#[ignore = "needs root: tests/run"]
fn failed_checks_are_listed_alone_and_a_waived_one_shows_its_reason() {
    let host = TestHost::new();
    let failed = host
        .run("handrail --json compliance check --failed")
        .exits(3)
        .json();
    let checks = failed["checks"].as_array().unwrap();
    assert!(checks.iter().all(|check| check["status"] == "fail"));
    let ids = Vec::from_iter(checks.iter().map(|check| check["id"].as_str().unwrap()));
    let waivers = String::from_iter(ids.iter().map(|id| format!("'{id}' = 'a lab host'\n")));
    host.setup("mkdir /etc/handrail");
    host.write(
        "/etc/handrail/config.toml",
        &format!("[waivers]\n{waivers}ssh.nonsense = 'a'\n"),
    );
    host.run("handrail compliance check --plan plan")
        .succeeds()
        .says("waived: a lab host")
        .says("0 fail")
        .says(&format!("{} waived", ids.len()))
        .says("'ssh.nonsense', which is no check");
    host.run("grep ^handrail plan").exits(1);
    host.write(
        "/etc/handrail/config.toml",
        &format!("[waivers]\n'{}' = ' '\n", ids[0]),
    );
    host.run("handrail compliance check")
        .exits(2)
        .says("has no reason");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_su_stack_that_works_for_the_wheel_group_is_not_critical() {
    let host = TestHost::new().with_carol();
    host.write(
        "/etc/pam.d/su",
        "auth required pam_wheel.so trust use_uid group=sudo\nauth [success=1 default=ignore] pam_unix.so\n\
         auth requisite pam_deny.so\naccount required pam_unix.so\nsession required pam_unix.so\n",
    );
    host.setup(
        "usermod -aG sudo carol; echo right | setpriv --reuid carol --regid carol \
        --init-groups su carol -c true",
    );
    host.run("handrail pam check su")
        .succeeds()
        .says("members_only");
}
