//! The built-in rules: what ties up a console, for each type of device.

mod shell;

use super::DeviceType::{self, CiscoIos, Frr, Huawei, JuniperJunos, Linux, Vpcs};
use super::call::Call;
use super::pattern::Pattern;
use super::rule::{Action, Condition, Layer, Matcher, Rule};
use super::scope::Scope;

/// GNS3's own list, for a device of no known type.
const DEFAULTS: [(&str, &str); 6] = [
    ("traceroute", TRACES),
    ("tracepath", TRACES),
    ("tracert", TRACES),
    ("ping -f", FLOODS),
    ("debug", DEBUGS),
    ("test", TESTS),
];

const MOST_REPEATS: f64 = 1000.0;

const TRACES: &str = "it can take minutes, and holds the console meanwhile";
const FLOODS: &str = "it floods the network, and holds the console";
const DEBUGS: &str = "it can flood the console until it is turned off";
const TESTS: &str = "it can hold the console, or disturb the device";
const NO_COUNT: &str = "without a count of at most 1,000, it holds the console until it is stopped";
const TOO_MANY: &str = "with a count above 1,000, it holds the console for too long";
const FOLLOWS: &str = "it follows events, and holds the console until it is stopped";
const LEADS_AWAY: &str =
    "it hands the console to another session, which would get the later commands";
const RESTARTS: &str = "it restarts or stops the device, which loses all that is not saved";
const ERASES: &str = "it erases the device's configuration or its files";
const WAITS: &str = "with nothing to read but the console, it would swallow the later commands";

const ROUTERS: &[DeviceType] = &[CiscoIos, JuniperJunos, Huawei, Frr, Vpcs];
const ALWAYS: Condition = |_| true;
const UNLESS_ASKED_ABOUT: Condition = |call| !call.has("--help --version");

/// The types, the patterns with commas between, when, and the harm.
type Entry = (&'static [DeviceType], &'static str, Condition, &'static str);

/// Where several match, the last gives the reason.
const BLOCKED: &[Entry] = &[
    (
        &[CiscoIos, JuniperJunos, Huawei, Frr],
        "test",
        ALWAYS,
        TESTS,
    ),
    (
        &[CiscoIos, JuniperJunos, Frr, Vpcs, Linux],
        "debug",
        ALWAYS,
        DEBUGS,
    ),
    (&[Huawei], "debugging", ALWAYS, DEBUGS),
    (
        &[Linux],
        "traceroute, traceroute6, traceroute.db, tcptraceroute, tracepath, tracepath6, tracert",
        |call| UNLESS_ASKED_ABOUT(call) && !call.has("-V"),
        TRACES,
    ),
    (ROUTERS, "tracepath, tracert, traceroute", ALWAYS, TRACES),
    (&[CiscoIos, JuniperJunos, Frr], "mtrace", ALWAYS, TRACES),
    (&[Vpcs], "trace", ALWAYS, TRACES),
    (
        &[CiscoIos, JuniperJunos, Frr],
        "telnet, ssh, rlogin",
        ALWAYS,
        LEADS_AWAY,
    ),
    (&[CiscoIos], "tclsh, setup, connect", ALWAYS, LEADS_AWAY),
    (
        &[CiscoIos],
        "ping",
        |call| matches!(call.operands[..], [] | ["ip" | "ipv6"] | ["vrf", _]),
        "with no address it asks questions, and would take the later commands for answers",
    ),
    (
        &[CiscoIos],
        "ping",
        |call| is_too_many(call, "repeat"),
        TOO_MANY,
    ),
    (
        &[CiscoIos],
        "monitor",
        |call| !call.has_operand("session sess ses stop clear export"),
        FOLLOWS,
    ),
    (
        &[JuniperJunos],
        "ping",
        |call| {
            call.number("count")
                .map_or(!call.has_operand("ra rap rapi rapid"), |count| {
                    count > MOST_REPEATS
                })
        },
        NO_COUNT,
    ),
    (
        &[JuniperJunos],
        "monitor",
        |call| !call.has_operand("stop list") && !is_counted(call, "count"),
        FOLLOWS,
    ),
    (
        &[JuniperJunos],
        "show",
        |call| {
            call.operands
                .windows(2)
                .any(|pair| pair[0] == "|" && pair[1].to_ascii_lowercase().starts_with("ref"))
        },
        "with '| refresh' it holds the console until it is stopped",
    ),
    (&[JuniperJunos], "start shell", ALWAYS, LEADS_AWAY),
    (
        &[JuniperJunos],
        "load",
        |call| call.has_operand("terminal"),
        WAITS,
    ),
    (
        &[Huawei, Vpcs],
        "ping",
        |call| is_too_many(call, "-c"),
        TOO_MANY,
    ),
    (
        &[Huawei],
        "telnet, stelnet, ftp, sftp",
        |call| !call.has("server client client-source server-source"),
        LEADS_AWAY,
    ),
    (
        &[Huawei],
        "capture-packet",
        |call| !call.has("file"),
        FOLLOWS,
    ),
    (&[Huawei], "monitor", ALWAYS, FOLLOWS),
    (
        &[Frr],
        "ping",
        ALWAYS,
        "FRR's takes no count, and holds the console until it is stopped",
    ),
    (&[Frr], "start-shell", ALWAYS, LEADS_AWAY),
    (
        &[Vpcs],
        "ping",
        |call| call.has("-t"),
        "with -t it holds the console until it is stopped",
    ),
    (&[Vpcs], "rlogin", ALWAYS, LEADS_AWAY),
    (
        &[Vpcs],
        "sleep",
        |call| matches!(call.operands[..], [] | ["0", ..]),
        "with no time it waits for a key",
    ),
];

/// With no type, these are warned of.
const DEFAULT_WARNINGS: [(&str, &str); 4] = [
    ("write erase", ERASES),
    ("erase", ERASES),
    ("reload", RESTARTS),
    ("reboot", RESTARTS),
];

const WARNED: &[Entry] = &[
    (
        ROUTERS,
        "terminal monitor, terminal debugging",
        ALWAYS,
        "log messages will mix with the later commands' output",
    ),
    (
        &[CiscoIos],
        "reload",
        |call| !call.has_operand("cancel"),
        RESTARTS,
    ),
    (
        &[CiscoIos],
        "write erase, erase, format, delete, factory-reset, configure replace",
        ALWAYS,
        ERASES,
    ),
    (
        &[JuniperJunos],
        "request system reboot, request system halt, request system power-off, request vmhost \
         reboot",
        ALWAYS,
        RESTARTS,
    ),
    (
        &[JuniperJunos],
        "request system zeroize, load factory-default, load override",
        ALWAYS,
        ERASES,
    ),
    (&[Huawei], "reboot, schedule reboot", ALWAYS, RESTARTS),
    (
        &[Huawei],
        "reset saved-configuration, reset factory-configuration, format, delete",
        ALWAYS,
        ERASES,
    ),
    (
        &[Linux],
        "reboot, poweroff, halt, shutdown, init 0, init 6, systemctl reboot, systemctl \
         poweroff, systemctl halt",
        |call| UNLESS_ASKED_ABOUT(call) && !call.has("-c"),
        RESTARTS,
    ),
];

fn is_too_many(call: &Call, keyword: &'static str) -> bool {
    call.number(keyword)
        .is_some_and(|count| count > MOST_REPEATS)
}

/// A count that is a variable is taken on trust.
fn is_counted(call: &Call, options: &'static str) -> bool {
    call.has(options)
        && call
            .number(options)
            .is_none_or(|count| count > 0.0 && count <= MOST_REPEATS)
}

pub fn rules() -> Vec<Rule> {
    let limited = |rule: Rule, harm: &str, device_types| Rule {
        reason: harm.into(),
        scope: Scope {
            device_types,
            ..Scope::default()
        },
        ..rule
    };
    let warnings =
        DEFAULT_WARNINGS.map(|(text, harm)| (text, Pattern::whole_words(text), Action::Warn, harm));
    let blocks = DEFAULTS.map(|(text, harm)| (text, Pattern::start(text), Action::Block, harm));
    // In reverse, since `tr` is better explained by the first.
    let defaults = warnings.into_iter().chain(blocks.into_iter().rev());
    let defaults = defaults.filter_map(|(text, pattern, action, harm)| {
        let rule = Rule::blocking(
            text,
            Matcher::BuiltIn(pattern?, UNLESS_ASKED_ABOUT),
            Layer::BuiltIn,
        );
        Some(limited(Rule { action, ..rule }, harm, vec![None]))
    });
    let mut rules: Vec<_> = defaults.collect();
    let unfinished = Rule::blocking("unfinished line", Matcher::Unfinished, Layer::BuiltIn);
    rules.push(limited(
        unfinished,
        "a quote, pipe or block is left open, so the shell would take the later commands for the \
         rest of it",
        vec![Some(Linux)],
    ));
    for (action, entries) in [
        (Action::Warn, WARNED),
        (Action::Block, BLOCKED),
        (Action::Block, shell::BLOCKED),
    ] {
        for &(types, patterns, condition, harm) in entries {
            rules.extend(patterns.split(", ").filter_map(|text| {
                let rule = Rule::blocking(
                    text,
                    Matcher::BuiltIn(Pattern::whole_words(text)?, condition),
                    Layer::BuiltIn,
                );
                Some(limited(
                    Rule { action, ..rule },
                    harm,
                    types.iter().copied().map(Some).collect(),
                ))
            }));
        }
    }
    rules
}
