//! Warns of the applications in use that a change of this kind may affect.

use super::{Check, Proposal};
use crate::core::base::findings::Findings;
use crate::core::base::problem::ErrorCode;
use crate::core::base::text::{self, quoted};
use crate::core::view::{App, Sighting, View};

const SHELL_METACHARACTERS: &str = ";&|`$<>(){}[]*?!#~\\\"'";

/// The check that warns of applications in use, such as Docker, that a change may disturb.
pub struct Applications;

impl Check for Applications {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        if proposal.steps().all(|step| step.target().is_some()) {
            return;
        }
        let words = subjects(proposal);
        let mut found = check_operation(&words, proposal.before);
        let is_traceable = proposal.obstacle.is_none() && !proposal.before.is_behind_exec();
        let is_only_firewall = proposal.name.starts_with("firewall")
            || words.strip_suffix(proposal.name) == Some("firewall ");
        for app in App::ALL {
            let is_left_to_the_trace =
                is_traceable && (is_only_firewall || !app.is_concerned_beyond_the_firewall(&words));
            if is_left_to_the_trace || warning(app, proposal.before).is_none() {
                found
                    .warnings
                    .retain(|warning| !warning.starts_with(app.warning()));
            }
        }
        findings.add(found);
    }
}

/// The words by which the applications that a change concerns are found.
fn subjects(proposal: &Proposal) -> String {
    let resources = proposal.steps().flat_map(|step| step.resources());
    let subjects = resources
        .map(|resource| resource.subject())
        .chain([proposal.name]);
    Vec::from_iter(indexmap::IndexSet::<_>::from_iter(subjects)).join(" ")
}

/// Warns of those whose connections the change `may_touch`.
pub(super) fn warn_of(
    may_touch: impl Fn(App) -> bool,
    proposal: &Proposal,
    findings: &mut Findings,
) {
    let words = subjects(proposal);
    let apps = App::ALL
        .into_iter()
        .filter(|&app| app.is_concerned_by(&words) && may_touch(app));
    findings
        .warnings
        .extend(apps.filter_map(|app| warning(app, proposal.before)));
}

/// `None` if it isn't there, or is a Docker that runs nothing.
fn warning(app: App, view: &View) -> Option<String> {
    let Sighting { signs, failure } = view.application(app);
    let is_idle = app == App::Docker && failure.is_none() && view.containers().is_empty();
    signs
        .filter(|_| !is_idle)
        .map(|signs| format!("{} ({signs})", app.warning()))
}

/// The applications that an operation of this name may affect.
pub fn check_operation(name: &str, view: &View) -> Findings {
    let is_odd = |c| SHELL_METACHARACTERS.contains(c) || text::is_unprintable(c);
    let fault = if name.trim().is_empty() {
        "is empty".into()
    } else if name.contains(is_odd) {
        format!("{} holds shell metacharacters", quoted(name))
    } else {
        let concerned = App::ALL.into_iter().filter(|app| app.is_concerned_by(name));
        return check_apps(concerned, view);
    };
    let mut findings = Findings::default();
    findings.block(
        ErrorCode::InvalidOperation,
        format!("the operation name {fault}"),
        "name it in plain words, as in: firewall add",
    );
    findings
}

pub fn check_apps(apps: impl IntoIterator<Item = App>, view: &View) -> Findings {
    let mut findings = Findings::default();
    for app in apps {
        let Sighting { signs, failure } = view.application(app);
        if let Some(signs) = signs {
            findings.impacted_apps.push(app.name().into());
            findings
                .warnings
                .push(format!("{} ({signs})", app.warning()));
        }
        if let Some(failure) = failure {
            let warning = format!("the probe for {} failed: {failure}", app.name());
            findings.warnings.push(warning);
        }
    }
    findings
}
