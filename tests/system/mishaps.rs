//! Everyday admin commands under `guard`, over real SSH: those that lock out, and those that don't.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::support::{Ran, TestHost, quote};

/// One command of `tests/fixtures/mishaps.toml`.
#[derive(Deserialize)]
pub struct Mishap {
    /// By key, unless this is `password`, `root`, `ipv6` or `routed`.
    #[serde(default)]
    login: String,
    #[serde(default)]
    setup: String,
    command: String,
    locks_out: bool,
    /// What is true once a harmless one is applied.
    #[serde(default)]
    shows: String,
}

const ACCOUNTS: &str = "useradd -m -s /bin/bash -G sudo -p '*' admin
    useradd -m -s /bin/bash -p '*' deploy
    mkdir -p /opt/app
    test -e /srv/key || ssh-keygen -q -t ed25519 -N '' -C laptop -f /srv/key";

const STATE: &str = r"{
    outside=(-path /srv -o -path /var/lib/handrail -o -path /var/log -o -path /tmp
        -o -path /var/lib/systemd -o -path /var/lib/sudo)
    find / /var /home -xdev \( ${outside[@]} \) -prune -o -type d -printf '%p %m %U:%G\n' \
        -o -printf '%p %y %m %U:%G %s %l\n' | sort -u
    find /etc /home /root /opt/app -type f -print0 | sort -z | xargs -0 cksum
    getfattr -Rhd -m - --absolute-names /etc /home /opt/app | sort
    { iptables-save; ip6tables-save; } | grep -E '^(-A|:.* (DROP|-))' | sed 's/ \[.*//'
    nft -s list ruleset | grep -vE '^\s*(table|chain|\}|$)|policy accept'
    ip -br link; ip -o link | grep -oE 'mtu [0-9]+|master \S+'; ip -br addr | sed 's/fe80.*//'
    ip route show table all | grep -vE 'fe80|multicast|expires' | sort
    sysctl -a -r '^net\.ipv[46]\.' | grep -vE 'stable_secret|fastopen_key'
} 2>/dev/null";

pub fn all() -> IndexMap<String, Mishap> {
    let text = include_str!("../fixtures/mishaps.toml").replace("/srv/disk/key", "/srv/key");
    toml::from_str(&text).unwrap()
}

impl Mishap {
    fn user(&self) -> &str {
        if self.login == "root" {
            "root"
        } else {
            "admin"
        }
    }

    /// A script for root that makes the admin, and the host that the case starts from.
    pub fn preparation(&self) -> String {
        let user = self.user();
        let credential = match self.login.as_str() {
            "password" => "echo admin:correct-horse | chpasswd -c SHA512".into(),
            _ => format!(
                "install -d -o {user} -m 700 ~{user}/.ssh; cat /srv/key.pub >>~{user}/.ssh/authorized_keys
                 chown {user}: ~{user}/.ssh/*; echo '%sudo ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/50-admins"
            ),
        };
        let route = match self.login.as_str() {
            "routed" => {
                "ip -n client addr replace 192.0.2.7/32 dev lo; ip route add default via 10.0.0.2"
            }
            _ => "",
        };
        [ACCOUNTS, &credential, route, &self.setup].join("\n")
    }

    fn as_admin(&self, command: &str) -> String {
        let ssh = match self.login.as_str() {
            "password" => "sshpass -p correct-horse ssh -o PubkeyAuthentication=no",
            "routed" => "ssh -i /srv/key -b 192.0.2.7",
            _ => "ssh -i /srv/key",
        };
        let address = if self.login == "ipv6" {
            "fd00::1"
        } else {
            "10.0.0.1"
        };
        format!(
            "echo correct-horse | timeout 600 ip netns exec client {ssh} -F /dev/null -o LogLevel=error \
             -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -o KexAlgorithms=curve25519-sha256 \
             {}@{address} sudo -S {}",
            self.user(),
            quote(command)
        )
    }

    /// `run` runs a script as root on a host that has had its [`Self::preparation`].
    pub fn check(&self, run: impl Fn(&str) -> Ran) {
        run(&self.as_admin("true")).succeeds();
        run(&format!(
            "echo {} >/srv/command; {STATE} >/srv/before",
            quote(&self.command)
        ));
        let is_unchanged = || run(&format!("{STATE} | diff /srv/before -")).succeeds();
        let handrail =
            |words: &str| run(&self.as_admin(&format!("handrail --session case {words}")));
        if self.locks_out {
            let result = handrail("--json -y guard -- bash /srv/command")
                .exits(3)
                .json();
            let codes = result["safety"]["blocker_codes"].as_array().unwrap();
            assert!(
                codes.contains(&"lockout".into()),
                "{}: {result:#}",
                self.command
            );
        } else {
            handrail("-n guard -- bash /srv/command").succeeds();
            is_unchanged();
            handrail("-y guard -- bash /srv/command").succeeds();
            run(&self.shows).succeeds();
            handrail("-y rollback session").succeeds();
        }
        is_unchanged();
        assert_eq!(run(&self.as_admin("id -u")).stdout, "0\n");
    }
}

fn check_all(locks_out: bool) {
    let cases = Vec::from_iter(
        all()
            .into_values()
            .filter(|case| case.locks_out == locks_out),
    );
    assert!(cases.len() > 10);
    for case in cases {
        let host = TestHost::new().without_ssh_penalties();
        host.setup(&format!(
            "systemctl disable firewalld\n{}\n/usr/sbin/sshd",
            case.preparation()
        ));
        host.wait_until("ss -Hltn sport = 22 | grep -q .");
        case.check(|script| host.run(script));
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_command_that_would_lock_out_is_blocked_and_leaves_no_trace() {
    check_all(true);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_harmless_command_is_applied_and_rolled_back_without_a_trace() {
    check_all(false);
}
