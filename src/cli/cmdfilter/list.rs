//! `handrail cmdfilter list`

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::{RuleFiles, WhichDevice};
use crate::cli::output::{self, Output, name_of};
use crate::core::cmdfilter::{Layer, Rule};
use crate::core::problem::Exit;

/// Show the rules in force and where each came from; the later wins
#[derive(Args)]
#[command(after_help = "Example:\n  handrail cmdfilter list --device-type juniper_junos")]
pub struct List {
    #[command(flatten)]
    device: WhichDevice,
    #[command(flatten)]
    files: RuleFiles,
}

impl List {
    pub fn run(self, out: &Output) -> Result<Exit> {
        let (rules, device) = (self.files.layers().load()?, self.device.device());
        // A person's rule is shown with its limits, unless they rule out what was asked about.
        let is_shown = |rule: &&Rule| {
            let mut scope = rule.scope.clone();
            scope.devices.retain(|_| device.name.is_some());
            scope
                .device_types
                .retain(|_| device.kind.is_some() || rule.layer == Layer::BuiltIn);
            scope.covers(&device)
        };
        let shown = || rules.filter.rules().iter().filter(is_shown);
        out.result(
            || json!({ "rules": shown().map(as_json).collect::<Value>() }),
            || match shown().next() {
                None => "No rule is in force, so every command is allowed.".into(),
                Some(_) => output::table(
                    ["ACTION", "PATTERN", "ONLY", "FROM", "REASON"],
                    shown().map(row),
                ),
            },
        );
        Ok(Exit::Done)
    }
}

fn limits(rule: &Rule) -> [(&'static str, Vec<String>); 4] {
    let scope = &rule.scope;
    [
        (
            "devices",
            scope.devices.iter().map(ToString::to_string).collect(),
        ),
        (
            "device_types",
            scope
                .device_types
                .iter()
                .flatten()
                .map(|kind| kind.name().into())
                .collect(),
        ),
        (
            "weekdays",
            scope
                .weekdays
                .iter()
                .map(|day| day.to_string().to_lowercase())
                .collect(),
        ),
        (
            "hours",
            scope.hours.iter().map(ToString::to_string).collect(),
        ),
    ]
}

fn reason(rule: &Rule) -> Option<&str> {
    (rule.action != crate::core::cmdfilter::Action::Allow).then_some(&rule.reason)
}

fn as_json(rule: &Rule) -> Value {
    let mut whole = json!({
        "pattern": rule.pattern,
        "is_regex": rule.is_regex(),
        "action": rule.action,
        "reason": reason(rule),
        "timeout": rule.timeout.map(|time| time.as_secs_f64()),
        "layer": rule.layer,
        "source": rule.source,
    });
    limits(rule)
        .into_iter()
        .for_each(|(key, values)| whole[key] = json!(values));
    whole
}

fn row(rule: &Rule) -> [String; 5] {
    let timeout = rule
        .timeout
        .map(|time| format!(" {}", humantime::format_duration(time)));
    let limits = limits(rule)
        .into_iter()
        .filter(|_| rule.layer != Layer::BuiltIn)
        .flat_map(|(_, values)| values);
    [
        name_of(rule.action) + &timeout.unwrap_or_default(),
        if rule.is_regex() {
            format!("/{}/", rule.pattern)
        } else {
            rule.pattern.clone()
        },
        limits.collect::<Vec<_>>().join(", "),
        rule.source.clone().unwrap_or_else(|| "built-in".into()),
        reason(rule).unwrap_or_default().into(),
    ]
}
