//! `handrail safeguard`

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::output::{self, Output};
use super::{change, json};
use crate::core::host::Host;
use crate::core::host::user::User;
use crate::core::problem::Exit;
use crate::core::safeguard::{self, App, Survey};

/// See which running applications a change may affect
#[derive(Args)]
#[command(after_help = "Example:\n  handrail safeguard check firewall add")]
pub struct Safeguard {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Run the application check that comes before every change
    #[command(
        after_help = "Examples:\n  handrail safeguard check\n  handrail --json safeguard check firewall add"
    )]
    Check {
        /// An operation's name, such as `firewall add`; with none, all that is detected is listed
        operation: Vec<String>,
    },
}

impl Safeguard {
    pub fn run(self, out: &Output) -> Result<Exit> {
        let Action::Check { operation } = self.action;
        let mut survey = Survey::start(&Host::local(), &User::invoking());
        Ok(if operation.is_empty() {
            list_all(&mut survey, out)
        } else {
            check(&operation.join(" "), &mut survey, out)
        })
    }
}

fn check(operation: &str, survey: &mut Survey, out: &Output) -> Exit {
    let safety = safeguard::check_operation(operation, survey);
    out.note("this goes only by the words in the name; to check for a lockout, run the command itself with --dry-run");
    if !out.is_json() {
        change::show_advice(&safety, out);
    }
    safety
        .blockers
        .iter()
        .for_each(|blocker| out.problem(blocker));
    out.result(
        || json::safety(&safety),
        || match (&safety.blockers[..], &safety.impacted_apps[..]) {
            ([], []) => "No blockers, and no application that it concerns was detected.".into(),
            ([], apps) => format!("No blockers. May affect: {}.", apps.join(", ")),
            _ => "Blocked.".into(),
        },
    );
    if safety.blockers.is_empty() {
        Exit::Done
    } else {
        Exit::Blocked
    }
}

fn list_all(survey: &mut Survey, out: &Output) -> Exit {
    let findings = App::ALL.map(|app| (app.name(), survey.finding(app)));
    let json = || {
        let mut report = json::safety(&safeguard::check_apps(App::ALL, survey));
        let described = findings.iter().map(|(name, found)| {
            json!({ "name": name, "detected": found.signs.is_some(), "signs": found.signs, "failure": found.failure })
        });
        report["applications"] = described.collect();
        report
    };
    let rows = findings.iter().map(|(name, found)| {
        let detected = match (&found.signs, &found.failure) {
            (Some(_), _) => "yes",
            (None, Some(_)) => "unknown",
            (None, None) => "no",
        };
        let failure = found
            .failure
            .as_ref()
            .map(|failure| format!("the probe failed: {failure}"));
        [
            (*name).into(),
            detected.into(),
            found
                .signs
                .iter()
                .cloned()
                .chain(failure)
                .collect::<Vec<_>>()
                .join("; "),
        ]
    });
    out.result(json, || {
        output::table(["APPLICATION", "DETECTED", "DETAIL"], rows)
    });
    Exit::Done
}
