//! `handrail cmdfilter block`, `allow` and `suggest`

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::Args;
use serde_json::{Value, json};

use super::RuleFiles;
use crate::cli::global::Global;
use crate::cli::output::{self, Output};
use crate::cli::{change, when};
use crate::core::cmdfilter::DeviceType;
use crate::core::cmdfilter::policy::Draft;
use crate::core::cmdfilter::suggest::Suggestion;
use crate::core::ops::cmdfilter::{Edit, suggestions};
use crate::core::problem::Exit;
use crate::core::store::Journal;

#[derive(Args)]
pub struct NewRule {
    /// The start of a command, in quotes
    pattern: String,
    /// Take the pattern as a regex
    #[arg(long)]
    regex: bool,
    /// What to tell whoever meets the rule
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Only on these devices; * and ? are wildcards
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    device: Vec<String>,
    /// Only on these types of device
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    device_type: Vec<DeviceType>,
}

impl NewRule {
    pub fn add(
        self,
        blocks: bool,
        timeout: Option<Duration>,
        global: &Global,
        out: &Output,
    ) -> Result<Exit> {
        let draft = Draft {
            pattern: self.pattern,
            is_regex: self.regex,
            blocks,
            reason: self.reason,
            timeout,
            devices: self.device,
            device_types: self.device_type,
        };
        change::run(
            &Edit {
                name: if blocks {
                    "cmdfilter block"
                } else {
                    "cmdfilter allow"
                },
                drafts: vec![draft],
            },
            global,
            out,
        )
    }
}

/// Propose rules for the commands that keep timing out
#[derive(Args)]
#[command(after_help = "Example:\n  handrail cmdfilter suggest --since 30d --apply")]
pub struct Suggest {
    /// Add them to your own policy
    #[arg(long)]
    apply: bool,
    /// How often a command must have timed out
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    min_count: u16,
    /// Look only at history from this time on: 2h, 30d, today or 2026-03-01
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<DateTime<Utc>>,
    #[command(flatten)]
    files: RuleFiles,
}

impl Suggest {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let journal = Journal::open_to_read(&global.state_folder()?)?;
        let found = suggestions(
            &journal,
            &self.files.layers().load()?,
            self.since,
            self.min_count.into(),
        )?;
        let (mut whole, mut exit) = (json!({}), Exit::Done);
        if !found.is_empty() {
            out.say(&format!(
                "{}\n",
                output::table(
                    ["BLOCK", "ON", "TIMED OUT", "FINISHED"],
                    found.iter().map(row)
                )
            ));
        }
        if self.apply {
            let edit = Edit {
                name: "cmdfilter suggest",
                drafts: found.iter().map(|one| one.draft.clone()).collect(),
            };
            let operation = change::attempt(&edit, global, out)?;
            (whole, exit) = (
                crate::cli::json::change(&operation),
                change::exit_for(operation.status),
            );
        } else {
            out.say(if found.is_empty() {
                "No command keeps timing out."
            } else {
                "To adopt these rules, add --apply."
            });
        }
        whole["suggestions"] = found.iter().map(as_json).collect();
        out.result(|| whole, String::new);
        Ok(exit)
    }
}

fn types(draft: &Draft) -> Vec<&str> {
    draft.device_types.iter().map(|kind| kind.name()).collect()
}

fn row(
    Suggestion {
        draft,
        timed_out,
        finished,
    }: &Suggestion,
) -> [String; 4] {
    [
        draft.pattern.clone(),
        types(draft).join(", ") + &draft.devices.join(", "),
        timed_out.to_string(),
        finished.to_string(),
    ]
}

fn as_json(
    Suggestion {
        draft,
        timed_out,
        finished,
    }: &Suggestion,
) -> Value {
    json!({ "pattern": draft.pattern, "devices": draft.devices, "device_types": types(draft), "timed_out": timed_out, "finished": finished })
}
