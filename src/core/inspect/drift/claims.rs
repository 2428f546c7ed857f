//! What each kind of step claims of the host, and whether that is so.

use std::collections::{HashMap, HashSet};

use super::files;
use crate::core::base::problem::Problem;
use crate::core::model::firewalld::Setting;
use crate::core::model::layout::Entry;
use crate::core::model::netfilter::iptables::transient::owner_of;
use crate::core::model::netfilter::saved_sets;
use crate::core::model::netfilter::snapshot::{Snapshot, TableKey};
use crate::core::model::netfilter::statement::Statement;
use crate::core::model::sysctl::reads_as;
use crate::core::step::iptables::{Edit, IptablesStep};
use crate::core::step::ruleset::RulesetStep;
use crate::core::step::service::Verb;
use crate::core::step::{Assessment, Step};
use crate::core::store::ContentStore;
use crate::core::view::{Resource, TargetName, View};

/// One thing that a step has made so.
pub struct Claim {
    /// The names of what it is about. A later claim about any of them replaces it.
    pub things: Vec<String>,
    /// What that is a part of. A later claim about the whole replaces it too.
    pub whole: Option<String>,
    /// How it no longer holds, if it doesn't.
    pub loss: Result<Option<String>, Problem>,
}

impl Claim {
    pub fn about(thing: String, loss: Result<Option<String>, Problem>) -> Self {
        Self {
            things: vec![thing],
            whole: None,
            loss,
        }
    }
}

/// Reads claims. It remembers the rules of each target, which many steps ask about.
#[derive(Default)]
pub struct Claims {
    tables: HashMap<TargetName, Result<Snapshot, Problem>>,
    statements: HashMap<(TargetName, TableKey), HashSet<Statement>>,
}

/// For a step that sets a state: asked again, it has to find nothing left to do.
fn loss_of(step: &Step, view: &View) -> Result<Option<String>, Problem> {
    match step.assess(view) {
        Assessment::InEffect(_) => Ok(None),
        Assessment::Unseen(problem) => Err(problem),
        _ => Ok(Some(format!(
            "no longer in effect: {}",
            step.describe(view).summary
        ))),
    }
}

fn thing_in(table: &TableKey, statement: &Statement) -> String {
    let words = if statement.is_definition {
        ""
    } else {
        &statement.words
    };
    format!("{table} {} {words}", statement.object)
}

impl Claims {
    /// `recorded` has the contents that the step names.
    pub fn of(&mut self, step: &Step, recorded: &ContentStore, view: &View) -> Vec<Claim> {
        let whole = |side: &str| {
            let described = step.describe(view);
            vec![Claim::about(
                format!("{} {side}", described.target),
                loss_of(step, view),
            )]
        };
        let unread = |problem| vec![Claim::about(String::new(), Err(problem))];
        step.recall(recorded);
        match step {
            Step::Command(_) | Step::Reload(_) => {
                let parts = step
                    .flattened()
                    .into_iter()
                    .filter(|it| it.flattened().len() == 1);
                let parts = parts.filter(|it| !matches!(it, Step::Command(_) | Step::Reload(_)));
                parts
                    .flat_map(|part| self.of(part, recorded, view))
                    .collect()
            }
            Step::Elsewhere(outer) => {
                let there = view.elsewhere(&outer.target);
                let claims =
                    there.and_then(|there| there.within(|| self.of(&outer.step, recorded, &there)));
                let name = &outer.target.name;
                let placed = |claim: Claim| Claim {
                    things: claim
                        .things
                        .iter()
                        .map(|thing| format!("{name} {thing}"))
                        .collect(),
                    whole: None,
                    loss: claim
                        .loss
                        .map(|loss| loss.map(|loss| format!("on {name}, {loss}"))),
                };
                claims.map_or_else(unread, |claims| claims.into_iter().map(placed).collect())
            }
            Step::Iptables(edit) => self.of_rule(step, edit, view).into_iter().collect(),
            Step::Ruleset(tables) => self
                .of_tables(tables, recorded, view)
                .unwrap_or_else(unread),
            Step::Firewalld(step) => {
                let now = view.firewalld_settings();
                let claim = |(setting, is_there): (&Setting, bool)| {
                    let fate = if is_there { "is gone" } else { "is back" };
                    let loss = now.clone().map(|now| {
                        (now.contains(setting) != is_there)
                            .then(|| format!("firewalld's {setting} {fate}"))
                    });
                    Claim::about(format!("firewalld {setting}"), loss)
                };
                let going = step.difference.removed.iter().map(|it| (it, false));
                going
                    .chain(step.difference.added.iter().map(|it| (it, true)))
                    .map(claim)
                    .collect()
            }
            Step::File(file) => files::of_file(file.states(), recorded, view),
            Step::Files(step) => step
                .changes()
                .iter()
                .flat_map(|it| files::of_change(it, recorded, view))
                .collect(),
            Step::Attributes(step) => step
                .changes
                .iter()
                .map(|it| files::of_attributes(&it.path, &it.to, view))
                .collect(),
            Step::Network(step) => {
                let told = step.told();
                let going = told
                    .from
                    .iter()
                    .filter(|it| it.setting().is_none() && !told.to.contains(it));
                let entries = going
                    .map(|it| (it, false))
                    .chain(told.to.iter().map(|it| (it, true)));
                let claim = |(entry, is_there): (&Entry, bool)| {
                    let thing = entry
                        .setting()
                        .map_or(entry.to_string(), |setting| format!("{setting:?}"));
                    let fate = if is_there { "is gone" } else { "is back" };
                    let holds = view
                        .layout()
                        .map(|now| now.entries.contains(entry) == is_there);
                    Claim::about(
                        thing,
                        holds.map(|holds| (!holds).then(|| format!("the {entry} {fate}"))),
                    )
                };
                entries
                    .filter(|(entry, _)| !entry.expires())
                    .map(claim)
                    .collect()
            }
            Step::Sysctl(setting) => {
                let (key, value) = setting.assignment();
                let loss = |now: String| {
                    (!reads_as(value, &now))
                        .then(|| format!("{key} is {now}, and no longer {value}"))
                };
                let things = step.resources().iter().map(Resource::to_string).collect();
                vec![Claim {
                    things,
                    whole: None,
                    loss: view.sysctl(key).map(loss),
                }]
            }
            Step::Account(_) => {
                let mut claims = whole("");
                let files = step.resources().into_iter().filter_map(Resource::into_file);
                claims.extend(files.map(|file| Claim::about(files::whole(&file), Ok(None))));
                claims
            }
            Step::Service(service) => match service.verb {
                Verb::Restart => Vec::new(),
                Verb::Start | Verb::Stop => whole("activity"),
                _ => whole("enablement"),
            },
            Step::Ipsets(sets) => match sets.lines(recorded) {
                Ok([_, added])
                    if added
                        .lines()
                        .any(|line| line.starts_with("add ") && saved_sets::expires(line)) =>
                {
                    Vec::new()
                }
                Ok(_) => whole(""),
                Err(problem) => unread(problem),
            },
            Step::Ban(_) | Step::Ipset(_) | Step::Audit(_) | Step::Mount(_) => whole(""),
            // It is no part of this host.
            Step::Router(_) => Vec::new(),
            // These expire, or are only there for another step.
            Step::Elements(_) | Step::NftException(_) | Step::Folder(_) | Step::Checkpoint(_) => {
                Vec::new()
            }
        }
    }

    fn has(
        &mut self,
        table: &TableKey,
        statement: &Statement,
        view: &View,
    ) -> Result<bool, Problem> {
        let target = view.target_name();
        let read = || view.require_network_rights().and_then(|()| view.snapshot());
        let tables = self
            .tables
            .entry(target.clone())
            .or_insert_with(read)
            .as_ref()
            .map_err(Clone::clone)?;
        let all = self.statements.entry((target, table.clone()));
        Ok(all
            .or_insert_with(|| HashSet::from_iter(tables.get(table).statements(table)))
            .contains(statement))
    }

    fn of_tables(
        &mut self,
        step: &RulesetStep,
        recorded: &ContentStore,
        view: &View,
    ) -> Result<Vec<Claim>, Problem> {
        let [_, left] = step.states(recorded)?;
        let mut claims = Vec::new();
        for change in step
            .statements(recorded)?
            .iter()
            .filter(|it| it.table.name.daemon().is_none())
        {
            let table = &change.table;
            let left = HashSet::<_>::from_iter(left.get(table).statements(table));
            let going = change.removed.iter().filter(|it| !left.contains(it));
            let is_an_admins =
                |it: &&Statement| owner_of(it.object.trim_start_matches("chain ")).is_none();
            for statement in going.chain(&change.added).filter(is_an_admins) {
                let is_there = left.contains(statement);
                let fate = if is_there {
                    "is gone from"
                } else {
                    "is back in"
                };
                let holds = self.has(table, statement, view).map(|has| has == is_there);
                let loss = holds
                    .map(|holds| (!holds).then(|| format!("{statement} {fate} the table {table}")));
                claims.push(Claim::about(thing_in(table, statement), loss));
            }
        }
        Ok(claims)
    }

    fn of_rule(&mut self, step: &Step, edit: &IptablesStep, view: &View) -> Option<Claim> {
        let at = &edit.at;
        let table = TableKey::of_iptables(at.tool, at.table);
        let words = edit.rule().map(|it| it.entry.rule.saved_text());
        let statement = Statement::in_chain(
            at.chain.as_str(),
            words.clone().unwrap_or_default(),
            words.is_none(),
        );
        let loss = match &edit.edit {
            Edit::Insert { rule, .. } => at.read(view).map(|chain| {
                let mut entries = chain.iter().flat_map(|chain| &chain.entries);
                let is_there = entries.any(|entry| entry.rule == rule.entry.rule);
                (!is_there).then(|| format!("the rule {} is gone from {at}", rule.spelled))
            }),
            // It may have had a twin, which is not its return.
            Edit::Delete { rule } => match step.inverse().first()?.assess(view) {
                Assessment::InEffect(_) => {
                    Ok(Some(format!("the rule {} is back in {at}", rule.spelled)))
                }
                Assessment::Unseen(problem) => Err(problem),
                _ => Ok(None),
            },
            _ => loss_of(step, view),
        };
        Some(Claim::about(thing_in(&table, &statement), loss))
    }
}
