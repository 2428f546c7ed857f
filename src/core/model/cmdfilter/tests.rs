use chrono::NaiveDateTime;
use proptest::prelude::*;

use super::policy::{self, Draft};
use super::*;

const FRIDAY_NOON: &str = "2026-03-06T12:00:00";

fn at(time: &str) -> NaiveDateTime {
    time.parse().unwrap()
}

fn device(kind: &str) -> Device {
    Device {
        name: Some("R1".into()),
        kind: kind.parse().ok(),
    }
}

fn with_policy(text: &str) -> Filter {
    Filter::new(
        [
            built_in_rules(),
            policy::read_toml(text, "p", Layer::Policy).unwrap(),
        ]
        .concat(),
    )
    .unwrap()
}

/// Each list has ` ¦ ` between its commands.
#[track_caller]
fn check(filter: &Filter, kind: &str, blocked: &str, allowed: &str) {
    let mut wrong = Vec::new();
    for (list, is_blocked) in [(blocked, true), (allowed, false)] {
        let is_wrong = |command: &&str| {
            (filter.judge(command, &device(kind), at(FRIDAY_NOON)).action == Action::Block)
                != is_blocked
        };
        wrong.extend(
            list.split(" ¦ ")
                .filter(is_wrong)
                .map(|command| (command, is_blocked)),
        );
    }
    assert!(
        wrong.is_empty(),
        "on {kind}, and whether each should be blocked: {wrong:#?}"
    );
}

#[test]
fn with_no_type_the_six_patterns_hold_for_routers_and_shells() {
    check(
        &with_policy(""),
        "",
        "traceroute a ¦ TRACEPATH a ¦ tracert a ¦ ping   -f a ¦ debugging all ¦ testparm ¦ do tr \
         a ¦ sudo ping a -qf ¦ ls; debug",
        "ping a ¦ undebug all ¦ show debugging ¦ description test uplink ¦ description Bob's; \
         test ¦ show run | include test ¦ show log | include up|test ¦ cat a | tr a b ¦ ter len \
         0 ¦ ",
    );
}

#[test]
fn editing_characters_hide_nothing() {
    for kind in ["", "cisco_ios", "linux"] {
        check(
            &with_policy(""),
            kind,
            "x\x08traceroute a ¦ xx\x7f\x7ftraceroute ¦ ls a\x15traceroute ¦ ls\x17traceroute ¦ \
             route a\x01trace ¦ ls\x03traceroute ¦ ls\rtraceroute ¦ ls\r\ntraceroute ¦ \
             ls\x1atraceroute \
             ¦ trace\0route ¦ \u{feff}traceroute\u{a0}a ¦ raceroute\x1b[D\x01t ¦ \x10 ¦ \x1b[A ¦ \
                 tracer\t a ¦ \ttraceroute",
            "traceroute a\x15ls ¦ ls\r\n ¦ ls\x1a",
        );
    }
    assert_eq!(
        lines_to_send("sx\x08how\tclock\n", None)[0].text,
        "show clock"
    );
}

#[test]
fn cisco_commands_are_read_with_their_abbreviations() {
    check(
        &with_policy(""),
        "cisco_ios_telnet",
        "tr a ¦ deb all ¦ do-exec trace a ¦ DO do tes x ¦ traceroute? ¦ ping ¦ p a r 1001 ¦ ping \
         vrf x a size 100 repeat 99999999999999999999 ¦ mon capture c start ¦ telnet a",
        "ping a repeat 1000 ¦ ping a size 5000 ¦ track 1 ip sla 1 ¦ transport input ssh ¦ set ip \
         next-hop a ¦ monitor session 1 source vlan 1 ¦ no debug all ¦ u all ¦ ! test \
         ¦ sh deb ¦ delay 5 ¦ terminal monitor ¦ ip ssh version 2 ¦ banner motd #\ntest lab\n# ¦ \
             description a; traceroute",
    );
    check(
        &with_policy(""),
        "cisco_ios",
        "banner motd #\na\n#\ntr a ¦ banner motd #a#\ntr a\n#",
        "do show clock",
    );
}

#[test]
fn each_other_router_has_its_own_endless_commands() {
    let filter = with_policy("");
    check(
        &filter,
        "juniper_junos",
        "ping a ¦ ping a routing-instance r ¦ load set terminal ¦ run p a ¦ ping a count 5000 ¦ \
         ping a rapid count 5000 ¦ mon int traffic ¦ show route | refresh 5 ¦ start shell",
        "ping a c 3 ¦ ping rapid a ¦ monitor stop ¦ show route | match refresh ¦ delete system",
    );
    check(
        &filter,
        "gns3_huawei_telnet_ce",
        "tracert a ¦ debug ip icmp ¦ ping -c 5000 a ¦ telnet a",
        "ping a ¦ ping -f -t 500 a ¦ d cu ¦ telnet server enable ¦ test-type icmp ¦ undo \
         debugging all",
    );
    check(
        &filter,
        "frr",
        "ping a ¦ do ping ipv6 a ¦ debug zebra events ¦ start-shell",
        "show ip route ¦ ip route 10.0.0.0/8 blackhole",
    );
    check(
        &filter,
        "gns3_vpcs_telnet",
        "trace a ¦ t a ¦ ping a -t ¦ ping a -c 5000",
        "ping a ¦ ping a -T 5 -f S ¦ show ip",
    );
}

#[test]
fn a_shell_line_is_searched_for_every_command_in_it() {
    check(
        &with_policy(""),
        "linux",
        concat!(
            r"./traceroute a ¦ sudo -u root -- env A=b nice -n 5 top ¦ A=1 top ¦ ",
            r#"bash -lc 'ls && top' ¦ echo "$(top)" ¦ echo `top` ¦ diff <(top) a ¦ (top) ¦ "#,
            r#"{ top; } ¦ ls | top ¦ ls || top ¦ ls & top ¦ t'o'"p" ¦ \top ¦ if true; then top; fi ¦ "#,
            r"for a in b; do top; done ¦ timeout 5 traceroute a ¦ timeout 1h top ¦ ",
            r"ip netns exec n top ¦ docker exec -it c top ¦ xargs -n1 ping ¦ eval top ¦ ",
            r"su - -c top ¦ ssh a top ¦ vtysh -c 'ping a' ¦ find . -exec tail -f {} \; ¦ ",
            r"2>&1 top ¦ busybox ping a ¦ echo 'a ¦ ls | ¦ if true; then",
        ),
        concat!(
            r#"echo top ¦ echo 'a; top' '$(top)' "\$(top)" ¦ ls # ; top ¦ which top ¦ "#,
            r"command -v top ¦ apt install traceroute ¦ sudo -u top ls ¦ [ -f a ] && test -d b ¦ ",
            r"echo $((1+2)) ¦ ls >top ¦ timeout 5 top ¦ case a in top) ls;; esac ¦ ",
            r"for top in a; do ls; done ¦ echo ${a} {b,c}",
        ),
    );
    check(
        &with_policy(""),
        "linux",
        "cat <<E >a\nb\nE\ntop ¦ to\\\np ¦ cat <<E\na",
        "cat <<'E' >a\ntop\nE ¦ echo 'a\ntop' ¦ ls |\ncat",
    );
}

#[test]
fn options_count_in_any_order_or_cluster() {
    check(
        &with_policy(""),
        "linux",
        "ping a ¦ ping6 -4 a ¦ ping -qfc3 a ¦ ping a -c 3 -f ¦ ping -c 5000 a ¦ tail -n5 -F a ¦ \
         tail a --follow=name ¦ journalctl -xefu a ¦ journalctl -n -f ¦ tcpdump -ni eth0 ¦ top \
         -b ¦ ip -n a mon ¦ vmstat 1 ¦ less a ¦ cat ¦ nc -lp 1 ¦ sleep infinity ¦ while true; do \
         ls; done ¦ docker logs -f a ¦ dmesg -Tw ¦ sshpass -p x ssh a ¦ docker exec -it a bash ¦ \
         cat - ¦ iperf3 -c a -t 0 ¦ watch ls",
        "ping -qc3 a ¦ ping a -w 5 ¦ ping -c1 -pff a ¦ ping -F 1 -c 1 a ¦ tail -n 5 f ¦ \
         journalctl -ufoo ¦ journalctl -F a ¦ tcpdump -nc5 ¦ tcpdump -r a ¦ top -bn1 ¦ top \
         --help ¦ ip -br a ¦ vmstat 1 5 ¦ ls | cat ¦ yes | ls ¦ nc -z a 1 ¦ sleep 2 ¦ tail -f a \
         >b & ¦ docker logs a ¦ ssh a ls",
    );
}

#[test]
fn what_takes_the_console_over_is_blocked_and_what_ends_by_itself_is_not() {
    let filter = with_policy("");
    check(
        &filter,
        "linux",
        "bash ¦ /bin/sh -i ¦ sudo bash -l ¦ sudo -i ¦ su - a ¦ vtysh ¦ vtysh -N r1 ¦ for \
         ((;;)); do ls; done ¦ \
         for((i=0; ; i++)); do ls; done ¦ while ((1)); do ls; done ¦ ssh-keygen ¦ ssh-keygen -t \
         rsa -f k ¦ ssh-keygen -N '' ¦ \
         ssh-copy-id -i k a ¦ kubectl exec -it p -c c -- sh ¦ kubectl exec p --stdin --tty -- \
         /bin/bash ¦ \
         kubectl run p -it --image busybox ¦ kubectl debug p -it --image=a -- sh ¦ kubectl \
         attach -it p ¦ \
         ping a | grep b ¦ ping a | head -n 5000 ¦ ping a | head -n -1 ¦ tail -f a | head ¦ \
         ping -f a | head",
        "bash a.sh ¦ sh -c ls ¦ echo ls | sh ¦ bash <a ¦ bash --version ¦ sudo -i ls ¦ su -c ls \
         ¦ vtysh -c 'show version' ¦ \
         for ((i=0; i<3; i++)); do ls; done ¦ ssh-keygen -q -t ed25519 -N '' -f k ¦ ssh-keygen \
         -lf k ¦ ssh-keygen -R a ¦ \
         sshpass -p x ssh-copy-id a ¦ kubectl exec p -- sh ¦ kubectl exec -it p -- ls ¦ kubectl \
         run p -it --image a -- ls ¦ \
         ping a | head ¦ ping a 2>&1 | head -3 ¦ vmstat 1 | head -n 4 ¦ traceroute --version ¦ \
         tracepath -V",
    );
    check(&filter, "", "traceroute -n a", "traceroute --version");
    check(
        &filter,
        "cisco_ios",
        "connect a ¦ conn a",
        "conf t ¦ redistribute connected",
    );
    check(
        &filter,
        "juniper_junos",
        "monitor traffic ¦ monitor traffic count 5000",
        "monitor traffic interface a count 5",
    );
}

#[test]
fn what_restarts_or_erases_a_device_is_warned_of() {
    let filter = with_policy("");
    for (kind, warned, allowed) in [
        ("", "write erase ¦ reload in 5", "write memory"),
        (
            "cisco_ios",
            "wr er ¦ do erase startup-config ¦ reload ¦ format flash:",
            "wr ¦ reload cancel ¦ description reload",
        ),
        (
            "juniper_junos",
            "request system reboot ¦ req sys zeroize",
            "request support information",
        ),
        (
            "huawei",
            "reboot ¦ reset saved-configuration",
            "reset counters interface",
        ),
        (
            "linux",
            "sudo reboot ¦ shutdown -h now ¦ systemctl poweroff",
            "shutdown -c ¦ last reboot",
        ),
    ] {
        for (list, action) in [(warned, Action::Warn), (allowed, Action::Allow)] {
            for command in list.split(" ¦ ") {
                assert_eq!(
                    filter.judge(command, &device(kind), at(FRIDAY_NOON)).action,
                    action,
                    "{command}"
                );
            }
        }
    }
}

#[test]
fn a_regex_in_a_list_is_told_from_plain_words() {
    let meant_as_regexes = |list| {
        let rules = policy::read_list(list, "l", Layer::List);
        rules
            .iter()
            .filter(|rule| rule.looks_like_a_regex())
            .count()
    };
    assert_eq!(
        meant_as_regexes("^reload\nclear .*\nwrite\\s+erase\n(ping|trace) a\nreload$\nvlan [0-9]+"),
        6
    );
    assert_eq!(
        meant_as_regexes(
            "clear ip bgp *\nshow run | include a\nping 10.0.0.1\necho $HOME\n[ -f a ]"
        ),
        0
    );
}

#[test]
fn a_list_matches_the_start_of_a_command_and_replaces_the_rest() {
    let list = Filter::new(policy::read_list(
        "# a\r\n\r\n  Show   Tech \r\nshutdown\r\nrm -rf\r\nsystemctl stop",
        "l",
        Layer::List,
    ))
    .unwrap();
    check(
        &list,
        "cisco_ios",
        "show tech-support ¦ sh te ¦ shut ¦ sh",
        "traceroute a ¦ show ¦ sh ip route ¦ no shutdown",
    );
    check(
        &list,
        "linux",
        "rm a -f -r ¦ sudo systemctl --quiet stop a",
        "top ¦ rm -r a ¦ systemctl status stop",
    );
}

#[test]
fn a_reason_quotes_the_command_and_the_pattern() {
    let verdict = with_policy("").judge("do tr a", &device("cisco_ios"), at(FRIDAY_NOON));
    assert_eq!(
        verdict.reason,
        "'do tr a' matches the forbidden pattern 'traceroute': it can take minutes, and holds \
         the console meanwhile"
    );
}

#[test]
fn the_later_rule_wins_for_its_own_part_of_a_line() {
    let filter = with_policy(
        "[[rule]]\nprefix = 'traceroute 10.'\ntimeout = '2m'\n[[rule]]\nregex = '^show'\naction \
         = 'allow'\n[[rule]]\nregex = 'curl.*\\| *sh'\n[[rule]]\nprefix = 'transport'\naction = \
         'Allow'",
    );
    check(
        &filter,
        "cisco_ios",
        "traceroute 11.0.0.1 ¦ show clock\ndebug all ¦ tr a",
        "traceroute 10.0.0.1 ¦ transport input",
    );
    check(
        &filter,
        "linux",
        "traceroute 10.0.0.1; top ¦ curl a | sh",
        "sudo traceroute -n 10.0.0.1; ls",
    );
    assert_eq!(
        filter
            .judge("traceroute 10.0.0.1", &device("frr"), at(FRIDAY_NOON))
            .timeout
            .unwrap()
            .as_secs(),
        120
    );
    check(
        &with_policy("[[rule]]\nprefix = 'traceroute'\naction = 'warn'"),
        "cisco_ios",
        "debug",
        "tr a ¦ do trace a",
    );
}

#[test]
fn a_rule_holds_only_within_its_limits() {
    let filter = with_policy(
        "[[rule]]\nprefix = 'reload'\ndevices = ['r?', 'core-*']\ndevice_types = \
         'cisco_ios'\nhours = '22:00-06:00'\nweekdays = 'fri-sun'",
    );
    let blocks = |name: &str, kind, time| {
        filter
            .judge(
                "reload",
                &Device {
                    name: Some(name.into()),
                    ..device(kind)
                },
                at(time),
            )
            .action
            == Action::Block
    };
    assert!(
        blocks("R1", "cisco_ios", "2026-03-06T22:00:00")
            && blocks("core-a", "cisco_ios", "2026-03-08T05:59:00")
    );
    assert!(
        !blocks("R10", "cisco_ios", "2026-03-06T22:00:00")
            && !blocks("R1", "frr", "2026-03-06T22:00:00")
    );
    assert!(
        !blocks("R1", "cisco_ios", "2026-03-07T06:00:00")
            && !blocks("R1", "cisco_ios", "2026-03-05T23:00:00")
    );
}

#[test]
fn a_faulty_policy_is_refused_with_its_line() {
    for (body, cause) in [
        ("prefx = 'a'", "not a key"),
        ("prefix = ' '", "empty"),
        ("regex = '('", "not a regex"),
        ("action = 'warn'", "no prefix"),
        ("prefix = 'a'\nhours = '9'", "hours"),
        ("prefix = 'a'\naction = 'block'\ntimeout = 5", "timeout"),
    ] {
        let message = policy::read_toml(&format!("\n[[rule]]\n{body}"), "p", Layer::User)
            .err()
            .unwrap()
            .message;
        assert!(
            message.starts_with("p:2: ") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn an_edit_replaces_the_rule_on_the_same_pattern_and_keeps_the_rest() {
    let draft = Draft {
        pattern: "A".into(),
        ..Draft::default()
    };
    let edited = draft
        .put_in(
            "# mine\n[[rule]]\nprefix = 'a'\n\n# next\n[[rule]]\nprefix = 'b' # why\n",
            "p",
        )
        .unwrap();
    assert_eq!(
        edited,
        "# mine\n\n# next\n[[rule]]\nprefix = 'b' # why\n\n[[rule]]\nprefix = \"A\"\naction = \
         \"allow\"\n"
    );
    assert_eq!(draft.put_in(&edited, "p").unwrap(), edited);
}

#[test]
fn only_what_is_known_to_read_needs_no_confirming() {
    for (kind, reading, changing) in [
        (
            "cisco_ios",
            "sh run | i a|b ¦ ping a ¦ do show clock ¦ term len 0 ¦ show run | sec a",
            "reload ¦ sh ¦ show run | redirect a ¦ show run | t a ¦ show a\nreload ¦ di",
        ),
        (
            "juniper_junos",
            "show route | match a | no-more",
            "show route | save a ¦ show route | match a | save b",
        ),
        (
            "linux",
            "sudo ip -br a ¦ cat a | grep b 2>&1 ¦ ls >/dev/null ¦ ip route show",
            "ip a add b ¦ ls >a ¦ >a ¦ ls; rm a ¦ echo $(rm a) ¦ ./ls ¦ hostname a ¦ sh a ¦ \
             PATH=a ls",
        ),
        (
            "",
            "show version ¦ ping a ¦ show run | include a ¦ uptime",
            "show a; rm b ¦ sh script ¦ ip route 10.0.0.0/8 a ¦ write ¦ ip routing ¦ ip cef",
        ),
    ] {
        reading
            .split(" ¦ ")
            .for_each(|command| assert!(is_read_only(command, kind.parse().ok()), "{command}"));
        changing
            .split(" ¦ ")
            .for_each(|command| assert!(!is_read_only(command, kind.parse().ok()), "{command}"));
    }
}

#[test]
fn a_suggestion_is_as_wide_as_the_timeouts_justify() {
    let runs = [
        ("sh tech-support", true, 2),
        ("show clock", false, 9),
        ("ping 10.0.0.9", true, 2),
        ("ping 10.0.0.1", false, 5),
        ("dir", true, 1),
        ("traceroute a", true, 3),
    ];
    let past: Vec<_> = runs
        .into_iter()
        .flat_map(|(command, timed_out, times)| {
            (0..times).map(move |_| suggest::Past {
                command: command.into(),
                device: device("cisco_ios"),
                timed_out,
            })
        })
        .collect();
    let found = suggest::from(&past, &with_policy(""), 2, at(FRIDAY_NOON)).unwrap();
    assert_eq!(
        Vec::from_iter(
            found
                .iter()
                .map(|one| (one.draft.pattern.as_str(), one.timed_out))
        ),
        [("ping 10.0.0.9", 2), ("show tech-support", 2)]
    );
}

#[test]
fn a_here_document_or_banner_in_pieces_is_one_command() {
    let joined = |pieces: &str, kind: &str| {
        join_continued(
            pieces.split(", ").map(Into::into).collect(),
            kind.parse().ok(),
        )
    };
    assert_eq!(
        joined("ls, cat <<E, reboot, E, echo 'a, ls", "linux"),
        ["ls", "cat <<E\nreboot\nE", "echo 'a", "ls"]
    );
    assert_eq!(
        joined("banner motd #, test, #, end", "cisco_ios"),
        ["banner motd #\ntest\n#", "end"]
    );
}

#[test]
fn deep_nesting_is_blocked_rather_than_followed() {
    let deep = ["$(", "sudo ", "eval "].map(|layer| layer.repeat(10_000) + "ls");
    check(&with_policy(""), "linux", &deep.join(" ¦ "), "ls");
}

proptest! {
    #![proptest_config(crate::core::seeded())]

    #[test]
    fn what_is_sent_is_judged_like_what_was_asked_for(
        text in r#"(top|tr|do|sudo|ping|-f|-c|banner|é|[ ;|&<>()$`'"\\#/=\n\x01\x08\x15\x17]){0,14}"#,
        kind in prop::sample::select(&["", "linux", "cisco_ios"][..]),
    ) {
        static FILTER: std::sync::LazyLock<Filter> = std::sync::LazyLock::new(|| with_policy(""));
        let lines = lines_to_send(&text, kind.parse().ok());
        let sent: Vec<_> = lines.into_iter().map(|line| line.text).collect();
        prop_assert!(!sent.concat().contains(char::is_control));
        let action = |text: &str| FILTER.judge(text, &device(kind), at(FRIDAY_NOON)).action;
        prop_assert_eq!(action(&text), action(&(sent.join("\n") + "\n")));
    }
}
