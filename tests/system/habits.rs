//! What people type out of habit, from iptables, ufw, sysctl, git and Terraform.

use crate::support::TestHost;

#[test]
#[ignore = "needs root: tests/run"]
fn a_rule_in_iptables_own_words_comes_out_as_iptables_would_make_it() {
    let host = TestHost::new();
    for rule in [
        "-A INPUT -p icmp --icmp-type echo-request -m limit --limit 5/s -j ACCEPT",
        "-A INPUT -p tcp -m state --state NEW -m tcp --dport 22 -m comment --comment 'a b' -j ACCEPT",
        "-A INPUT -m limit --limit 3/min -p tcp --dport 23 -j LOG --log-prefix 'telnet '",
        "-I INPUT 2 ! -s 10.0.0.0/8 -p udp -m multiport ! --dports 53,123 -j REJECT --reject-with icmp-host-prohibited",
        "-t nat -A PREROUTING -p tcp --dport 80 -j REDIRECT --to-ports 8080",
        "-D INPUT -p icmp --icmp-type 8 -m limit --limit 5/s -j ACCEPT",
    ] {
        host.setup(&format!(
            "handrail -y firewall {rule}; ip netns exec client iptables {rule}"
        ));
        let listing = "iptables -S; iptables -t nat -S";
        assert_eq!(
            host.setup(listing),
            host.setup(&format!("ip netns exec client sh -c '{listing}'")),
            "{rule}"
        );
    }
    host.run("handrail -y firewall add INPUT -m limit --limt 5/s")
        .exits(2)
        .says("--limt");
    host.run("handrail -y firewall add INPUT -m limit -F")
        .exits(2);

    host.change("firewall add INPUT -s 10.0.0.2,fd00::2 -p tcp --dport 81 -j REJECT");
    host.run("ip6tables -S INPUT")
        .says("-s fd00::2/128")
        .does_not_say("10.0.0.2");
    host.run("handrail -n firewall add INPUT -s 10.0.0.2,fd00::2 -d 10.0.0.1 -j DROP")
        .exits(2)
        .says("fd00::2 is IPv6");
    assert!(!host.client_reaches("10.0.0.1:81"));
    host.run("handrail firewall list -v")
        .says("1 packets           60 bytes  -s 10.0.0.2");
}

#[test]
#[ignore = "needs root: tests/run"]
fn ufw_has_its_status_logging_and_reload() {
    let host = TestHost::new();
    host.setup("ufw allow 22; ufw --force enable");
    host.run("handrail firewall ufw status numbered")
        .succeeds()
        .says("[ 1] 22");
    let before = host.state("/etc/ufw");
    host.change("firewall ufw logging high");
    host.run("ufw status verbose").says("on (high)");
    host.setup("handrail -y rollback last");
    assert_eq!(host.state("/etc/ufw"), before);

    host.setup("sed -i 's/dport 22 -j ACCEPT/dport 22 -j DROP/' /etc/ufw/user.rules");
    host.run("handrail -y --protect 10.0.0.2:22 firewall ufw reload")
        .is_blocked_with("10.0.0.2");
    host.setup("handrail -y firewall ufw reload; iptables -S | grep -q 'dport 22 -j DROP'");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_sysctl_pattern_stands_for_its_keys_and_a_named_key_wins() {
    let host = TestHost::new();
    host.change("harden sysctl 'net.ipv4.conf.*.log_martians=1' net.ipv4.conf.lo.log_martians=0");
    let values = host.setup("cd /proc/sys/net/ipv4/conf; cat {all,default,eth0,lo}/log_martians");
    assert_eq!(values, "1\n1\n1\n0\n");
    for pattern in [
        "net.ipv4.nothing*",
        "net.ipv6.conf.*.stable_s*",
        "net.ipv4.tcp_fastopen_k?y",
    ] {
        host.run(&format!("handrail -n harden sysctl '{pattern}=1'"))
            .exits(2)
            .says("no kernel setting");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn gits_words_work_and_a_dry_run_can_say_whether_it_would_change_anything() {
    let host = TestHost::new();
    let change = "firewall add INPUT -i a -j DROP";
    host.run(&format!("handrail -n --detailed-exitcode {change}"))
        .exits(5);
    host.run(&format!("handrail -y --detailed-exitcode {change}"))
        .succeeds();
    let last = host.run("handrail --json history show last").json();
    host.run(&format!("handrail -n --detailed-exitcode {change}"))
        .succeeds();
    let id = &last["operation_id"].as_str().unwrap()[..8];
    host.run("handrail history list --no-dry-runs").says(id);
    host.run(&format!("handrail -y rollback {id}"))
        .succeeds()
        .says(&format!(
            "Would undo operation {id} ({change}), made by root on 20"
        ));
    assert!(host.rules("INPUT").is_empty());
    host.run("handrail help firewall add")
        .succeeds()
        .says("--dport");
}

#[test]
#[ignore = "needs root: tests/run"]
fn sshds_lists_are_added_to_and_taken_from_and_a_key_is_unset() {
    let host = TestHost::new().with_plain_sshd();
    let admin = host.ssh_from_client();
    let ssh = |words: &str| admin.run(&format!("sudo handrail -y access ssh {words}"));
    let values = |key: &str| host.setup(&format!("sshd -T | sed -n 's/^{key} //p' | xargs"));
    ssh("AllowUsers+=bob").is_blocked_with("lets in nobody but bob");
    ssh("AllowUsers=alice X11Forwarding=no").succeeds();
    ssh("AllowUsers+=bob Port+=2200 Ciphers-=aes128-ctr,aes192-ctr").succeeds();
    ssh("AllowUsers+=bob").succeeds().says("Nothing to do");
    assert_eq!(
        [values("allowusers"), values("port")],
        ["alice bob\n", "22 2200\n"]
    );
    assert!(values("ciphers").contains("aes256-ctr") && !values("ciphers").contains("aes128-ctr"));
    ssh("AllowUsers-=alice").exits(3);
    ssh("'AllowUsers-=alice bob'")
        .exits(2)
        .says("--unset AllowUsers");
    ssh("MaxAuthTries+=1").exits(2).says("not a list");
    ssh("--unset allowusers,X11Forwarding").succeeds();
    assert_eq!(values("allowusers"), "\n");
    host.run("grep -ri ^X11Forwarding /etc/ssh").exits(1);
}
