//! Opens and closes ports in firewalld's zones, in its runtime and in its permanent settings.

use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexSet;
use regex::Regex;

use super::misses;
use crate::core::base::text::is_among;
use crate::core::model::firewalld::{DEFAULT_ZONE, RICH_RULE, SERVICE_PORT, Setting, Settings};
use crate::core::model::netfilter::opening::{Opening, Wish};
use crate::core::model::netfilter::ports::Services;
use crate::core::model::netfilter::trace::{Connection, Route};
use crate::core::model::netfilter::{self, Family};
use crate::core::ops::firewall::firewalld::push;
use crate::core::pipeline::Plan;

pub fn grant(wish: &Wish, plan: &mut Plan) -> Result<()> {
    let settings = plan.view().firewalld_settings()?;
    let is_in_use = |zone: &str| {
        let binds = |it: &Setting| it.scope == zone && is_among(&it.kind, "interface source");
        settings.iter().any(|it| {
            binds(it) || it.kind == DEFAULT_ZONE && zone.strip_prefix("--zone=") == Some(it.word())
        })
    };
    let is_opposite = |it: &&Setting| {
        let openings = openings_of(it, &settings);
        is_in_use(&it.scope)
            && !openings.is_empty()
            && openings
                .iter()
                .all(|(opening, opens)| wish.undoes(opening, *opens))
    };
    let mut changes = IndexSet::<_>::from_iter(
        settings
            .iter()
            .filter(is_opposite)
            .map(|it| (it.clone(), false)),
    );
    for (opening, probes) in &wish.openings {
        for probe in probes {
            let zone = zone_of(
                probe,
                opening.source.is_some() || !wish.opens,
                &settings,
                wish,
            );
            let mut refusals = settings
                .iter()
                .filter(|it| it.scope == zone)
                .flat_map(|it| openings_of(it, &settings));
            let is_refused =
                refusals.any(|(other, opens)| !opens && other.covers(opening) && other != *opening);
            // To remove it changes only what has it: the permanent settings alone, or a range around it.
            changes.insert((
                setting_for(opening, true, is_refused && wish.opens, &zone),
                wish.opens,
            ));
        }
    }
    change(changes, plan)?;
    if !wish.opens && !plan.is_hindered() {
        let still_open = misses(wish, plan.view())?.into_iter();
        let refusal = |miss: super::Miss| {
            let zone = zone_of(&miss.connection, true, &settings, wish);
            (setting_for(&miss.opening, false, false, &zone), true)
        };
        change(still_open.map(refusal).collect(), plan)?;
    }
    Ok(())
}

/// Adds or removes each setting.
fn change(changes: IndexSet<(Setting, bool)>, plan: &mut Plan) -> Result<()> {
    let mut commands = Vec::new();
    let changes = Vec::from_iter(changes);
    for alike in changes.chunk_by(|(one, adds), (next, too)| {
        (&one.scope, &one.kind, adds) == (&next.scope, &next.kind, too)
    }) {
        let options = alike
            .iter()
            .filter_map(|(setting, adds)| setting.options(*adds))
            .flatten();
        let words = Vec::from_iter([alike[0].0.scope.clone()].into_iter().chain(options));
        commands.extend([words.clone(), [vec!["--permanent".into()], words].concat()]);
    }
    if !commands.is_empty() {
        plan.quietly(|plan| push(&commands, plan).map(drop))?;
    }
    Ok(())
}

/// As a scope. A zone that has the client's address comes before the one that has its interface.
fn zone_of(probe: &Connection, goes_by_source: bool, settings: &Settings, wish: &Wish) -> String {
    let client = probe.tuple.source.ip();
    let routed = match wish.network.route(client, None, 0) {
        Route::Via(link) => link,
        _ => None,
    };
    let link = probe.interface.clone().or(routed).unwrap_or_default();
    let of_kind = |kind: &'static str| settings.iter().filter(move |it| it.kind == kind);
    let has_client = |it: &&Setting| {
        goes_by_source && netfilter::network(it.word()).is_some_and(|net| net.contains(&client))
    };
    let has_link = |it: &&Setting| {
        it.word()
            .strip_suffix('+')
            .map_or(it.word() == link, |start| link.starts_with(start))
    };
    let bound = of_kind("source")
        .find(has_client)
        .or(of_kind("interface").find(has_link));
    let default = of_kind(DEFAULT_ZONE).next().map_or("", Setting::word);
    bound.map_or(format!("--zone={default}"), |it| it.scope.clone())
}

/// With `is_first`, it comes before the zone's refusals.
fn setting_for(opening: &Opening, opens: bool, is_first: bool, zone: &str) -> Setting {
    let ports = opening.ports_text("-");
    let protocol = opening.transport();
    if opens && !is_first && opening.source.is_none() {
        return Setting::new(zone, "port", [format!("{ports}/{protocol}")]);
    }
    let priority = if is_first { " priority=\"-1\"" } else { "" };
    let source = opening
        .source
        .zip(opening.source_text())
        .map(|(net, text)| {
            format!(
                " family=\"ipv{}\" source address=\"{text}\"",
                Family::of(net.addr()).version()
            )
        });
    let action = if opens { "accept" } else { "drop" };
    let source = source.unwrap_or_default();
    let rule =
        format!("rule{priority}{source} port port=\"{ports}\" protocol=\"{protocol}\" {action}");
    Setting::new(zone, RICH_RULE, [rule])
}

/// What a zone's setting opens or closes, if it does no more than that.
fn openings_of(setting: &Setting, all: &Settings) -> Vec<(Opening, bool)> {
    static PLAIN_RULE: LazyLock<Regex> = LazyLock::new(|| {
        let start =
            r#"^rule( priority="-?\d+")?( family="\w+" source address="(?<source>[^"]+)")?"#;
        let rest = r#" port port="(?<ports>[\d-]+)" protocol="(?<protocol>\w+)" (?<action>accept|drop|reject)$"#;
        Regex::new(&format!("{start}{rest}")).expect("the pattern is valid")
    });
    let parse = |list: &str, source: Option<&str>, opens| {
        let sources = Vec::from_iter(
            source
                .map(|it| netfilter::network(it).ok_or(()))
                .transpose()
                .ok()?,
        );
        let openings = Opening::parse_all(list, &sources, &Services::default()).ok()?;
        Some(Vec::from_iter(openings.into_iter().map(|it| (it, opens))))
    };
    let openings = match setting.kind.as_str() {
        _ if !setting.scope.starts_with("--zone=") => None,
        "port" => parse(setting.word(), None, true),
        "service" => {
            let scope = format!("--service={}", setting.word());
            let ports = all
                .iter()
                .filter(|it| it.scope == scope && it.kind == SERVICE_PORT);
            parse(
                &Vec::from_iter(ports.map(Setting::word)).join(","),
                None,
                true,
            )
        }
        RICH_RULE => PLAIN_RULE.captures(setting.word()).and_then(|rule| {
            let list = format!("{}/{}", &rule["ports"], &rule["protocol"]);
            parse(
                &list,
                rule.name("source").map(|it| it.as_str()),
                &rule["action"] == "accept",
            )
        }),
        _ => None,
    };
    openings.unwrap_or_default()
}
