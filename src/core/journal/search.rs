//! Finds operations by who made them, what they touched, how they ended, or any words in them.

use std::path::PathBuf;

use anyhow::Result;

use super::database::timestamp;
use super::{Filter, Journal, Operation, Status};
use crate::core::view::Resource;

/// What an operation has to match. What is empty here matches any.
#[derive(Default, PartialEq)]
pub struct Search {
    /// Whoever ran it, or the login behind them.
    pub user: Option<String>,
    /// The spellings of a file that it changes, or of a folder above one.
    pub file: Vec<PathBuf>,
    /// Any of these.
    pub statuses: Vec<Status>,
    /// In any letter case.
    pub text: Option<String>,
    pub without_dry_runs: bool,
}

impl Search {
    pub fn matches(&self, operation: &Operation) -> bool {
        let attempt = &operation.attempt;
        let origin = &attempt.origin;
        let is_by = |user: &String| attempt.user == *user || origin.login.as_ref() == Some(user);
        let is_wanted = |file: PathBuf| self.file.iter().any(|wanted| file.starts_with(wanted));
        let says = |wanted: &String| {
            let steps = attempt.steps.iter().map(|record| &record.description);
            let client = origin.client.map(|address| address.to_string());
            let mut texts = [&attempt.name]
                .into_iter()
                .chain(
                    [&origin.asked, &origin.reason, &origin.agent, &client]
                        .into_iter()
                        .flatten(),
                )
                .chain(
                    [&attempt.notes, &attempt.guarded, &attempt.meaning]
                        .into_iter()
                        .flatten(),
                )
                .chain(steps.flat_map(|step| [&step.summary, &step.command, &step.target]))
                .chain(attempt.commands.iter().map(|typed| &typed.command))
                .chain(operation.error.iter().map(|error| &error.message));
            let wanted = wanted.to_lowercase();
            texts.any(|text| text.to_lowercase().contains(&wanted))
        };
        !(self.without_dry_runs && attempt.dry_run)
            && (self.statuses.is_empty() || self.statuses.contains(&operation.status))
            && self.user.iter().all(is_by)
            && (self.file.is_empty()
                || operation
                    .resources()
                    .filter_map(Resource::into_file)
                    .any(is_wanted))
            && self.text.iter().all(says)
    }
}

impl Journal {
    /// Newest first.
    pub fn search(&self, filter: &Filter, search: &Search) -> Result<Vec<Operation>> {
        if *search == Search::default() {
            return self.operations(filter);
        }
        let sql = "SELECT id FROM operations WHERE time >= ? ORDER BY time DESC, seq DESC";
        let since = filter.since.map(timestamp).unwrap_or_default();
        let ids: Vec<String> = self.rows(sql, [since], |row| Ok(row.get(0)?))?;
        let all = ids.iter().map(|id| self.operation_or_stub(id));
        let found = all.filter(|loaded| loaded.iter().all(|operation| search.matches(operation)));
        found
            .take(filter.limit.map_or(usize::MAX, |limit| limit as usize))
            .collect()
    }
}
