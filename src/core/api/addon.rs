//! `addon audit`: judges MCP add-ons by how they are wired. To pin one is a change.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::{Response, exit_of_check};
use crate::core::base::problem::{Exit, Problem};
use crate::core::host::fs::files;
use crate::core::host::system::user::User;
use crate::core::inspect::addons::{Audited, Auditor, installed};
use crate::core::model::addon::{Accepted, Baseline, Verdict};
use crate::core::ops::addon::pin::LARGEST_FILE;

/// What to audit, and what counts as a failure.
pub struct AuditRequest {
    pub sources: Vec<Source>,
    /// Whether to audit the configs of the user's own MCP clients too.
    pub installed: bool,
    /// The mildest verdict that fails the audit.
    pub fail_on: Verdict,
    /// Whether each must also declare coherent capabilities, and be pinned.
    pub require_paid_eligible: bool,
    /// Whether to hash each pinned program.
    pub verify_binary: bool,
    /// The file of accepted findings.
    pub baseline: Option<PathBuf>,
}

/// A manifest, a registry, a client's config, or a folder to search.
pub struct Source {
    pub path: PathBuf,
    /// What the result calls it.
    pub name: PathBuf,
}

/// The verdict on each add-on that was found.
#[derive(Serialize)]
pub struct Audit {
    pub addons: Vec<Audited>,
    /// The first of `errors`, where other commands have theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
    /// What could not be read, or held no add-on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Problem>,
    /// The names of those that had to be eligible, and are not.
    #[serde(skip)]
    pub ineligible: Vec<String>,
    /// The names of those that the baseline knows with another wiring.
    #[serde(skip)]
    pub changed: Vec<String>,
    #[serde(skip)]
    fail_on: Verdict,
}

impl Response for Audit {
    fn exit(&self) -> Exit {
        if !self.errors.is_empty() {
            return Exit::BadInput;
        }
        let fails = |one: &Audited| one.report.verdict >= self.fail_on;
        exit_of_check(self.addons.iter().any(fails) || !self.ineligible.is_empty())
    }
}

/// Audits add-ons without running any. A file that can't be read doesn't stop the others.
pub fn audit(request: &AuditRequest) -> Result<Audit, Problem> {
    let read = |path: &PathBuf| {
        let text = files::read_named_up_to(path, LARGEST_FILE)?;
        Baseline::read(&text).map_err(|problem| problem.within(path.display()))
    };
    let mut auditor = Auditor {
        baseline: request
            .baseline
            .as_ref()
            .map(read)
            .transpose()?
            .unwrap_or_default(),
        verifies_binary: request.verify_binary,
        ..Auditor::default()
    };
    for source in &request.sources {
        auditor.take_named(&source.path, &source.name);
    }
    if request.installed {
        for path in installed(&User::invoking()) {
            auditor.take_found(&path);
        }
    }
    let reports = auditor.audited.iter().map(|one| &one.report);
    let ineligible = reports
        .filter(|report| request.require_paid_eligible && !report.paid_eligible)
        .map(|report| report.name.clone());
    let has_changed = |one: &&Audited| {
        let entries = auditor.baseline.of(&one.report.name);
        entries.iter().any(|entry| entry.file == one.file)
            && entries.iter().all(|entry| entry.wiring != one.wiring)
    };
    Ok(Audit {
        changed: auditor
            .audited
            .iter()
            .filter(has_changed)
            .map(|one| one.report.name.clone())
            .collect(),
        ineligible: ineligible.collect(),
        addons: auditor.audited,
        error: auditor.errors.first().cloned(),
        errors: auditor.errors,
        fail_on: request.fail_on,
    })
}

impl Audit {
    /// The baseline that accepts all that was found.
    pub fn baseline(&self) -> Baseline {
        let entries = self.addons.iter().map(|one| {
            let found = one
                .report
                .findings
                .iter()
                .filter(|finding| finding.can_be_accepted());
            let codes = BTreeSet::from_iter(
                found
                    .map(|finding| finding.code)
                    .chain(one.accepted.iter().copied()),
            );
            Accepted {
                name: one.report.name.clone(),
                file: one.file.clone(),
                wiring: one.wiring.clone(),
                codes: codes.into_iter().map(Into::into).collect(),
            }
        });
        Baseline {
            accepted: entries.filter(|entry| !entry.codes.is_empty()).collect(),
        }
    }
}
