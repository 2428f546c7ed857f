//! `compliance check`, `apply` and `schedule`.

use serde_json::Value;

use crate::support::TestHost;

fn checks(host: &TestHost, flags: &str) -> Vec<Value> {
    host.run(&format!("handrail --json compliance check {flags}"))
        .json()["checks"]
        .as_array()
        .unwrap()
        .clone()
}

fn check(host: &TestHost, id: &str) -> Value {
    checks(host, "")
        .into_iter()
        .find(|check| check["id"] == id)
        .unwrap()
}

#[test]
#[ignore = "needs root: tests/run"]
fn each_line_sees_what_the_lines_before_it_leave() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let before = host.state("/etc");
    host.write(
        "/srv/plan",
        "\u{feff}# The way in comes first.\r
        handrail firewall ufw allow 22/tcp\r
        sudo handrail firewall ufw enable   # and only then this\r
        harden sysctl --persist net.ipv4.tcp_syncookies=0
        harden sysctl --persist \\
            net.ipv4.ip_default_ttl=65
        access ssh MaxAuthTries=5
        access ssh MaxAuthTries=4 X11Forwarding=no
        network mtls /etc/ssl/api --client a
        harden permissions /etc/ssl/api -R --group alice",
    );
    admin
        .run("sudo handrail --session test -nv apply /srv/plan")
        .succeeds()
        .says("# line 5");
    assert_eq!(host.state("/etc"), before);
    admin
        .run("sudo handrail --session test -y apply /srv/plan")
        .succeeds();
    assert!(admin.has_access_within(20) && !host.client_reaches("10.0.0.1:2222"));
    host.run(
        "grep -c = /etc/sysctl.d/99-handrail.conf; sshd -T | grep maxauthtries; stat -c %G \
         /etc/ssl/api/ca.crt",
    )
    .says("2\nmaxauthtries 4\nalice");
    assert_eq!(host.statuses(), ["applied", "previewed"]);

    host.setup("handrail -y rollback last");
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_lockout_on_the_way_blocks_the_whole_and_names_its_line() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let before = host.state("/etc");
    for (there, back, harm) in [
        (
            "firewall policy INPUT DROP",
            "firewall policy INPUT ACCEPT",
            "this would cut your SSH connection",
        ),
        (
            "access ssh DenyUsers=alice",
            "access ssh DenyUsers=bob",
            "you (alice from 10.0.0.2) could not log in",
        ),
        (
            "harden permissions /usr/bin/sudo --mode 755",
            "harden permissions /usr/bin/sudo --mode 4755",
            "/usr/bin/sudo would have",
        ),
    ] {
        host.write(
            "/srv/plan",
            &format!("harden umask 027\n\n{there}\n{back}\n"),
        );
        admin
            .run("sudo handrail -y apply /srv/plan")
            .is_blocked_with(&format!("Error: line 3: {harm}"));
    }
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_bad_or_failing_line_is_named_and_nothing_changes() {
    let host = TestHost::new();
    let before = host.state("/etc");
    for (line, code, cause) in [
        ("harden umsak 027", 2, "unrecognized subcommand"),
        ("--force harden tmp", 2, "--force is a global flag"),
        ("harden tmp -y", 2, "--yes is a global flag"),
        (
            "firewall add INPUT -j DROP --on docker:web",
            2,
            "--on is a global flag",
        ),
        ("harden tmp --help", 2, "--help"),
        ("rollback last", 2, "this command is not a change"),
        ("apply /srv/plan", 2, "this command is not a change"),
        ("pam edit sshd", 2, "this command is not a change"),
        ("harden banner --text 'open", 2, "a quote"),
        ("firewall add nochain -j DROP", 2, "there is no chain"),
        (
            "harden sysctl net.ipv4.ip_default_ttl=999",
            1,
            "the kernel refuses",
        ),
    ] {
        host.write(
            "/srv/plan",
            &format!("harden umask 027\nfirewall add INPUT -p tcp --dport 9 -j DROP\n{line}\n"),
        );
        host.run("handrail -y apply /srv/plan")
            .exits(code)
            .says(&format!("Error: line 3: {cause}"));
        assert_eq!(host.state("/etc"), before);
    }
    host.run("echo '# nothing' | handrail -y apply -")
        .succeeds()
        .says("no commands");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_plan_is_one_prompt_and_one_timer() {
    let host = TestHost::new();
    let before = host.state("/etc");
    host.write(
        "/srv/plan",
        "harden umask 027\nharden cron --allow root\nfirewall add INPUT -p tcp --dport 9 -j DROP\n",
    );
    let mut terminal = host.terminal("handrail apply /srv/plan --revert-after 5s");
    terminal.exp_string("# line 2").unwrap();
    terminal.exp_string("[y/N]").unwrap();
    terminal.send_line("y").unwrap();
    let rest = terminal.exp_eof().unwrap();
    assert!(
        rest.contains("Applying") && rest.contains("pending") && !rest.contains("[y/N]"),
        "{rest}"
    );
    host.wait_until("handrail history | grep -q 'revert timer  *applied'");
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn checks_go_by_what_is_in_effect() {
    let host = TestHost::new().with_sshd().with_carol();
    for (id, passing, failing) in [
        (
            "kernel.redirects",
            "sysctl -w net.ipv4.conf.{all,default,eth0}.accept_redirects=0",
            "sysctl -w net.ipv4.conf.eth0.accept_redirects=1",
        ),
        (
            "ssh.x11",
            "echo X11Forwarding no >/etc/ssh/sshd_config.d/b.conf",
            "echo X11Forwarding yes >/etc/ssh/sshd_config.d/a.conf",
        ),
        (
            "ssh.root-password",
            "true",
            r"printf 'Match Address 10.0.0.0/8\nPermitRootLogin yes # backups\n' \
                >>/etc/ssh/sshd_config",
        ),
        (
            "pam.password-length",
            "echo minlen = 12 >>/etc/security/pwquality.conf",
            "sed -i 's/pam_pwquality.so/& dcredit=2/' /etc/pam.d/common-password",
        ),
        (
            "pam.lockout",
            "handrail -y pam faillock",
            "echo deny = 50 >>/etc/security/faillock.conf",
        ),
        (
            "ssh.dead-clients",
            "echo ClientAliveInterval 60 >/etc/ssh/sshd_config.d/c.conf",
            "echo ClientAliveCountMax 0 >>/etc/ssh/sshd_config.d/c.conf",
        ),
        (
            "pam.lockout",
            "sed -i /=.50/d /etc/security/faillock.conf",
            "echo UsePAM no >/etc/ssh/sshd_config.d/d.conf",
        ),
        ("accounts.ages", "chage -M 90 carol", "chage -d -1 carol"),
        ("accounts.homes", "true", "chown bob /home/carol"),
        (
            "permissions.hashes",
            "true",
            "setfacl -m u:bob:r /etc/shadow",
        ),
        (
            "firewall.inbound",
            "for p in iptables ip6tables; do $p -A INPUT -i eth0 -j DROP; done",
            "ip link add eth1 up type veth; ip addr add 10.1.0.1/24 dev eth1",
        ),
        (
            "pam.sound",
            "true",
            "sed -i '1i auth sufficient pam_permit.so' /etc/pam.d/common-auth",
        ),
        (
            "accounts.weak-hashes",
            "true",
            "echo carol:right | chpasswd -c MD5",
        ),
        ("accounts.empty-passwords", "true", "passwd -d carol"),
        ("accounts.one-root", "true", "useradd -o -u 0 toor"),
        (
            "accounts.homes",
            "chown carol /home/carol",
            "chmod 1777 /home/bob",
        ),
        (
            "permissions.hashes",
            "setfacl -b /etc/shadow",
            "chmod o+r /etc/shadow-",
        ),
        (
            "mounts.tmp-noexec",
            "mount -t tmpfs -o noexec tmpfs /tmp",
            "mount -t tmpfs tmpfs /tmp",
        ),
        (
            "firewall.inbound",
            "iptables -P INPUT DROP; ip6tables -P INPUT DROP",
            "ip6tables -I INPUT -p udp -j ACCEPT",
        ),
    ] {
        for (script, status) in [(passing, "pass"), (failing, "fail")] {
            host.setup(script);
            let found = check(&host, id);
            assert_eq!(found["status"], status, "{found}");
        }
    }
    assert!(check(&host, "firewall.inbound")["fix"].is_null());
    host.setup("apt-get -qq purge openssh-server >/dev/null");
    assert_eq!(check(&host, "ssh.x11")["status"], "not_applicable");
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_check_changes_nothing_and_says_what_it_could_not_see() {
    let host = TestHost::new().with_alice();
    let before = host.state("/etc");
    let listed = checks(&host, "--dry-run --plan plan --framework PCI-DSS-v4");
    assert!(listed.len() >= 50 && listed.iter().all(|check| check["status"].is_null()));
    assert_eq!(
        listed
            .iter()
            .find(|check| check["id"] == "pam.lockout")
            .unwrap()["control"],
        "8.3.4"
    );
    host.run("test -e plan").exits(1);

    host.run("handrail compliance check --plan plan")
        .exits(3)
        .says("fix: sudo handrail harden tmp");
    host.run("echo '# mine' >>plan; handrail compliance check --plan plan")
        .exits(4)
        .says("plan exists");
    host.run("handrail -y compliance check --plan /etc/passwd")
        .exits(2)
        .says("not a plan");
    host.run("cat plan")
        .says("# mine")
        .says("# Left out: first install auditd.\n#handrail harden auditd baseline");
    assert_eq!((host.state("/etc"), host.statuses()), (before, Vec::new()));

    let unprivileged = host.run_as_alice("handrail --json compliance check").json();
    let status = |id: &str| {
        &unprivileged["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["id"] == id)
            .unwrap()["status"]
    };
    assert_eq!(
        ["ssh.x11", "accounts.empty-passwords", "firewall.inbound"].map(status),
        ["could_not_check"; 3]
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn every_fix_in_a_plan_makes_its_check_pass() {
    let host = TestHost::new().with_sshd().with_carol();
    host.setup(
        "chmod 777 /home/carol /var/tmp; sed -i s/yescrypt/md5/ /etc/pam.d/common-password; \
         printf 'Ciphers +aes128-cbc\nPermitRootLogin yes\n' >/etc/ssh/sshd_config.d/old.conf",
    );
    let fixable = |check: &Value| check["fix"].is_string() && check["caution"].is_null();
    let fixed: Vec<_> = checks(&host, "--framework pci-dss-v4 --plan /srv/plan")
        .into_iter()
        .filter(fixable)
        .map(|check| check["id"].clone())
        .collect();
    assert!(fixed.len() > 20, "{fixed:?}");
    host.ssh_from_client()
        .run("sudo handrail -y apply /srv/plan")
        .succeeds();
    for check in checks(&host, "--framework pci-dss-v4")
        .iter()
        .filter(|check| fixed.contains(&check["id"]))
    {
        assert_eq!(check["status"], "pass", "{check}");
    }
    host.run("handrail -y apply /srv/plan")
        .succeeds()
        .says("Nothing to do");
}

#[test]
#[ignore = "needs root: tests/run"]
fn cron_runs_a_schedule_and_only_the_newest_reports_stay() {
    let host = TestHost::new().with_alice();
    host.setup("echo 10.0.0.2 >'red 100%'; iptables -A INPUT -s 10.0.0.2 -j DROP");
    let before = host.state("/etc/cron.d");
    host.change(
        "schedule create lab --every hourly --keep 2 -- continuity-audit --whitelist 'red 100%' \
         local",
    );
    host.setup("sed -i.kept s/^@hourly/@reboot/ /etc/cron.d/handrail-job-lab; cron");
    host.wait_until("grep -qs 10.0.0.2 /var/lib/handrail/reports/lab/*.json");
    assert!(host.rules("INPUT").is_empty());
    host.setup(
        "mv /etc/cron.d/handrail-job-lab{.kept,}; handrail schedule run lab; handrail schedule \
         run lab",
    );
    let listed = host.run("handrail --json schedule list").json();
    assert_eq!(
        listed["schedules"][0]["reports"].as_array().unwrap().len(),
        2
    );

    host.change("schedule remove lab");
    host.setup("iptables -A INPUT -s 10.0.0.2 -j DROP; chown alice red*");
    assert_eq!(host.state("/etc/cron.d"), before);
    for command in [
        "harden tmp",
        "compliance check --plan x",
        "compliance check --force",
        "continuity-audit --watch 5s",
        "continuity-audit --whitelist red* local",
    ] {
        host.run(&format!("handrail -y schedule create bad -- {command}"))
            .exits(2);
    }
    host.run(
        "cp /usr/local/bin/handrail /home/alice; /home/alice/handrail -y schedule create bad \
         compliance check",
    )
    .exits(2)
    .says("tamper");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_rollback_that_was_forced_past_a_step_can_be_finished() {
    let host = TestHost::new();
    let before = host.state("/etc");
    host.setup(
        "printf 'harden %s\n' 'umask 027' 'umask 077' tmp | handrail -y apply -; mount --mkdir \
         -t tmpfs tmpfs /tmp/work",
    );
    host.run("handrail -y rollback last")
        .is_blocked_with("/tmp/work");
    host.setup(
        "handrail -y --force=drift rollback last; umount /tmp/work; handrail -y rollback last; \
         cp /bin/true /tmp; /tmp/true",
    );
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_line_reads_its_input_as_the_lines_before_it_leave_it() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    host.setup(
        r#"cd /srv; echo Welcome >notice
        printf '*filter\n:INPUT DROP [0:0]\nCOMMIT\n' >rules
        echo 'include "/srv/rules"' >main.nft"#,
    );
    let notice = host.back_up("/srv/notice");
    let rules = host.back_up("/srv/rules");
    host.setup("cd /srv; rm notice; sed -i s/DROP/ACCEPT/ rules");
    let apply = |plan: &str| {
        host.write("/srv/plan", plan);
        admin.run("sudo handrail -y apply /srv/plan")
    };

    apply(&format!(
        "backup restore {rules}\nfirewall restore /srv/rules"
    ))
    .is_blocked_with("your SSH connection");
    apply(&format!(
        "backup restore {rules}\nfirewall nft /srv/main.nft"
    ))
    .exits(2)
    .says("line 2: /srv/main.nft includes other files");
    apply("harden banner --file /srv/notice")
        .exits(2)
        .says("line 1: can't read /srv/notice");
    apply(&format!(
        "backup restore {notice}\nharden banner --file /srv/notice"
    ))
    .succeeds();
    host.run("cat /etc/motd").says("Welcome");
}
