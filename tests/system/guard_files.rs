//! What `guard` makes of a command's files, against what the same command does when it is run bare.

use crate::support::{TestHost, quote};

const TREE: &str = "mkdir -p /srv/t/{a/deep,b,far/away}; cd /srv/t
    echo one >a/one; echo two >a/deep/two; echo three >b/three; ln -s a/one link; mkfifo pipe
    echo linked >a/hard; ln a/hard far/away/hard; touch -d 2001-01-01 a/one
    setfacl -m u:daemon:r b/three; setfattr -n user.note -v old b/three; setfacl -dm u:daemon:rx b";

/// With each file's other names, and the times of those whose contents can't have been stamped now.
fn state(host: &TestHost) -> String {
    host.state("/srv/t")
        + &host.setup(
            "cd /srv/t; find . -type f -links +1 | sort | while read -r name; do \
                 echo $name: $(find . -samefile \"$name\" | sort); done
             find . -type f -mtime +100 -printf '%p %T+\\n' | sort",
        )
}

/// Applied, rolled back and redone, it leaves what it leaves when it is run bare.
#[track_caller]
fn assert_same_as_bare(host: &TestHost, prepare: &str, script: &str) {
    let reset = || {
        host.setup(&format!(
            "mkdir -p /srv/t; find /srv/t -mindepth 1 -delete 2>/dev/null || true\n{prepare}"
        ))
    };
    let command = format!("bash -ec {}", quote(&format!("cd /srv/t; {script}")));
    reset();
    host.setup(&command);
    let bare = state(host);
    reset();
    let before = state(host);
    host.run(&format!("handrail -n guard -- {command}"))
        .succeeds();
    assert_eq!(state(host), before, "the dry run of {script}");
    host.run(&format!("handrail -y guard -- {command}"))
        .succeeds();
    assert_eq!(state(host), bare, "{script}");
    if bare != before {
        let undo = host
            .run("handrail -y --json rollback last")
            .succeeds()
            .json();
        assert_eq!(state(host), before, "the rollback of {script}");
        host.setup(&format!(
            "handrail -y rollback operation {}",
            undo["operation_id"]
        ));
        assert_eq!(state(host), bare, "the redo of {script}");
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn every_kind_of_file_is_carried_over_and_back() {
    let host = TestHost::new();
    for script in [
        "echo more >>a/one; sed -i s/two/2/ a/deep/two; rm b/three; : >empty",
        "mv a moved; mkdir a; echo new >a/one",
        "rm -r a/deep; echo file >a/deep; rm a/one; mkdir a/one; touch a/one/inside",
        "ln -sfn b link; ln -s nowhere dangling; chown -h daemon dangling; rm pipe; mkfifo -m 640 b/pipe",
        "rm -r b; ln -s a b; chmod 600 pipe; setfacl -m u:daemon:w pipe",
        "chmod 4711 a/one; chown daemon: a/deep; chmod 2770 a; setfacl -b b/three; setfacl -k b",
        "setfattr -n user.note -v new b/three; setfattr -n user.other -v x a; echo inherits >b/new",
        "cp /bin/true program; setcap cap_net_raw+ep program; cp -p a/one old-too",
        r#"touch "$(printf 'odd \n\xff name')" ' ' ./-n; mkdir '#' 'a,b:c'"#,
        "echo more >>a/hard",
        "chmod 600 far/away/hard",
        "sed -i s/linked/parted/ a/hard",
        "cp -p a/hard copy; mv copy a/hard",
        "rm a/hard",
        "mv a/hard b/moved",
        "ln a/hard third; ln b/three again; echo new >fresh; ln fresh b/fresh",
        "chmod -R g+w .",
    ] {
        assert_same_as_bare(&host, TREE, script);
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn generated_commands_do_what_they_do_when_run_bare() {
    let host = TestHost::new();
    let names = [
        "a",
        "b",
        "c",
        "a/one",
        "a/deep",
        "a/deep/two",
        "b/three",
        "b/c",
        "link",
        "pipe",
    ];
    let verbs = [
        "echo $n >>X",
        "rm -r X",
        "mkdir X",
        "mv -T X Y",
        "ln -sfT X Y",
        "ln -fT X Y",
        "chmod 75$n X",
        "cp -aT X Y",
        "chown -h $n X",
        "sed -i s/e/$n/ X",
        "setfacl -m u:$n:r X",
    ];
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let line = |number| {
            let [one, other] = [(); 2].map(|()| random.choice(names).unwrap());
            let verb = random
                .choice(verbs)
                .unwrap()
                .replace('X', one)
                .replace('Y', other);
            // Whoever opens the pipe would wait for its other end.
            format!("n={number}; test -p {one} || {verb} 2>/dev/null || true\n")
        };
        let script = String::from_iter((0..8).map(line));
        assert_same_as_bare(
            &host,
            &TREE.replace("ln a/hard far/away/hard;", ""),
            &script,
        );
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn every_writable_mount_is_captured_and_a_read_only_one_stays_so() {
    let host = TestHost::new();
    host.setup(
        "mkdir -p '/srv/t/outer mount' /srv/t/ro; cd /srv/t; mount -t tmpfs none 'outer mount'
         mount --mkdir -t tmpfs -o noexec,mode=710 none 'outer mount/inner'; mount -t tmpfs -o ro none ro
         echo old | tee single /srv/source; mount --bind /srv/source single",
    );
    let before = host.state("/srv");
    let script = "cd /srv/t; echo 1 >'outer mount/a'
        cp /bin/true 'outer mount/inner'; if outer*/inner/true; then exit 1; fi; chmod 755 outer*/inner
        echo new >single; echo 1 >/dev/shm/b; ! touch ro/c";
    host.run(&format!("handrail -y guard -- bash -ec {}", quote(script)))
        .succeeds();
    host.setup("cd /srv/t; test -s outer*/a -a -s outer*/inner/true -a -s /dev/shm/b; grep new /srv/source");
    host.setup("handrail -y rollback last; test ! -e /dev/shm/b");
    assert_eq!(host.state("/srv"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_bind_mount_shows_the_same_files_in_the_twin_and_an_open_log_stays_the_same_file() {
    let host = TestHost::new();
    host.setup(
        "mkdir -p /srv/t/{a,b}; cd /srv/t; mount --bind a b; echo 0 | tee a/f one other /var/log/app
         mount --bind one other",
    );
    host.start("exec sleep 1000 >>/var/log/app", "pgrep sleep");
    let before = host.state("/srv/t");
    let script =
        "cd /srv/t; echo 1 >>a/f; echo 2 >>b/f; chown -R daemon a b; echo 1 >>one; : >/var/log/app";
    host.run(&format!("handrail -y guard -- bash -ec {}", quote(script)))
        .succeeds();
    assert_eq!(
        host.setup("cd /srv/t; cat b/f other /var/log/app"),
        "0\n1\n2\n0\n1\n"
    );
    host.setup("test /proc/$(pgrep sleep)/fd/1 -ef /var/log/app; handrail -y rollback last");
    assert_eq!(host.state("/srv/t"), before);
}

/// Starts `guard` on a script that waits halfway for `meanwhile` to be done on the host.
pub fn with_meanwhile(host: &TestHost, script: &str, meanwhile: &str) -> crate::support::Ran {
    let script = quote(&format!("{script}; echo halfway; read -r"));
    host.run(&format!(
        "rm -f /run/said /run/go; mkfifo /run/go
         (until grep -qs halfway /run/said; do sleep 0.02; done; {meanwhile}; echo) >/run/go &
         handrail -y guard -- bash -ec {script} </run/go >/run/said; code=$?; cat /run/said; exit $code"
    ))
}

#[test]
#[ignore = "needs root: tests/run"]
fn what_the_host_changes_meanwhile_is_drift_only_if_the_command_changes_it_too() {
    let host = TestHost::new();
    for (script, meanwhile) in [
        ("echo mine >>/srv/t/a/one", "echo theirs >>/srv/t/a/one"),
        ("sed -i s/one/1/ /srv/t/a/one", "rm /srv/t/a/one"),
        ("echo mine >/srv/t/new", "echo theirs >/srv/t/new"),
        ("rm -r /srv/t/b", "touch /srv/t/b/theirs"),
        ("chmod 700 /srv/t/b", "chown daemon /srv/t/b"),
        (
            "sysctl -w net.ipv4.tcp_fin_timeout=11",
            "sysctl -qw net.ipv4.tcp_fin_timeout=12",
        ),
        ("ip link set eth0 mtu 1400", "ip link set eth0 mtu 1300"),
        (
            "iptables -A INPUT -j LOG",
            "iptables -A INPUT -p udp -j ACCEPT",
        ),
    ] {
        host.setup(&format!("rm -rf /srv/t; {TREE}"));
        with_meanwhile(&host, script, meanwhile).is_blocked_with("something else has changed");
    }
    with_meanwhile(
        &host,
        "chmod 700 /srv/t/a; echo mine >/srv/t/a/new",
        "echo theirs >>/srv/t/a/one; touch /srv/t/a/other",
    )
    .succeeds();
    host.setup("cd /srv/t/a; grep theirs one; grep mine new; test -e other; echo later >>new");
    host.run("handrail -y rollback last")
        .is_blocked_with("/srv/t/a/new has changed");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_log_is_added_to_and_never_rolled_back() {
    let host = TestHost::new();
    host.setup("echo '1 old' >/var/log/app");
    host.start("exec sleep 1000 >>/var/log/app", "pgrep sleep");
    let script =
        "echo '2 mine' >>/var/log/app; mkdir /var/log/new; touch /var/log/new/{quiet,busy} /etc/x";
    with_meanwhile(&host, script, "echo '2 theirs' >>/var/log/app").succeeds();
    host.setup("echo grown >>/var/log/new/busy; handrail -y rollback last; test ! -e /etc/x");
    assert_eq!(
        host.setup("cat /var/log/app; ls /var/log/new"),
        "1 old\n2 theirs\n2 mine\nbusy\n"
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_thousand_files_are_a_few_lines_and_a_package_is_named() {
    let host = TestHost::new();
    let ran = host.run("handrail -n guard -- bash -c 'mkdir /opt/many; touch /opt/many/{1..1000}'");
    let said = ran
        .succeeds()
        .says("In /opt/many: 1000 created")
        .transcript();
    assert!(said.lines().count() < 15, "{said}");
    let ran = host
        .run("handrail -y --json guard -- apt-get purge -y wamerican")
        .succeeds();
    assert_eq!(ran.json()["meaning"][0], "uninstall wamerican");
    assert!(ran.stderr.contains("Removing wamerican"));
    host.setup("handrail -y rollback last; dpkg --verify wamerican; test -z \"$(dpkg --audit)\"");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_damaged_backup_or_a_full_disk_changes_nothing() {
    let host = TestHost::new();
    host.setup("mount --mkdir -t tmpfs -o size=1m none /srv/t; echo old >/srv/t/a");
    let before = host.state("/srv/t");
    host.run(
        "handrail -y guard -- sh -c 'cd /srv/t; echo new >a; mkdir d; head -c 2M /dev/zero >d/big'",
    )
    .exits(1)
    .says("make room");
    assert_eq!(host.state("/srv/t"), before);
    host.setup(
        "handrail -y guard -- sh -c 'echo new >/srv/t/a'; handrail -y backup prune --older-than 0s",
    );
    host.run("handrail -n rollback last").succeeds();
    host.setup("sed -i s/old/odd/ /var/lib/handrail/contents/*");
    host.run("handrail -y --json rollback last")
        .is_blocked_with("damaged_backup");
    host.setup("grep new /srv/t/a");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_change_that_is_cut_off_between_two_files_is_recovered() {
    let host = TestHost::new();
    host.setup(TREE);
    let before = state(&host);
    host.run(
        "strace -o /dev/null -P /srv/t/b -e inject=renameat,renameat2:signal=KILL \
         handrail -y guard -- bash -c 'cd /srv/t; echo x | tee a/one b/three b/new'",
    );
    host.setup("grep x /srv/t/a/one; grep three /srv/t/b/three; handrail -y recover");
    assert_eq!(state(&host), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_plans_lines_see_each_others_work_and_each_runs_once() {
    let host = TestHost::new();
    let before = host.state("/etc");
    host.write(
        "plan",
        "harden umask 027
         firewall add INPUT -p tcp --dport 81 -j DROP
         guard -- sh -ec 'grep -q ^UMASK.*027 /etc/login.defs; iptables -S | grep -q 81; echo ran'
         guard -- sh -ec 'mkdir /etc/a; echo 1 >/etc/a/b'
         guard -- sh -ec 'mv /etc/a/b /etc/a/c; echo 2 >>/etc/a/c; echo \"# note\" >>/etc/login.defs'
         harden permissions /etc/a/c --mode 600",
    );
    let said = host.run("handrail -y apply plan").succeeds().stdout;
    assert_eq!(said.lines().filter(|line| *line == "ran").count(), 1);
    assert_eq!(
        host.setup("cd /etc/a; stat -c '%n %a' *; cat c"),
        "c 600\n1\n2\n"
    );
    host.setup("handrail -y rollback last");
    assert_eq!(host.state("/etc"), before);
    host.run(
        "printf 'harden umask 027\nguard -- false\nguard -- echo too far' | handrail -y apply -",
    )
    .exits(1)
    .says("line 2: false failed")
    .does_not_say("too far");
    assert_eq!(host.state("/etc"), before);
}
