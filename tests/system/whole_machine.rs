//! What needs systemd, a reboot or a stock kernel. Booting is slow, so each test tells a long story.

use crate::support::Vm;

#[test]
#[ignore = "needs root: tests/run"]
fn a_systemd_timer_outlives_the_login_and_persisted_rules_outlive_a_reboot() {
    let vm = Vm::boot();
    vm.setup("printf '[Login]\\nKillUserProcesses=yes\\nKillExcludeUsers=\\n' >/etc/systemd/logind.conf; systemctl restart systemd-logind");

    vm.run("handrail -y --revert-after 1h firewall add INPUT -p tcp --dport 81 -j DROP")
        .succeeds();
    vm.run("systemctl list-timers").says("handrail-revert-");
    vm.run("handrail -y firewall persist")
        .is_blocked_with("still pending");
    vm.run("handrail keep").succeeds();
    vm.run("systemctl list-timers --all")
        .does_not_say("handrail");

    let lockout = "firewall add INPUT -p tcp --dport 22 -j REJECT -- --syn --reject-with tcp-reset";
    vm.run(&format!("handrail -y {lockout}"))
        .is_blocked_with("your SSH connection");
    vm.run(&format!(
        "handrail -y --force --revert-after 30s {lockout}; loginctl terminate-user root"
    ))
    .says("pending");
    vm.wait_until("handrail history | grep -q 'revert timer  *applied'");

    vm.setup("systemctl disable netfilter-persistent; printf 'table inet mine { chain c { }; }' | nft -f -");
    let rules = "iptables -S; nft list table inet mine";
    let before = vm.setup(rules);
    vm.run("handrail -y firewall persist")
        .succeeds()
        .says("systemctl enable netfilter-persistent");
    vm.run("handrail -y firewall persist")
        .succeeds()
        .says("Nothing to do");
    vm.crash_and_restart();
    assert_eq!(vm.setup(rules), before);

    vm.setup("handrail -y rollback session");
    vm.run("iptables -S; systemctl is-enabled netfilter-persistent nftables")
        .does_not_say("81")
        .says("disabled\ndisabled");
}

#[test]
#[ignore = "needs root: tests/run"]
fn rarer_netfilter_modules_are_judged_on_debians_own_kernel() {
    let vm = Vm::boot();
    for doubt in [
        "-m string --string attack --algo bm",
        "-m hashlimit --hashlimit-above 9999/s --hashlimit-name flood",
    ] {
        vm.run(&format!(
            "handrail -y firewall add INPUT -j DROP -- {doubt}"
        ))
        .is_blocked_with("might cut your SSH connection");
    }

    vm.setup("echo 'table arp t { chain in { type filter hook input priority 0; policy drop; }; }' >/tmp/f");
    vm.run("handrail -y firewall nft /tmp/f")
        .is_blocked_with("ARP");
    vm.run("handrail -y --force=lockout firewall nft /tmp/f; ip neigh flush all")
        .exits(255);
}
