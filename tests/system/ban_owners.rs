//! Bans that fail2ban, ufw and firewalld have made, with real connections as the judge.

use crate::support::TestHost;

const AUDIT: &str = "handrail -y continuity-audit --whitelist red --deep --fail-on wedge local";

/// Port 80 consults `hosts.deny`, and the client has 10.0.0.3 as well.
fn lab(host: TestHost) -> TestHost {
    host.setup("echo 10.0.0.2 >red; ip -n client addr add 10.0.0.3/24 dev eth0");
    host.listen_on(22);
    host.start(
        "socat TCP4-LISTEN:80,fork,tcpwrap SYSTEM:'echo hello'",
        "ss -Hltn | grep -q :80",
    );
    host
}

fn reaches(host: &TestHost) -> bool {
    host.client_reaches("10.0.0.1:80")
}

/// Each action has a jail of its own. The jail `port` bans the source from port 22 throughout.
fn lifts_the_bans_of(actions: &[&str], host: &TestHost) {
    let jail = |name: &str, action: &str| {
        format!("[{name}]\nenabled = true\nfilter = sshd\nlogpath = /root/red\naction = {action}\n")
    };
    let mut jails =
        String::from("[sshd]\nenabled = false\n") + &jail("port", "iptables-multiport[port=22]");
    jails.extend(
        actions
            .iter()
            .enumerate()
            .map(|(number, action)| jail(&format!("j{number}"), action)),
    );
    host.write("/etc/fail2ban/jail.d/zz.local", &jails);
    host.setup(
        "mkdir -p /run/fail2ban; fail2ban-client start; fail2ban-client set port banip 10.0.0.2",
    );
    for (number, action) in actions.iter().enumerate() {
        println!("{action}");
        host.setup(&format!("fail2ban-client set j{number} banip 10.0.0.2"));
        assert!(!reaches(host));
        host.run(AUDIT).succeeds().says(&format!(
            "fail2ban-client -s /var/run/fail2ban/fail2ban.sock set j{number} unbanip 10.0.0.2"
        ));
        assert!(reaches(host));
        assert_eq!(
            host.setup("fail2ban-client banned 10.0.0.2"),
            "[['port']]\n"
        );
        host.setup("handrail -y rollback last");
        assert!(!reaches(host));
        host.setup(&format!("fail2ban-client set j{number} unbanip 10.0.0.2"));
    }
    assert!(reaches(host) && !host.client_reaches("10.0.0.1:22"));
}

#[test]
#[ignore = "needs root: tests/run"]
fn fail2ban_lifts_its_own_bans_and_keeps_one_on_a_port() {
    let actions = [
        "iptables-allports",
        "iptables-multiport[port=0:65535, name=other]",
        "iptables-multiport-log[port=0:65535]",
        "iptables-new[port=1:65535]",
        "iptables-ipset-proto6-allports[protocol='tcp,udp']",
        "iptables-xt_recent-echo",
        "nftables-allports",
        "nftables-multiport[port=0:65535]",
        "route",
        "hostsdeny",
        "route[blocktype=blackhole]\n  iptables-allports\n  hostsdeny",
    ];
    lifts_the_bans_of(&actions, &lab(TestHost::new()));
}

/// `ban` is for the whole of the client's /30, and `reload` loads the owner's saved settings.
fn outlasts_a_reload(host: &TestHost, ban: &str, reload: &str) {
    println!("{ban}");
    let others_reach = || host.client_reaches("10.0.0.1:80,bind=10.0.0.3");
    host.setup(ban);
    let others_did = others_reach();
    host.run(AUDIT).succeeds().says("REVERTED");
    assert!(reaches(host));
    host.setup(reload);
    assert_eq!((reaches(host), others_reach()), (true, others_did));
    host.setup("handrail -y rollback last");
    assert!(!reaches(host));
    host.setup(reload);
    assert!(!reaches(host));
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_ban_of_ufws_stays_lifted() {
    let host = lab(TestHost::new());
    host.setup("ufw allow 22,80/tcp; ufw --force enable");
    for rule in ["deny from 10.0.0.2", "reject proto tcp from 10.0.0.0/30"] {
        outlasts_a_reload(
            &host,
            &format!("ufw prepend {rule} comment 'a b'"),
            "ufw reload",
        );
        host.setup(&format!("ufw delete {rule}"));
    }
    lifts_the_bans_of(&["ufw"], &host);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_ban_of_firewallds_stays_lifted() {
    let host = lab(TestHost::new().with_firewalld());
    host.setup(
        "firewall-cmd --permanent --add-port=80/tcp; firewall-cmd --permanent --new-ipset=bans \
         --type=hash:ip; firewall-cmd --permanent --zone=block --add-source=ipset:bans",
    );
    for ban in [
        "--add-rich-rule='rule family=ipv4 source address=10.0.0.0/30 drop'",
        "--zone=drop --add-source=10.0.0.2",
        "--ipset=bans --add-entry=10.0.0.2",
        "--direct --add-rule ipv4 filter INPUT 0 -s 10.0.0.2 -j DROP",
    ] {
        let reload = "firewall-cmd --reload";
        outlasts_a_reload(
            &host,
            &format!("firewall-cmd --permanent {ban}; {reload}"),
            reload,
        );
        host.setup(&format!(
            "firewall-cmd --permanent {}",
            ban.replace("--add", "--remove")
        ));
    }
    host.setup("firewall-cmd --reload");
    let actions = [
        "firewallcmd-allports",
        "firewallcmd-multiport",
        "firewallcmd-new",
        "firewallcmd-ipset",
        "firewallcmd-rich-rules[port=1-65535]",
    ];
    lifts_the_bans_of(&actions, &host);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_table_that_firewalld_owns_is_no_obstacle() {
    let host = TestHost::on_debian_13().with_firewalld();
    let reaches = || {
        host.run("ip netns exec client timeout 1 bash -c '</dev/tcp/10.0.0.1/22' 2>&1")
            .stdout
            .contains("refused")
    };
    host.setup(
        "echo 10.0.0.2 >red; nft list table inet firewalld | grep -q 'flags.*owner'
         firewall-cmd --zone=drop --add-source=10.0.0.0/30
         firewall-cmd --add-rich-rule='rule family=ipv4 source address=10.0.0.2 drop'",
    );
    host.run(AUDIT).succeeds();
    assert!(reaches());
    host.setup("handrail -y rollback last");
    assert!(!reaches());
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rollback_does_not_ban_the_admin_who_runs_it() {
    let host = TestHost::new().with_sshd();
    host.setup(&format!(
        "echo 10.0.0.2 >red; ip neighbour replace 10.0.0.2 dev eth0 lladdr \
        02:00:00:00:00:99; {AUDIT}"
    ));
    host.ssh_from_client()
        .run("sudo handrail -y rollback session test")
        .is_blocked_with("your SSH connection");
}
