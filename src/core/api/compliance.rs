//! `compliance check`: how well this host is hardened, and a plan of the fixes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::{Context, Response, exit_of_check};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text;
use crate::core::base::tree::Tree;
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::fs::{paths, writer};
use crate::core::host::system::user::User;
use crate::core::inspect::compliance::{
    Check, Facts, Finding, Framework, PLAN_HEADER, Verdict, plan_text,
};
use crate::core::settings::Config;
use crate::core::view::View;

/// What to check against.
pub struct CheckRequest {
    /// Whose control numbers and thresholds to use.
    pub framework: Framework,
    /// A file to write the fixes to.
    pub plan: Option<PathBuf>,
    /// Whether to leave out the checks that don't fail it.
    pub only_failed: bool,
}

/// The checks of one framework.
#[derive(Serialize)]
pub struct Assessment {
    pub framework: &'static str,
    /// A dry run only names the checks.
    pub dry_run: bool,
    pub checks: Vec<Assessed>,
    /// The file that the fixes are in, or would be in.
    #[serde(skip)]
    pub plan: Option<PathBuf>,
    /// Of all the checks, those that are left out too.
    #[serde(skip)]
    verdicts: Vec<Verdict>,
    #[serde(skip)]
    is_strict: bool,
}

/// One check, and what it found.
#[derive(Serialize)]
pub struct Assessed {
    pub id: String,
    pub title: String,
    /// The framework's number for it.
    pub control: &'static str,
    /// `None` in a dry run.
    pub status: Option<Verdict>,
    /// What was read.
    pub evidence: Option<String>,
    /// The commands that fix it. They serialise as one line for a shell.
    #[serde(serialize_with = "as_one_line")]
    pub fix: Vec<String>,
    /// What the fix may break.
    pub caution: Option<String>,
    /// The config's reason, if it is waived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<String>,
}

fn as_one_line<S: Serializer>(commands: &[String], to: S) -> Result<S::Ok, S::Error> {
    let line = (!commands.is_empty()).then(|| commands.join(" && "));
    line.serialize(to)
}

impl Assessment {
    /// How many checks came to `verdict`.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.verdicts.iter().filter(|&&own| own == verdict).count()
    }

    /// Whether `check` makes the exit code 3.
    pub fn is_failed_by(&self, check: &Assessed) -> bool {
        check.status == Some(Verdict::Fail)
            || self.is_strict && check.status == Some(Verdict::CouldNotCheck)
    }
}

impl Response for Assessment {
    fn exit(&self) -> Exit {
        exit_of_check(self.checks.iter().any(|check| self.is_failed_by(check)))
    }
}

/// Runs every check. It changes nothing but the plan's file.
pub fn check(context: &Context, request: CheckRequest) -> Result<Assessment> {
    let CheckRequest {
        framework,
        plan,
        only_failed,
    } = request;
    context.require_no_change_options("compliance check")?;
    let dry_run = context.pipeline()?.dry_run;
    let checks = Check::all_for(framework);
    let waivers = waivers(context)?;
    let waiver = |check: &Check| waivers.get(&check.id.to_lowercase());
    let mut results = Vec::new();
    if !dry_run {
        context.look_here("compliance check", |view| {
            let facts = Facts::of(view, framework);
            for (check, _) in &checks {
                let mut finding = check.run(&facts);
                if waiver(check).is_some()
                    && matches!(finding.verdict, Verdict::Fail | Verdict::CouldNotCheck)
                {
                    finding.verdict = Verdict::Waived;
                    finding.fix.clear();
                    finding.caution = None;
                }
                results.push((check, finding));
            }
            if let Some(path) = &plan {
                write_plan(context, path, &plan_text(framework, &results), view)?;
            }
            Ok(())
        })?;
    }
    let mut findings = results.iter().map(|(_, finding)| finding);
    let checks = checks
        .iter()
        .map(|(check, control)| assessed(check, control, findings.next(), waiver(check)));
    let checks = Vec::from_iter(checks);
    let mut assessment = Assessment {
        framework: framework.name(),
        dry_run,
        verdicts: checks.iter().filter_map(|check| check.status).collect(),
        checks: Vec::new(),
        plan,
        is_strict: context.options.strict,
    };
    let is_listed = |check: &Assessed| dry_run || !only_failed || assessment.is_failed_by(check);
    assessment.checks = checks.into_iter().filter(is_listed).collect();
    Ok(assessment)
}

fn waivers(context: &Context) -> Result<BTreeMap<String, String>> {
    let waivers = Config::standing()?.waivers;
    let is_a_check = |id: &str| {
        let mut all = Framework::ALL.into_iter().flat_map(Check::all_for);
        all.any(|(check, _)| check.id.eq_ignore_ascii_case(id))
    };
    for id in waivers.keys().filter(|id| !is_a_check(id)) {
        context.caller.warning(&format!(
            "the config waives {}, which is no check",
            text::quoted(id)
        ));
    }
    Ok(waivers)
}

fn assessed(
    check: &Check,
    control: &'static str,
    finding: Option<&Finding>,
    waiver: Option<&String>,
) -> Assessed {
    let fix = finding.iter().flat_map(|finding| &finding.fix);
    Assessed {
        id: check.id.clone(),
        title: check.title.clone(),
        control,
        status: finding.map(|finding| finding.verdict),
        evidence: finding.map(|finding| finding.evidence.clone()),
        fix: fix.map(|command| format!("handrail {command}")).collect(),
        caution: finding.and_then(|finding| finding.caution.clone()),
        waiver: waiver
            .filter(|_| finding.is_some_and(|it| it.verdict == Verdict::Waived))
            .cloned(),
    }
}

/// A plan is made to be edited, so one that is there is not replaced unasked.
/// A new one is the invoking user's.
fn write_plan(context: &Context, path: &Path, plan: &str, view: &View) -> Result<(), Problem> {
    let failed = |error| paths::failure("write", path, &error);
    let shown = text::shown_path(path);
    let resolved = paths::resolve(path).map_err(failed)?;
    let old = view.text_or_empty(&resolved)?;
    if !old.is_empty() && !old.starts_with(PLAN_HEADER) {
        let message = format!("{shown} exists, and is not a plan that handrail wrote");
        return Err(Problem::invalid(message).hint("name a new file"));
    }
    if !context.options.yes && !old.is_empty() && old != plan {
        let answer = context.caller.confirm(&format!("Replace {shown}?"));
        answer.map_err(|refusal| refusal.within(format!("{shown} exists")))?;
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
