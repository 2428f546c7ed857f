//! The smallest steps after which one rule spares one source, and treats all others as before.

use std::net::IpAddr;

use ipnet::IpNet;

use super::survey::Survey;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::model::netfilter::iptables::{Backend, Place, Rule, Tool};
use crate::core::model::netfilter::nft::TableName;
use crate::core::model::netfilter::ruleset::Source;
use crate::core::model::netfilter::trace::Network;
use crate::core::model::netfilter::wedge::{self, Culprit};
use crate::core::model::netfilter::{self, Family};
use crate::core::step::ban::BanStep;
use crate::core::step::ipset::IpsetStep;
use crate::core::step::iptables::{ChainPath, ChainRule, Edit, Position};
use crate::core::step::nft_exception::ExceptionStep;
use crate::core::step::ruleset::RulesetStep;
use crate::core::step::{Assessment, Step};
use crate::core::view::{Keeper, Program, View};

fn unliftable(why: &str) -> Problem {
    Problem::failed(ErrorCode::Unliftable, why)
}

/// Empty if the steps for an earlier culprit have seen to this one too.
pub fn steps(ban: &Survey, culprit: Culprit, view: &View) -> Result<Vec<Step>, Problem> {
    let (table, chain, rule) = culprit.locate(&ban.firewall);
    let source = ban.passage.source;
    if let Some((name, times)) = culprit.recent_list(&ban.firewall)
        && is_only_the_bans(name, ban)
        && !view.network().sightings(name, source).is_empty()
    {
        let list = Keeper::RecentList {
            name: name.into(),
            times,
        };
        return Ok(vec![BanStep::lifting(source, list, Vec::new())]);
    }
    let set = own_set(ban, culprit);
    // A set's element goes with the last of its readers, which is the first to be lifted.
    let is_first_reader = |set| {
        ban.culprits()
            .rfind(|other| other.lists(&ban.firewall) == [set])
            == Some(culprit)
    };
    match &rule.source {
        Source::Iptables(words) => {
            let deletion = set.map(|set| (set, IpsetStep::deleting(set, &source.to_string())));
            match deletion {
                Some((set, step))
                    if is_first_reader(set)
                        && matches!(step.assess(view), Assessment::Needed(_))
                        && frees(&step, ban, culprit, view) =>
                {
                    Ok(vec![step])
                }
                _ if !still_catches(ban, culprit, view) => Ok(Vec::new()),
                _ => {
                    let (backend, name) = table
                        .split_once(' ')
                        .map_or((Backend::Nft, table), |(_, name)| (Backend::Legacy, name));
                    let at = ChainPath {
                        tool: Tool {
                            family: Family::of(source),
                            backend,
                        },
                        table: name.parse()?,
                        chain: chain.parse()?,
                    };
                    in_iptables(&at, words, culprit, source, view)
                }
            }
        }
        Source::Nft(_) if !culprit.by_omission && table.contains(' ') => {
            in_nftables(ban, culprit, set, view)
        }
        _ => Err(unliftable(
            "handrail knows no safe way to rewrite this rule",
        )),
    }
}

/// The set that it looks in, if nothing but this ban does. A port ban on the same set has to hold.
fn own_set(ban: &Survey, culprit: Culprit) -> Option<&str> {
    let [set] = culprit.lists(&ban.firewall)[..] else {
        return None;
    };
    (!culprit.by_omission
        && culprit.has_element_for(ban.passage.source, &ban.firewall)
        && is_only_the_bans(set, ban))
    .then_some(set)
}

fn is_only_the_bans(list: &str, ban: &Survey) -> bool {
    let in_the_ban = ban
        .culprits()
        .filter(|other| other.lists(&ban.firewall) == [list]);
    wedge::readers_of(list, &ban.firewall) == in_the_ban.count()
}

/// Taking an element out is no use if a wider one covers the source too.
fn frees(deletion: &Step, ban: &Survey, culprit: Culprit, view: &View) -> bool {
    let mut after = view.clone();
    deletion.predict(&mut after);
    !still_catches(ban, culprit, &after)
}

fn still_catches(ban: &Survey, culprit: Culprit, view: &View) -> bool {
    let firewall = view.firewall(Family::of(ban.passage.source));
    culprit.lists(&ban.firewall).is_empty()
        || culprit.by_omission
        || firewall.is_ok_and(|firewall| culprit.may_catch(ban.passage.source, &firewall))
}

fn in_iptables(
    at: &ChainPath,
    rule: &Rule,
    culprit: Culprit,
    source: IpAddr,
    view: &View,
) -> Result<Vec<Step>, Problem> {
    let (option, range) = if culprit.by_destination {
        ("-d", "--dst-range")
    } else {
        ("-s", "--src-range")
    };
    let chain = at.read(view)?.unwrap_or_default().entries;
    let entry = chain
        .get(culprit.index)
        .filter(|entry| entry.rule == *rule)
        .ok_or_else(|| unliftable("iptables lists it otherwise than was foreseen"))?;
    let place = Place::of(culprit.index, &chain);
    let insert = |words: Vec<String>| {
        at.step(Edit::Insert {
            rule: ChainRule::from(Rule::from_iter(words)),
            position: Position::Number(place.number),
        })
    };
    let deletion = at.deleting(entry, Some(place.clone()));

    let mut words = rule.words().to_vec();
    let address = IpNet::from(source).to_string();
    // Matches and the target follow the addresses, interfaces and protocol.
    let first_match = words
        .iter()
        .position(|word| ["-m", "-j", "-g"].contains(&word.as_str()))
        .unwrap_or(words.len());
    let named_at = words[..first_match].iter().position(|word| word == option);
    let (start, exception) = match named_at {
        Some(at) if culprit.by_omission && at > 0 && words[at - 1] == "!" => {
            words.splice(at - 1..at + 2, [option.into(), address]);
            return Ok(vec![insert(words)]);
        }
        _ if culprit.by_omission => {
            return Err(unliftable(
                "handrail knows no safe way to rewrite this rule",
            ));
        }
        _ if rule.only_address(option) == Some(source) => return Ok(vec![deletion]),
        // ufw knows no exception, and deletes its rules by their words.
        Some(named)
            if at.chain.as_str().starts_with("ufw") && words[named.saturating_sub(1)] != "!" =>
        {
            let pieces =
                netfilter::network(&words[named + 1]).map(|net| netfilter::all_but(source, net));
            let for_piece = |piece: String| {
                let piece = netfilter::network(&piece).map_or(piece, |net| net.to_string());
                insert([&words[..=named], &[piece], &words[named + 2..]].concat())
            };
            let pieces = pieces.ok_or_else(|| unliftable("its mask is not a prefix"))?;
            return Ok(pieces
                .into_iter()
                .rev()
                .map(for_piece)
                .chain([deletion])
                .collect());
        }
        None => (0, vec!["!".into(), option.into(), address]),
        Some(_) => (
            first_match,
            ["-m", "iprange", "!", range, &format!("{source}-{source}")]
                .map(String::from)
                .into(),
        ),
    };
    words.splice(start..start, exception);
    // In this order, so that the others are banned at every moment.
    Ok(vec![insert(words), deletion])
}

/// The step that gives an nftables rule an exception, and leaves it its handle.
pub fn in_place(ban: &Survey, culprit: Culprit, view: &View) -> Result<ExceptionStep, Problem> {
    let (table, chain, rule) = culprit.locate(&ban.firewall);
    let table = table_name(table);
    let gone = || unliftable("it is gone");
    let handle = rule.handle.ok_or_else(gone)?;
    Ok(ExceptionStep {
        rule: view.nft_rule(&table, handle)?.ok_or_else(gone)?,
        table,
        chain: chain.into(),
        handle,
        field: side(culprit).into(),
        address: ban.passage.source,
        adds: true,
    })
}

fn table_name(label: &str) -> TableName {
    let (family, name) = label.split_once(' ').unwrap_or_default();
    TableName {
        family: family.into(),
        name: name.into(),
    }
}

fn side(culprit: Culprit) -> &'static str {
    if culprit.by_destination {
        "daddr"
    } else {
        "saddr"
    }
}

/// A daemon's rule gets an exception in place. Any other edit is rehearsed, and its result loaded
/// whole.
fn in_nftables(
    ban: &Survey,
    culprit: Culprit,
    set: Option<&str>,
    view: &View,
) -> Result<Vec<Step>, Problem> {
    if !still_catches(ban, culprit, view) {
        return Ok(Vec::new());
    }
    let (table, chain, _) = culprit.locate(&ban.firewall);
    let source = ban.passage.source;
    view.program("nft")?;
    let (protocol, other_version) = if source.is_ipv4() {
        ("ip", "ipv6")
    } else {
        ("ip6", "ipv4")
    };
    let field = format!("{protocol} {}", side(culprit));
    let name = table_name(table);
    // A test of one IP version would hide the rule from the other.
    let is_about_one_version = |text: &str| {
        name.family.starts_with("ip")
            || text
                .split('"')
                .next()
                .is_some_and(|code| code.contains(&field))
    };
    let about_both = || unliftable("it is about both IP versions");
    if view.owned_tables()?.contains(&name) {
        return Err(unliftable(&name.owners_claim()));
    }
    if name.daemon().is_some() || view.is_behind_exec() {
        let step = in_place(ban, culprit, view)?;
        return is_about_one_version(&step.rule)
            .then(|| vec![Step::NftException(step)])
            .ok_or_else(about_both);
    }

    let rehearse = |edit: &(dyn Fn(&Program) -> Result<String, Problem> + Sync)| {
        let rehearsal = view.rehearse_nft(|nft| nft.output(["--", &edit(nft)?]))?;
        let step = RulesetStep::between(&view.snapshot()?, &rehearsal.tables, view)
            .filter(|_| rehearsal.inexact.is_empty());
        step.ok_or_else(|| unliftable("its table doesn't load back from its own listing"))
    };
    let deletion = set.and_then(|set| {
        rehearse(&|_| Ok(format!("delete element {table} {set} {{ {source} }}"))).ok()
    });
    if let Some(step) = deletion.filter(|step| frees(step, ban, culprit, view)) {
        return Ok(vec![step]);
    }

    let step = rehearse(&|nft| {
        let listing = nft.output(["-s", "-a", "--", &format!("list chain {table} {chain}")])?;
        let mut rules = listing
            .lines()
            .filter_map(|line| line.strip_prefix("\t\t")?.rsplit_once(" # handle "));
        let (text, handle) = rules
            .nth(culprit.index)
            .ok_or_else(|| unliftable("nft lists it otherwise than was foreseen"))?;
        let place = format!("rule {table} {chain} handle {handle}");
        let code = text.split('"').next().unwrap_or(text);
        let excepting = format!("replace {place} {field} != {source} {text}");
        if code.contains(&format!("{field} {source} ")) && !code.contains(&format!("{source} .")) {
            Ok(format!("delete {place}"))
        } else if is_about_one_version(text) {
            Ok(excepting)
        } else if name.family == "inet" {
            Ok(format!(
                "add {place} meta nfproto {other_version} {text}; {excepting}"
            ))
        } else {
            Err(about_both())
        }
    })?;
    Ok(vec![step])
}
