//! `guard --live`: a command on the host itself, under a checkpoint and a timer.

use crate::support::{TestHost, quote};

fn live(flags: &str, script: &str) -> String {
    format!(
        "sudo handrail {flags} guard --live -- sh -c {}",
        quote(script)
    )
}

#[test]
#[ignore = "needs root: tests/run"]
fn it_asks_first_and_the_difference_is_pending_until_it_is_kept() {
    let host = TestHost::new().with_sshd().with_docker();
    let admin = host.ssh_from_client();
    let before = host.state("/etc");
    let script =
        "docker volume create made; echo on >/etc/new.conf; iptables -A INPUT -s 192.0.2.1 -j DROP";
    admin
        .run(&format!("sudo handrail -y guard -- sh -c '{script}'"))
        .is_blocked_with("guard --live");
    admin
        .run(&live("-n", script))
        .succeeds()
        .says("not other files, packages");
    admin.run(&live("", script)).exits(4);
    assert_eq!(
        host.state("/etc") + &host.setup("docker volume ls -q"),
        before
    );

    let ran = admin
        .run(&live("-y --json --session live", script))
        .succeeds();
    assert!(ran.stderr.contains("made\n"), "{}", ran.stderr);
    assert_eq!(ran.json()["status"], "pending");
    assert_eq!(ran.json()["steps"].as_array().unwrap().len(), 2);
    admin.run("sudo handrail status").says("Pending");
    admin.run("sudo handrail keep").succeeds();
    host.setup("handrail drift; iptables -A INPUT -s 192.0.2.2 -j DROP");
    admin
        .run("sudo handrail -y rollback session live")
        .succeeds();
    host.setup("iptables -D INPUT -s 192.0.2.2 -j DROP");
    assert_eq!(host.state("/etc"), before);

    for late in [
        "sleep 2; touch /etc/late",
        "setsid -f sh -c 'sleep 2; touch /etc/late'",
    ] {
        let script = format!("({late}) >/dev/null 2>&1 &");
        admin
            .run(&live("-y --revert-after 4s", &script))
            .succeeds()
            .says("yet to come");
        host.wait_until("test -e /etc/late");
        host.wait_until(
            "! test -e /etc/late && handrail --json status | grep -q '\"pending\": \\[\\]'",
        );
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_lockout_or_a_failure_is_undone_at_once() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let before = host.state("/etc /home");
    for (script, code) in [
        ("iptables -P INPUT DROP", 3),
        ("ip address flush dev eth0 to 10.0.0.1", 3),
        ("rm /etc/sudoers.d/alice", 3),
        ("rm -r /home/alice/.ssh", 3),
        ("kill $(cat /run/sshd.pid)", 3),
        ("touch /etc/half; false", 1),
    ] {
        admin.run(&live("-y", script)).exits(code);
        assert!(admin.has_access_within(10), "{script}");
        assert_eq!(host.state("/etc /home"), before, "{script}");
        host.setup("handrail status");
    }

    admin
        .run(&live("-y", "chmod 700 /home"))
        .is_blocked_with("no undo will mend that");
    host.setup("chmod 755 /home");
    admin
        .run("sudo handrail --revert-after 9m checkpoint create a; sudo chmod 700 /home; sudo handrail keep")
        .is_blocked_with("mend it by hand");
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_timer_counts_from_the_end_and_a_hung_command_is_stopped_first() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let slow = "touch /etc/first; sleep 5; mv /etc/first /etc/second";
    admin.run(&live("-y --revert-after 3s", slow)).succeeds();
    host.setup("ls /etc/second");
    host.wait_until("handrail status && ! test -e /etc/second");

    let stubborn = "trap '' TERM; while :; do touch /etc/again; sleep 0.1; done";
    admin
        .run(&live("-y --revert-after 1s", stubborn))
        .exits(1)
        .says("still running after 10s");
    host.setup("! pgrep -f '[t]ouch /etc/again' && ! test -e /etc/again");

    let locking = "iptables -P INPUT DROP; sleep 600";
    admin
        .run(&live("-y --revert-after 2s", locking))
        .is_blocked_with("while it still ran");
    assert!(admin.has_access_within(10));
}

#[test]
#[ignore = "needs root: tests/run"]
fn it_outlives_its_terminal_and_its_timer_outlives_it() {
    let host = TestHost::new();
    let talkative = "read -r word; echo $word >/etc/first; sleep 2; seq 99999; touch /etc/second";
    host.write("script", &live("-y", talkative));
    host.setup("tmux new -d 'bash script'; tmux send typed Enter");
    host.wait_until("grep -q typed /etc/first");
    host.setup("tmux kill-server");
    host.wait_until("test -e /etc/second && ! pgrep -f '[g]uard --live'");
    host.setup("handrail -y rollback last; ! test -e /etc/first");

    let endless = "while :; do touch /etc/again; sleep 0.1; done";
    host.start(&live("-y --revert-after 2s", endless), "test -e /etc/again");
    host.setup("pkill -9 -f '^handrail .*guard --live'");
    host.wait_until("handrail status && ! test -e /etc/again");
    host.setup("! pgrep -f '[t]ouch /etc/again'");
}
