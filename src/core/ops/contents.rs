//! Finds and removes the files in the store's `contents` that no undo needs.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::core::base::text;
use crate::core::host::fs::paths;
use crate::core::journal::{Journal, Operation, Tickets};
use crate::core::step::Step;
use crate::core::step::file::is_private;
use crate::core::store::{Content, StateFolder};

/// Those stored before `before` that nothing needs, once the operations and checkpoints in `going` are
/// dropped.
pub fn unneeded(
    journal: &Journal,
    state: &StateFolder,
    before: DateTime<Utc>,
    going: &HashSet<String>,
    warnings: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    let mut old = state.content_store().stored_before(before)?;
    if old.is_empty() {
        return Ok(old);
    }
    let mut needed = HashSet::new();
    let (checkpoints, damaged) = state.content_store().checkpoints().all()?;
    if let Some(fault) = damaged.first() {
        warnings.push(format!("keeping all stored contents, since {fault}"));
        return Ok(Vec::new());
    }
    for checkpoint in checkpoints.iter().filter(|it| !going.contains(&it.name)) {
        add_hashes(&serde_json::to_value(checkpoint)?, &mut needed);
    }
    let tickets = Tickets::of(state).open();
    let timed = tickets.into_iter().map(|ticket| ticket.operation);
    for operation in journal.unsettled()?.into_iter().chain(timed) {
        add_needs(&operation, false, &mut needed)?;
    }
    // One that is rolled back counts too, since it can be redone and then undone again.
    for id in journal.that_left_changes()? {
        if going.contains(&id) {
            continue;
        }
        let operation = journal.operation_or_stub(&id)?;
        if operation.is_damaged {
            let fault = operation.attempt.notes.concat();
            warnings.push(format!("keeping all stored contents, since {fault}"));
            return Ok(Vec::new());
        }
        add_needs(&operation, true, &mut needed)?;
    }
    old.retain(|path| path.file_name().is_some_and(|name| !needed.contains(name)));
    Ok(old)
}

fn add_needs(
    operation: &Operation,
    is_settled: bool,
    needed: &mut HashSet<OsString>,
) -> Result<()> {
    add_hashes(
        &serde_json::to_value(&operation.attempt.configured)?,
        needed,
    );
    for record in &operation.attempt.steps {
        add_copies(&record.step, needed);
        // A recovery, or an undo that is merged with later changes, starts from what it wrote.
        let is_needed = |step: &&Step| match step {
            Step::File(file) if is_settled => {
                let (path, [_, written]) = file.states();
                operation.rolled_back_by.is_none()
                    && !written.is_some_and(|it| is_private(path, it))
            }
            _ => !is_settled,
        };
        let written = record.step.flattened().into_iter().filter(is_needed);
        written
            .flat_map(|step| step.inverse())
            .for_each(|undo| add_copies(&undo, needed));
        add_hashes(&serde_json::to_value(&record.step)?, needed);
    }
    Ok(())
}

fn add_copies(step: &Step, needed: &mut HashSet<OsString>) {
    let copies = step.backups();
    needed.extend(
        copies
            .iter()
            .filter_map(|copy| Some(copy.file_name()?.into())),
    );
}

/// Whatever a step of any kind names by its hash, such as a rule set. A file's `content` is the
/// exception: an undo gets a file's bytes from its backup.
fn add_hashes(value: &Value, needed: &mut HashSet<OsString>) {
    match value {
        Value::String(word) => needed.extend(Content::parse(word).map(|hash| hash.short().into())),
        Value::Array(items) => items.iter().for_each(|item| add_hashes(item, needed)),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| *name != "content")
            .for_each(|(_, field)| add_hashes(field, needed)),
        _ => {}
    }
}

pub fn remove(contents: &[PathBuf]) -> Result<()> {
    for path in contents {
        if let Err(error) = std::fs::remove_file(path)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(paths::failure("remove", path, &error).into());
        }
    }
    Ok(())
}

/// Adds how many `contents` there are to `amount`, if there are any.
pub fn and_these(amount: String, contents: &[PathBuf]) -> String {
    if contents.is_empty() {
        return amount;
    }
    let files = text::count(contents.len(), "stored file");
    format!("{amount} and {files} that no undo needs")
}
