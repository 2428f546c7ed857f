//! What handrail costs, as ratios to a bare `iptables -I` in the same run: `tests/run --bench`.
//!
//! It copies itself into a throwaway host and measures from there, with the journal on disk.
//! `tests/run --bench plans` measures only long plans, `scale` only big hosts, and `guard` or
//! `checkpoint` only that command.

#[path = "costs/checkpoint.rs"]
mod checkpoint;
#[path = "costs/guard.rs"]
mod guard;
#[path = "costs/scale.rs"]
mod scale;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use support::TestHost;

const ROUNDS: usize = 101;
const RULE: &str = "INPUT -p tcp --dport 8080 -j ACCEPT";
const HANDRAIL: &str = "/usr/local/bin/handrail --state-dir /srv/disk/state";

/// A small server's firewall, in both IP versions.
const RULES: &str = "
    for ipt in iptables ip6tables; do
        $ipt -A INPUT -i lo -j ACCEPT
        $ipt -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
        for port in 22 25 80 443 993 5432; do $ipt -A INPUT -p tcp --dport $port -j ACCEPT; done
        $ipt -A INPUT -p icmpv6 -j ACCEPT
        $ipt -P INPUT DROP
    done";

fn main() -> ExitCode {
    let is_given = |word| std::env::args().any(|argument| argument == word);
    let held = if is_given("--inside") {
        measure()
    } else if is_given("--inside-guard") {
        guard::measure_inside()
    } else if is_given("--inside-checkpoint") {
        checkpoint::measure_inside()
    } else if is_given("--inside-scale") {
        scale::measure_inside()
    } else if is_given("scale") {
        scale::measure()
    } else if is_given("checkpoint") {
        checkpoint::measure()
    } else if is_given("guard") {
        guard::measure()
    } else if is_given("plans") {
        measure_long_plans()
    } else {
        measure_everything()
    };
    if held {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Runs this program with `arguments` in a throwaway host that has a disk.
fn in_a_host(arguments: &str, prepare: impl FnOnce(&TestHost)) -> bool {
    // Not /tmp, which may be in memory.
    let disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::copy(std::env::current_exe().unwrap(), disk.path().join("costs")).unwrap();
    let host = TestHost::with_disk(disk.path());
    prepare(&host);
    let script = format!("unset HANDRAIL_SESSION; /srv/disk/costs {arguments}; exit");
    host.shell(&script).status().unwrap().success()
}

fn measure_everything() -> bool {
    let held = in_a_host("--inside", |host| {
        host.setup(RULES);
        host.listen_on(5432);
    });
    guard::measure()
        & scale::measure()
        & checkpoint::measure()
        & measure_long_plans()
        & measure_audit()
        & measure_consoles()
        && held
}

/// Dry runs over SSH, so that each state is traced for the admin's connection.
fn measure_long_plans() -> bool {
    let host = TestHost::new().with_sshd();
    let admin = host.ssh_from_client();
    let address = |first: u32, number: u32| format!("{first}.18.{}.{}", number / 250, number % 250);
    let load_bans = |count| {
        let last = count - 1;
        host.setup(&format!(
            "{{ echo '*filter'
                for n in {{0..{last}}}; do echo \"-A INPUT -s 198.18.$((n / 250)).$((n % 250)) \
                    -j DROP\"; done
                echo COMMIT; }} | iptables-restore"
        ));
    };
    let cost = |lines: u32| {
        let line = |number| format!("firewall add INPUT -s {} -j DROP\n", address(100, number));
        host.write("/srv/plan", &String::from_iter((0..lines).map(line)));
        let script = "import os, subprocess, time
started = time.time()
plan = subprocess.Popen('handrail -n apply /srv/plan'.split(), stdout=subprocess.DEVNULL)
_, failed, used = os.wait4(plan.pid, 0)
print(time.time() - started, used.ru_maxrss * 1024 / 1e6)
exit(failed != 0)";
        let ran = admin.run(&format!("sudo python3 -c {}", support::quote(script)));
        let said = ran.succeeds().stdout;
        let (seconds, megabytes) = said.trim().split_once(' ').unwrap();
        let seconds = Duration::from_secs_f64(seconds.parse().unwrap());
        (seconds, megabytes.parse::<f64>().unwrap())
    };

    load_bans(2_000);
    let memory = report(
        "memory of 500 lines on 2,000 rules",
        cost(500).1,
        60.0,
        " MB",
    );
    load_bans(20_000);
    let [one, fifty] = medians_of(5, || [1, 50].map(|lines| cost(lines).0));
    let what = format!("50 lines on 20,000 rules ÷ one ({one:.0?})");
    let growth = cost(200).1 / cost(1).1;
    report(&what, fifty.div_duration_f64(one), 3.0, "×")
        & report("memory of 200 lines there ÷ one", growth, 2.0, "×")
        & memory
}

fn measure_audit() -> bool {
    let host = TestHost::new().with_docker();
    host.setup(&format!(
        "echo 172.17.9.9 >red; for n in {{1..50}}; do
             docker run -d --name c$n {} busybox nc -ll -p 80 -e sh; docker exec c$n iptables \
             -A INPUT \
                 -s 172.17.9.9 -p tcp --dport 22 -j DROP
         done",
        TestHost::WITH_TOOLS
    ));
    let timed = |script| {
        let started = Instant::now();
        host.setup(script);
        started.elapsed()
    };
    let [audit, by_hand] = medians_of(5, || {
        [
            "handrail continuity-audit --deep --whitelist red c{1..50}",
            "for n in {1..50}; do docker exec c$n iptables -S; done",
        ]
        .map(timed)
    });
    report(
        &format!("audit of 50 ({audit:.0?}), against a loop"),
        audit.div_duration_f64(by_hand),
        0.05,
        "×",
    )
}

fn measure_consoles() -> bool {
    let host = TestHost::new();
    (1..=20).for_each(|number| host.serve_router(&format!("R{number}"), 5000 + number, "cat"));
    let timed = |count: u16| {
        let commands = [
            "show version",
            "show interface brief",
            "show running-config",
        ];
        let devices: Vec<_> = (1..=count)
            .map(|number| {
                let name = format!("R{number}");
                serde_json::json!({ "device_name": name, "commands": commands })
            })
            .collect();
        host.write(
            "request.json",
            &serde_json::json!({ "device_configs": devices }).to_string(),
        );
        let consoles: String = (1..=count)
            .map(|number| format!(" --console R{number}=127.0.0.1:{}", 5000 + number))
            .collect();
        let started = Instant::now();
        host.setup(&format!(
            "handrail cmdfilter run request.json --device-type frr {consoles}"
        ));
        started.elapsed()
    };
    let [one, twenty] = medians_of(11, || [1, 20].map(timed));
    report(
        &format!("20 consoles, against one ({one:.0?})"),
        twenty.div_duration_f64(one),
        3.0,
        "×",
    )
}

/// Half of the rules are regexes, and most share their first word with most commands.
fn measure_filter() -> bool {
    let rule = |number| match number % 4 {
        0 => format!("[[rule]]\nprefix = 'show module{number} detail'\n"),
        1 => format!("[[rule]]\nprefix = 'clear counter{number}'\n"),
        2 => format!("[[rule]]\nregex = '^show (ip )?table{number} .*all$'\n"),
        _ => format!("[[rule]]\nregex = 'vrf\\s+blue{number}\\b'\n"),
    };
    let command = |number: usize| {
        let name = number / 5 % 1000;
        [
            format!("sh module{name} det"),
            format!("show ip table{name} {number} all"),
            format!("do ping vrf blue{name} 10.0.0.1"),
            format!("show ip route {number} | include via"),
            format!("sudo tail -n {number} a; uptime"),
        ][number % 5]
            .clone()
            + "\n"
    };
    std::fs::write("/tmp/policy", (0..1000).map(rule).collect::<String>()).unwrap();
    std::fs::write(
        "/tmp/commands",
        (0..100_000).map(command).collect::<String>(),
    )
    .unwrap();
    let [taken] = medians_of(11, || {
        [time_ending_in(
            3,
            &format!("{HANDRAIL} --json cmdfilter test --policy /tmp/policy --file /tmp/commands"),
        )]
    });
    report(
        "100,000 commands against 1,000 rules",
        taken.as_secs_f64(),
        1.0,
        " s",
    )
}

fn measure() -> bool {
    let usual = measure_one_rule("9 rules");
    let memory = report("peak memory", peak_megabytes(), 20.0, " MB");
    let more = |action| {
        shell(&format!(
            "for port in $(seq 6001 6081); do for ipt in iptables ip6tables; do
                 $ipt {action} INPUT -p tcp --dport $port -j ACCEPT
             done; done"
        ))
    };
    more("-A");
    let ten_times = measure_one_rule("90 rules");
    more("-D");
    [usual, ten_times, memory]
        .into_iter()
        .chain(measure_long_journal())
        .chain(measure_traces())
        .chain([measure_addons(), measure_filter()])
        .all(|held| held)
}

fn measure_one_rule(among: &str) -> bool {
    let remove = || time(&format!("/usr/sbin/iptables -D {RULE}"));
    // Interleaved, so that a busy moment slows all three alike.
    let [bare, dry_run, live] = medians(|| {
        let bare = time(&format!("/usr/sbin/iptables -I {RULE}"));
        remove();
        let dry_run = time(&format!("{HANDRAIL} --dry-run firewall add {RULE}"));
        let live = time(&format!("{HANDRAIL} --yes firewall add {RULE}"));
        remove();
        [bare, dry_run, live]
    });
    let against_bare = |what, own: Duration, bar| {
        let what = format!("{what} among {among} ({own:.2?} ÷ {bare:.2?})");
        report(&what, own.div_duration_f64(bare), bar, "×")
    };
    against_bare("dry run", dry_run, 3.0) & against_bare("live change", live, 6.0)
}

/// The popular servers' settings, over and over.
fn measure_addons() -> bool {
    let popular: serde_json::Value =
        serde_json::from_str(include_str!("../tests/fixtures/popular-mcp-servers.json")).unwrap();
    let entries = popular["mcpServers"].as_object().unwrap().values();
    let many: serde_json::Map<_, _> = (0..10_000)
        .zip(entries.cycle())
        .map(|(number, entry)| (format!("s{number}"), entry.clone()))
        .collect();
    std::fs::write(
        "/tmp/many.json",
        format!("{:#}", serde_json::json!({ "mcpServers": many })),
    )
    .unwrap();
    let [taken] = medians_of(11, || {
        [time(&format!(
            "{HANDRAIL} --json addon audit /tmp/many.json"
        ))]
    });
    report("audit of 10,000 add-ons", taken.as_secs_f64(), 1.0, " s")
}

fn measure_long_journal() -> [bool; 2] {
    let [short, long] = [100, 100_000].map(handrail_with_journal_of);
    let change = |handrail: &str| {
        let taken = time(&format!("{handrail} --yes firewall add {RULE}"));
        time(&format!("/usr/sbin/iptables -D {RULE}"));
        taken
    };
    let history = |handrail: &str| time(&format!("{handrail} history --limit 20"));
    let [changes @ .., short_history, long_history] = medians(|| {
        [
            change(&short),
            change(&long),
            history(&short),
            history(&long),
        ]
    });
    [
        report(
            "a change, 100,000 against 100 on record",
            changes[1].div_duration_f64(changes[0]),
            1.5,
            "×",
        ),
        report(
            "history, 100,000 against 100 on record",
            long_history.div_duration_f64(short_history),
            1.5,
            "×",
        ),
    ]
}

/// One real change, and copies of its rows under other ids.
fn handrail_with_journal_of(operations: u32) -> String {
    let folder = format!("/srv/disk/state{operations}");
    let handrail = format!("/usr/local/bin/handrail --state-dir {folder}");
    time(&format!(
        "{handrail} --yes firewall add INPUT -i copied{operations} -j DROP"
    ));
    let copy = format!(
        "BEGIN;
         CREATE TEMP TABLE copies AS WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + \
             1 FROM numbers WHERE n + 1 < {operations})
             SELECT n * (SELECT count(*) FROM events) AS shift, lower(hex(randomblob(18))) AS \
                 new_id FROM numbers;
         INSERT INTO events SELECT seq + shift, new_id, kind, time, boot_id, body, hash FROM \
             copies, events ORDER BY 1;
         INSERT INTO operations SELECT seq + shift, new_id, shift / 30, user, time, is_change, \
             status, NULL FROM copies, operations;
         COMMIT;"
    );
    let db = rusqlite::Connection::open(format!("{folder}/journal.db")).unwrap();
    db.execute_batch(&copy).unwrap();
    hash_again(&db);
    handrail
}

/// Makes one chain of the copied events, or they would be read as damaged.
fn hash_again(db: &rusqlite::Connection) {
    let columns = "SELECT concat_ws(char(10), seq, operation_id, kind, time, boot_id, body) \
                   FROM events WHERE seq = ?";
    let last = db.query_row("SELECT max(seq) FROM events", [], |row| row.get(0));
    let mut read = db.prepare(columns).unwrap();
    let mut write = db
        .prepare("UPDATE events SET hash = ? WHERE seq = ?")
        .unwrap();
    let mut hash = String::new();
    db.execute_batch("BEGIN").unwrap();
    for seq in 1_i64..=last.unwrap() {
        let text: String = read.query_row([seq], |row| row.get(0)).unwrap();
        let digest = <sha2::Sha256 as sha2::Digest>::digest(format!("{hash}\n{text}"));
        hash = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        write.execute((&hash, seq)).unwrap();
    }
    db.execute_batch("COMMIT").unwrap();
}

/// Every rule is met: the connection is accepted by the last.
fn measure_traces() -> [bool; 3] {
    let trace = format!("{HANDRAIL} firewall trace --src 10.0.0.2 --dport 22");
    let [some, ten_times] = [5_000, 50_000].map(|count| {
        let bans: String = (0..count)
            .map(|n| {
                format!(
                    "-A INPUT -s 172.16.{}.{} -p tcp --dport 22 -j DROP\n",
                    n / 256,
                    n % 256
                )
            })
            .collect();
        let file = format!("/tmp/rules{count}");
        std::fs::write(
            &file,
            format!(
                "*filter\n:INPUT DROP [0:0]\n{bans}-A INPUT -p tcp --dport 22 -j ACCEPT\nCOMMIT\n"
            ),
        )
        .unwrap();
        file
    });
    time(&format!("/usr/sbin/iptables-restore {some}"));
    let [listing, live, small, large] = medians(|| {
        [
            time("/usr/sbin/iptables-save"),
            time(&trace),
            time(&format!("{trace} --ruleset {some}")),
            time(&format!("{trace} --ruleset {ten_times}")),
        ]
    });
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    [
        report(
            "trace, 5,000 rules in a file",
            milliseconds(small),
            100.0,
            " ms",
        ),
        report(
            &format!("live ({live:.0?}), less iptables-save"),
            milliseconds(live.saturating_sub(listing)),
            100.0,
            " ms",
        ),
        report(
            "trace, ten times the rules",
            large.div_duration_f64(small),
            12.0,
            "×",
        ),
    ]
}

/// Of any program that has been run so far.
fn peak_megabytes() -> f64 {
    getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 * 1024.0 / 1e6
}

fn shell(script: &str) -> Duration {
    let started = Instant::now();
    assert!(
        Command::new("sh")
            .args(["-ec", script])
            .status()
            .unwrap()
            .success(),
        "{script}"
    );
    started.elapsed()
}

fn time(line: &str) -> Duration {
    time_ending_in(0, line)
}

fn time_ending_in(code: i32, line: &str) -> Duration {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command
        .args(words)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let started = Instant::now();
    assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    started.elapsed()
}

fn medians<const N: usize>(round: impl FnMut() -> [Duration; N]) -> [Duration; N] {
    medians_of(ROUNDS, round)
}

fn medians_of<const N: usize>(
    count: usize,
    mut round: impl FnMut() -> [Duration; N],
) -> [Duration; N] {
    let mut rounds: Vec<_> = (0..count).map(|_| round()).collect();
    std::array::from_fn(|column| {
        rounds
            .select_nth_unstable_by_key(count / 2, |round| round[column])
            .1[column]
    })
}

fn report(what: &str, figure: f64, bar: f64, unit: &str) -> bool {
    let held = figure <= bar;
    let bar = if bar.is_finite() {
        format!("bar {bar}{unit}")
    } else {
        String::new()
    };
    println!(
        "{what:<64}{figure:>7.2}{unit:<4}{bar}{}",
        if held { "" } else { "  MISSED" }
    );
    held
}
