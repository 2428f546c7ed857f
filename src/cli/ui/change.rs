//! Tells how a change, or work on handrail's own store, has ended.

use serde::Serialize;

use super::words::time_ahead;
use super::{Detail, Output, Render, preview};
use crate::core::api::{ChangeResult, Response, TaskResult};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text;
use crate::core::journal::{Operation, Outcome, Status, StepRecord};
use crate::core::pipeline::recovery::Recover;

impl Render for ChangeResult {
    fn remarks_before(&self, out: &Output) {
        if self.has_run_a_command() {
            let attempt = &self.change.attempt;
            out.advice(&[], &attempt.safety.unchecked);
            attempt.notes.iter().for_each(|note| out.note(note));
        }
    }

    fn text_in(&self, detail: Detail) -> String {
        match self.change.status {
            Status::Partial | Status::Failed => self.text(),
            _ if detail == Detail::Quiet
                && !(self.exit() == Exit::Blocked && self.has_run_a_command()) =>
            {
                String::new()
            }
            _ if is_shown_as_dry_run(&self.change) => {
                preview::plan("[DRY-RUN] Would execute:", &self.change, detail)
            }
            _ => self.text(),
        }
    }

    fn text(&self) -> String {
        let attempt = &self.change.attempt;
        let has_run = |step: &StepRecord| matches!(step.outcome, Outcome::Undone | Outcome::Failed);
        match self.change.status {
            Status::Blocked | Status::Failed if self.has_run_a_command() => {
                format!(
                    "{}\nAll that a checkpoint covers is as it was before. Anything else that it did stays.",
                    found(&self.change)
                )
            }
            Status::Blocked if !self.was_previewed() => preview::meaning(&self.change),
            Status::Unchanged if attempt.notes.is_empty() => "Nothing to do.".into(),
            Status::Unchanged if !attempt.lines.is_empty() => {
                format!(
                    "Nothing to do: the plan's {} would change nothing.",
                    text::count(attempt.lines.len(), "line")
                )
            }
            Status::Unchanged => format!("Nothing to do: {}", attempt.notes.join("\n  ")),
            Status::Applied | Status::Pending => applied(self),
            Status::Partial => leftovers(&self.change, &self.state.command()),
            Status::Failed if attempt.steps.iter().any(has_run) => {
                "\nWhatever had been done was undone: nothing has changed.".into()
            }
            _ => String::new(),
        }
    }

    fn remarks_after(&self, out: &Output) {
        if is_shown_as_dry_run(&self.change) && preview::has_commands(&self.change, out.detail()) {
            let contents = text::of_path(self.state.content_store().folder());
            let names_one =
                |command: &String| !command.starts_with('#') && command.contains(&contents);
            if self.commands().iter().any(names_one) {
                out.note(&format!(
                    "these commands can't be pasted, since only a live run fills {contents}"
                ));
            }
        }
        let has_findings =
            self.change.status != Status::Failed || !self.change.attempt.forced.is_empty();
        if has_findings && !self.was_previewed() {
            preview::show_findings(&self.change, false, out);
        }
        show_errors(&self.change, out);
    }
}

fn is_shown_as_dry_run(operation: &Operation) -> bool {
    operation.attempt.dry_run && matches!(operation.status, Status::Previewed | Status::Blocked)
}

fn show_errors(operation: &Operation, out: &Output) {
    let Some(error) = &operation.error else {
        return;
    };
    let blockers = &operation.attempt.safety.blockers;
    match operation.status {
        Status::Declined => out.refusal(error),
        Status::Blocked if blockers.contains(error) => {
            let forced = &operation.attempt.forced;
            let mut left = blockers
                .iter()
                .filter(|it| !forced.contains(&it.code.to_string()))
                .peekable();
            while let Some(blocker) = left.next() {
                // Blockers with one way out are given it once.
                let hint = blocker
                    .hint
                    .clone()
                    .filter(|_| left.peek().is_none_or(|next| next.hint != blocker.hint));
                out.problem(&Problem {
                    hint,
                    ..blocker.clone()
                });
            }
        }
        _ => out.problem(error),
    }
}

fn applied(result: &ChangeResult) -> String {
    let change = &result.change;
    let handrail = result.state.command();
    let id = change.short_id();
    let armed = change.checkpoint().zip(change.attempt.revert_at);
    let ending = if let Some((_, time)) = armed.filter(|_| result.has_run_a_command()) {
        format!(
            "It has ended, but its effect may be yet to come. All that has changed by then is undone {}.\n\
             To keep it, from a new connection: {handrail} keep {id}",
            time_ahead(time)
        )
    } else if let Some((step, time)) = armed {
        format!(
            "Recorded, and pending: all goes back to the checkpoint {} {}.\n\
             To keep what you do until then, from a new connection: {handrail} keep {id}",
            step.checkpoint.name,
            time_ahead(time)
        )
    } else if let Some(time) = change.attempt.revert_at {
        format!(
            "Applied, and pending: it will be undone {}.\n\
             To keep it, from a new connection: {handrail} keep {id}",
            time_ahead(time)
        )
    } else if change.attempt.name == Recover::NAME {
        "Recovered.".into()
    } else if change.is_rollback() {
        format!("Rolled back. To redo: {handrail} rollback operation {id}")
    } else {
        format!("Applied. To undo: {handrail} rollback operation {id}")
    };
    if result.has_run_a_command() {
        return format!("{}\n{ending}", found(change));
    }
    if result.is_as_previewed() || change.attempt.steps.is_empty() {
        return format!("\n{ending}");
    }
    let executed = preview::commands("The host had changed since the preview. Executed:", change);
    format!("\n{executed}\n\n{ending}")
}

/// What a command has done on the host itself.
fn found(operation: &Operation) -> String {
    let steps = operation
        .attempt
        .steps
        .iter()
        .filter(|it| it.step.as_checkpoint().is_none());
    let diffs = steps
        .clone()
        .filter_map(|step| Some(format!("\n{}\n", step.diff.as_ref()?)));
    let lines = String::from_iter(steps.map(|step| format!("\n  {}", step.description.summary)));
    let heading = (!lines.is_empty()).then(|| format!("\nThe command came to:{lines}\n"));
    diffs.chain(heading).collect()
}

/// What a failed undo left behind, and how to finish by hand.
pub fn leftovers(operation: &Operation, handrail: &str) -> String {
    let undo = format!("{handrail} rollback operation {}", operation.short_id());
    if operation.groups().len() > 1 && operation.left_to_do.is_empty() {
        return format!("\nApplied in part. To undo: {undo}");
    }
    let mut text = String::from("\nThe undo failed too. Still in effect:");
    for step in &operation.attempt.steps {
        if step.outcome.is_in_effect() {
            text += &format!("\n  {}", step.description.summary);
        }
    }
    if operation.left_to_do.is_empty() {
        return format!("{text}\n\nTo finish the undo: {undo}");
    }
    text += &format!("\n\nTo finish the undo, run `{undo}`, or:");
    for step in &operation.left_to_do {
        text += &format!("\n  {}", step.command);
    }
    text
}

/// What a task did to handrail's own store, as text.
pub trait RenderWork: Serialize {
    fn done(&self) -> String;
    /// What a dry run would have done.
    fn foreseen(&self) -> String;
}

impl<T: RenderWork> Render for TaskResult<T> {
    fn remarks_before(&self, out: &Output) {
        let findings = &self.ending.change.attempt.safety;
        if !self.ending.was_previewed() {
            out.advice(&findings.warnings, &findings.unchecked);
        }
    }

    fn text(&self) -> String {
        let change = &self.ending.change;
        match &self.work {
            None => String::new(),
            Some(_) if change.status == Status::Unchanged => {
                format!("Nothing to do: {}", change.attempt.notes.concat())
            }
            Some(work) if change.attempt.dry_run => format!("[DRY-RUN] {}", work.foreseen()),
            Some(work) => work.done(),
        }
    }

    fn remarks_after(&self, out: &Output) {
        show_errors(&self.ending.change, out);
    }
}
