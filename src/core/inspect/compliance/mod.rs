//! Read-only checks of the state that is in effect, each with the commands that would fix it.

mod accounts;
mod audit;
mod controls;
mod files;
mod firewall;
mod kernel;
mod pam;
mod plan_text;
mod ssh;

use std::cell::OnceCell;

use serde::Serialize;

use self::controls::Control;
pub use self::controls::Framework;
pub use self::plan_text::{PLAN_HEADER, plan_text};
use crate::core::base::problem::Problem;
use crate::core::view::View;

/// One requirement of a hardened host, with the probe that tests it.
pub struct Check {
    /// Its topic, a dot, and its own name. Scripts depend on it.
    pub id: String,
    pub title: String,
    control: Control,
    probe: Box<Probe>,
}

type Probe = dyn Fn(&Facts) -> Result<Finding, Problem>;

/// The host, and what more than one check asks about it.
pub struct Facts<'f, 'h> {
    view: &'f View<'h>,
    framework: Framework,
    sshd: OnceCell<Result<Option<ssh::Sshd>, Problem>>,
    pam: OnceCell<Result<crate::core::model::pam::Report, Problem>>,
}

/// Whether the host meets a check, or why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    NotApplicable,
    CouldNotCheck,
    /// It fails, or could not be checked, and the config says why that is so.
    Waived,
}

/// The result of one check: its verdict, the evidence, and how to fix a failure.
#[derive(Clone)]
pub struct Finding {
    pub verdict: Verdict,
    pub evidence: String,
    /// handrail's arguments, for each command in turn. Only a failure has any, and not every one.
    pub fix: Vec<String>,
    /// What to do or know before running the fix. With this, a plan has it commented out.
    pub caution: Option<String>,
}

impl Check {
    fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        control: Control,
        probe: impl Fn(&Facts) -> Result<Finding, Problem> + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            control,
            probe: Box::new(probe),
        }
    }

    /// Each that `framework` has a control for, with that control's number.
    pub fn all_for(framework: Framework) -> Vec<(Self, &'static str)> {
        let topics = [
            kernel::checks,
            ssh::checks,
            pam::checks,
            accounts::checks,
            files::checks,
            firewall::checks,
            audit::checks,
        ];
        topics
            .iter()
            .flat_map(|checks| checks())
            .filter_map(|check| {
                check
                    .control
                    .number_in(framework)
                    .map(|number| (check, number))
            })
            .collect()
    }

    pub fn run(&self, facts: &Facts) -> Finding {
        (self.probe)(facts)
            .unwrap_or_else(|problem| Finding::new(Verdict::CouldNotCheck, problem.message))
    }
}

impl<'f, 'h> Facts<'f, 'h> {
    pub fn of(view: &'f View<'h>, framework: Framework) -> Self {
        Self {
            view,
            framework,
            sshd: OnceCell::new(),
            pam: OnceCell::new(),
        }
    }
}

impl Finding {
    fn new(verdict: Verdict, evidence: impl Into<String>) -> Self {
        Self {
            verdict,
            evidence: evidence.into(),
            fix: Vec::new(),
            caution: None,
        }
    }

    fn judged(passes: bool, evidence: impl Into<String>) -> Self {
        Self::new(if passes { Verdict::Pass } else { Verdict::Fail }, evidence)
    }

    /// Passes if there are no `faults`, with `otherwise` as the evidence.
    fn of_faults(faults: &[String], otherwise: &str) -> Self {
        Self::judged(
            faults.is_empty(),
            if faults.is_empty() {
                otherwise.into()
            } else {
                faults.join("; ")
            },
        )
    }

    fn absent(why: impl Into<String>) -> Self {
        Self::new(Verdict::NotApplicable, why)
    }

    fn fixed_by<S: Into<String>>(mut self, commands: impl IntoIterator<Item = S>) -> Self {
        if self.verdict == Verdict::Fail {
            self.fix = commands.into_iter().map(Into::into).collect();
        }
        self
    }

    fn with_caution(self, caution: Option<impl Into<String>>) -> Self {
        Self {
            caution: caution.filter(|_| !self.fix.is_empty()).map(Into::into),
            ..self
        }
    }

    fn needing(self, package: &str, is_installed: bool) -> Self {
        self.with_caution((!is_installed).then(|| format!("first install {package}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_framework_has_at_least_50_checks_and_no_id_twice() {
        for framework in Framework::ALL {
            let checks = Check::all_for(framework);
            let ids = std::collections::HashSet::<_>::from_iter(
                checks.iter().map(|(check, _)| &check.id),
            );
            assert!(ids.len() >= 50 && ids.len() == checks.len());
        }
    }
}
