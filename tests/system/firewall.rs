//! Listing, adding and deleting rules, policies and chains.

use serde_json::json;

use crate::support::{TestHost, quote};

#[test]
#[ignore = "needs root: tests/run"]
fn a_dry_run_warns_shows_the_plan_and_changes_nothing() {
    let host = TestHost::new();
    host.listen_on(5432);
    let ran = host
        .run("handrail --dry-run firewall add INPUT -p tcp --dport 22 -j ACCEPT")
        .succeeds();
    insta::assert_snapshot!(ran.transcript(), @r"
    [DRY-RUN] Would execute:
      sudo iptables -t filter -I INPUT -p tcp --dport 22 -j ACCEPT

    Rollback command:
      sudo iptables -t filter -D INPUT -p tcp --dport 22 -j ACCEPT
    ");
    host.run("handrail --dry-run firewall add INPUT -p tcp --dport 5432 -j DROP")
        .says("Warning: database connections may be affected (PostgreSQL on 5432)");
    assert_eq!(
        host.setup("iptables-save; iptables-legacy-save; nft list ruleset"),
        ""
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rule_stops_real_connections_until_it_is_rolled_back() {
    for host in TestHost::each_backend() {
        host.listen_on(80);
        host.setup("handrail -y firewall add INPUT -s 10.0.0.2 -p tcp --dport http -j reject");
        assert!(!host.client_reaches("10.0.0.1:80") && host.client_reaches("[fd00::1]:80"));
        host.setup("handrail -y firewall add INPUT -s fd00::2 -p TCP --dport 80,443 -j Reject");
        assert!(!host.client_reaches("[fd00::1]:80"));

        host.setup("handrail -y rollback session");
        assert!(host.client_reaches("10.0.0.1:80") && host.client_reaches("[fd00::1]:80"));
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rule_goes_first_unless_told_otherwise() {
    for host in TestHost::each_backend() {
        host.setup(
            "handrail -y firewall add INPUT -i b -j DROP; handrail -y firewall add INPUT -i a -j \
             DROP
             handrail -y firewall add INPUT -i d -j DROP --append; handrail -y firewall add \
                 INPUT -i c -j DROP --position 3",
        );
        assert_eq!(
            host.rules("INPUT"),
            [
                "-i a -j DROP",
                "-i b -j DROP",
                "-i c -j DROP",
                "-i d -j DROP"
            ]
        );
        host.run("handrail -y firewall add INPUT -j DROP --position 6")
            .exits(2)
            .says("has 4 rules");
    }
}

/// Each is handrail's spelling of a rule, and iptables' own.
const SPELLINGS: &[(&str, &str)] = &[
    (
        "-p Udp --sport domain --dport 1000-2000 -j accept",
        "-p udp --sport 53 --dport 1000:2000 -j ACCEPT",
    ),
    (
        "-p 6 --sport 1,2 --dport 1024: -j DROP",
        "-p tcp --dport 1024:65535 -m multiport --sports 1,2 -j DROP",
    ),
    (
        "-p tcp --dport ssh,80:90 -j REJECT",
        "-p tcp -m multiport --dports 22,80:90 -j REJECT",
    ),
    (
        "-p tcp --dport 0:65535 -j RETURN",
        "-p tcp --dport 0:65535 -j RETURN",
    ),
    (
        "-s 10.1.2.3/8 -d 0.0.0.0/0 -i eth+ -p all -j DROP",
        "-s 10.0.0.0/8 -i eth+ -j DROP",
    ),
    ("-p 47 -i + -j DROP", "-p gre -j DROP"),
    (
        "-p icmp -j ACCEPT -- --icmp-type echo-request",
        "-p icmp --icmp-type 8 -j ACCEPT",
    ),
    (
        "-j ACCEPT -- -m conntrack --ctstate established,related",
        "-m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT",
    ),
    (
        "-j DROP -- ! -s 10.0.0.0/8 -m set --match-set bans src",
        "! -s 10.0.0.0/8 -m set --match-set bans src -j DROP",
    ),
    (
        "-p tcp -j reject -- --reject-with tcp-rst",
        "-p tcp -j REJECT --reject-with tcp-reset",
    ),
    (
        "-j log --comment c -- -m limit --limit 5/m --log-prefix 'a b'",
        "-m limit --limit 5/min -m comment --comment c -j LOG --log-prefix 'a b'",
    ),
    ("-- -m recent --set", "-m recent --set"),
];

#[test]
#[ignore = "needs root: tests/run"]
fn every_spelling_is_the_rule_that_iptables_would_make() {
    for host in TestHost::each_backend() {
        host.setup("ipset create bans hash:ip");
        for (ours, theirs) in SPELLINGS {
            host.setup(&format!("iptables -A INPUT {theirs}"));
            let expected = host.rules("INPUT");
            host.run(&format!("handrail -y firewall add INPUT {ours}"))
                .succeeds()
                .says("Nothing to do");
            host.setup(&format!("handrail -y firewall delete INPUT {ours}"));
            assert_eq!(host.rules("INPUT"), [""; 0], "{ours}");
            host.setup(&format!("handrail -y firewall add INPUT {ours}"));
            assert_eq!(host.rules("INPUT"), expected);
            host.setup("handrail -y rollback last");
        }
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn add_is_unchanged_only_while_nothing_earlier_could_override_the_rule() {
    let host = TestHost::new();
    let add = || {
        host.run("handrail -y --json firewall add INPUT -p tcp --dport 22 -j ACCEPT")
            .succeeds()
            .json()
    };
    assert_eq!(add()["status"], "applied");
    host.setup("iptables -I INPUT -p tcp --dport 23 -j DROP; iptables -I INPUT -j LOG");
    assert_eq!(add()["status"], "unchanged");
    host.setup("iptables -I INPUT -s 10.0.0.2 -j DROP");
    assert_eq!(add()["status"], "applied");
    assert_eq!(host.rules("INPUT")[0], "-p tcp -m tcp --dport 22 -j ACCEPT");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_comment_stays_text() {
    for host in TestHost::each_backend() {
        for comment in [
            "$(touch /pwned); `id` \"it's\" \\ # é",
            "-j DROP",
            "!",
            &"é".repeat(127),
            &"x".repeat(255),
        ] {
            let rule = format!("INPUT -j ACCEPT --comment={}", quote(comment));
            host.setup(&format!("handrail -y firewall add {rule}"));
            assert!(
                host.setup("iptables -nL INPUT")
                    .contains(&format!("/* {comment} */"))
            );
            host.setup(&format!(
                "handrail -y firewall delete {rule}; test ! -e /pwned"
            ));
            assert_eq!(host.rules("INPUT"), [""; 0]);
        }
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn list_numbers_the_rules_and_keeps_escapes_from_the_terminal() {
    let host = TestHost::new();
    host.setup(
        r"iptables -P FORWARD DROP; iptables -N bans; iptables -A INPUT -j bans
          iptables -A INPUT -m comment --comment $'\e[2J\xc2\x9b\n-A INPUT' -j DROP",
    );
    insta::assert_snapshot!(host.setup("handrail firewall list"), @r#"
    Chain INPUT (policy ACCEPT)
       1  -j bans
       2  -m comment --comment "$(printf '\033\1332J\302\233\012\055A INPUT')" -j DROP

    Chain FORWARD (policy DROP)
          no rules

    Chain OUTPUT (policy ACCEPT)
          no rules

    Chain bans
          no rules
    "#);
    let listing = host
        .run("handrail --json firewall list FORWARD -6")
        .succeeds()
        .json();
    assert_eq!(
        listing["chains"],
        json!([{ "name": "FORWARD", "policy": "ACCEPT", "rules": [] }])
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_chain_is_deleted_only_when_it_is_empty_and_unused() {
    for host in TestHost::each_backend() {
        host.setup(
            "handrail -y firewall chain create bans; iptables -A INPUT -j bans; iptables -A bans \
             -j DROP",
        );
        host.run("handrail -y firewall chain create bans")
            .succeeds()
            .says("already exists");
        host.run("handrail -y firewall chain delete bans")
            .exits(2)
            .says("a rule in INPUT jumps to it");
        host.run("iptables -F INPUT; handrail -y firewall chain delete bans")
            .exits(2)
            .says("it holds 1 rule");
        host.setup("iptables -F bans; handrail -y firewall chain delete bans");
        host.run("handrail -y firewall add INPUT -j bans")
            .exits(2)
            .says("no target or chain 'bans'");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn deleting_says_what_keeps_the_rules_effect_alive() {
    let host = TestHost::new();
    host.setup(
        "iptables -A INPUT -i a -j DROP; iptables -A INPUT -i a -j DROP; iptables -A INPUT -i b \
         -m comment --comment c -j DROP",
    );
    host.run("handrail -y firewall delete INPUT -i a -j DROP")
        .succeeds()
        .says("an identical rule stays");
    host.run("handrail -y firewall delete INPUT -i b -j DROP")
        .succeeds()
        .says("Nothing to do")
        .says("rule 2 is similar");
}

#[test]
#[ignore = "needs root: tests/run"]
fn what_iptables_itself_refuses_is_bad_input_even_in_a_dry_run() {
    for host in TestHost::each_backend() {
        host.run("handrail -n firewall add INPUT -j DROP -- -m conntrack --ctstate OLD")
            .exits(2)
            .says("Bad ctstate");
        host.run("handrail -y firewall add INPUT -j DROP -- -m nonesuch")
            .exits(2)
            .says("nonesuch");
        assert_eq!(host.statuses(), [""; 0]);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn with_no_scratch_namespace_an_unusual_rule_is_still_added_and_undone() {
    let host = TestHost::new();
    let handrail = "setpriv --bounding-set -sys_admin handrail -y";
    let rule = "INPUT -j ACCEPT -- -m conntrack --ctstate established,related";
    host.run(&format!("{handrail} firewall add {rule}"))
        .succeeds()
        .says("Not checked: whether iptables accepts");
    host.run(&format!("{handrail} firewall delete {rule}"))
        .exits(2)
        .says("delete it by its number");
    host.setup(&format!("{handrail} rollback last"));
    assert_eq!(host.rules("INPUT"), [""; 0]);
}
