//! `handrail addon`

mod sarif;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum, ValueHint};
use serde_json::{Value, json};

use super::change;
use super::global::Global;
use super::output::{Output, name_of};
use crate::core::addon::Verdict;
use crate::core::host::user::User;
use crate::core::ops::addon::{Audited, Auditor, Pin, installed};
use crate::core::problem::{Exit, Problem};
use crate::core::text::{self, printable};

/// Audit MCP add-ons before they run
#[derive(Args)]
#[command(after_help = "Example:\n  handrail addon audit --installed")]
pub struct Addon {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Audit(Audit),
    /// Write the hash of a manifest's program into it
    #[command(after_help = "Example:\n  handrail addon pin lean-ctx-addon.toml")]
    Pin {
        #[arg(value_hint = ValueHint::FilePath)]
        manifest: PathBuf,
    },
}

/// Say pass, review or fail, from how each is wired; nothing is run
#[derive(Args)]
#[command(
    after_help = "Examples:\n  handrail addon audit lean-ctx-addon.toml\n  handrail addon audit --installed --fail-on review"
)]
struct Audit {
    /// A manifest, a registry, a client's config, a folder to search, or - for stdin
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, required_unless_present = "installed")]
    paths: Vec<PathBuf>,
    /// Audit this user's MCP clients' configs
    #[arg(long)]
    installed: bool,
    /// Exit 3 at or above this verdict
    #[arg(
        long,
        value_name = "VERDICT",
        default_value = "fail",
        ignore_case = true
    )]
    fail_on: Threshold,
    /// Exit 3 unless each passes, declares coherent capabilities, and is pinned
    #[arg(long)]
    require_paid_eligible: bool,
    /// Hash each pinned program, and fail if it differs
    #[arg(long)]
    verify_binary: bool,
    /// How to print the result
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Threshold {
    Review,
    Fail,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

impl Addon {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        match self.action {
            Action::Audit(audit) => audit.run(out),
            Action::Pin { manifest } => change::run(&Pin(manifest), global, out),
        }
    }
}

impl Audit {
    fn run(self, out: &Output) -> Result<Exit> {
        if self.format == Format::Sarif && out.is_json() {
            bail!(
                Problem::invalid("--json and --format sarif contradict each other")
                    .hint("give one of them")
            );
        }
        let mut auditor = Auditor {
            verifies_binary: self.verify_binary,
            ..Auditor::default()
        };
        self.paths.iter().for_each(|path| auditor.take_named(path));
        if self.installed {
            installed(&User::invoking())
                .iter()
                .for_each(|path| auditor.take_found(path));
        }
        let Auditor {
            audited, errors, ..
        } = &auditor;
        match self.format {
            Format::Sarif => out.json(&sarif::log(audited, errors)),
            Format::Json => out.json(&as_json(audited, errors)),
            Format::Text => out.result(|| as_json(audited, errors), || as_text(audited, errors)),
        }
        errors.iter().for_each(|error| out.problem(error));

        let threshold = if self.fail_on == Threshold::Review {
            Verdict::Review
        } else {
            Verdict::Fail
        };
        let ineligible: Vec<_> = audited
            .iter()
            .filter(|one| self.require_paid_eligible && !one.report.paid_eligible)
            .map(|one| printable(&one.report.name))
            .collect();
        if !ineligible.is_empty() {
            out.warning(&format!(
                "not eligible, which takes a pass, a [capabilities] block and a sha256: {}",
                text::list(&ineligible)
            ));
        }
        Ok(
            match audited.iter().any(|one| one.report.verdict >= threshold)
                || !ineligible.is_empty()
            {
                _ if !errors.is_empty() => Exit::BadInput,
                true => Exit::Blocked,
                false => Exit::Done,
            },
        )
    }
}

fn as_json(audited: &[Audited], errors: &[Problem]) -> Value {
    let addons = audited.iter().map(|Audited { file, report }| {
        let mut addon = json!(report);
        addon["file"] = json!(file);
        addon
    });
    let mut whole = json!({ "addons": addons.collect::<Value>() });
    if let Some(first) = errors.first() {
        (whole["error"], whole["errors"]) = (json!(first), json!(errors));
    }
    whole
}

fn as_text(audited: &[Audited], errors: &[Problem]) -> String {
    let mut lines = Vec::new();
    for Audited { file, report } in audited {
        let file = printable(file);
        lines.push(format!(
            "{:<7} {} ({file}:{})",
            name_of(report.verdict),
            printable(&report.name),
            report.line
        ));
        for finding in &report.findings {
            let mark = if finding.fails { " ✗" } else { "" };
            lines.push(format!(
                "  {file}:{}: {} {}{mark}: {}\n    Fix: {}",
                finding.line,
                name_of(finding.level),
                finding.code,
                finding.message,
                finding.fix
            ));
        }
    }
    let tally = [Verdict::Pass, Verdict::Review, Verdict::Fail].map(|verdict| {
        format!(
            "{} {}",
            audited
                .iter()
                .filter(|one| one.report.verdict == verdict)
                .count(),
            name_of(verdict)
        )
    });
    match audited.len() {
        0 if errors.is_empty() => {
            lines.push("No add-on is configured in the clients that handrail knows.".into())
        }
        0 | 1 => {}
        all => lines.push(format!(
            "\n{}: {}",
            text::count(all, "add-on"),
            tally.join(", ")
        )),
    }
    lines.join("\n")
}
