//! Feeds the parsers that are written here to libFuzzer. `tests/fuzz/run` builds and starts it.

#![no_main]

#[allow(dead_code, unused_imports, reason = "only the parsers are used")]
#[path = "../../src/core/mod.rs"]
mod core;

use std::path::Path;
use std::sync::LazyLock;

use crate::core::base::problem::Problem;
use crate::core::base::tree::Tree;
use crate::core::base::{secrets, text};
use crate::core::console;
use crate::core::model::cmdfilter::{self, Device, DeviceType, Filter, Layer};
use crate::core::model::layout::{Layout, saved};
use crate::core::model::merge::Versions;
use crate::core::model::netfilter::compile::Compiler;
use crate::core::model::netfilter::ipset::Ipsets;
use crate::core::model::netfilter::iptables::{Backend, Dump};
use crate::core::model::netfilter::nft::{Script, TableName};
use crate::core::model::netfilter::opening::Opening;
use crate::core::model::netfilter::ruleset::Firewall;
use crate::core::model::netfilter::saved_sets::SavedSets;
use crate::core::model::netfilter::trace::{AssumedNetwork, Connection, Tracer};
use crate::core::model::netfilter::{Family, delta, file, numbers, ports};
use crate::core::model::{
    accounts, addon, audit, busctl, firewalld, frr, fstab, keyed, mode, packages, pam, sshd,
    sysctl, ufw, wireguard, wrappers,
};
use crate::core::ops::{continuity, plan_file};

type Target = fn(&str);

const TARGETS: [(&str, Target); 10] = [
    ("iptables", iptables),
    ("nft", nft),
    ("pam", pam),
    ("logins", logins),
    ("commands", commands),
    ("console", console),
    ("addon", addon),
    ("settings", settings),
    ("network", network),
    ("changes", changes),
];

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    TARGETS
        .iter()
        .find(|(own, _)| *own == name)
        .expect("PARSER names a target")
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHOSEN(&text::decode(bytes)));

/// The input's parts, with form feeds between, as files of these names in any folder.
struct Files<'f>(&'f [&'f str], &'f str);

impl Tree for Files<'_> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        Ok(self
            .0
            .iter()
            .zip(self.1.split('\x0c'))
            .find(|(name, _)| path.ends_with(name))
            .map(|(_, text)| text.into()))
    }

    fn names_in(&self, _: &Path) -> Vec<String> {
        self.0.iter().take(2).map(|&name| name.into()).collect()
    }
}

/// The input's first parts.
fn parts<const N: usize>(input: &str) -> [&str; N] {
    let mut all = input.split('\x0c');
    std::array::from_fn(|_| all.next().unwrap_or_default())
}

fn inet_filter() -> TableName {
    TableName {
        family: "inet".into(),
        name: "filter".into(),
    }
}

fn trace(firewall: &Firewall) {
    let local = [10, 0, 0, 1].into();
    let peer = [10, 0, 0, 2].into();
    let network = AssumedNetwork {
        local,
        peer,
        interface: Some("eth0".into()),
    };
    let mut tracer = Tracer::new(&network);
    let trace = tracer.trace(
        firewall,
        &Connection::new(numbers::TCP, (peer, 40000).into(), (local, 22).into()),
    );
    tracer.verdict(&trace, (local, 22).into());
}

fn iptables(input: &str) {
    let (rules, sets) = input.split_once('\x0c').unwrap_or((input, ""));
    let (Ok(dump), ipsets) = (Dump::parse(rules), Ipsets::parse(sets)) else {
        return;
    };
    let compiler = Compiler {
        ipsets: Some(&ipsets),
        ..Compiler::bare(Family::V4)
    };
    trace(
        &compiler
            .tables(&dump, Backend::Nft)
            .into_iter()
            .map(Into::into)
            .collect(),
    );
    Compiler::bare(Family::V6).tables(&dump, Backend::Legacy);
    dump.text();
}

fn nft(input: &str) {
    if input.starts_with('{')
        && let Ok(firewall) = file::compile(input, Family::V4, &ports::Services(String::new()))
    {
        trace(&firewall);
    }
    let pasted = file::without_prompts(input);
    let [main] = parts(file::without_title(&pasted));
    let files = Files(&["main.nft", "a.nft"], input);
    if let Ok(script) = Script::read("/main.nft".as_ref(), main.into(), &files) {
        let rules = script.rules_in(&inet_filter(), "input");
        let removal = rules.last().map(|rule| script.removal(rule));
        let insertion = script.insertion(&inet_filter(), "input", 0, "accept");
        script.with(Vec::from_iter(insertion.into_iter().chain(removal)));
    }
}

fn pam(input: &str) {
    let files = Files(
        &["sshd", "common-auth", "faillock.conf", "pwquality.conf"],
        input,
    );
    let _ = pam::Report::of(&pam::Setup::usual(&files, |_| true), &["sshd".into()]);
    pam::edit::put_first(
        &pam::edit::add_authfail(input),
        pam::Kind::Auth,
        "required pam_faillock.so",
    );
}

fn logins(input: &str) {
    let files = Files(
        &[
            "sshd_config",
            "a.conf",
            "passwd",
            "shadow",
            "group",
            "sudoers",
            "authorized_keys",
        ],
        input,
    );
    if let Ok(config) = sshd::Config::read(sshd::MAIN.as_ref(), &files) {
        config.copies("/copies".as_ref());
        ["Port=1", "MaxAuthTries=3"]
            .iter()
            .flat_map(|setting| setting.parse())
            .for_each(|setting| drop(config.setting(&[&setting])));
        config.without("port");
        let wishes = Vec::from_iter(input.lines().flat_map(str::parse));
        let _ = sshd::granted(&wishes, &config, &sshd::Effective::parse(input));
    }
    let effective = sshd::Effective::parse(input.split('\x0c').next().unwrap_or_default());
    let sudoers = accounts::sudoers::Sudoers::read(&files);
    for account in accounts::all(&files).unwrap_or_default().iter().take(3) {
        let visit = sshd::login::Visit {
            config: &effective,
            account,
            client: Some([10, 0, 0, 2].into()),
        };
        visit.access(
            &files
                .text_or_empty("authorized_keys".as_ref())
                .unwrap_or_default(),
        );
        sudoers
            .iter()
            .for_each(|sudoers| _ = sudoers.asks_password_of(account));
        accounts::Field::Expiry.span(input, &account.name);
        sshd::stand_in::with_password(&account.name, input);
    }
}

fn commands(input: &str) {
    static FILTER: LazyLock<Filter> = LazyLock::new(|| {
        Filter::new(cmdfilter::built_in_rules()).expect("the built-in rules compile")
    });
    for kind in [
        None,
        Some(DeviceType::Linux),
        Some(DeviceType::CiscoIos),
        Some(DeviceType::JuniperJunos),
    ] {
        FILTER.judge(input, &Device { name: None, kind }, Default::default());
        cmdfilter::lines_to_send(input, kind);
    }
    cmdfilter::policy::read_list(input, "list", Layer::List);
    let _ = cmdfilter::policy::read_toml(input, "policy", Layer::Policy);
    secrets::masked(input);
}

fn console(input: &str) {
    let mut screen = console::screen::Screen::default();
    let (shown, _) = console::telnet::Telnet::default().receive(&text::encode(input));
    vte::Parser::new().advance(&mut screen, &shown);
    screen.above_logs();
    console::cues::on(
        &screen.row(),
        screen.lines.first().map_or("R1#", String::as_str),
    );
}

fn addon(input: &str) {
    let as_a_script =
        serde_json::json!({ "mcpServers": { "a": { "command": "sh", "args": ["-c", input] } } })
            .to_string();
    let as_a_helper =
        serde_json::json!({ "a": { "url": input, "headersHelper": input } }).to_string();
    [input, &as_a_script, &as_a_helper]
        .into_iter()
        .flat_map(|text| [addon::read(text), addon::read_file(text, ".mcp.json")])
        .flatten()
        .flatten()
        .for_each(|wiring| drop(wiring.audit(None)));
    let _ = addon::Baseline::read(input);
}

fn settings(input: &str) {
    let _ = (
        plan_file::commands(input),
        input.parse::<mode::Mode>(),
        continuity::Whitelist::parse(input, |_| Ok(Vec::new())),
        continuity::Request::parse(input),
        Opening::parse_all(input, &[], &ports::Services::default()),
        packages::parse(input),
        sysctl::settings(input).count(),
    );
    let red = [10, 0, 0, 2].into();
    let entries = wrappers::parse([input, input]);
    wrappers::access(&entries, Some(("sshd", 22)), red);
    let of_ufw = ufw::sparing(red, false, "ufw-user-input", input);
    for lines in entries.iter().map(|entry| entry.sparing(red)).chain(of_ufw) {
        assert!(lines.bans_in(&lines.of(&lines.of(input, false), true)));
    }
    let router = frr::Configuration::parse(input);
    assert!(router.orders_for(&router, true).is_empty());
    router.orders_for(&frr::Configuration::parse(""), true);
    audit::rules_in(input)
        .iter()
        .for_each(|rule| assert_eq!(rule.to_string().parse().as_ref(), Ok(rule)));
    if let Some(restricted) = fstab::restricted(input, "/tmp", &["nodev"]) {
        assert!(
            fstab::options(&restricted, "/tmp").is_some_and(|options| options.contains(&"nodev"))
        );
    }
    assert_eq!(
        keyed::get(&keyed::set(input, "deny", " = ", "5"), "deny"),
        Some("5")
    );
    let mut config = wireguard::Config::parse(input);
    config.interface().set("ListenPort", "1");
    config.peer("key").set("AllowedIPs", "10.0.0.1");
    assert!(
        wireguard::Config::parse(&config.to_string())
            .peers()
            .any(|peer| peer.get("PublicKey") == Some("key"))
    );
}

fn network(input: &str) {
    let [links, routes, routes6] = parts(input);
    let one_link = || Layout::parse(r#"[{"ifname": "eth0"}]"#, [routes, routes6]);
    let layout = Layout::parse(links, [routes, routes6])
        .or_else(|_| one_link())
        .expect("that is JSON");
    Layout::default().difference_to(&layout);
    let files = Files(&["10.network", "10.yaml", "interfaces"], input);
    let profiles = [files, Files(&["ifcfg-eth0"], input)]
        .map(|it| saved::profiles(&it, &layout))
        .concat();
    layout.booted(&profiles, &[]);
    layout.unsaved(&profiles, |_| false);
}

/// What compares two states of a thing.
fn changes(input: &str) {
    let [base, wanted, now] = parts(input);
    Versions { base, wanted, now }.merge_text();
    let unrivalled = Versions {
        base,
        wanted,
        now: base,
    }
    .merge_text();
    assert_eq!(unrivalled.result.trim_end(), wanted.trim_end());
    delta::of_nft(&inet_filter(), base, wanted);
    let [old, new] = [base, wanted].map(SavedSets::parse);
    old.after(&old.difference_to(&new)).text();
    old.script_to(&new);
    for setting in busctl::parse(input)
        .iter()
        .flat_map(|zone| firewalld::Setting::all_in("zone", zone))
    {
        setting.options(true);
        setting.sparing([10, 0, 0, 2].into(), None);
    }
}
