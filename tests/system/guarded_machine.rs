//! `guard` on a machine with its own kernel and systemd, and with `/var` and `/home` apart.

use crate::mishaps;
use crate::support::{Vm, quote};

/// Each on a file system of its own, and a client as a throwaway host has one.
const LAYOUT: &str = "for folder in var home; do
        mkfs.ext4 -q -d /$folder /srv/$folder.img 400M; mount -o loop /srv/$folder.img /$folder
    done
    sed -i 's/Type=ether/Driver=virtio_net/' /etc/systemd/network/lan.network; networkctl reload
    ip netns add client; ip link add eth0 up type veth peer name eth0 netns client
    ip address add 10.0.0.1/24 dev eth0; ip address add fd00::1/64 dev eth0 nodad
    ip -n client address add 10.0.0.2/24 dev eth0; ip -n client address add fd00::2/64 dev eth0 nodad
    ip -n client link set eth0 up; ip -n client link set lo up";

/// Takes back what a mishap's preparation has done.
const CLEAR_UP: &str = "for user in admin deploy; do pkill -9 -u $user; userdel -fr $user; done
    rm -rf /opt/app /etc/sudoers.d/50-admins; ip route del default; iptables -P INPUT ACCEPT; iptables -F";

fn boot() -> Vm {
    let vm = Vm::boot();
    vm.setup(LAYOUT);
    vm
}

fn guard(flags: &str, script: &str) -> String {
    format!("handrail {flags} guard -- bash -c {}", quote(script))
}

#[test]
#[ignore = "needs root: tests/run"]
fn nothing_reaches_the_machine_and_its_own_settings_are_captured() {
    let vm = boot();
    vm.setup("systemctl start docker");
    let machine = "cat /proc/sys/kernel/random/boot_id /proc/mounts /proc/swaps; hostname; pidof cron
        sysctl kernel.pid_max vm.swappiness net.core.rmem_max net.core.netdev_max_backlog
        sysctl net.ipv4.tcp_fin_timeout net.ipv4.conf.eth0.log_martians
        grep -c ^wireguard /proc/modules; date +%Y; head -c 1024 /dev/vda | cksum; docker volume ls";
    let before = vm.run(machine).stdout;
    let ran = vm.run(&guard(
        "-n",
        "reboot; busybox reboot -f; echo b >/proc/sysrq-trigger; modprobe wireguard; date -s 2001-01-01
         mount -o remount,ro /; dd if=/dev/urandom of=/dev/vda count=2; pkill cron
         hostnamectl set-hostname other; docker volume create leak",
    ));
    [
        "runs reboot",
        "reboots or halts",
        "/proc/sysrq-trigger",
        "kernel module",
        "sets the clock",
        "mounts or unmounts",
        "/dev/vda",
        "to cron",
        "/run/dbus/system_bus_socket",
        "/run/docker.sock",
    ]
    .into_iter()
    .fold(ran.exits(3), |ran, named| ran.says(named));
    let settings = "sysctl -w kernel.pid_max=40000 net.core.rmem_max=500000 net.core.netdev_max_backlog=2000 &&
        sysctl -w net.ipv4.tcp_fin_timeout=21 net.ipv4.conf.eth0.log_martians=1 &&
        echo 7 >/proc/sys/vm/swappiness && hostname other && grep -x 7 /proc/sys/vm/swappiness";
    vm.run(&guard("-n", settings)).succeeds();
    vm.run(&guard("-y", "head -c 2G /dev/zero >/var/big; true"))
        .exits(1)
        .says("more than a twin holds");
    assert_eq!(vm.run(machine).stdout, before);
    vm.run(&guard("-y", settings)).succeeds();
    vm.run(machine)
        .says("\nother\n")
        .says("= 40000\nvm.swappiness = 7\nnet.core.rmem_max = 500000")
        .says("= 2000\nnet.ipv4.tcp_fin_timeout = 21\nnet.ipv4.conf.eth0.log_martians = 1");
    vm.run("handrail -y rollback last").succeeds();
    assert_eq!(vm.run(machine).stdout, before);
    vm.setup("losetup -a | grep -c . | grep -x 2");
}

/// `MISHAPS=all` tries each of them, and `MISHAPS='NAME…'` those.
#[test]
#[ignore = "needs root: tests/run"]
fn mishaps_get_their_verdicts_under_systemd() {
    let vm = boot();
    // The test's own way in, which one of them would shut.
    vm.setup("echo sshd: 10.0.2. >>/etc/hosts.allow");
    let usual = "usermod-without-append attributes-only";
    let chosen = std::env::var("MISHAPS").unwrap_or(usual.into());
    if chosen == "all" || chosen.contains("ufw") {
        vm.setup("dpkg --purge iptables-persistent netfilter-persistent; dpkg -i /opt/ufw*.deb");
    }
    for (name, case) in mishaps::all() {
        if chosen == "all" || chosen.split(' ').any(|its| its == name) {
            println!("{name}");
            vm.setup(&case.preparation());
            case.check(|script| vm.run(script));
            vm.run(CLEAR_UP);
        }
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_package_is_installed_over_the_network_and_services_follow_their_files() {
    let vm = boot();
    vm.setup(
        "mkdir /srv/repo; cd /srv/repo; mv /opt/*.deb .; apt-ftparchive packages . >Packages
         ip netns exec client busybox httpd -h /srv/repo; rm -f /etc/apt/sources.list.d/*
         echo 'deb [trusted=yes] http://10.0.0.2/ ./' >/etc/apt/sources.list; apt-get update",
    );
    let packages =
        "dpkg --audit; dpkg -l | cksum; find /etc /usr/sbin /usr/lib/systemd | sort | cksum";
    let before = vm.setup(packages);
    vm.run("handrail -y guard --network -- apt-get install -y nginx")
        .succeeds()
        .says("Would install nginx ")
        .says("Would start nginx.service");
    let page = |port| format!("busybox wget -qO- 127.0.0.1:{port}");
    vm.setup(&format!(
        "{}; systemctl is-enabled nginx; dpkg --verify nginx",
        page(80)
    ));

    let moving = "sed -i 's/80 default/81 default/' /etc/nginx/sites-available/default && service nginx reload";
    vm.run(&guard("-y", moving)).succeeds();
    vm.wait_until(&page(81));
    vm.run("handrail -y rollback last").succeeds();
    vm.wait_until(&page(80));
    let breaking = "echo junk >>/etc/nginx/nginx.conf; systemctl restart nginx";
    vm.run(&guard("-y", breaking))
        .is_blocked_with("nginx would refuse");
    vm.run(&guard("-y --force=rejected", breaking))
        .exits(1)
        .says("nothing has changed");
    vm.setup(&page(80));

    vm.run(&guard(
        "-y",
        "systemctl disable --now cron && ! systemctl is-active cron",
    ))
    .succeeds();
    vm.setup("! systemctl is-active cron && ! systemctl is-enabled cron");
    vm.run("handrail -y guard -- systemctl mask ssh")
        .is_blocked_with("would lock you out");
    vm.run("handrail -y rollback session").succeeds();
    vm.setup("systemctl is-active cron; systemctl is-enabled cron; ! pidof nginx");
    assert_eq!(vm.setup(packages), before);
}
