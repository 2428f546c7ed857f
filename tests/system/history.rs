//! What history can answer: who did what and why, whether it still holds, and undoing just that.

use crate::support::{TestHost, quote};

/// Makes a change, and gives its id.
fn make(host: &TestHost, words: &str) -> String {
    let made = host
        .run(&format!("handrail -y --json {words}"))
        .succeeds()
        .json();
    made["operation_id"].as_str().unwrap()[..8].into()
}

fn guard(script: &str) -> String {
    format!("guard -- sh -c {}", quote(script))
}

#[test]
#[ignore = "needs root: tests/run"]
fn undoing_the_older_of_two_changes_leaves_what_the_later_alone_would() {
    let nft = |rule| guard(&format!("nft add rule inet t c {rule}"));
    let restore =
        "iptables-save | sed 's/^COMMIT/-A INPUT -s 192.0.2.1 -j DROP\\n&/' | iptables-restore";
    let pairs: [[&str; 2]; 8] = [
        ["access ssh X11Forwarding=no", "access ssh MaxAuthTries=3"],
        [
            "harden sysctl net.ipv4.tcp_syncookies=0 --persist",
            "harden sysctl net.ipv4.ip_default_ttl=70 --persist",
        ],
        [
            "access password-policy --max-days 90",
            "access password-policy --warn-days 9",
        ],
        [
            &guard("useradd -r -u 801 eve"),
            &guard("useradd -r -u 802 fred"),
        ],
        [
            &guard("echo 10.0.0.7 a >>/etc/hosts"),
            &guard("echo 10.0.0.8 b >>/etc/hosts"),
        ],
        [&nft("tcp dport 25 drop"), &nft("tcp dport 26 drop")],
        [&guard(restore), "firewall add INPUT -s 192.0.2.2 -j DROP"],
        [
            "firewall ufw allow 80/tcp",
            "firewall ufw deny from 192.0.2.3",
        ],
    ];
    let host = TestHost::new();
    host.setup(
        "nft 'add table inet t; add chain inet t c'; ufw allow 22/tcp; ufw --force enable
         iptables -A INPUT -s 192.0.2.9 -j DROP",
    );
    let state = || {
        // Those are the copies that useradd makes.
        let all = host.state("/etc") + &host.all_rules();
        Vec::from_iter(
            all.lines()
                .filter(|line| !line.ends_with('-'))
                .map(String::from),
        )
    };
    for [older, later] in pairs {
        let before = state();
        make(&host, later);
        let alone = state();
        make(&host, "rollback last");
        let ids = [older, later].map(|words| make(&host, words));
        make(&host, &format!("rollback operation {}", ids[0]));
        assert_eq!(state(), alone, "{older}");
        host.run("handrail drift").succeeds();
        make(&host, &format!("rollback operation {}", ids[1]));
        assert_eq!(state(), before, "{later}");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_true_conflict_names_the_operation_in_the_way() {
    let host = TestHost::new();
    let [first, second, _] = ["MaxAuthTries=3", "MaxAuthTries=4", "X11Forwarding=no"]
        .map(|setting| make(&host, &format!("access ssh {setting}")));
    host.run(&format!("handrail -y rollback operation {first}"))
        .is_blocked_with(&format!("operation {second} (access ssh MaxAuthTries=4)"));
    make(&host, &format!("rollback operation {first} --force=drift"));
    host.run("sshd -T")
        .says("maxauthtries 6")
        .says("x11forwarding no");

    let hosts = make(&host, &guard("echo 10.0.0.7 a >>/etc/hosts"));
    host.setup("echo 10.0.0.8 by-hand >>/etc/hosts");
    host.run(&format!("handrail -y rollback operation {hosts}"))
        .is_blocked_with("add --merge");
    make(&host, &format!("rollback operation {hosts} --merge"));
    host.run("cat /etc/hosts")
        .says("by-hand")
        .does_not_say("10.0.0.7");

    let append = |text, path| make(&host, &guard(&format!("printf '{text}\\n' >>{path}")));
    let block = append("Match User bin\\nX11Forwarding yes", "/etc/ssh/sshd_config");
    let within = append("PermitEmptyPasswords yes", "/etc/ssh/sshd_config");
    host.run(&format!("handrail -y rollback operation {block}"))
        .is_blocked_with(&within);

    let format = append("log_format brief $status;", "/etc/nginx/conf.d/a.conf");
    append("access_log /dev/null brief;", "/etc/nginx/conf.d/b.conf");
    host.run(&format!("handrail -y rollback operation {format}"))
        .is_blocked_with("nginx would refuse");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rule_that_ufw_has_loaded_since_is_undone_live_too() {
    let host = TestHost::new().with_sshd();
    let [ssh, web, _] = ["allow 22", "allow 80", "enable"]
        .map(|words| make(&host, &format!("firewall ufw {words}")));
    let admin = host.ssh_from_client();
    let undo = |id| admin.run(&format!("sudo handrail -y rollback operation {id}"));
    undo(web).succeeds();
    host.run("iptables -S; ufw status")
        .says("dport 22")
        .does_not_say("80 ");
    undo(ssh).exits(3).says("port 22");
}

#[test]
#[ignore = "needs root: tests/run"]
fn one_line_of_a_plan_is_undone_alone() {
    let host = TestHost::new();
    let before = host.state("/etc");
    host.write(
        "web.plan",
        "# web\naccess ssh X11Forwarding=no\nfirewall add INPUT -s 192.0.2.1 -j DROP\naccess ssh MaxAuthTries=3\n",
    );
    let id = make(&host, "apply web.plan");
    let undo = |flags| host.run(&format!("handrail -y rollback operation {id} {flags}"));
    undo("--line 1").exits(2).says("no step from line 1");
    undo("--line 2").succeeds();
    host.run("sshd -T; iptables -S; handrail drift")
        .succeeds()
        .says("x11forwarding yes")
        .says("maxauthtries 3")
        .says("192.0.2.1");
    undo("").succeeds();
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn drift_names_what_was_undone_by_hand_and_not_what_was_replaced() {
    let host = TestHost::new().with_carol();
    host.setup("touch /srv/file; printf '[a]\\non=1\\n' >/srv/ini");
    for (words, by_hand, loss) in [
        (
            "firewall add INPUT -s 192.0.2.1 -j DROP",
            "iptables -F",
            "192.0.2.1",
        ),
        (
            "firewall policy FORWARD DROP",
            "iptables -P FORWARD ACCEPT",
            "FORWARD",
        ),
        (
            "harden sysctl net.ipv4.ip_default_ttl=70",
            "sysctl net.ipv4.ip_default_ttl=64",
            "no longer 70",
        ),
        (
            "harden permissions /srv/file --mode 600",
            "chmod 666 /srv/file",
            "/srv/file",
        ),
        ("access shell carol", "chsh -s /bin/bash carol", "carol"),
        (
            "access ssh MaxAuthTries=3",
            "echo MaxAuthTries 9 >/etc/ssh/sshd_config.d/00-0.conf",
            "00-0.conf",
        ),
        (
            &guard("echo 10.0.0.7 a >>/etc/hosts"),
            "sed -i /10.0.0.7/d /etc/hosts",
            "10.0.0.7 a",
        ),
        (
            &guard("printf '[b]\\non=1\\n' >>/srv/ini"),
            "sed -i '$d' /srv/ini",
            "on=1",
        ),
        (
            "access ssh MaxSessions=3",
            "printf 'Match all\\nMaxSessions 9\\n' >>/etc/ssh/sshd_config",
            "overrules",
        ),
        (
            "access password-policy --max-days 90",
            "echo PASS_MAX_DAYS 999 >>/etc/login.defs",
            "rival",
        ),
        (
            &guard("ip route add blackhole 192.0.2.9"),
            "ip route del 192.0.2.9",
            "192.0.2.9",
        ),
        (
            &guard("nft add table inet t"),
            "nft delete table inet t",
            "inet t",
        ),
    ] {
        let id = make(&host, words);
        host.setup("echo 10.0.0.9 other >>/etc/hosts; iptables -I INPUT -s 192.0.2.8 -j DROP");
        host.run("handrail drift").succeeds();
        host.setup(by_hand);
        host.run("handrail drift").exits(3).says(&id).says(loss);
        make(&host, &format!("rollback operation {id} --force=drift"));
        host.run("handrail drift").succeeds();
    }
    for words in [
        "firewall add INPUT -s 192.0.2.1 -j DROP",
        "firewall delete INPUT 1",
        "harden sysctl net.ipv4.ip_default_ttl=70",
        "harden sysctl net.ipv4.ip_default_ttl=71",
        "access ssh X11Forwarding=no",
        "access ssh X11Forwarding=yes",
        &guard("echo a >/srv/file"),
        &guard("rm /srv/file"),
        "schedule create nightly -- drift",
    ] {
        make(&host, words);
    }
    host.run("handrail drift").succeeds();
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_row_says_who_asked_for_what_and_can_be_found_by_any_of_it() {
    let host = TestHost::new().with_sshd();
    let asked = "handrail -y --reason \"ticket 7\" access ssh X11Forwarding=no";
    host.ssh_from_client()
        .run(&format!("sudo su - -c '{asked}'"))
        .succeeds();
    make(&host, "-n firewall add INPUT -s 192.0.2.1 -j DROP");
    make(&host, &guard("echo a >/srv/file"));
    host.run("handrail -y guard -- false").exits(1);
    let found = |flags: &str| {
        let listed = host
            .run(&format!("handrail --json history {flags}"))
            .succeeds()
            .json();
        let all = listed["operations"].as_array().unwrap().iter();
        Vec::from_iter(all.map(|it| it["operation"].as_str().unwrap().to_owned())).join(", ")
    };
    for (flags, operations) in [
        ("--user alice", "access ssh"),
        ("--search TICKET", "access ssh"),
        ("--search 192.0.2.1", "firewall add"),
        ("--file /etc/ssh", "access ssh"),
        ("--file /srv/file", "guard"),
        ("--status previewed", "firewall add"),
        ("--no-dry-runs", "guard, guard, access ssh"),
        ("--user alice --limit 1", "access ssh"),
        ("--user alice --status failed", ""),
    ] {
        assert_eq!(found(flags), operations, "{flags}");
    }
    host.run("handrail history show $(handrail history --user alice | awk 'NR == 2 { print $1 }')")
        .says("access ssh X11Forwarding=no")
        .says("ticket 7")
        .says("alice")
        .says("10.0.0.2")
        .says("+X11Forwarding no");
}
