//! Makes, changes and destroys ipsets. The elements that it doesn't name stay.

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, require_in_effect};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::saved_sets::{Difference, SavedSets};
use crate::core::store::{Content, ContentStore};
use crate::core::view::{Resource, View};

/// A step that takes some ipsets from one state to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IpsetsStep {
    sets: Vec<String>,
    /// The lines of `ipset save` that go, and those that come.
    from: Content,
    to: Content,
    /// What `ipset restore` does it by, and undoes it by.
    script: Content,
    undoing: Content,
}

impl IpsetsStep {
    pub fn between(from: &SavedSets, to: &SavedSets, content_store: &ContentStore) -> Option<Step> {
        let difference = from.difference_to(to);
        let sets = difference.names();
        (!sets.is_empty()).then(|| {
            Step::Ipsets(Self {
                sets,
                from: content_store.put_text(&difference.from.text()),
                to: content_store.put_text(&difference.to.text()),
                script: content_store.put_text(&from.script_to(to)),
                undoing: content_store.put_text(&to.script_to(from)),
            })
        })
    }

    /// The lines of `ipset save` that go, and those that come.
    pub fn lines(&self, content_store: &ContentStore) -> Result<[String; 2], Problem> {
        Ok([
            content_store.text(&self.from)?,
            content_store.text(&self.to)?,
        ])
    }

    /// The sets as `view` has them, and as the step would leave them.
    fn states(&self, view: &View) -> Result<[SavedSets; 2], Problem> {
        let [from, to] = self
            .lines(view.content_store)?
            .map(|lines| SavedSets::parse(&lines));
        let now = SavedSets::parse(&view.saved_ipsets()?);
        let after = now.after(&Difference { from, to });
        Ok([now, after])
    }

    fn target(&self) -> String {
        let names = text::few(self.sets.iter().map(|name| text::printable(name)), 4);
        let plural = if self.sets.len() > 1 { "s" } else { "" };
        format!("the ipset{plural} {names}")
    }
}

impl Kind for IpsetsStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::Firewall]
    }

    fn describe(&self, view: &View) -> Description {
        let script = text::of_path(&view.content_store.path(&self.script));
        Description {
            summary: format!("change {}", self.target()),
            command: view
                .host
                .command(["ipset", "-exist", "-file", &script, "restore"]),
            target: self.target(),
            before: Some(format!("lines {}", self.from.short())),
            after: Some(format!("lines {}", self.to.short())),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        let step = self.clone();
        vec![Step::Ipsets(Self {
            sets: step.sets,
            from: step.to,
            to: step.from,
            script: step.undoing,
            undoing: step.script,
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        match self.states(view) {
            Ok([now, after]) => Self::between(&now, &after, view.content_store).map_or_else(
                || Assessment::InEffect(format!("nothing is left to change in {}", self.target())),
                Assessment::Needed,
            ),
            Err(problem) => Assessment::of_unread(problem),
        }
    }

    fn predict(&self, view: &mut View) {
        if let Ok([_, after]) = self.states(view) {
            let after = after.text();
            view.predict_ipsets(move |saved| saved.clone_from(&after));
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        view.host
            .load_ipsets(&view.content_store.text(&self.script)?)
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        require_in_effect(Step::Ipsets(self.clone()), after)
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let [old, _] = self.states(before)?;
        let [new, _] = self.states(after)?;
        Ok(Self::between(&old, &new, after.content_store))
    }

    fn touches_firewall(&self, _: Family) -> bool {
        true
    }

    fn diff(&self, content_store: &ContentStore) -> Option<String> {
        let script = content_store.text(&self.script).ok()?;
        Some(text::first_lines(&script, 12))
    }

    fn can_be_half_done(&self) -> bool {
        true
    }
}
