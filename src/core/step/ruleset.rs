//! Takes firewall tables from one state to another.

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, not_verified};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::snapshot::{Loader, Snapshot, TableKey};
use crate::core::model::netfilter::statement::TableChange;
use crate::core::store::{Content, ContentStore};
use crate::core::view::{Resource, View};

/// A step that knows some tables whole, before and after, and changes the rules that differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RulesetStep {
    tables: Vec<TableKey>,
    from: Saved,
    to: Saved,
    /// Whether `to` is only a guess at how the tables will be listed, which the plan has said.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_guess: bool,
}

/// One state of the tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Saved {
    snapshot: Content,
    /// The same for the same rules, whatever their counters say.
    digest: Content,
    /// What loads it in the place of the other state.
    scripts: Vec<(Loader, Content)>,
}

impl Saved {
    fn new(tables: &Snapshot, over: &Snapshot, view: &View) -> Self {
        let scripts = tables.scripts(over, view.host.has_nft());
        Self {
            snapshot: view.content_store.put_text(&tables.to_json()),
            digest: Content::of(tables.essence().as_bytes()),
            scripts: scripts
                .into_iter()
                .map(|(loader, script)| (loader, view.content_store.put_text(&script)))
                .collect(),
        }
    }

    fn open(&self, content_store: &ContentStore) -> Result<Snapshot, Problem> {
        Snapshot::from_json(&content_store.text(&self.snapshot)?)
    }
}

impl RulesetStep {
    /// The step that makes the tables in `to` so, if any of them differs in `from`.
    pub fn between(from: &Snapshot, to: &Snapshot, view: &View) -> Option<Step> {
        Self::changing(from, to, false, view)
    }

    /// Like [`Self::between`]. With `is_guess`, any change to those tables passes for this one.
    pub fn changing(from: &Snapshot, to: &Snapshot, is_guess: bool, view: &View) -> Option<Step> {
        let tables: Vec<_> =
            to.0.keys()
                .filter(|key| !from.get(key).is_like(to.get(key)))
                .cloned()
                .collect();
        (!tables.is_empty()).then(|| Self::step(from, &to.only(&tables), is_guess, view))
    }

    /// The step that makes the tables in `to` so, whether or not they differ in `from`.
    pub fn of_tables(from: &Snapshot, to: &Snapshot, view: &View) -> Step {
        Self::step(from, to, false, view)
    }

    fn step(from: &Snapshot, to: &Snapshot, is_guess: bool, view: &View) -> Step {
        let from = from.only(to.0.keys());
        Step::Ruleset(Self {
            tables: to.0.keys().cloned().collect(),
            from: Saved::new(&from, to, view),
            to: Saved::new(to, &from, view),
            is_guess,
        })
    }

    /// The tables before and after.
    pub fn states(&self, content_store: &ContentStore) -> Result<[Snapshot; 2], Problem> {
        Ok([self.from.open(content_store)?, self.to.open(content_store)?])
    }

    pub fn statements(&self, content_store: &ContentStore) -> Result<Vec<TableChange>, Problem> {
        let [from, to] = self.states(content_store)?;
        let change = |key| TableChange::between(key, [from.get(key), to.get(key)]);
        Ok(self.tables.iter().map(change).collect())
    }

    fn target(&self) -> String {
        let names: Vec<_> = self.tables.iter().map(ToString::to_string).collect();
        format!(
            "the {} {}",
            if names.len() == 1 { "table" } else { "tables" },
            names.join(", ")
        )
    }

    fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let [mut from, mut to] = self.states(view.content_store)?;
        let now = view.snapshot()?.only(&self.tables);
        let mut drifted = Vec::new();
        for (key, wanted) in &mut to.0 {
            let present = now.get(key);
            let expected = from.0.entry(key.clone()).or_default();
            present.lend_sets(expected, wanted);
            if present.is_like(expected) || present.is_like(wanted) {
                continue;
            }
            match key
                .as_iptables()
                .and_then(|(_, table)| present.merged(expected, wanted, table))
            {
                Some(merged) => *wanted = merged,
                None => drifted.push(key.clone()),
            }
        }
        Ok(match Self::changing(&now, &to, self.is_guess, view) {
            None => Assessment::InEffect(format!("nothing is left to change in {}", self.target())),
            Some(step) if drifted.is_empty() => Assessment::Needed(step),
            Some(step) => {
                let changes = text::diff(
                    &from.only(&drifted).text(),
                    &now.only(&drifted).text(),
                    "as handrail left it",
                    "now",
                );
                Assessment::Drifted(step, format!("these changes would be lost\n{changes}"))
            }
        })
    }
}

impl Kind for RulesetStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::Firewall]
    }

    fn describe(&self, view: &View) -> Description {
        let commands = self.to.scripts.iter().map(|(loader, script)| {
            let path = view
                .content_store
                .path(script)
                .to_string_lossy()
                .into_owned();
            view.host
                .command(view.host.loader_command(*loader).into_iter().chain([path]))
        });
        let digest = |saved: &Saved| Some(format!("rules {}", saved.digest.short()));
        Description {
            summary: format!("replace {}", self.target()),
            command: commands.collect::<Vec<_>>().join(" && "),
            target: self.target(),
            before: digest(&self.from),
            after: digest(&self.to),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![Step::Ruleset(Self {
            tables: self.tables.clone(),
            from: self.to.clone(),
            to: self.from.clone(),
            is_guess: self.is_guess,
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        self.try_assess(view).unwrap_or_else(Assessment::of_unread)
    }

    fn predict(&self, view: &mut View) {
        if let Ok(tables) = self.to.open(view.content_store) {
            view.predict_tables(&tables);
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let [from, to] = self.states(view.content_store)?;
        let rest = view.host.load_difference(&from, &to);
        let scripts = rest.scripts(&from, view.host.has_nft());
        scripts
            .iter()
            .try_for_each(|(loader, script)| view.host.load(*loader, script))
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        let old = before.snapshot()?;
        let foreseen = self.to.open(after.content_store)?;
        let mut own = after.snapshot()?.only(&self.tables);
        // Only the step's own part goes on record, so that its undo spares what others did.
        for (key, state) in own.0.iter_mut().filter(|_| !self.is_guess) {
            let wanted = foreseen.get(key);
            if !state.shows_change(old.get(key), wanted) {
                return Err(not_verified(format!("the table {key}")));
            }
            if !state.is_like(wanted) {
                *state = wanted.clone();
            }
        }
        Self::changing(&old, &own, self.is_guess, after).ok_or_else(|| not_verified(self.target()))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let new = after.snapshot()?.only(&self.tables);
        Ok(Self::between(&before.snapshot()?, &new, after))
    }

    fn touches_firewall(&self, family: Family) -> bool {
        self.tables.iter().any(|table| table.concerns(family))
    }

    fn diff(&self, content_store: &ContentStore) -> Option<String> {
        Some(text::diff(
            &self.from.open(content_store).ok()?.text(),
            &self.to.open(content_store).ok()?.text(),
            "live rules",
            "new rules",
        ))
    }
}
