//! `handrail compliance`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand, ValueHint};
use serde_json::{Value, json};

use super::global::Global;
use super::output::{self, Output};
use super::{one_of, prompt};
use crate::core::host::attributes::Attributes;
use crate::core::host::user::User;
use crate::core::host::{paths, writer};
use crate::core::ops::compliance::{
    Check, Facts, Finding, Framework, PLAN_HEADER, Verdict, plan_text,
};
use crate::core::problem::{Exit, Problem};
use crate::core::step::View;
use crate::core::tree::Tree;
use crate::core::{shell, text};

/// Check how well this host is hardened, and plan the fixes
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail compliance check --plan host.plan")]
pub struct Compliance {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Check the kernel, SSH, PAM, accounts, permissions, mounts, firewall and audit rules
    #[command(
        after_help = "It changes nothing, and exits 3 if a check fails. A pass is no certification.\n\nExample:\n  sudo handrail compliance check --framework pci-dss-v4 --plan host.plan"
    )]
    Check {
        /// Whose control numbers and thresholds to use
        #[arg(long, default_value = "baseline", ignore_case = true, value_parser = one_of(Framework::ALL, Framework::name))]
        framework: Framework,
        /// Write the fixes to this file, for `handrail apply`
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        plan: Option<PathBuf>,
    },
}

const VERDICTS: [(Verdict, &str); 4] = [
    (Verdict::Pass, "pass"),
    (Verdict::Fail, "FAIL"),
    (Verdict::NotApplicable, "not applicable"),
    (Verdict::CouldNotCheck, "could not check"),
];

impl Compliance {
    pub fn only_reads(&self) -> bool {
        matches!(self.action, Action::Check { plan: None, .. })
    }

    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let Action::Check { framework, plan } = self.action;
        global.require_no_change_flags("compliance check")?;
        let (pipeline, checks) = (global.pipeline(out)?, Check::all_for(framework));
        let report = |checks: Value| json!({ "framework": framework.name(), "dry_run": pipeline.dry_run, "checks": checks });
        if pipeline.dry_run {
            plan.iter().for_each(|path| {
                out.note(&format!(
                    "without --dry-run, the fixes would go to {}",
                    text::shown_path(path)
                ))
            });
            let rows = checks
                .iter()
                .map(|(check, control)| [check.id.clone(), (*control).into(), check.title.clone()]);
            out.result(
                || {
                    report(
                        checks
                            .iter()
                            .map(|(check, control)| described(check, control, None))
                            .collect(),
                    )
                },
                || {
                    format!(
                        "[DRY-RUN] Would check:\n{}",
                        output::table(["CHECK", "CONTROL", "TITLE"], rows)
                    )
                },
            );
            return Ok(Exit::Done);
        }

        let results = global.look_here("compliance check", |view| {
            let facts = Facts::of(view, framework);
            let results: Vec<_> = checks
                .iter()
                .map(|(check, _)| (check, check.run(&facts)))
                .collect();
            plan.iter().try_for_each(|path| {
                write_plan(path, &plan_text(framework, &results), pipeline.yes, view)
            })?;
            Ok(results)
        })?;
        let rows = || {
            checks
                .iter()
                .zip(&results)
                .map(|((check, control), (_, finding))| (check, *control, finding))
        };
        let count = |verdict| {
            results
                .iter()
                .filter(|(_, finding)| finding.verdict == verdict)
                .count()
        };
        out.result(
            || {
                report(
                    rows()
                        .map(|(check, control, finding)| described(check, control, Some(finding)))
                        .collect(),
                )
            },
            || {
                let totals = VERDICTS
                    .map(|(verdict, word)| format!("{} {}", count(verdict), word.to_lowercase()))
                    .join(", ");
                let next = match &plan {
                    Some(path) => format!(
                        "\nThe fixes are in {0}. Read it, then: sudo handrail apply {0}",
                        shell::quote(&text::of_path(path))
                    ),
                    None if count(Verdict::Fail) > 0 => {
                        "\nTo write the fixes as a plan, add: --plan FILE".into()
                    }
                    None => String::new(),
                };
                format!("{}\n\n{}: {totals}{next}", table(rows()), framework.name())
            },
        );
        let has_found =
            count(Verdict::Fail) > 0 || pipeline.strict && count(Verdict::CouldNotCheck) > 0;
        Ok(if has_found { Exit::Blocked } else { Exit::Done })
    }
}

fn commands(finding: &Finding) -> impl Iterator<Item = String> {
    finding
        .fix
        .iter()
        .map(|command| format!("handrail {command}"))
}

fn described(check: &Check, control: &str, finding: Option<&Finding>) -> Value {
    json!({
        "id": check.id,
        "title": check.title,
        "control": control,
        "status": finding.map(|finding| finding.verdict),
        "evidence": finding.map(|finding| &finding.evidence),
        "fix": finding.filter(|finding| !finding.fix.is_empty()).map(|finding| commands(finding).collect::<Vec<_>>().join(" && ")),
        "caution": finding.and_then(|finding| finding.caution.as_ref()),
    })
}

fn table<'r>(rows: impl Iterator<Item = (&'r Check, &'r str, &'r Finding)>) -> String {
    let lines = rows.flat_map(|(check, control, finding)| {
        let first = [
            VERDICTS[finding.verdict as usize].1.into(),
            check.id.clone(),
            control.into(),
            check.title.clone(),
        ];
        let fix = commands(finding)
            .map(|command| format!("fix: sudo {command}"))
            .chain(
                finding
                    .caution
                    .iter()
                    .map(|caution| format!("but: {caution}")),
            );
        let details = finding
            .evidence
            .split("; ")
            .map(String::from)
            .chain(fix)
            .map(|detail| {
                [
                    String::new(),
                    String::new(),
                    String::new(),
                    format!("  {detail}"),
                ]
            });
        [first].into_iter().chain(details)
    });
    output::table(["RESULT", "CHECK", "CONTROL", "TITLE AND EVIDENCE"], lines)
}

/// A plan is made to be edited, so one that is there is not replaced unasked. A new one is the invoking user's.
fn write_plan(path: &Path, plan: &str, yes: bool, view: &View) -> Result<(), Problem> {
    let failed = |error| paths::failure("write", path, &error);
    let resolved = paths::resolve(path).map_err(failed)?;
    let old = view.text_or_empty(&resolved)?;
    if !old.is_empty() && !old.starts_with(PLAN_HEADER) {
        return Err(Problem::invalid(format!(
            "{} exists, and is not a plan that handrail wrote",
            text::shown_path(path)
        ))
        .hint("name a new file"));
    } else if !yes && !old.is_empty() && old != plan {
        prompt::confirm(&format!("Replace {}?", text::shown_path(path)))
            .map_err(|refusal| refusal.within(format!("{} exists", text::shown_path(path))))?;
    }
    let attributes = view.attributes(&resolved)?.unwrap_or(Attributes {
        uid: User::invoking().uid,
        ..Attributes::for_new_file(0o600)
    });
    let bytes = text::encode(plan);
    writer::replace(
        &resolved,
        |file| file.write_all(&bytes).map(|()| bytes.len() as u64),
        &attributes,
    )
    .map_err(failed)
}
