//! `handrail compliance`

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};

use crate::cli::parse::one_of;
use crate::cli::request::Request;
use crate::cli::ui::{Detail, Output, Render, table};
use crate::core::api::compliance::{self, Assessed, Assessment, CheckRequest};
use crate::core::base::{shell, text};
use crate::core::inspect::compliance::{Framework, Verdict};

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
        after_help = "It changes nothing, and exits 3 if a check fails. A pass is no \
            certification.\n\nExample:\n  \
            sudo handrail compliance check --framework pci-dss-v4 --plan host.plan"
    )]
    Check {
        /// Whose control numbers and thresholds to use
        #[arg(
            long,
            default_value = "baseline",
            ignore_case = true,
            value_parser = one_of(Framework::ALL, Framework::name)
        )]
        framework: Framework,
        /// Write the fixes to this file, for `handrail apply`
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        plan: Option<PathBuf>,
        /// List only the checks that fail
        #[arg(long, alias = "failures", alias = "only-failures")]
        failed: bool,
    },
}

const VERDICTS: [(Verdict, &str); 5] = [
    (Verdict::Pass, "pass"),
    (Verdict::Fail, "FAIL"),
    (Verdict::NotApplicable, "not applicable"),
    (Verdict::CouldNotCheck, "could not check"),
    (Verdict::Waived, "waived"),
];

impl Compliance {
    pub fn only_reads(&self) -> bool {
        matches!(self.action, Action::Check { plan: None, .. })
    }

    pub fn request(self) -> Request {
        let Action::Check {
            framework,
            plan,
            failed,
        } = self.action;
        Request::custom(move |context, out| {
            let only_failed = failed || out.detail() == Detail::Quiet && !out.is_json();
            Ok(out.show(&compliance::check(
                context,
                CheckRequest {
                    framework,
                    plan,
                    only_failed,
                },
            )?))
        })
    }
}

impl Render for Assessment {
    fn remarks_before(&self, out: &Output) {
        if let Some(path) = self.plan.as_ref().filter(|_| self.dry_run) {
            let path = text::shown_path(path);
            out.note(&format!("without --dry-run, the fixes would go to {path}"));
        }
    }

    fn text(&self) -> String {
        if self.dry_run {
            let checks = self.checks.iter();
            let rows = checks.map(|one| [one.id.clone(), one.control.into(), one.title.clone()]);
            let table = table(["CHECK", "CONTROL", "TITLE"], rows);
            return format!("[DRY-RUN] Would check:\n{table}");
        }
        let header = ["RESULT", "CHECK", "CONTROL", "TITLE AND EVIDENCE"];
        let table = table(header, self.checks.iter().flat_map(rows));
        let counted = VERDICTS
            .iter()
            .filter(|(verdict, _)| *verdict != Verdict::Waived || self.count(*verdict) > 0);
        let totals = counted
            .map(|(verdict, word)| format!("{} {}", self.count(*verdict), word.to_lowercase()));
        let totals = Vec::from_iter(totals).join(", ");
        let table = if self.checks.is_empty() {
            String::new()
        } else {
            format!("{table}\n\n")
        };
        let next = match &self.plan {
            Some(path) => format!(
                "\nThe fixes are in {0}. Read it, then: sudo handrail apply {0}",
                shell::quote(&text::of_path(path))
            ),
            None if self.count(Verdict::Fail) > 0 => {
                "\nTo write the fixes as a plan, add: --plan FILE".into()
            }
            None => String::new(),
        };
        format!("{table}{}: {totals}{next}", self.framework)
    }
}

fn rows(check: &Assessed) -> Vec<[String; 4]> {
    let verdict = check.status.map(|verdict| VERDICTS[verdict as usize].1);
    let mut rows = vec![[
        verdict.unwrap_or_default().into(),
        check.id.clone(),
        check.control.into(),
        check.title.clone(),
    ]];
    let mut add = |detail: String| rows.push(["".into(), "".into(), "".into(), detail]);
    for evidence in check.evidence.iter().flat_map(|all| all.split("; ")) {
        add(format!("  {evidence}"));
    }
    for command in &check.fix {
        add(format!("  fix: sudo {command}"));
    }
    if let Some(reason) = &check.waiver {
        add(format!("  waived: {reason}"));
    }
    if let Some(caution) = &check.caution {
        add(format!("  but: {caution}"));
    }
    rows
}
