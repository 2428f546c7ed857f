//! `handrail harden auditd`

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::cli::global::Global;
use crate::cli::output::{self, Output};
use crate::cli::request::Request;
use crate::core::host::auditctl;
use crate::core::ops::harden::auditd;
use crate::core::problem::Exit;
use crate::core::text;

/// List and change audit rules, live and at boot
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail harden auditd baseline")]
pub struct Auditd {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Show the rules, and which of them last past a boot
    #[command(after_help = "Example:\n  sudo handrail harden auditd list")]
    List,
    /// Add a rule
    #[command(
        after_help = "Example:\n  sudo handrail harden auditd add -- -w /etc/hosts -p wa -k hosts"
    )]
    Add {
        /// In auditctl's words, after --
        #[arg(required = true)]
        rule: Vec<String>,
    },
    /// Delete a rule, or all that have a key
    #[command(
        alias = "remove",
        after_help = "Examples:\n  sudo handrail harden auditd delete -- -w /etc/hosts -p wa -k hosts\n  sudo handrail harden auditd delete --key hosts"
    )]
    Delete {
        /// As it was added or is listed, after --
        #[arg(required_unless_present = "key")]
        rule: Vec<String>,
        /// What -k gave them
        #[arg(long, conflicts_with = "rule")]
        key: Option<String>,
    },
    /// Add rules for the CIS topics: time, identity, privilege, logins, files, mounts and modules
    #[command(after_help = "Example:\n  sudo handrail harden auditd baseline")]
    Baseline,
}

impl Auditd {
    pub fn request(self) -> Result<Request> {
        Ok(Request::change(match self.action {
            Action::List => return Ok(Request::other(list)),
            Action::Add { rule } => auditd::Auditd::Add(rule.join(" ").parse()?),
            Action::Delete { key: Some(key), .. } => auditd::Auditd::DeleteKey(key),
            Action::Delete { rule, .. } => auditd::Auditd::Delete(rule.join(" ").parse()?),
            Action::Baseline => auditd::Auditd::Baseline,
        }))
    }
}

fn list(global: &Global, out: &Output) -> Result<Exit> {
    let (live, saved) = global.look_here("harden auditd list", |view| {
        Ok((view.audit_rules()?, auditd::at_boot(view)?))
    })?;
    let is_immutable = auditctl::status()?.is_immutable;
    let all = live.iter().chain(
        saved
            .iter()
            .map(|(_, rule)| rule)
            .filter(|rule| !live.contains(rule)),
    );
    let rows: Vec<_> = all
        .map(|rule| {
            (
                rule,
                live.contains(rule),
                saved
                    .iter()
                    .find(|(_, other)| other == rule)
                    .map(|(file, _)| text::of_path(file)),
            )
        })
        .collect();
    if is_immutable {
        out.note("the live rules are locked until the next boot");
    }
    out.result(
        || json!({ "immutable": is_immutable, "rules": rows.iter().map(|(rule, is_live, file)| json!({ "rule": rule, "live": is_live, "file": file })).collect::<Value>() }),
        || {
            let word = |is_so| if is_so { "yes" } else { "no" }.to_owned();
            match rows.is_empty() {
                true => "There are no audit rules.".into(),
                false => output::table(["LIVE", "AT BOOT", "RULE"], rows.iter().map(|(rule, is_live, file)| [word(*is_live), word(file.is_some()), rule.to_string()])),
            }
        },
    );
    Ok(Exit::Done)
}
