//! The trial login, for `guard` and for every other change.

use crate::support::{TestHost, quote};

fn guard(script: &str) -> String {
    format!("sudo handrail -y guard -- bash -ec {}", quote(script))
}

/// The words that make a file hold `text`, by a command that no model of that file stands behind.
fn restoring(host: &TestHost, path: &str, text: &str) -> String {
    host.write("/srv/new", &format!("{text}\n"));
    host.setup("chmod 444 /srv/new");
    format!(
        "handrail -y backup restore {} --to {path}",
        host.back_up("/srv/new")
    )
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_failure_is_told_in_the_programs_own_words_and_leaves_no_trace() {
    let host = TestHost::new().with_sshd();
    host.setup(
        "echo '%sudo ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice; usermod -aG sudo alice",
    );
    host.start(
        "socat -u UNIX-RECV:/dev/log CREATE:/run/logged",
        "test -S /dev/log",
    );
    let admin = host.ssh_from_client();
    admin.run("sudo true").succeeds();
    let before = host.state("/etc /home /var/log");
    for (script, words) in [
        ("usermod -G adm alice", "alice leaves sudo, and joins adm"),
        (
            "usermod -G adm alice",
            "could log in, but not become root\n  sudo: ",
        ),
        (
            "chmod 777 /home/alice",
            "bad ownership or modes for directory /home/alice",
        ),
        ("echo 'down for repairs' >/etc/nologin", "down for repairs"),
        (
            "echo 'PermitRootLogn no' >>/etc/ssh/sshd_config",
            "Bad configuration option: PermitRootLogn",
        ),
        (
            "rm /usr/lib/*/libwrap.so.0*",
            "libwrap.so.0: cannot open shared object",
        ),
        (
            "sed -i 's/^/from=\"10.0.0.3\" /' /home/alice/.ssh/authorized_keys",
            "not from a permitted host",
        ),
    ] {
        admin.run(&guard(script)).is_blocked_with(words);
    }
    admin
        .run(&guard(
            "sed -i 's/^/from=\"10.0.0.2\" /' /home/alice/.ssh/authorized_keys",
        ))
        .succeeds();
    admin.run("grep -cF \"$(sudo cut -d' ' -f2 /root/key.pub)\" .ssh/authorized_keys; \
             sudo handrail -y rollback operation $(sudo handrail history | awk '/applied/ { print $1 }')").succeeds();
    assert_eq!(host.state("/etc /home /var/log"), before);
    assert_eq!(host.setup("grep -ao Accepted /run/logged"), "Accepted\n");
}

#[test]
#[ignore = "needs root: tests/run"]
fn it_comes_with_a_terminal_only_if_the_admin_did_and_by_their_link() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let change = format!(
        "sudo {}",
        restoring(&host, "/etc/sudoers.d/tty", "Defaults requiretty").replace("-y", "-n")
    );
    admin.run(&change).is_blocked_with("must have a tty");
    host.run(&admin.command("-tt", &change)).succeeds();
    host.setup("echo alice:right | chpasswd");
    host.run(&admin.command("-tt", &guard("rm /etc/sudoers.d/alice")))
        .is_blocked_with("alice is not in the sudoers file");
    admin.close();

    host.setup(
        "ip link add eth1 up type veth peer name eth1 netns client; ip -n client link set eth1 up
         ip address add 10.0.1.1/24 dev eth1; ip -n client address add 10.0.1.2/24 dev eth1
         ip -n client address add 192.0.2.7/32 dev lo; ip route add default via 10.0.1.2
         ip netns exec client sysctl -w net.ipv4.conf.{all,eth0,eth1}.rp_filter=0
         sysctl -w net.ipv4.conf.{all,eth0,eth1}.rp_filter=0",
    );
    let strict = "sudo handrail -n harden sysctl net.ipv4.conf.all.rp_filter=1";
    host.ssh_from_client().run(strict).succeeds();
    host.ssh("-b 192.0.2.7 alice@10.0.0.1")
        .run(strict)
        .is_blocked_with("through eth0");
    let routed = host.ssh("-b 192.0.2.7 alice@10.0.1.1");
    routed.run(strict).succeeds();
    routed
        .run(&guard("ip route replace default via 10.0.1.9"))
        .is_blocked_with("by way of 10.0.1.9")
        .says("lockout_unknown");
    host.ssh_from_client()
        .run(
            &guard(
                "ip link add br0 up type bridge; ip link set eth0 master br0; \
             ip address del 10.0.0.1/24 dev eth0; ip address add 10.0.0.1/24 dev br0",
            )
            .replace("-y", "-n"),
        )
        .succeeds();
}

#[test]
#[ignore = "needs root: tests/run"]
fn it_meets_a_home_that_is_mounted_the_services_options_and_the_login_shell() {
    let host = TestHost::new().with_sshd();
    host.setup("cp -a /home/alice /srv; mount --bind /srv/alice /home/alice");
    let admin = host.ssh_from_client();
    admin
        .run(&guard("rm /srv/alice/.ssh/authorized_keys"))
        .is_blocked_with("could not log in");
    admin
        .run(&guard("echo SSHD_OPTS=-oAllowUsers=bob >/etc/default/ssh"))
        .is_blocked_with("not listed in AllowUsers");
    let leaving = guard("echo exit >/home/alice/.bash_profile");
    host.run(&admin.command("-tt", &leaving))
        .is_blocked_with("your login shell would end");
    admin.run(&leaving).succeeds();
    host.run(&admin.command("-tt", &guard("touch /etc/x")))
        .succeeds();
}

#[test]
#[ignore = "needs root: tests/run"]
fn losing_some_keys_is_unknown_until_the_log_says_which_is_in_use() {
    let host = TestHost::new().with_sshd();
    host.setup(
        "ssh-keygen -q -t rsa -b 2048 -N '' -f other; cat other.pub >>/home/alice/.ssh/authorized_keys",
    );
    let dropping = |kind| {
        guard(&format!(
            "sed -i /{kind}/d /home/alice/.ssh/authorized_keys"
        ))
        .replace("-y", "-n")
    };
    for kind in ["ssh-rsa", "ed25519"] {
        host.ssh_from_client()
            .run(&dropping(kind))
            .is_blocked_with("lockout_unknown")
            .says("with the key SHA256:");
    }
    host.start(
        "socat -u UNIX-RECV:/dev/log - | stdbuf -o0 tr '<' '\\n' >/var/log/auth.log",
        "test -S /dev/log",
    );
    let admin = host.ssh_from_client();
    admin.run(&dropping("ssh-rsa")).succeeds();
    admin
        .run(&dropping("ed25519"))
        .is_blocked_with("after this you could not log in\n");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_new_password_is_a_warning_and_faillock_learns_of_no_trial() {
    let host = TestHost::new().with_sshd().with_carol();
    host.setup("usermod -aG sudo carol; handrail -y pam faillock --deny 3");
    let as_carol = |script: &str| {
        let command = quote(&guard(script).replace("sudo", "sudo -S").replace("-y", "-n"));
        host.run(&format!("echo right \
             | ip netns exec client sshpass -p right ssh -o StrictHostKeyChecking=no carol@10.0.0.1 {command}"))
    };
    as_carol("echo carol:Other-secret-42 | chpasswd")
        .succeeds()
        .says("changes your own password");
    as_carol("passwd -l carol").is_blocked_with("pam_unix(sshd:auth): authentication failure");
    assert_eq!(
        host.setup("faillock --user carol | grep -c ' V$' || true"),
        "0\n"
    );
    host.run("handrail --json history")
        .does_not_say("Other-secret-42");
}

#[test]
#[ignore = "needs root: tests/run"]
fn where_the_unchanged_twin_lets_nobody_in_only_guard_is_held_up() {
    let host = TestHost::new().with_sshd();
    host.start(
        "socat UNIX-LISTEN:/run/directory,fork EXEC:true",
        "test -S /run/directory",
    );
    host.setup(
        "echo 'account required pam_exec.so quiet /usr/bin/socat /dev/null \
             UNIX:/run/directory' >>/etc/pam.d/sshd",
    );
    let admin = host.ssh_from_client();
    admin
        .run(&guard("touch /etc/x"))
        .is_blocked_with("even unchanged")
        .says("lockout_unknown");
    admin
        .run(&format!(
            "sudo {} --strict",
            restoring(&host, "/etc/a", "a")
        ))
        .succeeds()
        .says("no trial login");
    admin
        .run(&guard("touch /etc/x").replace("-y", "-y --revert-after 1h"))
        .succeeds();
    admin.run("sudo handrail keep").succeeds();
    admin
        .run(&format!(
            "sudo setpriv --bounding-set -sys_admin {} --strict",
            restoring(&host, "/etc/b", "b")
        ))
        .succeeds()
        .says("SYS_ADMIN");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_trial_that_succeeds_settles_a_doubt_unless_time_plays_a_part() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let adding = |line| {
        guard(&format!("echo 'account required {line}' >>/etc/pam.d/sshd")).replace("-y", "-n")
    };
    admin
        .run(&adding("pam_exec.so /bin/true"))
        .succeeds()
        .does_not_say("depend on");
    admin
        .run(&adding("pam_exec.so /bin/false"))
        .is_blocked_with("/bin/false failed");
    host.setup("echo 'sshd;*;alice;!Su0300-0301' >>/etc/security/time.conf");
    admin
        .run(&adding("pam_time.so"))
        .is_blocked_with("lockout_unknown");
}

#[test]
#[ignore = "needs root: tests/run"]
fn at_a_console_some_administrator_has_to_get_in() {
    let host = TestHost::new();
    let closing = "handrail -n guard -- sh -c 'echo ALL: ALL >/etc/hosts.deny'";
    host.run(closing).succeeds();
    let host = host.with_sshd();
    host.run(closing)
        .is_blocked_with("no administrator could log in")
        .says("now alice can");
    let restore = restoring(&host, "/etc/hosts.deny", "ALL: ALL").replace("-y", "-n");
    host.run(&restore)
        .succeeds()
        .says("Warning: after this no administrator");
    host.run(&format!("{restore} --strict")).exits(3);
    host.setup("echo 'bob ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bob");
    host.run("handrail -n guard -- rm /home/alice/.ssh/authorized_keys")
        .succeeds();
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rollback_is_tried_too_and_keep_refuses_when_a_new_login_would_fail() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let handrail = |words: &str| admin.run(&format!("sudo handrail --session s -y {words}"));
    handrail("guard -- sh -c 'echo sshd: ALL >>/etc/hosts.allow'").succeeds();
    host.setup("echo ALL: ALL >/etc/hosts.deny");
    handrail("rollback last").is_blocked_with("refused connect");

    for change in [
        "guard -- touch /etc/nologin",
        "firewall add INPUT -p tcp --dport 22 -j REJECT -- --syn",
    ] {
        handrail(&format!("--force=lockout --revert-after 1h {change}")).succeeds();
        handrail("keep").is_blocked_with("still pending");
        handrail("keep --force").succeeds();
        handrail("rollback last").succeeds();
    }
}
