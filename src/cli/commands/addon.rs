//! `handrail addon`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum, ValueHint};

use crate::cli::input;
use crate::cli::request::Request;
use crate::cli::ui::words::name_of;
use crate::cli::ui::{Output, Render};
use crate::core::api::addon::{self, AuditRequest, Source};
use crate::core::api::{self, Response, sarif};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text::{self, printable};
use crate::core::inspect::addons::Audited;
use crate::core::model::addon::{Finding, Verdict};
use crate::core::ops::addon::Pin;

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
    after_help = "Examples:\n  handrail addon audit lean-ctx-addon.toml\n  \
        handrail addon audit --installed --fail-on review\n  \
        handrail addon audit . --baseline accepted.json --fail-on review"
)]
struct Audit {
    /// A manifest, a registry, a client's config, a folder to search, or - for stdin
    #[arg(
        value_name = "PATH",
        value_hint = ValueHint::AnyPath,
        required_unless_present = "installed"
    )]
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
    /// Leave out the findings that this file accepts; --format baseline prints one
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,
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
    Baseline,
}

impl Addon {
    pub fn request(self) -> Request {
        match self.action {
            Action::Audit(audit) => Request::custom(|_, out| audit.run(out)),
            Action::Pin { manifest } => {
                Request::call(|context| api::change(context, &Pin(manifest)))
            }
        }
    }
}

impl Audit {
    fn run(self, out: &Output) -> Result<Exit> {
        if matches!(self.format, Format::Sarif | Format::Baseline) && out.is_json() {
            bail!(
                Problem::invalid("--json and that --format contradict each other")
                    .hint("give one of them")
            );
        }
        let sources = self.paths.into_iter().map(|name| Source {
            path: input::path(&name),
            name,
        });
        let audit = addon::audit(&AuditRequest {
            sources: sources.collect(),
            installed: self.installed,
            fail_on: match self.fail_on {
                Threshold::Review => Verdict::Review,
                Threshold::Fail => Verdict::Fail,
            },
            require_paid_eligible: self.require_paid_eligible,
            verify_binary: self.verify_binary,
            baseline: self.baseline.as_deref().map(input::path),
        })?;
        match self.format {
            Format::Text => return Ok(out.show(&audit)),
            Format::Json => out.json(&audit),
            Format::Sarif => out.json(&sarif::Log::from(&audit)),
            Format::Baseline => return Ok(show_baseline(&audit, out)),
        }
        audit.remarks_after(out);
        Ok(audit.exit())
    }
}

fn show_baseline(audit: &addon::Audit, out: &Output) -> Exit {
    out.json(&audit.baseline());
    audit.errors.iter().for_each(|error| out.problem(error));
    let failing = audit
        .addons
        .iter()
        .filter(|one| one.report.verdict == Verdict::Fail);
    let names = text::list(failing.map(|one| printable(&one.report.name)));
    if !names.is_empty() {
        out.warning(&format!("this also accepts what makes these fail: {names}"));
    }
    if audit.errors.is_empty() {
        Exit::Done
    } else {
        Exit::BadInput
    }
}

/// With more add-ons than this, those that have no finding are only counted.
const MOST_LISTED: usize = 20;

impl Render for addon::Audit {
    fn text(&self) -> String {
        if self.addons.is_empty() && self.errors.is_empty() {
            return "No add-on is configured in the clients that handrail knows.".into();
        }
        let listed = self
            .addons
            .iter()
            .filter(|_| self.addons.len() <= MOST_LISTED);
        let mut parts = Vec::from_iter(listed.map(|Audited { file, report, .. }| {
            let verdict = name_of(report.verdict);
            format!(
                "{verdict:<7} {} ({}:{})",
                printable(&report.name),
                printable(file),
                report.line
            )
        }));
        parts.extend(by_finding(&self.addons));
        let accepted = self.addons.iter().map(|one| one.accepted.len()).sum();
        if accepted > 0 {
            parts.push(format!(
                "\nThe baseline accepts {}.",
                text::count(accepted, "finding")
            ));
        }
        if self.addons.len() > 1 {
            let tally = [Verdict::Pass, Verdict::Review, Verdict::Fail].map(|verdict| {
                let addons = self.addons.iter();
                let count = addons.filter(|one| one.report.verdict == verdict).count();
                format!("{count} {}", name_of(verdict))
            });
            let all = text::count(self.addons.len(), "add-on");
            parts.push(format!("\n{all}: {}", tally.join(", ")));
        }
        parts.join("\n").trim_start().into()
    }

    fn remarks_after(&self, out: &Output) {
        self.errors.iter().for_each(|error| out.problem(error));
        if !self.changed.is_empty() {
            let names = text::list(self.changed.iter().map(|name| printable(name)));
            out.note(&format!(
                "wired otherwise than when the baseline was made: {names}"
            ));
        }
        if !self.ineligible.is_empty() {
            out.warning(&format!(
                "not eligible, which takes a pass, a [capabilities] block and a sha256: {}",
                text::list(self.ineligible.iter().map(|name| printable(name)))
            ));
        }
    }
}

/// A paragraph for each code, with the worst last, where it stays on the screen.
fn by_finding(addons: &[Audited]) -> impl Iterator<Item = String> {
    let mut groups = BTreeMap::<_, (&Finding, String)>::new();
    for Audited { file, report, .. } in addons {
        for finding in &report.findings {
            let rank = (finding.fails, Reverse(finding.level), finding.code);
            let (_, places) = groups.entry(rank).or_insert((finding, String::new()));
            let name = printable(&report.name);
            *places += &format!(
                "\n  {}:{}: {name}: {}",
                printable(file),
                finding.line,
                finding.message
            );
        }
    }
    groups.into_values().map(|(finding, places)| {
        let mark = if finding.fails { " ✗" } else { "" };
        let level = name_of(finding.level);
        format!(
            "\n{level} {}{mark}: {}{places}\n  Fix: {}",
            finding.code, finding.summary, finding.fix
        )
    })
}
