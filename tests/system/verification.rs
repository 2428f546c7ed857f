//! "Applied" is said only when what is read back is what was foreseen.

use crate::support::TestHost;

const SITE: &str =
    "table inet site { chain input { type filter hook input priority 0; tcp dport 23 drop; }; }";

/// Has `script` run in place of the real run of `program`, but not of its rehearsal.
fn in_place_of_the_real_run(host: &TestHost, program: &str, pattern: &str, script: &str) {
    let is_real = "/proc/self/ns/net -ef /proc/1/ns/net && ! -e /dev/.handrail";
    host.before_each(
        program,
        &format!(
            "if [[ $* == {pattern} && {is_real} ]] && mkdir /tmp/once; then {script}; exit; fi"
        ),
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_command_that_does_something_else_is_undone() {
    let host = TestHost::new();
    host.write("site.nft", SITE);
    host.write("rules", "*filter\n-A INPUT -i a -j DROP\nCOMMIT\n");
    let before = host.state("/etc/ufw") + &host.all_rules();
    for (program, pattern, instead, command) in [
        (
            "nft",
            "-f*",
            "sed s/23/24/ \"$2\" | /usr/sbin/nft -f -",
            "nft site.nft",
        ),
        (
            "iptables-restore",
            "*/*",
            "iptables -A INPUT -i b -j DROP",
            "restore rules",
        ),
        ("ufw", "allow*", "/usr/sbin/ufw allow 81", "ufw allow 80"),
    ] {
        in_place_of_the_real_run(&host, program, pattern, instead);
        host.run(&format!("handrail -y firewall {command}"))
            .exits(1)
            .says("doesn't show the change");
        host.setup("rmdir /tmp/once");
        assert_eq!(host.state("/etc/ufw") + &host.all_rules(), before);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn what_others_did_during_a_command_is_not_undone_with_it() {
    for host in TestHost::each_backend() {
        host.write("rules", "*filter\n-A INPUT -i a -j DROP\nCOMMIT\n");
        in_place_of_the_real_run(
            &host,
            "iptables-restore",
            "*/*",
            "/usr/sbin/iptables-restore \"$@\"
             iptables -A FORWARD -i b -j DROP; iptables -t raw -A PREROUTING -i c -j DROP",
        );
        host.setup("handrail -y firewall restore rules; handrail -y rollback last");
        host.setup("iptables -t raw -C PREROUTING -i c -j DROP");
        assert_eq!(host.rules("FORWARD"), ["-i b -j DROP"]);
        assert_eq!(host.rules("INPUT"), [""; 0]);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rule_in_the_wrong_place_or_another_programs_rule_does_not_pass() {
    for host in TestHost::each_backend() {
        host.setup("iptables -A INPUT -i a -j ACCEPT");
        for (instead, left) in [
            ("-A INPUT -i b -j DROP", &["-i a -j ACCEPT"][..]),
            ("-I INPUT -i c -j DROP", &["-i c -j DROP", "-i a -j ACCEPT"]),
        ] {
            let script = format!("/usr/sbin/iptables {instead}");
            in_place_of_the_real_run(&host, "iptables", "*-I*", &script);
            host.run("handrail -y firewall add INPUT -i b -j DROP")
                .exits(1)
                .says("doesn't show the change");
            host.setup("rmdir /tmp/once");
            assert_eq!(host.rules("INPUT"), left);
        }
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_kernel_setting_may_be_spelled_otherwise_but_not_be_another() {
    let host = TestHost::new();
    for setting in [
        "net.ipv4.ip_default_ttl=0x20",
        "net.ipv4.ip_local_reserved_ports=82,80,81",
        "net.ipv4.ip_local_port_range=2000",
    ] {
        host.run(&format!("handrail -y harden sysctl {setting}"))
            .succeeds();
    }
    let before = host.state("/srv");
    // The kernel reads the first number, and passes over the rest.
    host.run("handrail -y harden sysctl 'net.ipv4.ip_default_ttl=1 28'")
        .exits(1)
        .says("it reads 1;");
    assert_eq!(host.state("/srv"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_native_rule_that_iptables_cannot_list_hides_no_lockout() {
    let host = TestHost::new();
    host.setup(
        "nft 'add table ip filter; add chain ip filter mine; add rule ip filter mine meta mark \
         set 1'
         iptables -t raw -A PREROUTING -i a -j DROP",
    );
    host.write("closed.nft", &SITE.replace("23", "22"));
    for change in ["nft closed.nft", "add PREROUTING -t raw -j DROP"] {
        host.run(&format!(
            "handrail -n --protect 10.0.0.2:22 firewall {change}"
        ))
        .is_blocked_with("10.0.0.2");
    }
    host.setup("handrail -y firewall nft closed.nft; nft list table inet site");
    host.run("handrail firewall list -t raw").says("DROP");
    host.run("handrail -y firewall add INPUT -j DROP")
        .exits(1)
        .says("nft list ruleset");
}

#[test]
#[ignore = "needs root: tests/run"]
fn beside_a_large_table_only_the_changed_one_is_read_back_unless_others_have_changed_something() {
    let host = TestHost::new();
    host.setup(
        "{ echo '*raw'; for n in {1..600}; do echo -A OUTPUT -o a$n; done; echo COMMIT; } | iptables-restore",
    );
    host.before_each("iptables-save", "echo >>/run/readings");
    let add = |name: &str| {
        host.run(&format!(
            "handrail -y --protect 10.0.0.2:22 firewall add INPUT -i {name} -j DROP"
        ))
    };
    add("a").succeeds();
    assert_eq!(host.setup("cat /run/readings"), "\n");

    host.before_each_iptables_command(
        "[[ $* != *'-I INPUT'* ]] || /usr/sbin/iptables -t raw -A PREROUTING -j DROP",
    );
    add("b").exits(1).says("10.0.0.2");
    assert_eq!(host.rules("INPUT"), ["-i a -j DROP"]);
}
