//! `continuity-audit` on network namespaces: its events, failures and modes.

use serde_json::Value;

use crate::support::TestHost;

const AUDIT: &str = "handrail continuity-audit --whitelist red --run-dir run";

fn lab() -> TestHost {
    let host = TestHost::new();
    host.setup(r"printf '10.0.0.9\nfd00::9\n' >red; ip netns add a; ip netns add b");
    host
}

fn actions(events: &Value) -> String {
    let all = events.as_array().unwrap().iter().map(|event| {
        format!(
            "{} {}",
            event["target"].as_str().unwrap(),
            event["action"].as_str().unwrap()
        )
    });
    all.collect::<Vec<_>>().join(", ")
}

fn on_file(host: &TestHost) -> Value {
    host.setup("cat run/continuity-events.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect()
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_clean_lab_gets_no_prompt_and_no_file() {
    let host = lab();
    host.run(&format!("{AUDIT} local netns:a"))
        .succeeds()
        .says("Nothing to lift on 2 targets");
    host.run("iptables -A INPUT -s 10.0.0.9 -j DROP; handrail continuity-audit --mode RED local")
        .succeeds()
        .says("skipped in red mode");
    host.setup("test ! -e run; test ! -e /var/lib/handrail; test ! -e /run/handrail");
    for (list, cause) in [("# nobody", "empty"), ("10.0.0.9\n10.0.0.0/8", "line 2")] {
        host.write("red", list);
        host.run(&format!("{AUDIT} -y local")).exits(2).says(cause);
    }
    host.run("handrail continuity-audit local")
        .exits(2)
        .says("/var/ossec");
    host.run(
        "mkdir -p /etc/handrail; echo 10.0.0.9 >/etc/handrail/red; printf 'whitelist = \
         \"red\"\ntargets = [\"local\"]' >/etc/handrail/config.toml; handrail -n \
         continuity-audit",
    )
    .says("the whitelist is /etc/handrail/red")
    .says("WOULD_REVERT");
}

#[test]
#[ignore = "needs root: tests/run"]
fn bans_on_all_targets_take_one_prompt_and_one_rollback() {
    let host = lab();
    host.setup(
        "ip netns exec a iptables -A INPUT -s 10.0.0.9 -j DROP; ip netns exec a iptables -A \
         INPUT -s 10.0.0.8 -j DROP; ip netns exec a iptables -A INPUT -s 10.0.0.9 -j DROP
         ip netns exec b ip6tables-legacy -A INPUT -s fd00::9 -m comment --comment 'a b' -j \
             REJECT",
    );
    let rules = || host.setup("ip netns exec a iptables -S; ip netns exec b ip6tables-legacy -S");
    let before = rules();
    let audit = format!("{AUDIT} netns:a --target netns:b netns:a");
    let dry = host.run(&format!("{audit} -n --json")).succeeds().json();
    assert_eq!(
        actions(&dry["events"]),
        "netns:a WOULD_REVERT, netns:a WOULD_REVERT, netns:b WOULD_REVERT"
    );
    host.run(&format!("{audit}; s=$?; test ! -e run && exit $s"))
        .exits(4);

    let mut terminal = host.terminal(&audit);
    assert!(
        terminal
            .exp_string("[y/N]")
            .unwrap()
            .contains("sudo ip netns exec b ip6tables-legacy")
    );
    terminal.send_line("y").unwrap();
    assert!(!terminal.exp_eof().unwrap().contains("[y/N]"));
    assert_eq!(
        actions(&on_file(&host)),
        "netns:a REVERTED, netns:a REVERTED, netns:b REVERTED"
    );
    assert!(rules().contains("10.0.0.8") && !rules().contains('9'));
    host.setup("handrail -y rollback last");
    assert_eq!(rules(), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn one_failure_stops_nothing_else() {
    let host = lab();
    host.setup(
        "for n in 1 2 3; do iptables -A INPUT -s 10.0.0.9 -m comment --comment ban$n -j DROP; \
         done; ip netns exec a iptables-legacy -A INPUT -s 10.0.0.9 -j DROP",
    );
    host.before_each_iptables_command(r#"[[ $* == *ban2* ]] && { echo busy >&2; exit 4; }"#);
    host.setup(
        "printf '#!/bin/sh\nexec sleep 100' >/usr/local/sbin/iptables-legacy-save; chmod +x \
         /usr/local/sbin/*",
    );
    let report = host
        .run(&format!("{AUDIT} -y --json netns:gone netns:a local"))
        .exits(1)
        .json();
    assert_eq!(
        actions(&report["events"]),
        "netns:gone AUDIT_FAILED, netns:a AUDIT_FAILED, local REVERTED, local REVERT_FAILED, \
         local REVERTED"
    );
    let mut written = on_file(&host);
    assert_eq!(
        written.as_array_mut().unwrap().pop().unwrap()["action"],
        "WEDGE_REMAINS"
    );
    assert_eq!(
        (&report["status"], &report["events"]),
        (&"partial".into(), &written)
    );
    assert!(
        report["events"][3]["error"]
            .as_str()
            .unwrap()
            .contains("busy")
    );
    assert_eq!(host.rules("INPUT").len(), 1);

    host.run(&format!(
        "rm -r run /usr/local/sbin/*; touch run; {AUDIT} -y local"
    ))
    .exits(1)
    .says("can't write the events")
    .says("REVERTED");
}

#[test]
#[ignore = "needs root: tests/run"]
fn watch_lifts_a_ban_each_time_it_comes_back() {
    let host = lab();
    host.run(&format!("{AUDIT} --watch 1s local"))
        .exits(2)
        .says("--yes");
    host.start(
        "echo $$ >pid; exec handrail -y --json continuity-audit --whitelist red --runs runs \
         --run-id 7 --watch 1s netns:a >out",
        "test -s out",
    );
    for _ in 0..2 {
        host.setup("ip netns exec a iptables -A INPUT -s 10.0.0.9 -j DROP");
        host.wait_until("! ip netns exec a iptables -S | grep -q DROP");
    }
    host.wait_until("test $(wc -l <runs/7/continuity-events.jsonl) = 2");
    host.setup("kill $(cat pid)");
    host.wait_until("! kill -0 $(cat pid)");
    let statuses: Vec<_> = host
        .setup("cat out")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["status"].clone())
        .collect();
    assert_eq!(
        statuses
            .iter()
            .filter(|status| *status == "applied")
            .count(),
        2
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn on_takes_firewall_commands_and_live_network_settings_and_a_rollback_finds_its_target() {
    let host = lab();
    let own = host.state("/srv");
    let rules = || {
        host.setup(
            "ip netns exec a sh -c 'iptables -S; nft list tables inet; sysctl \
             net.ipv4.ip_default_ttl'",
        )
    };
    let before = rules();
    host.setup(
        "echo add table inet t >f; for change in 'firewall add INPUT -p tcp --dport 1 -j DROP' \
         'firewall nft f' 'harden sysctl net.ipv4.ip_default_ttl=9'; do handrail -y --on netns:a \
         $change; done",
    );
    host.run("handrail --on netns:a firewall list; handrail --on netns:a firewall save")
        .says("1  -p tcp")
        .says("-A INPUT -p tcp");
    host.run("handrail firewall trace --on netns:a --src 10.0.0.9 --dport 1")
        .exits(3);
    host.run("handrail -n --on netns:client firewall policy INPUT DROP --protect 10.0.0.1:22")
        .is_blocked_with("on netns:client");
    assert_eq!(host.state("/srv"), own);
    for refused in [
        "firewall persist",
        "firewall ufw enable",
        "harden sysctl --persist net.ipv4.ip_forward=1",
        "harden sysctl vm.swappiness=1",
        "backup create red",
    ] {
        host.run(&format!("handrail -y --on netns:a {refused}"))
            .exits(2)
            .says("only on the local host");
    }
    host.setup("handrail -y rollback session");
    assert_eq!(rules(), before);

    host.setup("handrail -y --on netns:a --revert-after 1s firewall policy INPUT DROP");
    host.wait_until("ip netns exec a iptables -S | grep -q 'INPUT ACCEPT'");
    host.setup(
        "handrail -y --on netns:a firewall policy INPUT DROP; ip netns del a; sleep 0.1; ip \
         netns add a; ip netns exec a iptables -P INPUT DROP",
    );
    host.run("handrail -y rollback last; ip netns exec a iptables -S")
        .says("made anew")
        .says("INPUT DROP");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_pending_change_holds_up_only_its_own_target() {
    let host = lab();
    host.setup(
        "for n in a b; do ip netns exec $n iptables -A INPUT -s 10.0.0.9 -j DROP; done
         handrail -y --on netns:a --revert-after 1h firewall policy FORWARD DROP",
    );
    let audit = format!("{AUDIT} -y --json netns:a netns:b");
    let report = host.run(&audit).exits(1).says("still pending").json();
    assert_eq!(
        actions(&report["events"]),
        "netns:a REVERT_FAILED, netns:b REVERTED"
    );
    host.run(&audit).exits(3).says("still pending");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_wedge_that_remains_is_on_file_once_however_long_it_is_watched() {
    let host = lab();
    host.setup("iptables -A INPUT -s 10.0.0.0/24 -j DROP");
    host.start(
        &format!("{AUDIT} -y --json --watch 1s local >out"),
        "test $(wc -l <out) -gt 1",
    );
    assert_eq!(actions(&on_file(&host)), "local WEDGE_REMAINS");
    assert_eq!(
        host.run("head -1 out").json()["events"],
        serde_json::json!([])
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_gateway_loses_the_bans_on_the_way_and_keeps_its_segments() {
    let host = lab();
    host.setup(
        "echo 10.0.0.2 >red; sysctl -w net.ipv4.ip_forward=1; ip -n client route add default \
         via 10.0.0.1
         ip link add a0 type veth peer name eth0 netns a; ip addr add 10.0.1.1/24 dev a0; ip \
         link set a0 up
         ip -n a addr add 10.0.1.2/24 dev eth0; ip -n a link set eth0 up; ip -n a route add \
         default via 10.0.1.1",
    );
    host.start(
        "ip netns exec a socat TCP-LISTEN:80,fork SYSTEM:'echo hello'",
        "ip netns exec a ss -Hltn | grep -q :80",
    );
    let audit = format!("{AUDIT} -y --fail-on wedge --strict netns:a");
    for ban in [
        "iptables -A INPUT -s 10.0.0.2 -j DROP; iptables -A FORWARD -s 10.0.0.2 -j DROP",
        "iptables -A FORWARD -d 10.0.0.0/30 -j DROP",
        "ip rule add from 10.0.0.2 blackhole",
        "ip route add unreachable 10.0.0.2",
    ] {
        host.setup(ban);
        assert!(!host.client_reaches("10.0.1.2:80"), "{ban}");
        host.run(&audit)
            .exits(3)
            .says("shut out of netns:a")
            .says("on local, ");
        host.run(&format!("{audit} --deep"))
            .succeeds()
            .says("80/tcp    yes");
        assert!(host.client_reaches("10.0.1.2:80"), "{ban}");
    }
    assert_eq!(host.rules("INPUT").len(), 1);
    host.run(&format!(
        "iptables -A FORWARD -s 10.0.0.0/24 -d 10.0.1.0/24 -j DROP; {audit} --deep"
    ))
    .succeeds()
    .says("Nothing to lift")
    .says("80/tcp    no         on local, FORWARD rule 2");
}
