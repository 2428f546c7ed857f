//! `edit`, with each file's real program as its judge.

use crate::support::{Ran, TestHost, quote};

fn edit(host: &TestHost, path: &str, text: &str) -> Ran {
    host.write("new", &format!("{text}\n"));
    host.run(&format!("handrail -y edit {path} --from new"))
}

fn page(host: &TestHost, port: u16) -> String {
    let fetch = format!("curl -sm2 -o /dev/null -w '%{{http_code}}' 127.0.0.1:{port}");
    host.run(&fetch).stdout
}

#[test]
#[ignore = "needs root: tests/run"]
fn each_program_refuses_what_is_broken_and_takes_what_is_sound() {
    let host = TestHost::new();
    host.setup("dpkg -i /opt/apache2*.deb; mkdir /etc/iptables; echo >/etc/fstab");
    let unit = |line| format!("[Service]\n{line}");
    let rules = |rule| format!("*filter\n{rule}\nCOMMIT");
    for (path, broken, complaint, sound) in [
        (
            "/etc/ssh/sshd_config.d/a.conf",
            "Prot 22",
            "Prot",
            "Port 22",
        ),
        (
            "/etc/sudoers.d/a",
            "bin ALL=(",
            "syntax error",
            "bin ALL=(ALL) /bin/id",
        ),
        (
            "/etc/pam.d/other",
            "auth requierd pam_unix.so",
            "requierd",
            "@include common-auth",
        ),
        (
            "/etc/nginx/conf.d/a.conf",
            "gzipp on;",
            "gzipp",
            "gzip_vary on;",
        ),
        (
            "/etc/apache2/conf-enabled/a.conf",
            "Listn 81",
            "Listn",
            "Listen 81",
        ),
        (
            "/etc/nftables.conf",
            "tabel inet t {}",
            "syntax error",
            "table inet t {}",
        ),
        (
            "/etc/iptables/rules.v4",
            &rules("-A INPUT -j NOWHERE"),
            "NOWHERE",
            &rules("-A INPUT -s 192.0.2.1 -j DROP"),
        ),
        (
            "/etc/fstab",
            "tmpfs /mnt",
            "parse error",
            "tmpfs /mnt tmpfs defaults 0 0",
        ),
        (
            "/etc/sysctl.d/a.conf",
            "net.ipv4.ip_default_tll = 70",
            "ip_default_tll",
            "net.ipv4.ip_default_ttl = 70",
        ),
        (
            "/etc/systemd/system/a.service",
            &unit("ExecStart=/bin/absent"),
            "/bin/absent",
            &unit("ExecStart=/bin/true"),
        ),
        (
            "/etc/cron.d/a",
            "61 * * * * root true",
            "bad minute",
            "1 * * * * root true",
        ),
    ] {
        let before = host.state("/etc");
        edit(&host, path, broken).is_blocked_with(complaint);
        assert_eq!(host.state("/etc"), before, "{path}");
        edit(&host, path, sound)
            .succeeds()
            .does_not_say("Not checked");
        assert_eq!(host.setup(&format!("cat {path}")).trim(), sound);
        edit(&host, path, sound).succeeds().says("stays as it is");
    }
    edit(&host, "/etc/cron.d/b", "1 * * * * /bin/true").is_blocked_with("no such user");
    edit(&host, "/etc/cron.d/b.sh", "@daily root true").says("cron skips");
    for unread in [
        "sudoers.d/b.conf",
        "ssh/sshd_config.d/b",
        "nginx/sites-available/b",
    ] {
        edit(&host, &format!("/etc/{unread}"), "# b")
            .succeeds()
            .says("test doesn't read it");
    }
    host.run("stat -c %a /etc/sudoers.d/a /etc/cron.d/a; sysctl -n net.ipv4.ip_default_ttl")
        .says("440\n644\n70\n");
    host.setup("nft list table inet t; iptables -C INPUT -s 192.0.2.1 -j DROP");
    host.setup(
        "handrail -y rollback session; ! nft list table inet t && ! test -e /etc/cron.d/a
         sysctl -n net.ipv4.ip_default_ttl | grep -x 64",
    );
    assert!(host.rules("INPUT").is_empty());
}

#[test]
#[ignore = "needs root: tests/run"]
fn web_servers_follow_an_edit_and_its_rollback() {
    let host = TestHost::new();
    host.setup("dpkg -i /opt/apache2*.deb; echo Listen 81 >/etc/apache2/ports.conf");
    host.start(
        "nginx; apache2ctl start",
        "curl -s 127.0.0.1:80 && curl -s 127.0.0.1:81",
    );
    for (path, text, port) in [
        (
            "/etc/nginx/conf.d/a.conf",
            "server { listen 8080; return 200; }",
            8080,
        ),
        (
            "/etc/apache2/conf-enabled/a.conf",
            "Listen 8081\nDocumentRoot /var/www/html",
            8081,
        ),
    ] {
        edit(&host, path, text).succeeds();
        assert_eq!(page(&host, port), "200", "{path}");
        host.setup("handrail -y rollback last");
        host.wait_until(&format!("! ss -Hltn sport = {port} | grep -q ."));
    }

    // nginx -t passes this, and nginx goes on as it was.
    host.listen_on(9000);
    edit(&host, "/etc/nginx/conf.d/a.conf", "server { listen 9000; }")
        .exits(1)
        .says("its old configuration");
    host.setup("! test -e /etc/nginx/conf.d/a.conf");
    assert_eq!(page(&host, 80), "200");
}

#[test]
#[ignore = "needs root: tests/run"]
fn an_edit_that_locks_out_is_blocked_and_sshd_takes_the_others() {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let edit = |path: &str, text: &str| {
        admin.run(&format!(
            "printf {} | sudo handrail -y --json edit {path} --from -",
            quote(text)
        ))
    };
    for (path, text) in [
        ("/etc/ssh/sshd_config.d/a.conf", "AllowUsers bob\n"),
        ("/etc/hosts.deny", "ALL: ALL\n"),
        ("/etc/sudoers.d/alice", "bob ALL=(ALL) ALL\n"),
        (
            "/etc/nftables.conf",
            "table inet t { chain c { type filter hook input priority 0; policy drop; }; }\n",
        ),
    ] {
        let ran = edit(path, text).exits(3);
        assert_eq!(ran.json()["error"]["code"], "lockout", "{path}");
    }
    edit("/etc/ssh/sshd_config.d/a.conf", "\u{feff}DenyUsers bob\r\n")
        .succeeds()
        .says("saved for Windows");
    let bob = "ip netns exec client ssh -i key -oBatchMode=yes bob@10.0.0.1 true";
    host.run(bob).says("Permission denied");
    assert!(admin.has_access_within(10));
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_editor_runs_as_the_caller_and_a_refused_text_is_never_lost() {
    let host = TestHost::new().with_alice();
    host.write(
        "/usr/local/bin/editing",
        "#!/bin/sh\nid -un >>/tmp/who\n\
         if grep -q Prot \"$1\"; then sed -i s/Prot/Port/ \"$1\"; else echo Prot 22 >\"$1\"; fi\n",
    );
    host.setup("chmod +x /usr/local/bin/editing");
    let edit =
        |flags| format!("sudo EDITOR=editing handrail {flags} edit /etc/ssh/sshd_config.d/a.conf");
    let refused = host.run_as_alice(&edit("-y")).exits(3);
    let kept = refused.stderr.split("--from ").last().unwrap().trim();
    assert_eq!(host.setup(&format!("cat {kept}")), "Prot 22\n");

    let mut terminal = host.terminal(&format!("su -P - alice -c '{}'", edit("")));
    terminal.exp_string("Edit it again?").unwrap();
    terminal.send_line("y").unwrap();
    terminal.exp_string("+Port 22").unwrap();
    terminal.exp_string("[y/N]").unwrap();
    terminal.send_line("y").unwrap();
    terminal.exp_string("Applied").unwrap();
    terminal.exp_eof().unwrap();
    host.run("cat /tmp/who; stat -c %U /etc/ssh/sshd_config.d/a.conf; ls /var/tmp | wc -l")
        .says("alice\nalice\nalice\nroot\n1\n");

    host.run_as_alice("sudo EDITOR='ln -sf /etc/shadow' handrail -y edit /etc/motd")
        .exits(2)
        .does_not_say("root:");
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_config_adds_readers_and_guard_holds_only_new_faults_against_a_change() {
    let host = TestHost::new();
    host.write(
        "/srv/config",
        "[readers.app]\npaths = ['/srv/app/*.json']\ntest = 'python3 -m json.tool {}'\n\
         reload = 'touch /srv/reloaded'\nmode = '600'\n",
    );
    host.setup("mkdir -p /etc/handrail; mv /srv/config /etc/handrail/config.toml");
    edit(&host, "/srv/app/a.json", "{").is_blocked_with("app would refuse");
    edit(&host, "/srv/app/a.json", "{}").succeeds();
    host.run("ls /srv/reloaded; stat -c %a /srv/app/a.json")
        .succeeds()
        .says("600");

    let guard = |script: &str| host.run(&format!("handrail -y guard -- sh -c {}", quote(script)));
    guard("echo , >>/srv/app/a.json").is_blocked_with("--force=rejected");
    guard("echo 'gzipp on;' >/etc/nginx/conf.d/a.conf").is_blocked_with("nginx would refuse");
    host.setup("sed -i s/python3/pyton/ /etc/handrail/config.toml");
    edit(&host, "/srv/app/b.json", "{").says("test 'pyton' isn't installed");
    host.setup("echo 'gzipp on;' >/etc/nginx/conf.d/a.conf");
    guard("echo 'gzip_vary on;' >/etc/nginx/conf.d/b.conf")
        .succeeds()
        .says("refuses its files as they are too");
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_backup_comes_back_as_a_whole_folder_or_with_its_new_places_mode() {
    let host = TestHost::new();
    host.setup(
        "mkdir -p /srv/app/deep; echo 'bin ALL=(ALL) /bin/id' | tee /srv/app/a >/srv/app/deep/b
         chmod 700 /srv/app/deep; chown bin /srv/app/deep/b; handrail backup create /srv/app",
    );
    let backed_up = host.state("/srv/app");
    host.setup("rm -r /srv/app/deep; echo other >/srv/app/a; touch /srv/app/newer");
    let changed = host.state("/srv/app");
    host.change("backup restore /srv/app")
        .says("stays: /srv/app/newer");
    host.setup("handrail -y rollback session");
    assert_eq!(host.state("/srv/app"), changed);
    host.setup("rm -r /srv/app; handrail -y backup restore /srv/app");
    assert_eq!(host.state("/srv/app"), backed_up);

    let id = host.back_up("/srv/app/a");
    host.change(&format!("backup restore {id} --to /etc/sudoers.d/a"));
    host.run("stat -c %a /etc/sudoers.d/a").says("440");
}
