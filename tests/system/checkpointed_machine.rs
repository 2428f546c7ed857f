//! Checkpoints and `edit` on a machine with its own kernel and systemd, which can reboot.

use crate::support::Vm;

#[test]
#[ignore = "needs root: tests/run"]
fn services_and_the_network_come_back_even_across_a_reboot() {
    let vm = Vm::boot();
    vm.setup(
        "handrail -y recover --install; handrail checkpoint create a; handrail checkpoint diff a
         printf '[Service]\\nExecStart=/bin/sleep 999\\n' | handrail -y edit /etc/systemd/system/new.service --from -
         systemctl start new; systemctl disable --now cron; sysctl vm.swappiness=7",
    );
    vm.run("handrail checkpoint diff a")
        .exits(3)
        .says("new.service")
        .says("cron.service")
        .says("vm.swappiness");
    vm.setup(
        "handrail -y checkpoint restore a; handrail checkpoint diff a
         systemctl is-active cron; systemctl is-enabled cron; ! systemctl is-active new",
    );

    // networkd does the work, and the twin has none.
    let moving =
        "sed -i s/10.0.2.15/10.0.9.15/ /etc/systemd/network/lan.network; networkctl reload";
    vm.run(&format!("handrail -y guard --live -- sh -c '{moving}'"));
    vm.wait_until("handrail status && grep 10.0.2.15 /etc/systemd/network/lan.network");

    vm.setup(&format!(
        "handrail --revert-after 1h checkpoint create b; echo ALL: ALL >/etc/hosts.deny
         printf '*filter\\n:INPUT DROP\\nCOMMIT\\n' >/etc/iptables/rules.v4; systemctl disable ssh
         {}; sync; setsid -f sh -c 'sleep 1; echo b >/proc/sysrq-trigger' >/dev/null 2>&1",
        moving.replace("networkctl reload", "true")
    ));
    vm.wait_until("systemctl is-system-running --wait; handrail status");
    vm.run("handrail checkpoint diff b").succeeds();
}
