//! Findings that someone has read and accepted, for as long as the add-on's wiring stays the same.

use serde::{Deserialize, Serialize};

use super::finding::PIN_MISMATCH;
use super::{Finding, Level, Report, Verdict};
use crate::core::base::problem::Problem;

/// The contents of a baseline's file.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    pub accepted: Vec<Accepted>,
}

/// What is accepted of one add-on.
#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub name: String,
    /// For people. An add-on that moves to another file stays accepted.
    #[serde(default)]
    pub file: String,
    pub wiring: String,
    pub codes: Vec<String>,
}

impl Baseline {
    pub fn read(text: &str) -> Result<Self, Problem> {
        let parsed = serde_json::from_str(text).map_err(|error| {
            Problem::invalid(format!(
                "it is not a baseline: line {} is not as expected",
                error.line()
            ))
            .hint("make one with: handrail addon audit PATH --format baseline")
        });
        parsed.map(|mut baseline: Self| {
            baseline
                .accepted
                .sort_by(|one, other| one.name.cmp(&other.name));
            baseline
        })
    }

    /// The entries for add-ons of this name.
    pub fn of(&self, name: &str) -> &[Accepted] {
        let start = self
            .accepted
            .partition_point(|entry| entry.name.as_str() < name);
        let rest = &self.accepted[start..];
        &rest[..rest.partition_point(|entry| entry.name == name)]
    }

    /// Takes the accepted findings out of `report`, and gives their codes.
    pub fn excuse(&self, report: &mut Report, wiring: &str) -> Vec<&'static str> {
        let entries = Vec::from_iter(
            self.of(&report.name)
                .iter()
                .filter(|entry| entry.wiring == wiring),
        );
        let is_accepted = |finding: &mut Finding| {
            finding.can_be_accepted()
                && entries
                    .iter()
                    .any(|entry| entry.codes.iter().any(|code| code == finding.code))
        };
        let codes = report
            .findings
            .extract_if(.., is_accepted)
            .map(|finding| finding.code)
            .collect();
        report.verdict = Verdict::of(&report.findings);
        codes
    }
}

impl Finding {
    /// A program that is not the pinned one has changed, though its wiring has not.
    pub(crate) fn can_be_accepted(&self) -> bool {
        self.level != Level::Info && self.code != PIN_MISMATCH.code
    }
}
