//! `firewall save`, `restore`, `nft` and `persist`.

use crate::support::TestHost;

const RULES: &str = r#"
    iptables -N mine; iptables -A INPUT -j mine; iptables -P FORWARD DROP
    iptables -A mine -p tcp --dport 80 -m comment --comment $'a "b" \\ \xff' -j ACCEPT
    iptables -t nat -A POSTROUTING -o eth0 -j MASQUERADE
    ip6tables -A INPUT -i a -j DROP"#;

#[test]
#[ignore = "needs root: tests/run"]
fn what_was_saved_is_restored_and_the_restore_can_be_undone() {
    for host in TestHost::each_backend() {
        host.setup(&format!(
            "{RULES}; handrail firewall save a.v4; handrail firewall save -6 >b"
        ));
        let saved = host.all_rules();
        host.run("handrail -y firewall restore a.v4")
            .succeeds()
            .says("Nothing to do");

        host.setup(
            "iptables -F; iptables -t nat -F; ip6tables -F; iptables -A OUTPUT -o new -j DROP",
        );
        let changed = host.all_rules();
        host.run("handrail firewall save a.v4").exits(4);
        host.run("handrail -y --session r firewall restore a.v4")
            .succeeds()
            .says("\n--A OUTPUT -o new -j DROP\n")
            .says("\n+-A INPUT -j mine\n");
        host.setup("handrail -y --session r firewall restore b");
        assert_eq!(host.all_rules(), saved);

        host.setup("handrail -y rollback session r");
        assert_eq!(host.all_rules(), changed);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_file_with_a_fault_in_its_last_table_changes_nothing() {
    for host in TestHost::each_backend() {
        let before = host.all_rules();
        host.write(
            "bad",
            "*filter\n-A INPUT -i a -j DROP\nCOMMIT\n*nat\n-A PREROUTING -p tcp --dport nonsense \
             -j ACCEPT\nCOMMIT\n",
        );
        host.run("handrail -y firewall restore bad")
            .exits(2)
            .says("-A PREROUTING -p tcp --dport nonsense");
        host.run(": >empty; handrail -y firewall restore empty")
            .exits(2)
            .says("holds no rules");
        assert_eq!(host.all_rules(), before);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_file_from_windows_restores_like_a_clean_one_even_where_no_namespace_can_be_made() {
    let host = TestHost::new();
    host.write(
        "rules",
        "\u{feff}# mine\r\n*filter\r\n-A INPUT -p tcp --dport 80 -j DROP \r\nCOMMIT",
    );
    for way in ["", "setpriv --bounding-set=-sys_admin"] {
        host.setup(&format!("{way} handrail -y firewall restore rules"));
        assert_eq!(host.rules("INPUT"), ["-p tcp -m tcp --dport 80 -j DROP"]);
        host.setup(&format!("{way} handrail -y rollback last"));
        assert!(host.rules("INPUT").is_empty());
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn undoing_a_restore_keeps_what_others_did_to_other_chains_and_stops_at_the_rest() {
    let host = TestHost::new();
    host.write("rules", "*filter\n-A INPUT -i a -j DROP\nCOMMIT\n");
    host.setup(
        "handrail -y firewall restore rules; iptables -A OUTPUT -o b -j DROP; iptables -A INPUT \
         -i c -j DROP",
    );
    host.run("handrail -y rollback last")
        .is_blocked_with("+-A INPUT -i c -j DROP");
    host.setup("iptables -D INPUT 2; handrail -y rollback last");
    assert_eq!(
        (host.rules("INPUT").len(), host.rules("OUTPUT").len()),
        (0, 1)
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn an_nftables_file_is_loaded_and_undone_exactly() {
    let host = TestHost::new();
    host.setup(RULES);
    host.setup(
        "nft 'add table inet old; add set inet old bad { type ipv4_addr; elements = { 10.0.0.9 \
         }; }; add chain inet old in { type filter hook input priority 1; }; add rule inet old \
         in ip saddr @bad counter drop'",
    );
    let before = host.all_rules();
    host.setup("mkdir nft; echo 'define web = { 80, 443 }' >nft/ports");
    host.write(
        "nft/main",
        "\u{feff}flush ruleset\r\ninclude \"ports\"\r\ntable inet new {\r\n chain in {\r\n type \
         filter hook input priority 0\r\n tcp dport $web drop\r\n }\r\n}",
    );
    host.run("handrail -y firewall nft nft/main")
        .succeeds()
        .says("tcp dport { 80, 443 } drop");
    assert_eq!(host.setup("nft list tables"), "table inet new\n");
    host.run("handrail -y firewall nft nft/main")
        .succeeds()
        .says("Nothing to do");
    host.setup("handrail -y rollback last");
    assert_eq!(host.all_rules(), before);

    host.run("echo 'add rule inet old in tcp dport oops' >bad; handrail -y firewall nft bad")
        .exits(2)
        .says("/root/bad:1:");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_table_that_would_not_load_back_is_a_blocker() {
    let host = TestHost::new();
    host.setup(
        "iptables -A INPUT -m length --length 9000 -j DROP; nft add rule ip filter INPUT ct \
         state new tcp dport '{ 1, 2 }' drop; echo flush ruleset >f",
    );
    host.run("handrail -y firewall nft f")
        .is_blocked_with("inexact_undo");
}

#[test]
#[ignore = "needs root: tests/run"]
fn dockers_chains_are_warned_of_by_restore_and_left_out_by_persist() {
    let host = TestHost::new();
    host.setup("iptables -A INPUT -i a -j DROP; handrail firewall save before");
    let host = host.with_docker();
    host.run("handrail -n firewall restore before")
        .succeeds()
        .says("Docker's live chains would be lost");

    host.run("handrail -y firewall persist")
        .exits(1)
        .says("apt install iptables-persistent");
    host.setup(
        "for package in /opt/*persistent*.deb; do dpkg -x $package /tmp/p; done; cp -r /tmp/p/{etc,usr} /; \
         find /tmp/p -path '*/systemd/system/*' -prune -exec cp -r {} /lib/systemd/system ';'",
    );
    host.setup(
        "iptables -A FORWARD -i docker0 -d 10.9.0.0/16 -j DROP; handrail -y firewall persist",
    );
    assert_eq!(host.setup("grep -c docker0 /etc/iptables/rules.v4"), "1\n");
    host.run("cat /etc/iptables/rules.v4")
        .says("-A INPUT -i a -j DROP")
        .says("-d 10.9.0.0/16 -i docker0 -j DROP")
        .does_not_say("DOCKER");
    host.setup("iptables -F INPUT; netfilter-persistent start; iptables -C INPUT -i a -j DROP");
    host.setup("handrail -y rollback last; test ! -e /etc/iptables/rules.v4");
}

#[test]
#[ignore = "needs root: tests/run"]
fn an_undo_keeps_the_bans_that_others_have_put_in_a_set() {
    for flags in ["", "flags timeout;"] {
        let host = TestHost::new();
        host.setup(&format!(
            "nft 'add table inet t; add chain inet t c; add set inet t bans {{ type ipv4_addr; \
             {flags} }}'
             echo add rule inet t c tcp dport 80 drop >f; handrail -y firewall nft f
             nft add element inet t bans {{ 5.5.5.5 }}; handrail -y rollback last"
        ));
        host.run("nft list ruleset")
            .says("5.5.5.5")
            .does_not_say("dport");
    }
}
