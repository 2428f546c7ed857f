//! Says what some steps come to, in an admin's terms: accounts, packages, ports and services.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::core::base::text::{self, printable};
use crate::core::base::tree::Tree;
use crate::core::model::accounts::{self, Account, GROUP, PASSWD, Password, SHADOW};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{STRANGER, TCP, UDP, transport_name};
use crate::core::model::netfilter::trace::{Connection, Tracer};
use crate::core::model::packages;
use crate::core::model::sshd::stand_in::hash_of;
use crate::core::step::Step;
use crate::core::view::{Resource, View};

const ACCOUNT_FILES: [&str; 4] = [PASSWD, SHADOW, GROUP, "/etc/gshadow"];
const MOST_NAMED: usize = 6;
const MOST_PORTS: usize = 100;
const UNUSED_PORT: u16 = 40_404;

/// Each line goes on from "Would".
pub fn of<'h>(steps: &[Step], before: &View<'h>, after: &View<'h>) -> Vec<String> {
    let steps = Vec::from_iter(steps.iter().flat_map(Step::flattened));
    let of_files = steps.iter().filter(|step| matches!(step, Step::Files(_)));
    let files = BTreeSet::from_iter(
        of_files
            .flat_map(|step| step.resources())
            .filter_map(Resource::into_file),
    );
    let mut lines = Vec::new();
    let of_accounts = Vec::from_iter(
        ACCOUNT_FILES
            .into_iter()
            .filter(|it| files.contains(Path::new(it))),
    );
    if !of_accounts.is_empty() {
        let changes = accounts(before, after).filter(|changes| !changes.is_empty());
        lines.extend(
            changes.map(|changes| {
                format!("change {}: {}", of_accounts.join(", "), changes.join("; "))
            }),
        );
    }
    if files.contains(Path::new(packages::STATUS)) {
        lines.extend(packages(before, after));
    }
    if steps.iter().any(|step| step.touches_firewall(Family::V4)) {
        lines.extend(ports(&steps, before, after).unwrap_or_default());
    }
    if files.iter().any(|file| file.starts_with("/etc/ssh")) {
        lines.extend(sshds_ports(before, after));
    }
    for step in steps {
        match step {
            Step::Reload(reload) => lines.push(reload.reloader.summary(false)),
            Step::Files(_) if !lines.is_empty() && files.len() <= 2 * of_accounts.len() => {}
            Step::Ruleset(_) => lines.push(format!("change {}", step.describe(before).target)),
            other => lines.push(other.describe(before).summary),
        }
    }
    lines.into_iter().map(|line| printable(&line)).collect()
}

fn accounts<'h>(before: &View<'h>, after: &View<'h>) -> Option<Vec<String>> {
    let [old, new] = [before, after].map(|view| {
        let all = accounts::all(view).ok()?.into_iter();
        Some(BTreeMap::from_iter(
            all.map(|account| (account.name.clone(), account)),
        ))
    });
    let [old, new] = [old?, new?];
    let [old_hashes, new_hashes] =
        [before, after].map(|view| view.text_or_empty(SHADOW.as_ref()).unwrap_or_default());
    let mut changes = Vec::from_iter(
        old.keys()
            .filter(|name| !new.contains_key(*name))
            .map(|name| format!("{name} is removed")),
    );
    for (name, is) in &new {
        let Some(was) = old.get(name) else {
            let others = Vec::from_iter(is.groups.iter().filter(|group| *group != name));
            let groups = (!others.is_empty()).then(|| format!(", in {}", text::list(others)));
            changes.push(format!(
                "{name} is a new user{}",
                groups.unwrap_or_default()
            ));
            continue;
        };
        let mut own = differences(was, is);
        let has_new_password =
            is.password == was.password && hash_of(name, &old_hashes) != hash_of(name, &new_hashes);
        own.extend(has_new_password.then(|| "gets a new password".into()));
        changes.extend((!own.is_empty()).then(|| format!("{name} {}", own.join(", and "))));
    }
    let [old_groups, new_groups] = [before, after].map(|view| {
        let table = view.text_or_empty(GROUP.as_ref()).unwrap_or_default();
        let names = table.lines().filter_map(|line| line.split(':').next());
        BTreeSet::from_iter(
            names
                .filter(|name| !old.contains_key(*name) && !new.contains_key(*name))
                .map(String::from),
        )
    });
    changes.extend(
        old_groups
            .difference(&new_groups)
            .map(|name| format!("the group {name} is removed")),
    );
    changes.extend(
        new_groups
            .difference(&old_groups)
            .map(|name| format!("{name} is a new group")),
    );
    let rest = changes.split_off(changes.len().min(MOST_NAMED)).len();
    changes.extend((rest > 0).then(|| format!("and {rest} more")));
    Some(changes)
}

fn differences(was: &Account, is: &Account) -> Vec<String> {
    let groups = |verb: &str, one: &Account, other: &Account| {
        let own = Vec::from_iter(
            one.groups
                .iter()
                .filter(|group| !other.groups.contains(group)),
        );
        (!own.is_empty()).then(|| format!("{verb} {}", text::list(own)))
    };
    let password = match is.password {
        Password::Usable if was.password == Password::Locked => "has its password unlocked",
        Password::Usable => "gets a password",
        Password::Locked => "has its password locked",
        Password::Empty => "needs no password",
        Password::Impossible | Password::Elsewhere => "loses its password",
    };
    let expiry = if is.expires.is_some() {
        "gets a day of expiry"
    } else {
        "no longer expires"
    };
    let all = [
        groups("leaves", was, is),
        groups("joins", is, was),
        (was.uid != is.uid).then(|| format!("gets the id {}", is.uid)),
        (was.shell != is.shell).then(|| format!("gets the shell {}", is.shell)),
        (was.home != is.home).then(|| format!("moves to {}", is.home.display())),
        (was.password != is.password).then(|| password.into()),
        (was.expires != is.expires).then(|| expiry.into()),
    ];
    all.into_iter().flatten().collect()
}

fn packages<'h>(before: &View<'h>, after: &View<'h>) -> Vec<String> {
    let [old, new] = [before, after].map(|view| {
        let all = view.packages().unwrap_or_default().into_iter();
        BTreeMap::from_iter(all.map(|(name, package)| (name, package.version)))
    });
    let coming = new.iter().filter(|(name, _)| !old.contains_key(*name));
    let moving = new.iter().filter_map(|(name, is)| {
        old.get(name)
            .filter(|was| *was != is)
            .map(|was| format!("{name} ({was} → {is})"))
    });
    let all = [
        (
            "install",
            Vec::from_iter(coming.map(|(name, version)| format!("{name} {version}"))),
        ),
        ("change the version of", moving.collect()),
        (
            "uninstall",
            old.keys()
                .filter(|name| !new.contains_key(*name))
                .cloned()
                .collect(),
        ),
    ];
    let some = all.into_iter().filter(|(_, names)| !names.is_empty());
    some.map(|(verb, names)| format!("{verb} {}", text::few(names.into_iter(), MOST_NAMED)))
        .collect()
}

/// The ports in the rules that differ, each with its protocol.
fn named_ports(steps: &[&Step], view: &View) -> BTreeSet<(u16, u8)> {
    let rules = steps.iter().filter_map(|step| match step {
        Step::Ruleset(step) => Some(step),
        _ => None,
    });
    let mut ports = BTreeSet::new();
    for change in rules.flat_map(|step| step.statements(view.content_store).unwrap_or_default()) {
        for line in change
            .removed
            .iter()
            .chain(&change.added)
            .map(|it| &it.words)
        {
            let protocol = if line.contains("udp") { UDP } else { TCP };
            let named = line
                .split_once("dport")
                .map_or("", |(_, rest)| rest.trim_start_matches('s'));
            let words = named
                .split([' ', ',', '{', '}'])
                .filter(|word| !word.is_empty());
            ports.extend(
                words
                    .map_while(|word| word.parse().ok())
                    .map(|port| (port, protocol)),
            );
        }
    }
    ports
}

/// What a stranger would find at the ports that are in use, or that the changed rules name.
fn ports(steps: &[&Step], before: &View, after: &View) -> Option<Vec<String>> {
    let listeners = [TCP, UDP]
        .into_iter()
        .flat_map(|it| before.listeners(it))
        .flatten();
    let listeners = listeners.filter(|it| !it.local.ip().is_loopback());
    let in_use = BTreeSet::from_iter(listeners.map(|it| (it.local.port(), it.protocol)));
    let network = before.network();
    let own = network.facing(STRANGER, None).own;
    let firewalls = [
        before.firewall(Family::V4).ok()?,
        after.firewall(Family::V4).ok()?,
    ];
    let change_at = |(port, protocol)| {
        let connection = Connection::from_client(protocol, STRANGER, (own, port).into());
        let [was_open, is_open] = firewalls.each_ref().map(|firewall| {
            let mut tracer = Tracer::new(&network);
            let trace = tracer.trace(firewall, &connection);
            tracer.is_working(&trace)
        });
        (was_open? != is_open?).then_some(if is_open? { "open" } else { "close" })
    };
    let in_general = change_at((UNUSED_PORT, TCP));
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for &(port, protocol) in in_use.union(&named_ports(steps, before)).take(MOST_PORTS) {
        let is_news = |verb: &&str| Some(*verb) != in_general || in_use.contains(&(port, protocol));
        if let Some(verb) = change_at((port, protocol)).filter(is_news) {
            changes
                .entry(verb)
                .or_default()
                .push(format!("{port}/{}", transport_name(protocol)));
        }
    }
    if let Some(verb) = in_general {
        changes.entry(verb).or_default().push("unused ports".into());
    }
    let line = |(verb, names): (_, Vec<_>)| {
        format!(
            "{verb} {} to strangers",
            text::few(names.into_iter(), MOST_NAMED)
        )
    };
    Some(changes.into_iter().map(line).collect())
}

fn sshds_ports<'h>(before: &View<'h>, after: &View<'h>) -> Option<String> {
    let [old, new] = [before, after].map(|view| {
        let settings = view.sshd_settings(&view.sshd_config().ok()?, None).ok()?;
        let ports = BTreeSet::from_iter(settings.listen_addresses().map(|it| it.port()));
        Some(text::list(ports.iter().map(u16::to_string)))
    });
    let (old, new) = old.zip(new).filter(|(old, new)| old != new)?;
    Some(format!(
        "have sshd listen on port {new} instead of {old}, once it reads its configuration"
    ))
}
