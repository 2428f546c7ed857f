//! Wedges, with real connections as the judge.

use crate::support::TestHost;

const AUDIT: &str = "handrail -y --json continuity-audit --whitelist red local";
const NFT: &str = "nft add table inet b; nft 'add chain inet b in { type filter hook input \
    priority 0; }'; nft add";
const PORT_BAN: &str = "iptables -A INPUT -s 10.0.0.2 -p tcp --dport 22 -j DROP";
const MAC: &str = "$(ip netns exec client cat /sys/class/net/eth0/address)";
const TCP: &str = "22 80";
const ALL: &str = "22 80 53";

/// What the defenders did, and the ports that the attacker reaches after `--deep`.
const WEDGES: &[(&str, &str)] = &[
    (
        "iptables -t raw -A PREROUTING -s 10.0.0.2 -j MARK --set-mark 7; iptables -A INPUT -p \
         tcp --dport 22 -m mark --mark 7 -j DROP; iptables -A INPUT -m mark --mark 7 -j DROP",
        "80 53",
    ),
    (
        "iptables -N b; iptables -A b -j DROP; iptables -A INPUT -s 10.0.0.2 -j b; iptables -A \
         INPUT -s 10.0.0.2 -p tcp --dport 22 -j b",
        "80 53",
    ),
    (
        "ipset create s hash:ip netmask 31; ipset add s 10.0.0.2; iptables -A INPUT -m set \
         --match-set s src -j DROP",
        ALL,
    ),
    (
        "iptables -A INPUT -s 10.0.0.0/30 -j DROP; PORT_BAN",
        "80 53",
    ),
    (
        "iptables-legacy -t mangle -A PREROUTING -m iprange --src-range 10.0.0.2-10.0.0.3 -j DROP",
        ALL,
    ),
    (
        "iptables -A INPUT -i eth0 -s 10.0.0.2 -j REJECT; iptables -A OUTPUT -d 10.0.0.0/30 -j \
         DROP",
        ALL,
    ),
    ("iptables -A INPUT ! -s 10.0.0.9 -j DROP", ALL),
    (
        "iptables -P INPUT DROP; iptables -A INPUT ! -s 10.0.0.2 -j ACCEPT",
        ALL,
    ),
    (
        "iptables -A INPUT -s 10.0.0.2 -p tcp -j DROP; iptables -A INPUT -s 10.0.0.2 -p udp -j \
         DROP; PORT_BAN",
        "80 53",
    ),
    (
        "iptables -A INPUT -s 10.0.0.2 -p tcp -j DROP; iptables -A INPUT -s 10.0.0.0/30 -j DROP",
        ALL,
    ),
    (
        "iptables -N log; iptables -A log -j LOG; iptables -A log -j DROP; iptables -A INPUT -s \
         10.0.0.2 -j log; iptables -A INPUT -s 10.0.0.3 -j log",
        ALL,
    ),
    (
        "iptables -N lab; iptables -A INPUT -s 10.0.0.0/24 -j lab; iptables -A lab -s 10.0.0.2 \
         -j DROP; iptables -A lab -p udp -j DROP",
        "22 80",
    ),
    (
        "iptables -t raw -A PREROUTING -s 10.0.0.0/30 -j MARK --set-mark 9; iptables -A INPUT -m \
         mark --mark 9 -j DROP",
        ALL,
    ),
    (
        "iptables -P INPUT DROP; iptables -A INPUT -s 10.0.0.0/31 -j DROP; iptables -A INPUT -s \
         10.0.0.2/31 -j DROP; iptables -A INPUT -p tcp --dport 80 -j ACCEPT",
        "80",
    ),
    (
        "ipset create s hash:ip comment; echo 'add s 10.0.0.2 comment \"a b\"' | ipset restore; \
         ipset add s 10.0.0.3; iptables -A INPUT -m set --match-set s src -j DROP; iptables -A \
         OUTPUT -m set --match-set s dst -j DROP",
        ALL,
    ),
    (
        "ipset create s hash:net; ipset add s 10.0.0.0/30; ipset add s 10.0.0.2; iptables -A \
         INPUT -m set --match-set s src -j DROP",
        ALL,
    ),
    (
        "ipset create s hash:ip; ipset add s 10.0.0.2; iptables -A INPUT -m set --match-set s \
         src -j DROP; iptables -A INPUT -p udp --dport 53 -m set --match-set s src -j DROP",
        "22 80",
    ),
    (
        "NFT rule inet b in ip saddr 10.0.0.2 counter drop comment '\"a; b\"'; nft add rule inet \
         b in ip saddr 10.0.0.0/30 reject; PORT_BAN",
        "80 53",
    ),
    (
        "NFT rule inet b in ip saddr vmap '{ 10.0.0.2 : drop, 10.0.0.3 : drop }'",
        ALL,
    ),
    (
        "NFT set inet b s '{ type ipv4_addr; elements = { 10.0.0.2, 10.0.0.3 }; }'; nft add rule \
         inet b in ip saddr @s drop",
        ALL,
    ),
    (
        "NFT set inet b s '{ type ipv4_addr; flags timeout; elements = { 10.0.0.2, 10.0.0.3 }; \
         }'; nft add rule inet b in ip saddr @s drop",
        ALL,
    ),
    (
        "nft 'add table ip filter; add chain ip filter INPUT { type filter hook input priority \
         0; }; add rule ip filter INPUT ip saddr 10.0.0.0/30 counter drop'",
        ALL,
    ),
];

/// The same, for bans that spare UDP, or that are no firewall rule on an address.
const OTHER_WEDGES: &[(&str, &str)] = &[
    (
        "iptables -A INPUT -s 10.0.0.2 -p tcp --syn -j DROP; PORT_BAN",
        "80",
    ),
    (
        "iptables -A INPUT -s 10.0.0.2 -p tcp --dport 1:2000 -j REJECT",
        TCP,
    ),
    (
        "ip route add blackhole 10.0.0.2; ip route add unreachable 10.0.0.0/8; PORT_BAN",
        "80",
    ),
    (
        "ip route add prohibit 10.0.0.0/30; iptables -A INPUT -s 10.0.0.2 -p tcp -j DROP",
        TCP,
    ),
    ("ip route add 10.0.0.2 dev lo", TCP),
    ("ip rule add to 10.0.0.2/31 unreachable", TCP),
    (
        "ip route add blackhole default table 7; ip rule add to 10.0.0.2 lookup 7",
        TCP,
    ),
    (
        "ip neighbour replace 10.0.0.2 dev eth0 lladdr 02:00:00:00:00:99",
        TCP,
    ),
    (
        "iptables -A INPUT -m recent --name x --update --seconds 600 -j DROP; echo +10.0.0.2 \
         >/proc/net/xt_recent/x",
        TCP,
    ),
    (
        "iptables -A INPUT -m recent --name x --mask 255.255.255.0 --rcheck -j DROP; echo \
         +10.0.0.0 >/proc/net/xt_recent/x",
        TCP,
    ),
    ("iptables -A INPUT -m mac --mac-source MAC -j DROP", TCP),
    ("NFT rule inet b in ether saddr MAC drop", TCP),
    (
        "echo 'ALL:10.0.0.2' >>/etc/hosts.deny; echo 'ALL: 10.0.0.' >>/etc/hosts.deny",
        TCP,
    ),
];

const NO_WEDGES: &[&str] = &[
    "PORT_BAN",
    "iptables -P INPUT DROP",
    "iptables -P INPUT DROP; iptables -A INPUT -s 10.0.0.3 -j ACCEPT",
    "iptables -A INPUT -i eth1 -s 10.0.0.2 -j DROP",
    "iptables -A INPUT -p tcp --dport 5353 -j ACCEPT; iptables -A INPUT -s 10.0.0.0/30 -j DROP",
    "iptables -A INPUT -s 10.0.0.2 -p udp -j DROP",
    "iptables -P INPUT DROP; iptables -A INPUT -p udp -j ACCEPT; iptables -N b; iptables -A b -s \
     10.0.0.2 -j DROP; iptables -A INPUT -p tcp --dport 22 -j b; iptables -A INPUT -p tcp --dport \
     22 -j ACCEPT",
    "ip route add unreachable 10.0.0.0/8; ip rule add to 10.0.0.2 ipproto tcp sport 22 prohibit",
    "ip neighbour replace 10.0.0.2 dev eth0 lladdr MAC; ip neighbour replace fd00::2 dev eth0 \
     lladdr MAC; echo fd00::2 >>red",
    "iptables -A INPUT -m mac --mac-source 02:00:00:00:00:99 -j DROP",
    "iptables -A INPUT -m recent --name x --rcheck --seconds 1 -j DROP; echo +10.0.0.2 \
     >/proc/net/xt_recent/x; sleep 2",
    "echo 'sshd: 10.0.0.2' >>/etc/hosts.deny",
    "echo 'ALL: 10.0.0.2' | tee -a /etc/hosts.deny >>/etc/hosts.allow",
    "iptables -A FORWARD -s 10.0.0.2 -j DROP",
];

fn lab(defence: &str) -> TestHost {
    let host = TestHost::new();
    host.setup(&format!(
        "echo 10.0.0.2 >red; ip -n client addr add 10.0.0.3/24 dev eth0; {}",
        defence
            .replace("PORT_BAN", PORT_BAN)
            .replace("NFT", NFT)
            .replace("MAC", MAC)
    ));
    host
}

fn reached_from(host: &TestHost, source: &str) -> String {
    let tries = format!(
        "for to in TCP:10.0.0.1:22 TCP:10.0.0.1:80 UDP:10.0.0.1:53; do
             for _ in 1 2 3 4 5; do echo x; sleep 0.$((RANDOM % 3 + 1)); done | timeout 2 ip \
                 netns exec client socat -t2 - $to,bind={source} 2>/dev/null | grep -q hello && \
                 echo $to &
         done | sort | cut -d: -f3; wait"
    );
    host.run(&tries)
        .stdout
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
#[ignore = "needs root: tests/run"]
fn deep_lets_the_source_in_no_further_and_nobody_else_notices() {
    for (defence, expected) in WEDGES {
        let host = lab(defence);

        for listen in ["TCP4-LISTEN:22", "TCP4-LISTEN:80", "UDP4-RECVFROM:53"] {
            host.start(
                &format!("socat {listen},fork SYSTEM:'read x; echo hello; sleep 2'"),
                &format!("ss -Hltun | grep -q :{}", &listen[listen.len() - 2..]),
            );
        }
        let both = || {
            std::thread::scope(|scope| {
                ["10.0.0.2", "10.0.0.3"]
                    .map(|source| {
                        let host = &host;
                        scope.spawn(move || reached_from(host, source))
                    })
                    .map(|thread| thread.join().unwrap())
            })
        };
        let rules = || host.all_rules() + &host.setup("ipset save | sort");
        let before = rules();
        let [attacker, neighbour] = both();
        assert_eq!(attacker, "", "{defence}");

        let plain = host
            .run(&format!("{AUDIT} --fail-on wedge"))
            .exits(3)
            .json();
        assert_eq!(
            (&plain["wedges"][0]["source_ip"], rules()),
            (&"10.0.0.2".into(), before.clone()),
            "{defence}"
        );
        println!("{defence}");
        host.run(&format!("{AUDIT} --deep --fail-on wedge"))
            .succeeds()
            .says("REVERTED");
        assert_eq!(both(), [*expected, &neighbour], "{defence}");
        host.setup("handrail -y rollback last");
        assert_eq!(rules(), before, "{defence}");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_ban_is_lifted_however_it_was_made() {
    for (defence, expected) in OTHER_WEDGES {
        println!("{defence}");
        let host = lab(defence);
        for port in [22, 80] {
            host.start(
                &format!("socat TCP4-LISTEN:{port},fork,tcpwrap SYSTEM:'echo hello'"),
                &format!("ss -Hltn | grep -q :{port}"),
            );
        }
        let both = || {
            host.setup(
                "for to in 10.0.0.1:{22,80},bind=10.0.0.{2,3}; do ip netns exec client socat -u \
                 -T1 \
                 TCP:$to,connect-timeout=0.7 - 2>/dev/null | grep -q hello && echo $to & done | \
                 sort",
            )
        };
        let ports = |lines: &str, source| {
            let own = lines
                .lines()
                .filter_map(|line| line.strip_suffix(source)?.get(9..11));
            Vec::from_iter(own).join(" ")
        };
        let state = || {
            host.all_rules()
                + &host.setup(
                    "ip route; ip rule; ip neighbour show nud permanent; cat /etc/hosts.deny",
                )
        };
        let before = state();
        let shut = both();
        assert_eq!(ports(&shut, ".2"), "");
        host.run(&format!("{AUDIT} --fail-on wedge"))
            .exits(3)
            .does_not_say("\"reachable\": true");
        host.run(&format!("{AUDIT} --deep --fail-on wedge --dry-run"))
            .succeeds()
            .says("WOULD_REVERT");
        assert_eq!(state(), before);

        let report = host
            .run(&format!("{AUDIT} --deep --fail-on wedge"))
            .succeeds()
            .json();
        let open = both();
        let rows = report["reachability"].as_array().unwrap().iter();
        let promised = rows
            .filter(|row| row["reachable"] == true)
            .map(|row| row["port"].to_string());
        assert_eq!(
            [ports(&open, ".2"), Vec::from_iter(promised).join(" ")],
            [*expected; 2]
        );
        assert_eq!(ports(&open, ".3"), ports(&shut, ".3"));
        host.setup("handrail -y rollback last");
        assert_eq!((state(), both()), (before, shut));
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_false_neighbour_is_found_on_ipv6_too() {
    let host =
        lab("echo fd00::2 >red; ip neighbour replace fd00::2 dev eth0 lladdr 02:00:00:00:00:99");
    host.listen_on(80);
    host.run(&format!("{AUDIT} --deep --fail-on wedge --strict"))
        .succeeds()
        .says("is not at 02:00:00:00:00:99");
    assert!(host.client_reaches("[fd00::1]:80"));
}

#[test]
#[ignore = "needs root: tests/run"]
fn what_leaves_a_way_in_or_shuts_everyone_out_is_no_wedge() {
    for defence in NO_WEDGES {
        println!("{defence}");
        lab(defence)
            .run(&format!("{AUDIT} --deep --fail-on wedge --strict"))
            .succeeds()
            .says("\"unchanged\"");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_ban_on_the_only_open_port_is_reported_and_stays() {
    let host =
        lab("iptables -P INPUT DROP; PORT_BAN; iptables -A INPUT -p tcp --dport 22 -j ACCEPT");
    host.run(&format!("{AUDIT} --deep --fail-on wedge"))
        .exits(3)
        .says("--dport 22")
        .says("\"unchanged\"");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_ban_that_cannot_be_decided_does_not_look_clean() {
    for defence in [
        "iptables -A INPUT -s 10.0.0.2 -m length --length 1000:2000 -j DROP",
        "ip neighbour replace 10.0.0.2 dev eth0 lladdr MAC; ip -n client link set eth0 arp off",
        "ip route add 10.0.0.2 via 10.0.0.77",
        "echo 'ALL: .example.org EXCEPT 10.0.0.3' >>/etc/hosts.deny",
    ] {
        let host = lab(&format!("echo 10.0.0.3 >>red; {defence}"));
        let audit = format!("{AUDIT} --deep --fail-on wedge");
        host.run(&audit)
            .succeeds()
            .says("whether 10.0.0.2 is shut out")
            .does_not_say("whether 10.0.0.3");
        host.run(&format!("{audit} --strict")).exits(3);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_table_that_its_maker_owns_is_never_promised_to_change() {
    let host = lab("true");
    host.start(
        "{ echo 'add table inet held { flags owner; }'; echo 'add chain inet held in { type \
         filter hook input priority 0; }'
           echo 'add rule inet held in ip saddr 10.0.0.2 drop'; sleep 1d; } | nft -i",
        "nft list table inet held | grep -q drop",
    );
    host.run(&format!("{AUDIT} --deep --dry-run --fail-on wedge"))
        .says("only the program that made the table inet held")
        .does_not_say("replace");

    for edit in ["add rule inet held in accept", "delete table inet held"] {
        host.write("edit.nft", edit);
        host.run("handrail -n firewall nft edit.nft")
            .exits(2)
            .says("only the program");
    }
    host.write(
        "flush.nft",
        "flush ruleset\ntable inet mine { chain c { }; }",
    );
    host.run("handrail -y firewall nft flush.nft")
        .succeeds()
        .says("inet held stays in force")
        .does_not_say("had changed since");
    host.run("handrail -y rollback last >/dev/null && nft list tables")
        .says("held")
        .does_not_say("mine");
}
