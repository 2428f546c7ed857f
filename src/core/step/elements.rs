//! Adds and deletes elements of an nftables set whose elements also come and go by themselves.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Assessment, Description, Kind, Step, require_in_effect};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::nft::elements::{self, Elements};
use crate::core::model::netfilter::snapshot::{Loader, Snapshot, TableKey};
use crate::core::view::{Resource, View};

/// A step for a set with timeouts, or one that rules fill. A comparison of tables leaves those out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ElementsStep {
    table: TableKey,
    set: String,
    /// Those that go and those that come, as nft's JSON has them.
    from: Vec<Value>,
    to: Vec<Value>,
}

impl ElementsStep {
    /// One for each set that both have, and whose elements differ.
    pub fn between(from: &Elements, to: &Elements) -> Vec<Step> {
        let steps = to.iter().filter_map(|((table, set), new)| {
            let old = from.get(&(table.clone(), set.clone()))?;
            let step = Self {
                table: table.clone(),
                set: set.clone(),
                from: elements::beyond(old, new),
                to: elements::beyond(new, old),
            };
            step.unless_empty()
        });
        steps.collect()
    }

    /// Those that go, and those that come.
    pub fn elements(&self) -> [&[Value]; 2] {
        [&self.from, &self.to]
    }

    fn unless_empty(self) -> Option<Step> {
        (!self.from.is_empty() || !self.to.is_empty()).then_some(Step::Elements(self))
    }

    /// `None` if there is no such set.
    fn read(&self, view: &View) -> Result<Option<Vec<Value>>, Problem> {
        let mut all = view.snapshot()?.only([&self.table]).passing_elements();
        Ok(all.remove(&(self.table.clone(), self.set.clone())))
    }

    fn target(&self) -> String {
        text::printable(&format!("the set {} {}", self.table, self.set))
    }

    fn script(&self) -> String {
        let line = |verb, all: &[Value], words: fn(&Value) -> String| {
            let listed = Vec::from_iter(all.iter().map(words)).join(", ");
            let Self { table, set, .. } = self;
            (!all.is_empty()).then(|| format!("{verb} element {table} {set} {{ {listed} }}"))
        };
        let lines = [
            line("delete", &self.from, elements::key),
            line("add", &self.to, elements::whole),
        ];
        Vec::from_iter(lines.into_iter().flatten()).join("; ")
    }
}

impl Kind for ElementsStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::Firewall]
    }

    fn describe(&self, view: &View) -> Description {
        let listed = |all: &[Value]| {
            let words = all.iter().map(|it| text::printable(&elements::key(it)));
            (!all.is_empty()).then(|| text::few(words, 4))
        };
        Description {
            summary: format!("change the elements of {}", self.target()),
            command: view.host.command(["nft", &self.script()]),
            target: self.target(),
            before: listed(&self.from),
            after: listed(&self.to),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![Step::Elements(Self {
            from: self.to.clone(),
            to: self.from.clone(),
            ..self.clone()
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        let now = match self.read(view) {
            Ok(Some(now)) => now,
            Ok(None) => {
                return Assessment::Gone(Problem::invalid(format!("{} is gone", self.target())));
            }
            Err(problem) => return Assessment::Unseen(problem),
        };
        let rest = Self {
            from: elements::beyond(&now, &elements::beyond(&now, &self.from)),
            to: elements::beyond(&self.to, &now),
            ..self.clone()
        };
        let in_effect =
            || Assessment::InEffect(format!("nothing is left to change in {}", self.target()));
        rest.unless_empty()
            .map_or_else(in_effect, Assessment::Needed)
    }

    fn predict(&self, view: &mut View) {
        if let (Ok(Some(now)), Ok(all)) = (self.read(view), view.snapshot()) {
            let mut table: Snapshot = all.only([&self.table]);
            let wanted = [elements::beyond(&now, &self.from), self.to.clone()].concat();
            table
                .0
                .values_mut()
                .for_each(|state| state.fill(&self.set, &wanted));
            view.predict_tables(&table);
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        view.host.load(Loader::Nft, &(self.script() + "\n"))
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        require_in_effect(Step::Elements(self.clone()), after)
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        Ok((self.read(before)? != self.read(after)?).then(|| Step::Elements(self.clone())))
    }

    fn touches_firewall(&self, family: Family) -> bool {
        self.table.concerns(family)
    }
}
