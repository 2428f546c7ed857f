//! Sends a chore down the pipeline, and tells the user how it went.

use anyhow::Result;
use serde_json::Value;

use super::global::Global;
use super::output::Output;
use super::{change, json, prompt};
use crate::core::pipeline::{Chore, Operator};
use crate::core::problem::{Exit, Problem};
use crate::core::store::{Operation, Status};

/// `report` gives the JSON keys and the text for what the chore did, or in a dry run would do.
pub fn run<C: Chore>(
    mut chore: C,
    global: &Global,
    out: &Output,
    report: impl FnOnce(&C, bool) -> (Value, String),
) -> Result<Exit> {
    let mut terminal = Terminal {
        out,
        has_warned: false,
    };
    let operation = global.pipeline(out)?.run_chore(&mut chore, &mut terminal)?;
    if !terminal.has_warned {
        change::show_advice(&operation.attempt.safety, out);
    }
    let mut whole = json::change(&operation);
    if let Some(error) = &operation.error {
        if error.hint.is_none() && operation.status == Status::Declined {
            out.note(&error.message)
        } else {
            out.problem(error)
        }
    } else {
        let (keys, text) = report(&chore, operation.attempt.dry_run);
        keys.as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| whole[key] = value.clone());
        out.say(&if operation.status == Status::Unchanged {
            format!("Nothing to do: {}", operation.attempt.notes.concat())
        } else {
            text
        });
    }
    out.result(|| whole, String::new);
    Ok(change::exit_for(operation.status))
}

struct Terminal<'o> {
    out: &'o Output,
    has_warned: bool,
}

impl Operator for Terminal<'_> {
    fn preview(&mut self, operation: &Operation, _: bool) {
        change::show_advice(&operation.attempt.safety, self.out);
        self.has_warned = true;
        self.out
            .show_to_the_terminal(&format!("Will {}.", operation.attempt.notes.concat()));
    }

    fn confirm(&mut self) -> Result<(), Problem> {
        prompt::confirm("Go on?")
    }

    fn tell(&mut self, message: &str) {
        self.out.warning(message);
    }
}
