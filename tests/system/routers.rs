//! Configuring a real FRR: what it refuses, and taking a change back.

use serde_json::json;

use crate::support::{Ran, TestHost};

const START: &str = "interface eth0\n description old\n ip ospf cost 7\nexit\nip prefix-list P \
    seq 5 permit 1.0.0.0/8
router bgp 65001\n neighbor 10.0.0.2 remote-as 2\n neighbor 10.0.0.2 password old-secret\nexit";

/// It has no staticd.
fn lab() -> TestHost {
    let host = TestHost::new();
    host.serve_router("R1", 5001, "cat");
    host.setup(
        "for daemon in bgpd ospfd; do /usr/lib/frr/$daemon --daemon --pathspace R1 \
        >/dev/null 2>&1; done",
    );
    host.wait_until("vtysh -N R1 -c 'show daemons' | grep ospfd | grep -q bgpd");
    // The console has to find the new daemons too.
    host.serve_console(5002, "env VTYSH_PAGER=cat vtysh --pathspace R1");
    host.write("start", START);
    host.setup("vtysh -N R1 -f start");
    host
}

fn configure(host: &TestHost, lines: &[&str]) -> Ran {
    let request = json!({ "device_configs": [{ "device_name": "r*", "config_commands": lines }] });
    host.write("request", &request.to_string());
    host.run(
        "handrail -y cmdfilter run request --console R1=127.0.0.1:5002 --console \
        S1=127.0.0.1:9 --device-type frr",
    )
}

fn configuration(host: &TestHost) -> String {
    host.setup("vtysh -N R1 -c 'show running-config'")
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_line_that_frr_refuses_fails_the_run_which_is_taken_back() {
    let host = lab();
    let before = configuration(&host);
    for (lines, refusal) in [
        (
            &["ip route 198.51.100.0/24 10.0.0.2"][..],
            "staticd is not running",
        ),
        (&["router bgp 65002"], "already running"),
        (
            &[
                "router bgp 65001",
                "no neighbor 10.0.0.2",
                "neighbor 10.0.0.3 description a",
            ],
            "% Specify remote-as",
        ),
    ] {
        let lines = [&["interface eth0", "description new", "exit"], lines].concat();
        configure(&host, &lines)
            .exits(1)
            .says(refusal)
            .says("as it was before");
        assert_eq!(configuration(&host), before);
    }
    assert_eq!(host.statuses(), ["failed"; 3]);
    host.run("grep -r old-secret /var/lib/handrail").exits(1);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_pasted_configuration_shows_its_difference_and_is_rolled_back() {
    let host = lab();
    let before = configuration(&host);
    let pasted = "configure terminal\n!\nhostname Core\ninterface eth0\n description \
        %LINK-3-UPDOWN: new\n no ip ospf cost
interface new0\n ip address 10.9.0.1/24\nexit\nno ip prefix-list P\nroute-map M permit 10\n set \
community 1:1\nexit
router ospf\n ospf router-id 1.1.1.1\nexit\nrouter bgp 65001\n no bgp ebgp-requires-policy\n \
neighbor 10.0.0.2 password new-secret
 neighbor 10.0.0.3 remote-as 3\n address-family ipv4 unicast\n  network 1.0.0.0/8\n  neighbor \
 10.0.0.3 route-map NONE in\nend";
    configure(&host, &[pasted, "show version"])
        .succeeds()
        .says("- description old")
        .says("+ description %LINK-3-UPDOWN: new")
        .does_not_say("-secret");
    let after = configuration(&host);
    host.run("grep -r new-secret /var/lib/handrail").exits(1);
    let newest = "$(handrail --json history | grep -om1 '[0-9a-f]\\{8\\}-[0-9a-f-]*')";
    host.run(&format!("handrail history show {newest}"))
        .says("+router ospf")
        .does_not_say("-secret");

    host.run("handrail -n rollback last")
        .succeeds()
        .says("no router ospf")
        .does_not_say("-secret");
    assert_eq!(configuration(&host), after);
    host.setup("handrail -y rollback last");
    assert_eq!(configuration(&host), before);
    host.setup(&format!("handrail -y rollback operation {newest}"));
    assert_eq!(configuration(&host), after);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rollback_keeps_what_others_have_added_and_stops_at_what_they_have_replaced() {
    let host = lab();
    let by_hand = |lines: &str| {
        host.setup(&format!(
            "vtysh -N R1 -c 'configure terminal' -c 'interface eth0' -c '{lines}'"
        ))
    };
    configure(&host, &["interface eth0", "description mine"]).succeeds();
    by_hand("ip ospf priority 9");
    by_hand("description theirs");
    host.run("handrail -y rollback last")
        .is_blocked_with("description theirs");
    host.setup("handrail -y --force=drift rollback last");
    let now = configuration(&host);
    assert!(
        now.contains("description old") && now.contains("priority 9"),
        "{now}"
    );
}
