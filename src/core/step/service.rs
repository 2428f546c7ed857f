//! Switches one side of a systemd unit's state on or off.

use serde::{Deserialize, Serialize};

use super::{Description, Fit, Kind, Step, Thing, View, not_verified};
use crate::core::host::systemd;
use crate::core::problem::Problem;
use crate::core::shell;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceStep {
    unit: String,
    verb: Verb,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Enable,
    Disable,
}

impl Verb {
    /// The verb, and the state that it leads to.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Enable => ("enable", "enabled"),
            Self::Disable => ("disable", "disabled"),
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Enable => Self::Disable,
            Self::Disable => Self::Enable,
        }
    }

    pub fn on(self, unit: &str) -> Step {
        Step::Service(ServiceStep {
            unit: unit.into(),
            verb: self,
        })
    }
}

impl ServiceStep {
    fn thing(&self) -> Thing {
        Thing::Service(self.unit.clone())
    }

    fn read(&self, view: &View) -> Result<String, Problem> {
        view.value(self.thing(), || systemd::enablement(&self.unit))
    }
}

impl Kind for ServiceStep {
    fn things(&self) -> Vec<Thing> {
        vec![self.thing()]
    }

    fn describe(&self, _: &View) -> Description {
        let (verb, state) = self.verb.words();
        Description {
            summary: format!("{verb} {}", self.unit),
            command: format!("sudo systemctl {verb} {}", shell::quote(&self.unit)),
            target: self.unit.clone(),
            before: Some(self.verb.opposite().words().1.into()),
            after: Some(state.into()),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![self.verb.opposite().on(&self.unit)]
    }

    fn fit(&self, view: &View) -> Fit {
        let (unit, (verb, wanted)) = (&self.unit, self.verb.words());
        match self.read(view) {
            Err(problem) => Fit::Unseen(problem),
            Ok(now) if now == wanted => Fit::InEffect(format!("{unit} is already {wanted}")),
            Ok(now) if now == self.verb.opposite().words().1 => {
                Fit::Needed(Step::Service(self.clone()))
            }
            Ok(now) => Fit::Conflict(
                Problem::failed(
                    "failed",
                    format!(
                        "can't {verb} {unit}: it is {}",
                        if now.is_empty() {
                            "not installed"
                        } else {
                            &now
                        }
                    ),
                )
                .hint(format!("see: systemctl status {}", shell::quote(unit))),
            ),
        }
    }

    fn predict(&self, view: &mut View) {
        view.predict_value(self.thing(), self.verb.words().1);
    }

    fn apply(&self, _: &View) -> Result<(), Problem> {
        systemd::control(self.verb.words().0, &self.unit)
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        self.observed(before, after)?
            .ok_or_else(|| not_verified(&self.unit))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        Ok((self.read(before)? != self.read(after)?).then(|| Step::Service(self.clone())))
    }
}
