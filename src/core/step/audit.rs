//! Adds and deletes the kernel's audit rules, until the next boot. The first that matches counts, so order is kept.

use serde::{Deserialize, Serialize};

use super::{Description, Fit, Kind, Step, Thing, View, not_verified};
use crate::core::audit::{self, Rule};
use crate::core::host::auditctl;
use crate::core::problem::Problem;
use crate::core::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditStep {
    pub from: Vec<Rule>,
    pub to: Vec<Rule>,
}

impl View<'_> {
    pub fn audit_rules(&self) -> Result<Vec<Rule>, Problem> {
        Ok(audit::rules_in(&self.value(
            Thing::AuditRules,
            "listing",
            auditctl::listing,
        )?))
    }
}

fn without<'r>(rules: &'r [Rule], others: &'r [Rule]) -> impl Iterator<Item = &'r Rule> {
    rules.iter().filter(|rule| !others.contains(rule))
}

impl AuditStep {
    /// auditctl only appends, so the rules behind one that comes back are deleted and added again.
    fn commands(&self) -> Vec<(&Rule, Vec<String>)> {
        let kept = self.from.iter().filter(|rule| self.to.contains(rule));
        let in_place = kept
            .zip(&self.to)
            .take_while(|(kept, wanted)| kept == wanted)
            .count();
        let deleted = without(&self.from, &self.to[..in_place]).map(|rule| (rule, rule.deleting()));
        deleted
            .chain(self.to[in_place..].iter().map(|rule| (rule, rule.adding())))
            .collect()
    }

    /// The same change, made to rules that others may have changed too.
    fn merged(&self, now: &[Rule]) -> Vec<Rule> {
        let mut merged: Vec<_> = now
            .iter()
            .filter(|rule| self.to.contains(rule) || !self.from.contains(rule))
            .cloned()
            .collect();
        for (place, rule) in self.to.iter().enumerate() {
            if !self.from.contains(rule) && !merged.contains(rule) {
                let follower = merged
                    .iter()
                    .position(|other| self.to[place..].contains(other));
                merged.insert(follower.unwrap_or(merged.len()), rule.clone());
            }
        }
        merged
    }
}

impl Kind for AuditStep {
    fn things(&self) -> Vec<Thing> {
        vec![Thing::AuditRules]
    }

    fn describe(&self, view: &View) -> Description {
        let counts = [
            ("add", without(&self.to, &self.from).count()),
            ("delete", without(&self.from, &self.to).count()),
        ];
        let parts = counts
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(verb, count)| format!("{verb} {}", text::count(count, "audit rule")));
        let commands = self
            .commands()
            .into_iter()
            .map(|(_, words)| view.host.command([vec!["auditctl".into()], words].concat()));
        Description {
            summary: text::list(parts),
            command: commands.collect::<Vec<_>>().join(" && "),
            target: Thing::AuditRules.to_string(),
            before: Some(text::count(self.from.len(), "rule")),
            after: Some(text::count(self.to.len(), "rule")),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![Step::Audit(Self {
            from: self.to.clone(),
            to: self.from.clone(),
        })]
    }

    fn fit(&self, view: &View) -> Fit {
        match view.audit_rules().map(|now| Self {
            to: self.merged(&now),
            from: now,
        }) {
            Err(problem) => Fit::Unseen(problem),
            Ok(step) if step.from == step.to => {
                Fit::InEffect("the live audit rules are already so".into())
            }
            Ok(_) if auditctl::status().is_ok_and(|status| status.is_immutable) => {
                Fit::Conflict(Problem::failed(
                    "immutable",
                    "the audit rules are locked until the next boot",
                ))
            }
            Ok(step) => Fit::Needed(Step::Audit(step)),
        }
    }

    fn predict(&self, view: &mut View) {
        let listing: String = self.to.iter().map(|rule| format!("{rule}\n")).collect();
        view.predict_value(Thing::AuditRules, "listing", &listing);
    }

    fn apply(&self, _: &View) -> Result<(), Problem> {
        self.commands()
            .iter()
            .try_for_each(|(rule, words)| auditctl::run(rule, words))
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        // By their number, since the kernel may list a rule in words that were not foreseen.
        let is_whole = after.audit_rules()?.len() == self.to.len();
        self.observed(before, after)?
            .filter(|_| is_whole)
            .ok_or_else(|| not_verified("auditctl -l"))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        // In the words that were previewed, where the listing only spells them otherwise.
        let as_planned = |listed: &Rule| {
            self.to
                .iter()
                .find(|rule| *rule == listed)
                .unwrap_or(listed)
                .clone()
        };
        let (from, to) = (
            before.audit_rules()?,
            after.audit_rules()?.iter().map(as_planned).collect(),
        );
        Ok((from != to).then_some(Step::Audit(Self { from, to })))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::subsequence;

    use super::*;

    fn some_rules() -> impl Strategy<Value = Vec<Rule>> {
        subsequence(
            audit::rules_in("-w /a\n-w /b\n-w /c\n-w /d\n-w /e\n-w /f"),
            0..=6,
        )
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]
        #[test]
        fn deleting_and_appending_reaches_the_wanted_order(from in some_rules(), to in some_rules()) {
            let step = AuditStep { from: from.clone(), to: to.clone() };
            prop_assert_eq!(&step.merged(&from), &to);
            let mut kernel = from;
            for (rule, words) in step.commands() {
                prop_assert_eq!(kernel.contains(rule), words[0] == "-W");
                if words[0] == "-W" { kernel.retain(|other| other != rule) } else { kernel.push(rule.clone()) }
            }
            prop_assert_eq!(kernel, to);
        }
    }
}
