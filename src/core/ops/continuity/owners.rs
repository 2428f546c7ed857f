//! Finds whose a ban is. Lifted behind its owner's back, it would return at the next reload.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

use super::blankets::Blanket;
use super::lift;
use super::survey::{Barrier, Survey};
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, is_among};
use crate::core::model::firewalld::{DIRECT, RICH_RULE, Setting};
use crate::core::model::layout::Part;
use crate::core::model::netfilter::ports::Ports;
use crate::core::model::netfilter::ruleset::Source;
use crate::core::model::rewrite::Rewrite;
use crate::core::model::ufw;
use crate::core::step::Step;
use crate::core::step::ban::BanStep;
use crate::core::step::file::FileStep;
use crate::core::step::network::NetworkStep;
use crate::core::view::{BanAction, Keeper, Mac, View};

/// A ban, as much as it takes to tell who made it.
#[derive(Default)]
struct Marks<'b> {
    /// Whether it names the source by itself.
    is_just_the_sources: bool,
    chain: &'b str,
    /// The sets and lists that it looks in.
    lists: Vec<&'b str>,
    refuses: bool,
    /// A word that any command which makes it has.
    word: &'b str,
    mac: Option<Mac>,
}

/// The steps that lift a barrier. None, if those for another have seen to it.
pub fn lifting(barrier: &Barrier, survey: &Survey, view: &View) -> Result<Vec<Step>, Problem> {
    let source = survey.passage.source;
    let (marks, by_hand) = match barrier {
        Barrier::Rule(culprit) => {
            let (_, chain, rule) = culprit.locate(&survey.firewall);
            let marks = Marks {
                is_just_the_sources: culprit.names_just(source, &survey.firewall),
                chain,
                lists: culprit.lists(&survey.firewall),
                refuses: rule.refuses(),
                word: match &rule.source {
                    _ if chain.starts_with("ufw") => "ufw",
                    Source::Nft(_) if is_of_a_rich_rule(chain) => "--add-rich-rule",
                    _ => chain,
                },
                mac: survey.sources_mac,
            };
            let keepers = keepers(&marks, source, view)?;
            let foreseen = || match rule.source {
                Source::Nft(_) => Ok(vec![Step::NftException(lift::in_place(
                    survey, *culprit, view,
                )?)]),
                _ => lift::steps(survey, *culprit, view),
            };
            if !keepers.is_empty() {
                return Ok(through(keepers, source, foreseen().unwrap_or_default()));
            }
            let mut steps = lift::steps(survey, *culprit, view)?;
            if chain.starts_with("ufw") {
                let path = ufw::rules_file(source);
                let lines =
                    ufw::sparing(source, culprit.by_destination, chain, &view.own_text(path)?);
                steps.extend(
                    lines
                        .map(|lines| rewriting(path, lines, source, view))
                        .transpose()?,
                );
            }
            return Ok(steps);
        }
        Barrier::Routing(entry) => {
            let difference = view.layout()?.sparing(source, entry);
            let marks = Marks {
                is_just_the_sources: entry.names_just(source),
                word: if entry.part == Part::Rule {
                    "ip rule"
                } else {
                    "route add"
                },
                ..Marks::default()
            };
            (marks, Step::Network(NetworkStep { difference }))
        }
        Barrier::Neighbour(entry) => {
            let keeper = Keeper::Neighbour {
                link: entry.link.clone(),
                mac: entry.mac.to_string(),
                state: entry.fixed_as().unwrap_or_default().into(),
            };
            (
                Marks::default(),
                BanStep::lifting(source, keeper, Vec::new()),
            )
        }
        Barrier::Wrapper(entry) => {
            let marks = Marks {
                is_just_the_sources: entry.names_just(source),
                word: entry.path,
                ..Marks::default()
            };
            (
                marks,
                rewriting(entry.path, entry.sparing(source), source, view)?,
            )
        }
    };
    Ok(through(jails(&marks, source, view), source, vec![by_hand]))
}

pub fn lifting_blanket(ban: &Blanket, view: &View) -> Result<Vec<Step>, Problem> {
    let chain = ban.at.chain.as_str();
    let marks = Marks {
        is_just_the_sources: true,
        chain,
        refuses: true,
        word: chain,
        ..Marks::default()
    };
    let by_hand = ban.at.deleting(&ban.entry, None);
    Ok(through(
        keepers(&marks, ban.source, view)?,
        ban.source,
        vec![by_hand],
    ))
}

/// With no keeper, it is done `by_hand`.
fn through(keepers: Vec<Keeper>, source: IpAddr, mut by_hand: Vec<Step>) -> Vec<Step> {
    if keepers.is_empty() {
        return by_hand;
    }
    let step = |keeper| BanStep::lifting(source, keeper, std::mem::take(&mut by_hand));
    keepers.into_iter().map(step).collect()
}

fn rewriting(path: &str, lines: Rewrite, source: IpAddr, view: &View) -> Result<Step, Problem> {
    if view.is_a_container() {
        let keeper = Keeper::ContainersFile {
            path: path.into(),
            lines,
        };
        return Ok(BanStep::lifting(source, keeper, Vec::new()));
    }
    let new = text::encode(&lines.of(&view.own_text(path)?, false));
    FileStep::writing(path.as_ref(), &new, 0o644, view).map(Step::File)
}

/// fail2ban comes first, since it may have banned through firewalld.
fn keepers(marks: &Marks, source: IpAddr, view: &View) -> Result<Vec<Keeper>, Problem> {
    let jails = jails(marks, source, view);
    if !jails.is_empty() || !view.is_local() || !view.runs_firewalld() {
        return Ok(jails);
    }
    let settings = view.firewalld_settings()?;
    let own = settings.iter().filter(|setting| has_made(setting, marks));
    let both = |setting: &Setting| {
        let rest = setting.sparing(source, marks.mac.map(Mac::number))?;
        Some([false, true].map(|is_permanent| Keeper::Firewalld {
            setting: setting.clone(),
            rest: rest.clone(),
            is_permanent,
        }))
    };
    Ok(own.filter_map(both).flatten().collect())
}

fn is_of_a_rich_rule(chain: &str) -> bool {
    chain
        .rsplit_once('_')
        .is_some_and(|(_, end)| is_among(end, "deny pre post"))
}

/// Whether such a rule comes of this setting of firewalld's. A port ban is left out.
fn has_made(setting: &Setting, marks: &Marks) -> bool {
    let scope = setting.scope.split_once('=').map_or("", |(_, name)| name);
    let has_word = |list| {
        setting
            .value
            .iter()
            .flat_map(|it| it.split(' '))
            .any(|word| is_among(word, list))
    };
    match (setting.kind.as_str(), &setting.value[..]) {
        ("entry", _) => marks.lists.contains(&scope),
        ("source", _) => {
            marks.lists.is_empty()
                && (marks.chain.contains("_ZONES") || marks.chain.contains("_POLICIES"))
        }
        (RICH_RULE, _) => {
            is_of_a_rich_rule(marks.chain)
                && marks.chain.contains(&format!("_{scope}_"))
                && marks.refuses
                && has_word("drop reject")
                && !has_word("service source-port icmp-block icmp-type limit")
                && setting.attribute("port port").is_none_or(Ports::are_many)
        }
        ("rule", [_, _, chain, ..]) if setting.scope == DIRECT => {
            chain.trim_end_matches("_direct") == marks.chain.trim_end_matches("_direct")
                && has_word("DROP REJECT")
                && !names_few_ports(&setting.value.join(" "))
        }
        _ => false,
    }
}

/// The jails that hold the source, and that ban in just this way. A jail for one port stays.
fn jails(marks: &Marks, source: IpAddr, view: &View) -> Vec<Keeper> {
    let has_made_it = |action: &&BanAction| {
        let is_named_for_it = |name: &&str| {
            let starts = ["f2b-", "fail2ban-", "addr-set-", "addr6-set-"];
            let rest = starts
                .iter()
                .find_map(|start| name.strip_prefix(start)?.strip_prefix(&action.name));
            matches!(rest, Some("" | "6"))
        };
        // Its command for ufw first tests whether the name of an application is empty.
        let is_for_one_application =
            action.command.contains(" app ") && !action.command.contains(r#"-n """#);
        let mut names = marks.lists.iter().chain([&marks.chain]);
        names.any(is_named_for_it)
            || !marks.word.starts_with("f2b-")
                && action.command.contains(marks.word)
                && !names_few_ports(&action.command)
                && !is_for_one_application
    };
    let actions = marks
        .is_just_the_sources
        .then(|| view.jailed(source).ok())
        .flatten()
        .unwrap_or_default();
    let mut jails = Vec::from_iter(
        actions
            .iter()
            .filter(has_made_it)
            .map(|it| Keeper::Jail(it.jail.clone())),
    );
    jails.dedup();
    jails
}

fn names_few_ports(command: &str) -> bool {
    static PORTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^|\s|--)(?:d|destination-)?ports?[ =]["']?([\w:,-]+)"#)
            .expect("the pattern is valid")
    });
    PORTS
        .captures(command)
        .is_some_and(|found| !Ports::are_many(&found[1]))
}
