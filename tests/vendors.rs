//! The routers that can't be had for tests, played from scripts. No real one produced these.

#[allow(dead_code, reason = "the system tests use the rest")]
#[path = "support/ran.rs"]
mod ran;

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use ran::Ran;
use serde_json::{Value, json};

const NUDGE: &str = "\x15\r";

/// The device expects exactly the keys in `script`, and gives each its answer.
fn play(kind: &str, mut device: Value, script: &[(&str, &str)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    device["device_name"] = json!("R1");
    std::fs::write(
        folder.path().join("request"),
        json!({ "device_configs": [device] }).to_string(),
    )
    .unwrap();
    let mut handrail = Command::new(assert_cmd::cargo::cargo_bin!("handrail"));
    handrail
        .current_dir(&folder)
        .env_clear()
        .env("HOME", folder.path())
        .env("HANDRAIL_ENABLE_SECRET", "hunter2");
    let console = format!("--console=R1={}", listener.local_addr().unwrap());
    handrail.args([
        "-y",
        "--json",
        "--state-dir=state",
        "cmdfilter",
        "run",
        "request",
        "--timeout=3",
        &console,
        "--device-type",
        kind,
    ]);
    std::thread::scope(|scope| {
        let ran = scope.spawn(move || Ran::of(&mut handrail));
        let (mut line, _) = listener.accept().unwrap();
        line.set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        for (expected, answer) in script {
            let mut keys = vec![0; expected.len()];
            line.read_exact(&mut keys)
                .unwrap_or_else(|_| panic!("it never sent {expected:?}"));
            assert_eq!(String::from_utf8_lossy(&keys), *expected);
            line.write_all(answer.replace('\n', "\r\n").as_bytes())
                .unwrap();
        }
        assert_eq!(std::io::read_to_string(line).unwrap(), "");
        ran.join().unwrap()
    })
}

#[test]
fn ios_is_enabled_paged_and_broken_into_amid_its_log_messages() {
    let ran = play(
        "cisco_ios",
        json!({
            "config_commands": ["hostname Core"],
            "commands": ["show run", "ping 10.0.0.9", "reload", "show clock"],
        }),
        &[
            (NUDGE, "\nR1>"),
            (NUDGE, "\nR1>"),
            ("enable\r", "enable\nPassword: "),
            ("hunter2\r", "\nR1#"),
            (
                "show running-config\r",
                "show running-config\nBuilding configuration...\n\nhostname R1\nR1#",
            ),
            (
                "configure terminal\r",
                "configure terminal\nEnter configuration commands, one per line.  End with \
                 CNTL/Z.\nR1(config)#",
            ),
            ("hostname Core\r", "hostname Core\nCore(config)#"),
            (NUDGE, "\nCore(config)#"),
            (
                "end\r",
                "end\nCore#\n*Mar  1 00:01:02.345: %SYS-5-CONFIG_I: Configured from console by \
                 console\n",
            ),
            (
                "show running-config\r",
                "show running-config\nhostname Core\nCore#",
            ),
            (
                "show run\r",
                "show run\none\n*Mar  1 00:01:03.000: %LINK-3-UPDOWN: Interface Gi0/1, changed \
                 state to up\n --More-- ",
            ),
            (
                " ",
                "\x08\x08\x08\x08\x08\x08\x08\x08\x08\x08          \
                 \x08\x08\x08\x08\x08\x08\x08\x08\x08\x08two\nCore#",
            ),
            ("ping 10.0.0.9\r", "ping 10.0.0.9\n.."),
            ("\x1e", "\nSuccess rate is 0 percent (0/2)\nCore#"),
            (NUDGE, "\nCore#"),
            ("reload\r", "reload\nProceed with reload? [confirm]"),
            ("\x1e", "\nCore#"),
            (NUDGE, "\nCore#"),
            (
                "show clock\r",
                "show clock\n*00:01:09.000 UTC Fri Mar 1 2002\nCore#\nOSPF: Send hello",
            ),
            (NUDGE, "\nCore#"),
        ],
    );
    let device = &ran.succeeds().does_not_say("hunter2").json()["devices"][0];
    let results = device["results"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(results.iter().map(|result| &result["outcome"])),
        ["ran", "ran", "timed_out", "unanswered", "ran"]
    );
    assert_eq!(
        [&results[1]["output"], &results[4]["output"]],
        ["one\ntwo", "*00:01:09.000 UTC Fri Mar 1 2002"]
    );
    assert!(
        device["config_diff"]
            .as_str()
            .unwrap()
            .ends_with("-hostname R1\n+hostname Core")
    );
    assert_eq!(device["log_lines"].as_array().unwrap().len(), 3);
}

/// A device that sits at `prompt`, and whose configuration is listed around the `middle` of the script.
fn configure(kind: &str, prompt: &str, lines: &[&str], middle: &[(&str, &str)]) -> Ran {
    let show = match kind {
        "juniper_junos" => "show configuration\r",
        "huawei" => "display current-configuration\r",
        _ => "show running-config\r",
    };
    let listing = format!(
        "{}\n description %LINK-3-UPDOWN: quoted\n{prompt}",
        show.trim()
    );
    let greeting = format!("\n{prompt}");
    let start = [(NUDGE, &*greeting), (NUDGE, &greeting), (show, &listing)];
    let ran = play(
        kind,
        json!({ "config_commands": lines }),
        &[&start, middle, &start[2..]].concat(),
    );
    ran.does_not_say("log_lines").does_not_say("not kept")
}

#[test]
fn ios_has_refused_a_line_unless_its_answer_is_known() {
    let quoting = "event syslog pattern \"%LINK-3-UPDOWN: Interface\"";
    let with_answer = |answer: &str| {
        let echo = format!("{quoting}\n{answer}R1(config)#");
        let middle = [
            ("configure terminal\r", "configure terminal\nR1(config)#"),
            (&format!("{quoting}\r"), &echo),
            ("end\r", "end\nR1#"),
        ];
        configure(
            "cisco_ios",
            "R1#",
            &["enable", "conf t", quoting, "end"],
            &middle,
        )
    };
    with_answer("").succeeds();
    with_answer("% Access VLAN does not exist. Creating vlan 5\n").succeeds();
    for refusal in [
        "Bad mask /24 for address 10.0.0.0",
        "% 10.0.0.0 overlaps with Gi0/1",
        "Command authorization failed.",
    ] {
        with_answer(&format!("{refusal}\n")).exits(1).says(refusal);
    }
}

#[test]
fn junos_commits_and_discards_what_does_not_commit() {
    let with = |rest: &[(&str, &str)]| {
        let enter = (
            "configure private\r",
            "configure private \nEntering configuration mode\n\n[edit]\nlab@mx# ",
        );
        configure(
            "juniper_junos",
            "lab@mx> ",
            &["set a"],
            &[&[enter], rest].concat(),
        )
    };
    let set = ("set a\r", "set a \n\n[edit]\nlab@mx# ");
    let top = ("top\r", "top \n\n[edit]\nlab@mx# ");
    let discard = (
        "rollback 0\r",
        "rollback 0 \nload complete\n\n[edit]\nlab@mx# ",
    );
    let exit = (
        "exit configuration-mode\r",
        "exit configuration-mode \nExiting configuration mode\n\nlab@mx> ",
    );
    let commit = |answer| ("commit and-quit\r", answer);
    with(&[
        set,
        top,
        commit("commit and-quit \ncommit complete\nExiting configuration mode\n\nlab@mx> "),
    ])
    .succeeds();
    with(&[
        set,
        top,
        commit("commit and-quit \nerror: configuration check-out failed\n\n[edit]\nlab@mx# "),
        discard,
        exit,
    ])
    .exits(1)
    .says("check-out failed");
    let ambiguous = "set a\n            ^\n'a' is ambiguous.\nPossible completions:\n> access\n\
        > apply-groups\n\n[edit]\nlab@mx# ";
    with(&[("set a\r", ambiguous), discard, exit])
        .exits(1)
        .says("is ambiguous");
}

#[test]
fn huawei_commits_only_where_its_prompt_asks_for_that() {
    let enter = ("system-view\r", "system-view\n[~R1]");
    let leave = ("return\r", "return\n<R1>");
    let with = |middle: &[_]| {
        configure(
            "huawei",
            "<R1>",
            &["vlan 2"],
            &[middle, &[(NUDGE, "\n<R1>")]].concat(),
        )
    };
    let uncommitted = ("vlan 2\r", "vlan 2\n[*R1-vlan2]");
    with(&[enter, ("vlan 2\r", "vlan 2\n[R1-vlan2]"), leave]).succeeds();
    with(&[
        enter,
        uncommitted,
        ("commit\r", "commit\n[~R1-vlan2]"),
        leave,
    ])
    .succeeds();
    let question = "return\nWarning: Uncommitted configurations found, commit them before \
        exiting? [Y(yes)/N(no)/C(cancel)]:";
    with(&[
        enter,
        uncommitted,
        ("commit\r", "commit\nError: No.\n[*R1-vlan2]"),
        ("return\r", question),
        ("n\r", "n\n<R1>"),
    ])
    .exits(1)
    .says("Error: No.");
}

#[test]
fn one_of_a_pair_of_huaweis_firewalls_is_known_by_its_prompt() {
    let middle = [
        (
            "system-view\r",
            "system-view\nEnter system view, return user view with Ctrl+Z.\nHRP_M[FW1]",
        ),
        ("vlan 2\r", "vlan 2 (+B)\nHRP_M[FW1-vlan2]"),
        ("return\r", "return\nHRP_M<FW1>"),
        (NUDGE, "\nHRP_M<FW1>"),
    ];
    configure("huawei", "HRP_M<FW1>", &["sys\nvlan 2\nreturn"], &middle).succeeds();
}
