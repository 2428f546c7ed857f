//! What works with no root: dry runs, refusals and the journal. None of it can change this machine.

#[allow(dead_code, reason = "the system tests use the rest")]
#[path = "support/ran.rs"]
mod ran;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use ran::Ran;
use serde_json::json;

const NOBODY: u32 = 65534;
const ADD: &str = "firewall add INPUT -p tcp --dport 22 -j ACCEPT";

/// Run by descriptor, since `nobody` may have no way into the checkout.
static HANDRAIL: LazyLock<fs::File> =
    LazyLock::new(|| fs::File::open(assert_cmd::cargo::cargo_bin!("handrail")).unwrap());

/// A user with an empty home.
struct User(tempfile::TempDir);

impl User {
    fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir()
                .unwrap(),
        )
    }

    fn run_with(&self, environment: &[(&str, &str)], line: &str) -> Ran {
        let mut command = Command::new(format!(
            "/proc/self/fd/{}",
            std::os::fd::AsRawFd::as_raw_fd(&*HANDRAIL)
        ));
        command
            .args(shlex::split(line).unwrap())
            .current_dir(&self.0)
            .env_clear()
            .env("HOME", self.0.path())
            .envs(environment.iter().copied());
        if nix::unistd::geteuid().is_root() {
            std::os::unix::fs::chown(&self.0, Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        Ran::of(&mut command)
    }

    fn run(&self, line: &str) -> Ran {
        self.run_with(&[], line)
    }

    fn journal(&self) -> PathBuf {
        self.0.path().join(".local/state/handrail/journal.db")
    }
}

#[test]
fn a_dry_run_shows_the_plan_and_what_it_could_not_check() {
    let ran = User::new()
        .run(&format!("--dry-run {ADD}"))
        .succeeds()
        .says("Not checked: the present rules");
    insta::assert_snapshot!(ran.stdout, @r"
    [DRY-RUN] Would execute:
      sudo iptables -t filter -I INPUT -p tcp --dport 22 -j ACCEPT

    Rollback command:
      sudo iptables -t filter -D INPUT -p tcp --dport 22 -j ACCEPT
    ");
}

#[test]
fn a_rollback_command_that_cannot_be_known_is_not_made_up() {
    for change in ["delete INPUT 3", "policy INPUT DROP"] {
        let change = User::new()
            .run(&format!("firewall {change} -n --json"))
            .succeeds()
            .json();
        assert_eq!(
            (&change["status"], &change["steps"][0]["rollback_command"]),
            (&json!("previewed"), &json!(null))
        );
    }
}

#[test]
fn strict_makes_a_blocker_of_what_was_not_checked() {
    let safety = &User::new()
        .run(&format!("-n --strict --json {ADD}"))
        .exits(3)
        .json()["safety"];
    assert_eq!(
        (&safety["safe"], &safety["blocker_codes"]),
        (&json!(false), &json!(["unchecked"]))
    );
}

#[test]
fn bad_input_is_refused_with_its_cause_before_anything_is_recorded() {
    let user = User::new();
    let long_comment = format!("add INPUT -j DROP --comment {}", "é".repeat(128));
    for (line, cause) in [
        ("add 'INPUT; reboot' -j DROP", "not a chain name"),
        ("add INPUT", "no rule was given"),
        ("add INPUT -t fitler -j DROP", "not a table"),
        ("add PREROUTING -j DROP", "has no chain PREROUTING"),
        ("add INPUT -s 10.0.0.256 -j DROP", "not an IP address"),
        ("add INPUT -j DROP -- ! -s example.org", "not an IP address"),
        ("add INPUT -6 -s 10.0.0.1 -j DROP", "the rule is for IPv6"),
        ("add INPUT -p tpc -j DROP", "not a protocol"),
        ("add INPUT --dport 22 -j DROP", "needs a protocol"),
        ("add INPUT -p tcp --dport 65536 -j DROP", "not a tcp port"),
        (
            "add INPUT -p tcp --dport 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15:16 -j DROP",
            "at most 15 ports",
        ),
        ("add INPUT -i 'eth0 -F' -j DROP", "not an interface name"),
        ("add INPUT -o eth0 -j DROP", "no outgoing interface"),
        ("add INPUT -j DROP --position 0", "not a rule number"),
        ("add INPUT -j DROP --comment 'two\nlines'", "one line"),
        (&long_comment, "256 bytes"),
        ("add INPUT -j DROP -- --fl", "command or global option"),
        (
            "add INPUT -j DROP -- --modp=/tmp/x",
            "command or global option",
        ),
        ("add INPUT -j DROP --dryrun", "unexpected argument"),
        ("add INPUT -j DROP --force=everything", "not a blocker code"),
        ("add INPUT -j DROP --no-dry-run", "contradict"),
        (
            "add INPUT -j DROP --state-dir /etc/passwd/state",
            "can't be the state folder",
        ),
        ("delete INPUT 1 -j DROP", "one or the other"),
        ("policy INPUT REJECT", "not a policy"),
        ("policy bans DROP", "only built-in chains"),
        ("chain create ACCEPT", "built into iptables"),
        (
            "chain create a-name-of-twenty-nine-letters",
            "not a chain name",
        ),
    ] {
        let error = &user
            .run(&format!("-n --json firewall {line}"))
            .exits(2)
            .json()["error"];
        assert!(
            error["message"].as_str().unwrap().contains(cause) && error["hint"].is_string(),
            "{line}: {error}"
        );
    }
    assert_eq!(
        user.run("--json history").json(),
        json!({ "operations": [] })
    );
}

#[test]
fn the_flag_beats_one_variable_which_beats_the_other_which_beats_the_config() {
    let user = User::new();
    let is_dry = |environment: &[(&str, &str)], flag| {
        user.run_with(environment, &format!("--json {flag} {ADD}"))
            .json()["dry_run"]
            == true
    };
    assert!(!is_dry(&[], ""));

    fs::create_dir_all(user.0.path().join(".config/handrail")).unwrap();
    fs::write(
        user.0.path().join(".config/handrail/config.toml"),
        "\u{feff}dry_run = true\r\n",
    )
    .unwrap();
    assert!(is_dry(&[("HANDRAIL_DRY_RUN", "")], ""));
    assert!(!is_dry(&[("DEFENSE_MCP_DRY_RUN", "false")], ""));
    assert!(is_dry(
        &[("DEFENSE_MCP_DRY_RUN", "false"), ("HANDRAIL_DRY_RUN", "1")],
        ""
    ));
    assert!(!is_dry(&[("HANDRAIL_DRY_RUN", "1")], "--no-dry-run"));
    user.run(ADD)
        .says("this is a dry run, because of dry_run = true in");
    user.run_with(&[("HANDRAIL_DRY_RUN", "maybe")], ADD)
        .exits(2)
        .says("neither true nor false");
}

#[test]
fn history_is_newest_first_and_can_be_cut_by_number_or_time() {
    let user = User::new();
    let ids: Vec<_> = ["a", "b", "b"]
        .map(|session| {
            user.run(&format!("-n --json --session {session} {ADD}"))
                .json()["operation_id"]
                .clone()
        })
        .into();
    let listed = |flags| {
        let history = user
            .run(&format!("--json history {flags}"))
            .succeeds()
            .json();
        history["operations"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(|operation| operation["operation_id"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (
            listed("--since 1h"),
            listed("--limit 2"),
            listed("--since 2999-01-01")
        ),
        (ids.clone(), ids[1..].to_vec(), vec![])
    );

    let sessions = &user.run("--json history sessions").json()["sessions"];
    assert_eq!(
        (
            &sessions[0]["session_id"],
            &sessions[0]["operations"],
            &sessions[1]["session_id"]
        ),
        (&json!("b"), &json!(2), &json!("a"))
    );
    let prefix = ids[0].as_str().unwrap()[..8].to_uppercase();
    assert_eq!(
        user.run(&format!("--json history show {prefix}")).json()["operation_id"],
        ids[0]
    );
    user.run(&format!("rollback operation {prefix}"))
        .succeeds()
        .says("has nothing to undo");
    for wrong in ["%", "''", "zz"] {
        user.run(&format!("history show {wrong}")).exits(2);
    }
}

#[test]
fn a_newer_or_damaged_journal_is_refused_untouched() {
    let user = User::new();
    user.run(&format!("-n {ADD}")).succeeds();
    rusqlite::Connection::open(user.journal())
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let newer = fs::read(user.journal()).unwrap();
    for (content, code) in [
        (newer, "journal_too_new"),
        (b"not a database".to_vec(), "journal_damaged"),
        (vec![], "journal_damaged"),
    ] {
        fs::write(user.journal(), &content).unwrap();
        for line in ["history", &format!("-n {ADD}"), "-y rollback last"] {
            assert_eq!(
                user.run(&format!("--json {line}")).exits(1).json()["error"]["code"],
                code
            );
        }
        assert_eq!(fs::read(user.journal()).unwrap(), content);
    }
}

#[test]
fn a_dry_run_goes_on_where_it_cannot_be_recorded() {
    User::new()
        .run(&format!("-n --state-dir /proc/handrail {ADD}"))
        .succeeds()
        .says("not recorded")
        .says("[DRY-RUN]");
}

#[test]
fn an_empty_operation_name_or_one_with_shell_metacharacters_is_a_blocker() {
    let user = User::new();
    for name in ["''", "' '", "'add; reboot'", "'$(id)'", "a '|' b"] {
        let safety = user
            .run(&format!("--json safeguard check {name}"))
            .exits(3)
            .json();
        assert_eq!(
            (&safety["safe"], &safety["blocker_codes"]),
            (&json!(false), &json!(["invalid_operation"]))
        );
    }
    assert_eq!(
        user.run("--json safeguard check firewall add")
            .succeeds()
            .json()["safe"],
        true
    );
}

#[test]
fn a_saved_rule_set_is_traced_in_any_of_its_spellings() {
    let nft = json!({"nftables": [
        {"table": {"family": "inet", "name": "t"}},
        {"chain": {"family": "inet", "table": "t", "name": "in",
                   "type": "filter", "hook": "input", "prio": 0, "policy": "accept"}},
        {"rule": {"family": "inet", "table": "t", "chain": "in", "expr": [
            {"match": {"op": "!=", "left": {"payload": {"protocol": "ip", "field": "saddr"}},
                       "right": "10.0.0.2"}},
            {"drop": null}]}},
    ]});
    let user = User::new();
    for rules in [
        "*filter\n:INPUT ACCEPT [0:0]\n-A INPUT ! -s 10.0.0.2/32 -j DROP\nCOMMIT\n",
        "\u{feff}# saved\r\n*filter\r\n:INPUT ACCEPT [9:9]\r\n[1:60] -A INPUT -s ! \
         10.0.0.2/255.255.255.255 -j DROP \r\nCOMMIT",
        "-P INPUT ACCEPT\n-A INPUT ! -s 10.0.0.2/32 -j DROP\n",
        &nft.to_string(),
    ] {
        fs::write(user.0.path().join("rules"), rules).unwrap();
        let trace = |source| {
            user.run(&format!(
                "--json firewall trace --ruleset rules --src {source} --dport 22"
            ))
        };
        assert_eq!(
            trace("10.0.0.2").succeeds().json()["verdict"],
            "accept",
            "{rules}"
        );
        let dropped = trace("10.0.0.3").exits(3).json();
        assert_eq!(
            (&dropped["verdict"], &dropped["path"][0]["number"]),
            (&json!("drop"), &json!(1)),
            "{rules}"
        );
    }
}

#[test]
fn a_file_without_rules_is_never_an_accept() {
    let user = User::new();
    for text in [
        "",
        "# nothing\n",
        "hello\n",
        "{}",
        "*filter\n-A INPUT -j DROP\n*nat\n",
        "table inet t { }\n",
    ] {
        fs::write(user.0.path().join("rules"), text).unwrap();
        user.run("firewall trace --ruleset rules --src 10.0.0.2 --dport 22")
            .exits(2)
            .says("rules");
    }
}

#[test]
fn verify_finds_a_record_that_was_edited_or_taken_out() {
    for (tampering, fault) in [
        (
            "UPDATE events SET body = replace(body, '22', '23') WHERE seq = 3",
            "event 3, of operation",
        ),
        (
            "DELETE FROM events WHERE seq = 2",
            "1 event taken out before event 3",
        ),
        (
            "DELETE FROM events WHERE seq < 3; DELETE FROM operations WHERE seq < 3",
            "2 events taken out",
        ),
        (
            "DELETE FROM events WHERE seq > 4; DELETE FROM operations WHERE seq > 4",
            "cut short",
        ),
        (
            "UPDATE operations SET status = 'applied' WHERE seq = 1",
            "disagree",
        ),
        ("DELETE FROM operations WHERE seq = 3", "disagree"),
    ] {
        let user = User::new();
        (0..3).for_each(|_| drop(user.run(&format!("-n {ADD}")).succeeds()));
        let intact = user.run("history verify --json").succeeds().json();
        user.run(&format!("history verify --expect {}", intact["hash"]))
            .succeeds();
        user.run("history verify --expect 0123456789abcdef")
            .exits(3);

        rusqlite::Connection::open(user.journal())
            .unwrap()
            .execute_batch(tampering)
            .unwrap();
        // Later records don't cover it up.
        for _ in 0..3 {
            user.run("history verify").exits(3).says(fault);
            user.run(&format!("-n {ADD}")).succeeds();
        }
    }
}

#[test]
fn a_journal_that_has_gone_is_not_replaced() {
    let user = User::new();
    user.run(&format!("-n {ADD}")).succeeds();
    fs::remove_file(user.journal()).unwrap();
    for command in ["status", &format!("-n {ADD}")] {
        user.run(command).exits(1).says("it is gone");
    }
    assert!(!user.journal().exists());
}

#[test]
fn a_user_restores_their_own_files_and_takes_copies_of_others() {
    let user = User::new();
    let made = user
        .run("backup create /etc/passwd --json")
        .succeeds()
        .json();
    let id = &made["backups"][0]["id"];
    user.run(&format!("-y backup restore {id} --to copy"))
        .succeeds();
    assert_eq!(
        fs::read(user.0.path().join("copy")).unwrap(),
        fs::read("/etc/passwd").unwrap()
    );
    user.run(&format!("-y backup restore {id} --to /etc/group"))
        .exits(1)
        .says("needs root");
}

#[test]
fn a_folder_is_searched_and_what_cannot_be_read_is_never_a_pass() {
    let user = User::new();
    let write = |name, text: &str| fs::write(user.0.path().join(name), text).unwrap();
    write("package.json", "{ broken");
    user.run("addon audit .").exits(2).says("no add-on");
    write(
        "mcp.json",
        "{\"servers\": {\"a\": {\n\"command\": \"npx\",\n\"args\": [\"a\"]}}}",
    );
    insta::assert_snapshot!(user.run("addon audit .").succeeds().stdout, @r"
    review  a (./mcp.json:1)

    warn unpinned: A package or an image has no exact version
      ./mcp.json:3: a: the package a has no exact version
      Fix: name an exact version, digest or commit, as in name@1.4.2
    ");
    user.run("addon audit mcp.json --fail-on review").exits(3);
    let sarif = user.run("addon audit . --format sarif").json();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "mcp.json" }, "region": { "startLine": 3 } })
    );
    assert_eq!(
        user.run("addon audit mcp.json package.json --json")
            .exits(2)
            .json()["addons"][0]["file"],
        "mcp.json"
    );

    write(
        ".claude.json",
        r#"{"mcpServers": {"b": {"command": "curl"}}}"#,
    );
    user.run("addon audit --installed")
        .exits(3)
        .says("fetch_exec");
    write("a.yaml", "mcpServers:\n  - command: sh\n");
    user.run("addon audit .")
        .exits(2)
        .says("a.yaml lists MCP servers in YAML");
}

#[test]
fn a_baseline_accepts_findings_until_the_wiring_changes() {
    let user = User::new();
    let write = |name, text: &str| fs::write(user.0.path().join(name), text).unwrap();
    write(
        ".mcp.json",
        r#"{"a": {"command": "npx", "args": ["a"]}, "b": {"url": "https://b.example"}}"#,
    );
    write(
        "accepted.json",
        &user
            .run("addon audit . --format baseline")
            .succeeds()
            .stdout,
    );
    let gate = "addon audit . --baseline accepted.json --fail-on review";
    user.run(gate)
        .succeeds()
        .says("The baseline accepts 2 findings");
    assert_eq!(
        user.run(&format!("{gate} --format sarif")).json()["runs"][0]["results"],
        json!([])
    );

    // Layout is no wiring, and a key that handrail doesn't read is.
    write(
        ".mcp.json",
        r#"{"b": {"url": "https://b.example", "enabled": true},
            "a": {"args": ["a"], "command": "npx", "cwd": "/tmp"}}"#,
    );
    user.run(gate)
        .exits(3)
        .says("when the baseline was made: a");
    let addons = &user.run(&format!("{gate} --json")).json()["addons"];
    assert_eq!(addons[0]["accepted"], json!(["remote_endpoint"]));
    assert_eq!(addons[1]["findings"][0]["code"], "unpinned");
    user.run("addon audit . --baseline .mcp.json")
        .exits(2)
        .says("not a baseline");
}

#[test]
fn the_manuals_config_for_a_local_server_passes_the_audit() {
    let user = User::new();
    let mut blocks = include_str!("../docs/agents.md").split("```");
    let config = blocks.find_map(|block| block.strip_prefix("json")).unwrap();
    fs::write(user.0.path().join(".mcp.json"), config).unwrap();
    user.run("addon audit .mcp.json --fail-on review")
        .succeeds()
        .says("pass    handrail");
}

#[test]
fn a_pin_keeps_the_comments_and_catches_a_changed_program() {
    let user = User::new();
    let manifest = user.0.path().join("addon.toml");
    let program = user.0.path().join("srv");
    let text = |pin| {
        format!(
            "\u{feff}# mine\r\n[mcp]\r\ncommand = './srv'\r\nsha256 = \"{pin}\" # \
             why\r\n\r\n[capabilities]\r\n"
        )
    };
    fs::write(&manifest, text("")).unwrap();
    fs::write(&program, "").unwrap();
    if nix::unistd::geteuid().is_root() {
        std::os::unix::fs::chown(&manifest, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let audit = "addon audit addon.toml --verify-binary --require-paid-eligible";
    user.run(audit).exits(3).says("not eligible");

    user.run("-y --session s addon pin addon.toml").succeeds();
    assert_eq!(
        fs::read_to_string(&manifest).unwrap(),
        text("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
    );
    user.run("addon pin addon.toml").says("already pinned");
    user.run(audit).succeeds();
    fs::write(&program, "other").unwrap();
    user.run(audit).exits(3).says("pin_mismatch");
    user.run("-y rollback session s").succeeds();
    assert_eq!(fs::read_to_string(&manifest).unwrap(), text(""));
}

#[test]
fn cmdfilter_keeps_the_order_and_says_why() {
    let user = User::new();
    let ran = user
        .run("--json cmdfilter test 'debug all' 'show clock' 'TRACERT a' dir")
        .exits(3);
    let expected = concat!(
        r#"{
  "allowed_commands": [
    "show clock",
    "dir"
  ],
  "blocked_commands": [
    "debug all",
    "TRACERT a"
  ],
  "blocked_info": {
    "debug all": "'debug all' matches the forbidden pattern 'debug': "#,
        r#"it can flood the console until it is turned off",
    "TRACERT a": "'TRACERT a' matches the forbidden pattern 'tracert': "#,
        r#"it can take minutes, and holds the console meanwhile"
  }
}"#
    );
    assert_eq!(ran.stdout.trim_end(), expected);
    for flag in ["--list", "--policy", "--file", "--project-dir"] {
        user.run(&format!("cmdfilter test {flag} missing"))
            .exits(2)
            .says("can't read");
    }
    std::fs::write(user.0.path().join("list"), "\u{feff}Reload\r\n").unwrap();
    user.run("cmdfilter test --list list reload").exits(3);
    user.run("cmdfilter test --list list traceroute").succeeds();
    user.run("-y cmdfilter allow traceroute --timeout 90")
        .succeeds();
    user.run("cmdfilter test 'tr a'")
        .succeeds()
        .says("it may take 1m 30s");
    user.run("cmdfilter allow traceroute --timeout 90")
        .succeeds()
        .says("already says so");
}
