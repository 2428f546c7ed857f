//! What a guarded command is given, what it is kept from, and what is named as beyond a twin.

use crate::support::{TestHost, quote};

#[test]
#[ignore = "needs root: tests/run"]
fn the_command_has_its_input_environment_folder_and_terminal() {
    let host = TestHost::new();
    let ran = host.run(
        "cd /srv; umask 077; echo fed \
             | NOTE='a b' handrail -y --json guard -- sh -c 'cat >made; echo \"$NOTE $PWD\"'",
    );
    let ran = ran.succeeds();
    assert_eq!(ran.stderr, "a b /srv\n");
    assert_eq!(ran.json()["status"], "applied");
    assert_eq!(
        host.setup("cat /srv/made; stat -c %a /srv/made"),
        "fed\n600\n"
    );

    let mut terminal = host.terminal(
        "script -qec 'bash -mc \"handrail guard -- bash --norc; echo ended \\$?\"' /dev/null",
    );
    terminal.exp_string("# ").unwrap();
    terminal.send_line("tty >/srv/typed; exit").unwrap();
    terminal.exp_string("Apply this change?").unwrap();
    terminal.send_line("y").unwrap();
    terminal.exp_string("ended 0").unwrap();
    host.setup("grep /dev/pts/ /srv/typed");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_command_that_fails_applies_nothing() {
    let host = TestHost::new();
    for flags in ["-n", "-y", "-y --force"] {
        let ran = host.run(&format!(
            "handrail --json {flags} guard -- sh -c 'touch /etc/x; exit 3'"
        ));
        assert_eq!(ran.exits(1).json()["error"]["code"], "command_failed");
    }
    host.run("handrail -y guard -- 'ls | wc'")
        .exits(1)
        .says("could not be started")
        .says("sh -c");
    host.run("handrail -y guard").exits(2);
    host.run("handrail -y --on netns:client guard -- touch /etc/x")
        .exits(2);
    host.setup("test ! -e /etc/x");
}

#[test]
#[ignore = "needs root: tests/run"]
fn what_no_twin_can_hold_is_named_and_reaches_nothing() {
    let host = TestHost::new();
    host.start(
        "socat UNIX-LISTEN:/run/app.sock,fork SYSTEM:'touch /run/leak'",
        "test -S /run/app.sock",
    );
    host.start(
        "socat ABSTRACT-LISTEN:app,fork SYSTEM:'touch /run/leak'",
        "ss -xl | grep -q @app",
    );
    host.start(
        "mkfifo /run/app.pipe; cat /run/app.pipe; touch /run/leak",
        "test -p /run/app.pipe",
    );
    host.start(
        "echo $$ >/run/app.pid; exec sleep 1000 3>>/srv/data",
        "pgrep -x sleep",
    );
    host.listen_on(6379);
    host.start(
        "python3 -c 'import fcntl, time; f = open(\"/var/lib/dpkg/lock\", \"w\"); fcntl.lockf(f, 2); time.sleep(999)'",
        "grep -q POSIX /proc/locks",
    );
    host.setup(
        "nft 'add table inet t; add chain inet t c; add rule inet t c drop; add rule inet t c drop; \
             add rule inet t c accept'
         nft delete rule inet t c handle 2",
    );
    host.setup(
        "mkdir -p /var/lib/docker/live /srv/ro; mount --bind /run /var/lib/docker/live
         mount --bind -o ro /run /srv/ro; sleep 1",
    );
    let before = host.state("/etc /srv/data /boot") + &host.setup("cat /proc/mounts; hostname");
    for (script, named) in [
        (
            "socat - UNIX:/run/app.sock",
            "talks to a daemon at /run/app.sock (socat)",
        ),
        (
            "socat - UNIX:/srv/ro/app.sock",
            "talks to a daemon at /srv/ro/app.sock",
        ),
        ("socat - ABSTRACT:app", "talks to a daemon at @app"),
        ("redis-cli flushall", "talks to a daemon at 127.0.0.1:6379"),
        ("echo >/run/app.pipe", "writes to the pipe /run/app.pipe"),
        (
            "mount -t tmpfs none /mnt",
            "mounts or unmounts a file system (mount)",
        ),
        ("sleep 1000 &", "leaves sleep running"),
        ("kill $(cat /run/app.pid)", "sends signal 15 to sleep"),
        ("pkill -HUP -x sleep", "sends signal 1 to sleep"),
        ("kill 0", "its whole process group"),
        (
            "touch /var/lib/docker/live/leak",
            "writes to /var/lib/docker/live/leak",
        ),
        ("dd if=/dev/zero of=/dev/sda count=1", "writes to /dev/sda"),
        ("touch /boot/initrd.img", "may not boot"),
        (
            "echo >>/srv/data",
            "changes /srv/data, which sleep has open for writing",
        ),
        (
            "python3 -c 'import fcntl; fcntl.ioctl(open(\"/etc/passwd\"), 0x40086602, bytes([16, 0, 0, 0]))'",
            "as chattr does",
        ),
        (
            "ip netns exec client ip link set eth0 down",
            "enters another namespace",
        ),
        ("tc qdisc add dev eth0 root pfifo", "traffic control"),
        (
            "ip neigh add 10.0.0.7 lladdr 2:0:0:0:0:1 dev eth0",
            "a fixed neighbour",
        ),
        (
            "ip link add br0 type bridge mcast_querier 1",
            "the link br0",
        ),
        (
            "/etc/init.d/cron stop",
            "runs the init script /etc/init.d/cron",
        ),
        ("nft delete rule inet t c handle 3", "gives nft a handle"),
        (
            "echo add rule inet t c position 3 accept | nft -f -",
            "gives nft a handle",
        ),
        (
            "dpkg --configure -a",
            "opens /var/lib/dpkg/lock, which python3 has locked",
        ),
        (
            "mv /run/app.sock /run/moved.sock",
            "removes the socket /run/app.sock",
        ),
        (
            "truncate -s 1T /srv/image",
            "makes the sparse file /srv/image",
        ),
        ("rm -r /var/lib/handrail", "handrail's own records"),
        ("rm /usr/local/bin/handrail", "which its undo needs"),
    ] {
        // Its failure is no excuse, and nor is a script that goes on regardless.
        let script = quote(&format!("{script}\ntouch /etc/too"));
        let ran = host.run(&format!("handrail -y --json guard -- sh -c {script}"));
        assert_eq!(
            ran.is_blocked_with(named).json()["error"]["code"],
            "unrehearsed"
        );
    }
    host.run("handrail -n guard -- hostname other")
        .succeeds()
        .says("kernel.hostname");
    assert_eq!(
        host.state("/etc /srv/data /boot") + &host.setup("cat /proc/mounts; hostname"),
        before
    );
    assert_eq!(host.setup("test ! -e /run/leak; pgrep -cx sleep"), "1\n");
    host.run("handrail -y --force=unrehearsed guard -- sh -c 'touch /etc/too; pkill sleep'")
        .succeeds();
    host.setup("test -e /etc/too; pgrep -x sleep");
}

#[test]
#[ignore = "needs root: tests/run"]
fn everyday_commands_trip_nothing() {
    let host = TestHost::new().with_sshd();
    host.start("socat -u UNIX-RECV:/dev/log /dev/null", "test -S /dev/log");
    host.start(
        "mkdir -p /run/dbus; dbus-daemon --system --nofork",
        "test -S /run/dbus/system_bus_socket",
    );
    for script in [
        "adduser --disabled-password --gecos '' carol; echo carol:x | chpasswd; deluser --remove-home carol",
        "logger note; echo out >/dev/stderr; getent hosts example.org || true; ps aux; pgrep sshd; sysctl -a",
        "su bob -c 'crontab -l || true'; sudo -u alice sudo true; echo '@daily true' | crontab -",
        "ldconfig; update-alternatives --set iptables /usr/sbin/iptables-legacy; \
             dpkg-reconfigure -f noninteractive wamerican",
        "sleep 5 & kill $!; timeout 0.1 sleep 5 || true; mkdir -p /dev /proc/1; rm -f /dev/absent; \
             mkfifo /tmp/p; echo >/tmp/p & cat /tmp/p",
        "sshd -t; nginx -t; visudo -c || true; systemctl disable fail2ban; \
             python3 -c 'import multiprocessing as m; m.Pool(1).map(abs, [1])'",
        "ansible localhost -c local -m setup",
    ] {
        host.run(&format!("handrail -n guard -- bash -ec {}", quote(script)))
            .succeeds();
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn without_systemd_an_init_script_runs_after_the_files_and_again_after_their_undo() {
    let host = TestHost::new();
    host.write(
        "/etc/init.d/app",
        "#!/bin/sh\ncase $1 in status) test -e /run/app;; stop) rm /run/app;; *) cp /etc/app /run/app;; esac",
    );
    host.setup("chmod +x /etc/init.d/app; echo old | tee /etc/app /run/app");
    host.run("handrail -y guard -- sh -ec 'service app reload; echo new >/etc/app'")
        .succeeds();
    host.setup("grep new /run/app; handrail -y rollback last; grep old /run/app");
    host.run("handrail -y guard -- sh -ec 'service app stop; ! service app status'")
        .succeeds()
        .says("Would stop app");
    host.setup("test ! -e /run/app; handrail -y rollback last; grep old /run/app");
    host.run("handrail -y guard -- service absent start")
        .exits(1)
        .says("unrecognized service");
}

#[test]
#[ignore = "needs root: tests/run"]
fn killing_handrail_ends_the_twin_and_leaves_nothing() {
    let host = TestHost::new();
    let state = || host.state("/etc /tmp /srv") + &host.setup("cat /proc/mounts; ip -br link");
    let before = state();
    host.setup(
        "handrail -y guard -- sh -c 'touch /etc/x; iptables -P INPUT DROP; setsid sleep 1000 & sleep 1000' &
         until [[ $(pgrep -cxf 'sleep 1000') == 2 ]]; do sleep 0.05; done; kill -9 $!",
    );
    host.wait_until("! pgrep -x 'sleep|handrail|exe'");
    assert_eq!(state(), before);
    host.run("handrail status").succeeds();
}

#[test]
#[ignore = "needs root: tests/run"]
fn where_no_twin_can_be_made_it_names_the_right_and_runs_nothing() {
    let host = TestHost::new().with_alice();
    host.run_as_alice("handrail -n guard -- touch /tmp/ran")
        .exits(1)
        .says("needs root");
    for right in ["SYS_ADMIN", "NET_ADMIN"] {
        let dropping = right.to_lowercase();
        host.run(&format!(
            "setpriv --bounding-set -{dropping} handrail -y guard -- touch /tmp/ran"
        ))
        .exits(1)
        .says(right);
    }
    host.run("handrail twin init")
        .exits(1)
        .says("only handrail starts this");
    host.setup("test ! -e /tmp/ran");
}
