//! What is recorded, when, and where root agrees to keep it.

use crate::support::TestHost;

const ADD: &str = "firewall add INPUT -j DROP";

#[test]
#[ignore = "needs root: tests/run"]
fn an_operation_is_on_record_before_it_is_applied() {
    let host = TestHost::new();
    host.before_each_iptables_command(
        "case $* in *-I*) handrail --json history >/tmp/meanwhile; esac",
    );
    host.setup(&format!("handrail -y {ADD}"));
    let meanwhile = &host.run("cat /tmp/meanwhile").json()["operations"][0];
    assert_eq!(meanwhile["status"], "running");
    assert_eq!(
        meanwhile["steps"][0]["rollback_command"],
        "sudo iptables -t filter -D INPUT -j DROP"
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn history_shows_an_operation_in_full() {
    let host = TestHost::new();
    let id = host
        .run("handrail -y --json firewall policy FORWARD drop")
        .succeeds()
        .json()["operation_id"]
        .clone();
    host.setup("handrail -y rollback last");
    let shown = host.setup(&format!(
        "handrail history show {id} | sed -E 's/[0-9a-f-]{{36}}/ID/; s/20[0-9: -]+$/TIME/'"
    ));
    insta::assert_snapshot!(shown, @r"
    Operation:      ID (firewall policy)
    Asked:          firewall policy FORWARD drop
    Status:         applied, rolled back
    Time:           TIME
    User:           root
    Session:        test
    Rolled back by: ID

    Step 1:         set the policy of IPv4 filter/FORWARD to DROP
      Outcome:      applied
      Target:       IPv4 filter/FORWARD
      Before:       ACCEPT
      After:        DROP
      Command:      sudo iptables -t filter -P FORWARD DROP
      Rollback:     sudo iptables -t filter -P FORWARD ACCEPT
    ");
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_journal_is_one_private_file_made_on_first_use() {
    let host = TestHost::new();
    host.setup(&format!(
        "handrail history; test ! -e /var/lib/handrail; umask 0; handrail -y {ADD}"
    ));
    assert_eq!(
        host.setup("find /var/lib/handrail -printf '%m %f\n' | sort -k2"),
        "700 handrail\n600 journal.db\n600 journal.head\n"
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn root_refuses_a_state_folder_or_config_that_another_user_could_change() {
    let host = TestHost::new().with_alice();
    host.setup(
        "mkdir -m 777 /srv/open; mkdir -m 700 /srv/open/inner /tmp/private; mkdir -m 1777 \
         /srv/sticky
         ln -s /srv/open/inner /srv/link; su alice -c 'ln -s /tmp/private /tmp/planted'",
    );
    for folder in [
        "/home/alice/state",
        "/srv/open/inner",
        "/srv/link",
        "/srv/sticky",
        "/tmp/planted",
    ] {
        host.run(&format!("handrail -y --state-dir {folder} {ADD}"))
            .exits(2)
            .says("another user could tamper");
    }
    host.setup(&format!(
        "handrail -n --state-dir /tmp/private {ADD}; chown alice /tmp/private/journal.db"
    ));
    host.run("handrail -y --state-dir /tmp/private rollback last")
        .exits(2)
        .says("journal.db is not owned by root");

    host.setup("mkdir /etc/handrail; install -m 666 /dev/null /etc/handrail/config.toml");
    host.run(&format!("handrail -y {ADD}"))
        .exits(2)
        .says("config.toml can be written by others");
    assert_eq!(host.rules("INPUT"), [""; 0]);
}

#[test]
#[ignore = "needs root: tests/run"]
fn processes_that_race_to_add_one_rule_add_it_once_and_are_all_recorded() {
    let disk = tempfile::tempdir().unwrap();
    let host = TestHost::with_disk(disk.path());
    host.setup(&format!(
        "ln -s /srv/disk /var/lib/handrail; seq 8 | xargs -P8 -I_ handrail -y {ADD}"
    ));
    assert_eq!(host.rules("INPUT"), ["-j DROP"]);
    assert_eq!(
        host.statuses(),
        [vec!["unchanged"; 7], vec!["applied"]].concat()
    );
}

#[test]
#[ignore = "needs root: tests/run"]
fn eight_writers_lose_nothing() {
    let host = TestHost::new();
    host.setup(
        "for writer in {1..8}; do (
             echo $writer >f$writer
             for n in {1..10}; do
                 handrail -y firewall add INPUT -s 10.9.$writer.$n -j DROP; handrail backup \
                     create f$writer
                 handrail -n firewall policy INPUT DROP; handrail -y harden sysctl --persist \
                     net.ipv4.ip_default_ttl=$writer$((n % 10)); handrail status
             done >/dev/null || touch failed
         ) & done; wait; test ! -e failed; handrail history verify; handrail backup verify",
    );
    assert_eq!(
        (host.statuses().len(), host.rules("INPUT").len()),
        (320, 80)
    );
    host.setup("handrail -y rollback session; test ! -e /etc/sysctl.d/99-handrail.conf");
    assert!(host.rules("INPUT").is_empty());
}
