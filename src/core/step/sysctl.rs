//! Sets one kernel setting, until the next boot.

use serde::{Deserialize, Serialize};

use super::{Description, Fit, Kind, Step, Thing, View, not_verified};
use crate::core::host::sysctl;
use crate::core::problem::Problem;
use crate::core::shell;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SysctlStep {
    key: String,
    /// Unknown until the step is fitted.
    from: Option<String>,
    to: String,
}

impl SysctlStep {
    pub fn setting(key: &str, to: &str) -> Step {
        Step::Sysctl(Self {
            key: key.into(),
            from: None,
            to: to.into(),
        })
    }

    fn thing(&self) -> Thing {
        Thing::Sysctl(self.key.clone())
    }

    fn read(&self, view: &View) -> Result<String, Problem> {
        view.value(self.thing(), || {
            sysctl::read(&self.key).map_err(|error| {
                Problem::failed("failed", format!("can't read {}: {error}", self.key))
            })
        })
    }

    fn going(&self, from: &str, to: &str) -> Step {
        Step::Sysctl(Self {
            key: self.key.clone(),
            from: Some(from.into()),
            to: to.into(),
        })
    }
}

impl Kind for SysctlStep {
    fn things(&self) -> Vec<Thing> {
        vec![self.thing()]
    }

    fn describe(&self, _: &View) -> Description {
        let Self { key, from, to } = self.clone();
        Description {
            summary: format!("set {key} to {to}"),
            command: format!("sudo sysctl -w {}", shell::quote(&format!("{key}={to}"))),
            target: key,
            before: from,
            after: Some(to),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        self.from
            .iter()
            .map(|from| self.going(&self.to, from))
            .collect()
    }

    fn fit(&self, view: &View) -> Fit {
        match (self.read(view), &self.from) {
            (Err(problem), _) => Fit::Unseen(problem),
            (Ok(now), _) if now == self.to => {
                Fit::InEffect(format!("{} is already {now}", self.key))
            }
            (Ok(now), Some(from)) if now != *from => Fit::Drifted(
                self.going(&now, &self.to),
                format!("{} is {now}, and handrail left it at {from}", self.key),
            ),
            (Ok(now), _) => Fit::Needed(self.going(&now, &self.to)),
        }
    }

    fn predict(&self, view: &mut View) {
        view.predict_value(self.thing(), &self.to);
    }

    fn apply(&self, _: &View) -> Result<(), Problem> {
        sysctl::write(&self.key, &self.to).map_err(|error| {
            Problem::failed(
                "failed",
                format!("can't set {} to {}: {error}", self.key, self.to),
            )
        })
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        self.observed(before, after)?
            .ok_or_else(|| not_verified(&self.key))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let (old, new) = (self.read(before)?, self.read(after)?);
        Ok((old != new).then(|| self.going(&old, &new)))
    }
}
