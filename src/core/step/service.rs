//! Changes one side of a systemd unit's state: whether it runs, or whether it starts at boot.

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, not_verified};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::shell;
use crate::core::host::daemons::systemd;
use crate::core::view::{ACTIVITY, ENABLEMENT, Resource, View};

/// systemd doesn't say whether a masked unit is enabled underneath.
const UNMASKED: &str = "unmasked";

/// A step that does one verb of systemctl to one unit, such as stopping or enabling it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceStep {
    pub unit: String,
    pub verb: Verb,
    /// Whether it is masked, which keeps it from starting again. Known once the step is assessed.
    #[serde(default)]
    is_masked: bool,
    /// The units that follow this one's enablement. Kept here, since a masked unit doesn't tell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    followers: Vec<String>,
    /// Those of them that were already as the step leaves them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    already_so: Vec<String>,
}

/// What is done to a unit, by systemctl's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Start,
    Stop,
    Restart,
    Enable,
    Disable,
    Mask,
    Unmask,
}

impl Verb {
    pub const ALL: [Self; 7] = [
        Self::Start,
        Self::Stop,
        Self::Restart,
        Self::Enable,
        Self::Disable,
        Self::Mask,
        Self::Unmask,
    ];

    /// The verb, the side that it changes, the state that it leads to, and the verb that takes it
    /// back.
    fn facts(self) -> (&'static str, &'static str, &'static str, Self) {
        match self {
            Self::Start => ("start", ACTIVITY, "running", Self::Stop),
            Self::Stop => ("stop", ACTIVITY, "stopped", Self::Start),
            Self::Restart => ("restart", ACTIVITY, "running", Self::Start),
            Self::Enable => ("enable", ENABLEMENT, "enabled", Self::Disable),
            Self::Disable => ("disable", ENABLEMENT, "disabled", Self::Enable),
            Self::Mask => ("mask", ENABLEMENT, "masked", Self::Unmask),
            Self::Unmask => ("unmask", ENABLEMENT, UNMASKED, Self::Mask),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    fn state(self) -> &'static str {
        self.facts().2
    }

    pub fn opposite(self) -> Self {
        self.facts().3
    }

    pub fn on(self, unit: &str) -> Step {
        Step::Service(ServiceStep {
            unit: unit.into(),
            verb: self,
            is_masked: false,
            followers: Vec::new(),
            already_so: Vec::new(),
        })
    }
}

impl ServiceStep {
    /// Its own unit, and those that systemd does the same to.
    pub fn units(&self) -> impl Iterator<Item = &String> {
        [&self.unit].into_iter().chain(&self.followers)
    }

    fn read(&self, view: &View) -> Result<String, Problem> {
        view.unit_state(&self.unit, self.verb.facts().1)
    }

    fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let unit = &self.unit;
        let verb = self.verb;
        let now = self.read(view)?;
        let enablement = view.unit_state(unit, ENABLEMENT)?;
        let is_masked = enablement.starts_with("masked");
        let cannot = |hint: String| {
            Assessment::Conflict(
                Problem::failed(
                    ErrorCode::Failed,
                    format!("can't {} {unit}: it is {enablement}", verb.name()),
                )
                .hint(hint),
            )
        };
        Ok(match verb {
            _ if enablement.is_empty() && now != "running" => Assessment::Gone(
                Problem::invalid(format!("{unit} is not installed"))
                    .hint("to see the units: systemctl list-unit-files"),
            ),
            Verb::Unmask if !is_masked => Assessment::InEffect(format!("{unit} is not masked")),
            _ if now == verb.state() && verb != Verb::Restart => {
                Assessment::InEffect(format!("{unit} is already {now}"))
            }
            Verb::Start | Verb::Restart | Verb::Enable | Verb::Disable if is_masked => {
                cannot(format!(
                    "first: handrail harden service unmask {}",
                    shell::quote(unit)
                ))
            }
            Verb::Restart if now != "running" => Assessment::Needed(Verb::Start.on(unit)),
            Verb::Enable | Verb::Disable if now != verb.opposite().state() && now != UNMASKED => {
                cannot(
                    if verb == Verb::Disable {
                        "to keep it from starting, mask it"
                    } else {
                        "another unit starts it, or it can be started by hand"
                    }
                    .into(),
                )
            }
            // Unmasking it again would not bring this back.
            Verb::Mask | Verb::Unmask if now == "masked-runtime" => {
                cannot("that ends at the next boot, or with: systemctl unmask --runtime".into())
            }
            _ => {
                let is_so = |other: &String| {
                    view.unit_state(other, ENABLEMENT)
                        .is_ok_and(|state| state == verb.state())
                };
                let mut followers = self.followers.clone();
                if followers.is_empty() && matches!(verb, Verb::Enable | Verb::Disable) {
                    followers = systemd::also_installed(unit);
                }
                let already_so = followers
                    .iter()
                    .filter(|other| is_so(other))
                    .cloned()
                    .collect();
                Assessment::Needed(Step::Service(Self {
                    is_masked,
                    followers,
                    already_so,
                    ..self.clone()
                }))
            }
        })
    }
}

impl Kind for ServiceStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::Service(self.unit.clone())]
    }

    fn describe(&self, _: &View) -> Description {
        let verb = self.verb.name();
        Description {
            summary: format!("{verb} {}", self.unit),
            command: format!("sudo systemctl {verb} {}", shell::quote(&self.unit)),
            target: self.unit.clone(),
            before: Some(self.verb.opposite().state().into()),
            after: Some(self.verb.state().into()),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        if self.verb == Verb::Stop && self.is_masked {
            return [Verb::Unmask, Verb::Start, Verb::Mask]
                .map(|verb| verb.on(&self.unit))
                .into();
        }
        let others = self.already_so.iter().map(|other| self.verb.on(other));
        [Step::Service(Self {
            verb: self.verb.opposite(),
            already_so: Vec::new(),
            ..self.clone()
        })]
        .into_iter()
        .chain(others)
        .collect()
    }

    fn assess(&self, view: &View) -> Assessment {
        self.try_assess(view).unwrap_or_else(Assessment::Unseen)
    }

    fn predict(&self, view: &mut View) {
        for unit in self.units() {
            view.predict_value(
                Resource::Service(unit.clone()),
                self.verb.facts().1,
                self.verb.state(),
            );
        }
        if self.verb == Verb::Restart && view.sshd().runs_in(&self.unit) {
            view.predict_sshd_reload();
        }
    }

    fn apply(&self, _: &View) -> Result<(), Problem> {
        systemd::control(self.verb.name(), &self.unit).map_err(|problem| {
            problem.hint(format!("see: journalctl -u {}", shell::quote(&self.unit)))
        })
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        let now = self.read(after)?;
        let holds = match self.verb {
            Verb::Unmask => now != Verb::Mask.state(),
            // One that runs once and ends has done what it is for.
            Verb::Start | Verb::Restart if now != "running" => {
                systemd::show(&[&self.unit], "Type,ConditionResult").is_ok_and(|said| {
                    ["oneshot", "yes"]
                        .iter()
                        .all(|word| said.iter().any(|own| own == word))
                })
            }
            verb => now == verb.state(),
        };
        holds.then(|| Step::Service(self.clone())).ok_or_else(|| {
            not_verified(&self.unit).hint(format!(
                "see: systemctl status {}",
                shell::quote(&self.unit)
            ))
        })
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        Ok((self.read(before)? != self.read(after)?).then(|| Step::Service(self.clone())))
    }

    fn outlives_reboot(&self) -> bool {
        self.verb.facts().1 == ENABLEMENT
    }
}
