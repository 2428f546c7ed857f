//! What `guard` makes of a command's rules, sets, links and routes, and of its way out.

use crate::guard_files::with_meanwhile;
use crate::support::{TestHost, quote};

#[track_caller]
fn assert_same(found: &str, wanted: &str, what: &str) {
    let lines = similar::TextDiff::from_lines(wanted, found);
    assert!(found == wanted, "{what}\n{}", lines.unified_diff());
}

fn state(host: &TestHost) -> String {
    host.all_rules()
        + &host.setup(
            "ipset save | sed -E 's/ (initval|hashsize|timeout) [^ ]*//g' | sort
             ip -d -o link | sed -E 's/^[0-9]+: //; s/ qdisc .* (link.[a-z]*) \\S+/ \\1/; \
             s/ brd .*//; s/NO-CARRIER,|,LOWER_UP//' \
                 | sort
             ip -o address | grep -v fe80 | cut -d' ' -f2- | sort
             ip route show table all | grep -vE 'fe80|ff00|^local' | sed s/linkdown// | tr -s ' ' | sort
             ip route show default; ip rule; ip -6 rule; sysctl -a -r '^net.ipv4.conf|^net.ipv6.*disable' 2>/dev/null",
        )
}

#[test]
#[ignore = "needs root: tests/run"]
fn rules_sets_links_and_routes_end_as_they_do_when_the_command_is_run_bare() {
    let prepare = "iptables -N old; iptables -A old -j RETURN; iptables -A INPUT -j old
        for port in 1 2 1 3; do iptables -A INPUT -p tcp --dport $port -j ACCEPT; done
        ipset create listed hash:ip; ipset add listed 192.0.2.1; iptables -A OUTPUT -m set --match-set listed dst
        nft 'add table inet t; add set inet t s { type ipv4_addr; elements = { 192.0.2.1 }; }
             add chain inet t c { type filter hook input priority 0; }; add chain inet t unused
             add rule inet t c tcp dport 1 accept; add rule inet t c ip saddr @s drop'
        nft 'add set inet t bans { type ipv4_addr; flags timeout; elements = { 192.0.2.4 timeout 1h }; }'
        ip rule add pref 7 table 6; ip rule add pref 7 table 7
        ip link add br0 up type bridge; ip address add 10.9.0.1/24 dev br0
        ip route add default via 10.0.0.254; ip route add 10.5.0.0/16 via 10.0.0.253 metric 5 mtu 1300
        ip route append default via 10.0.0.250";
    for script in [
        "iptables -D INPUT 4; iptables -I INPUT 2 -j LOG; iptables -D INPUT -j old; iptables -F old; iptables -X old
         iptables -P FORWARD DROP; ip6tables -t mangle -A OUTPUT -j MARK --set-mark 1
         iptables-legacy -A INPUT -p udp -m comment --comment 'a \"b\"' -j DROP",
        "nft 'insert rule inet t c udp dport 2 drop; add element inet t s { 192.0.2.2 }; delete chain inet t unused
              add chain inet t c { policy drop; }; add chain inet t d; add rule inet t c jump d; add table inet u'",
        "nft delete table inet t; iptables -F OUTPUT; ipset destroy listed",
        "ipset create new hash:net comment timeout 900; ipset add new 10.1.0.0/16; \
             iptables -A INPUT -m set --match-set new src
         ipset create spare hash:ip maxelem 9; ipset add spare 192.0.2.2; ipset swap spare listed; ipset destroy spare",
        "ip route replace default via 10.0.0.252; ip route add blackhole 10.6.0.0/16 table 7
         ip rule add from 10.0.0.1 table 7; ip -6 route add default via fd00::9; ip -6 rule add fwmark 2 table 7
         ip route add 10.7.0.0/16 nexthop via 10.0.0.3 nexthop via 10.0.0.4",
        "ip address del 10.0.0.1/24 dev eth0; ip address add 10.0.0.5/23 dev eth0; \
             ip link set eth0 mtu 1400 alias 'the lan'",
        "ip link set eth0 down",
        "ip route prepend default via 10.0.0.9; ip rule add pref 7 table 8; ip link set eth0 allmulticast on",
        "ip route del default via 10.0.0.254; ip rule del pref 7 table 6; \
             ip address change fd00::1/64 dev eth0 nodad preferred_lft 0",
        "nft 'add element inet t bans { 192.0.2.5 timeout 2h, 192.0.2.6 }; delete element inet t bans { 192.0.2.4 }'",
        "nft flush set inet t bans; nft delete rule inet t c handle $(nft -a list ruleset \
             | awk '/dport 1 accept/ { print $NF }')",
        "echo 'flush chain inet t c; add rule inet t c drop' | nft -f -; nft insert rule inet t c index 0 accept",
        "ip link del br0; ip link add a0 type veth peer name a1; ip link add m0 link eth0 type macvlan mode bridge
         ip link add br1 type bridge stp_state 1; ip link set a0 master br1 up; \
             sysctl -w net.ipv4.conf.br1.rp_filter=2",
        "sysctl -w net.ipv6.conf.all.disable_ipv6=1 net.ipv4.ip_forward=1 net.ipv4.conf.eth0.forwarding=0",
    ] {
        let [bare, host] = [(); 2].map(|()| TestHost::new());
        bare.setup(&format!("{prepare}\n{script}"));
        host.setup(prepare);
        let before = state(&host);
        host.run(&format!("handrail -n guard -- bash -ec {}", quote(script))).succeeds();
        assert_same(&state(&host), &before, &format!("the dry run of {script}"));
        host.run(&format!("handrail -y guard -- bash -ec {}", quote(script))).succeeds();
        assert_same(&state(&host), &state(&bare), script);
        host.run("handrail -y rollback last").succeeds();
        assert_same(&state(&host), &before, &format!("the rollback of {script}"));
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn only_the_rules_that_differ_change_and_a_ban_that_arrives_meanwhile_stays() {
    for host in TestHost::each_backend() {
        host.setup(
            "iptables -A INPUT -p tcp --dport 22 -c 7 700 -j ACCEPT; iptables -N f2b-sshd
             nft 'add table inet t; add chain inet t c; add rule inet t c counter packets 7 bytes 700
                  add set inet t banned { type ipv4_addr; }'; ipset create banned hash:ip",
        );
        let ban = |address: &str| {
            format!(
                "iptables -I INPUT -s {address} -j DROP; iptables -I f2b-sshd -s {address} -j REJECT
                 nft add element inet t banned {{ {address} }}; ipset add banned {address}"
            )
        };
        let script = "iptables -P INPUT DROP; iptables -F INPUT; iptables -A INPUT -i lo -j ACCEPT
            iptables -A INPUT -p tcp --dport 22 -j ACCEPT; nft insert rule inet t c accept; ipset add banned 192.0.2.9";
        with_meanwhile(&host, script, &ban("192.0.2.1")).succeeds();
        let ssh = "-p tcp -m tcp --dport 22 -j ACCEPT";
        assert_eq!(
            host.rules("INPUT"),
            ["-s 192.0.2.1/32 -j DROP", "-i lo -j ACCEPT", ssh]
        );
        host.setup(&ban("192.0.2.2"));
        host.run("handrail -y rollback last").succeeds();
        assert_eq!(
            host.rules("INPUT"),
            ["-s 192.0.2.2/32 -j DROP", "-s 192.0.2.1/32 -j DROP", ssh]
        );
        assert_eq!(host.rules("f2b-sshd").len(), 2);
        host.run("iptables-save -c; nft list table inet t; ipset list banned | grep entries")
            .says("[7:700] -A INPUT -p tcp")
            .says("packets 7 bytes 700")
            .says("192.0.2.1, 192.0.2.2")
            .says("entries: 2");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn with_network_it_reaches_other_machines_and_never_this_one() {
    let host = TestHost::new();
    host.setup("mkdir /dev/net; mknod -m 666 /dev/net/tun c 10 200");
    host.listen_on(80);
    host.start(
        "ip netns exec client socat TCP6-LISTEN:81,fork,reuseaddr SYSTEM:'echo abroad | tee -a /run/calls'",
        "ip netns exec client ss -Hltn | grep -q .",
    );
    let fetch = |address: &str| format!("socat -u TCP:{address},connect-timeout=2 -");
    host.run(&format!("handrail -n guard -- {}", fetch("10.0.0.2:81")))
        .exits(1)
        .says("add --network");
    host.setup("test ! -e /run/calls");
    for routing in ["true", "ip route add default via 10.0.0.2"] {
        host.setup(routing);
        host.run(&format!(
            "handrail -n guard --network -- {}",
            fetch("10.0.0.2:81")
        ))
        .succeeds()
        .says("abroad")
        .says("what it sent was real");
    }
    host.setup("ip -n client address add 192.0.2.7/32 dev lo");
    host.run(&format!(
        "handrail -n guard --network -- {}",
        fetch("192.0.2.7:81")
    ))
    .says("abroad");
    host.run(&format!(
        "handrail -n guard --network -- {}",
        fetch("10.0.0.2:80")
    ))
    .exits(1)
    .does_not_say("hello");
    for own in ["10.0.0.1:80", "127.0.0.1:80", "[::1]:80", "[fd00::1]:80"] {
        host.run(&format!("handrail -n guard --network -- {}", fetch(own)))
            .is_blocked_with(&format!("talks to a daemon at {own}"))
            .does_not_say("hello");
    }
    let disowning = format!(
        "ip address add 10.0.0.9/32 dev eth0; ip address del 10.0.0.1/24 dev eth0
        ip route replace default via 10.0.0.2 dev eth0 onlink; {}",
        fetch("10.0.0.1:80")
    );
    host.run(&format!(
        "handrail -n guard --network -- sh -c {}",
        quote(&disowning)
    ))
    .does_not_say("hello");
    host.setup("! pgrep 'pas[st]'");
}
