//! Shows what is about to be done, or what a dry run would do.

use console::Color;
use indexmap::IndexSet;

use super::Output;
use crate::core::api::Preview;
use crate::core::api::cmdfilter::Script;
use crate::core::base::text::{self, printable};
use crate::core::journal::{Operation, Status};
use crate::core::model::cmdfilter::DeviceType;
use crate::core::pipeline::line_name;

pub fn show(preview: Preview, out: &Output) {
    match preview {
        Preview::Change {
            operation,
            will_ask,
        } => show_change(operation, will_ask, out),
        Preview::Task(operation) => {
            let findings = &operation.attempt.safety;
            out.advice(&findings.warnings, &findings.unchecked);
            out.show_to_the_terminal(&format!("Will {}.", operation.attempt.notes.concat()));
        }
        Preview::Scripts(all) => out.show_to_the_terminal(&scripts("Will send to", all)),
    }
}

fn show_change(operation: &Operation, will_ask: bool, out: &Output) {
    let show = if will_ask {
        Output::show_to_the_terminal
    } else {
        Output::say
    };
    let preview = diffs_and_commands("Will execute:", operation);
    // A plan fills many screens, and the last is the one that is read.
    if let Some(summary) = summary(operation) {
        show(out, &format!("{preview}\n\n{summary}"));
        show_findings(operation, out);
    } else {
        show_findings(operation, out);
        show(out, &preview);
    }
}

/// Says what the checks found, apart from the blockers that stop the change.
pub fn show_findings(operation: &Operation, out: &Output) {
    let attempt = &operation.attempt;
    out.advice(&attempt.safety.warnings, &attempt.safety.unchecked);
    for blocker in &attempt.safety.blockers {
        if attempt.forced.contains(&blocker.code.to_string()) {
            let text = format!("going past {}: {}", blocker.code, blocker.with_diff());
            out.remark("Forced:", Color::Red, &text);
        }
    }
    if operation.status != Status::Unchanged {
        attempt.notes.iter().for_each(|note| out.note(note));
    }
}

/// What guarded commands come to.
pub fn meaning(operation: &Operation) -> String {
    let lines = operation.attempt.meaning.iter();
    Vec::from_iter(lines.map(|line| format!("Would {line}"))).join("\n")
}

pub fn diffs_and_commands(heading: &str, operation: &Operation) -> String {
    let steps = operation.attempt.steps.iter();
    let diffs = steps.filter_map(|step| step.diff.as_ref());
    [&meaning(operation)]
        .into_iter()
        .chain(diffs)
        .filter(|diff| !diff.is_empty())
        .map(|diff| format!("{diff}\n\n"))
        .chain([commands(heading, operation)])
        .collect()
}

/// For a plan file, what each line changes.
fn summary(operation: &Operation) -> Option<String> {
    let steps = &operation.attempt.steps;
    let mut summary = format!("In {}, this changes:", text::count(steps.len(), "step"));
    for of_line in steps.chunk_by(|one, next| one.line == next.line) {
        let line = line_name(of_line[0].line?);
        let targets = IndexSet::<_>::from_iter(of_line.iter().map(|step| &step.description.target));
        summary += &format!("\n  {line}: {}", text::list(targets));
    }
    Some(summary)
}

/// The steps as shell commands, and then those that undo them.
pub fn commands(heading: &str, operation: &Operation) -> String {
    let steps = &operation.attempt.steps;
    if steps.is_empty() {
        return String::new();
    }
    let mut text = heading.to_owned();
    for of_line in steps.chunk_by(|one, next| one.line == next.line) {
        if let Some(line) = of_line[0].line {
            text += &format!("\n  # {}", line_name(line));
        }
        for step in of_line {
            text += &indented(&step.description.command);
        }
    }
    let plural = if steps.len() > 1 { "s" } else { "" };
    text += &format!("\n\nRollback command{plural}:");
    let unknown = "# unknown, since what this replaces could not be read";
    for step in steps.iter().rev() {
        text += &indented(step.rollback_command.as_deref().unwrap_or(unknown));
    }
    text
}

/// Audit rules come by the dozen, so each gets a line. None holds a space that could mislead this.
fn indented(command: &str) -> String {
    if command.starts_with("sudo auditctl ") {
        format!("\n  {}", command.replace(" && sudo ", " &&\n    sudo "))
    } else {
        format!("\n  {command}")
    }
}

/// What each console gets, and what is held back from it.
pub fn scripts(heading: &str, scripts: &[Script]) -> String {
    let mut parts = Vec::new();
    for script in scripts {
        let name = printable(&script.device_name);
        let kind = script.device_type.map_or("no type", DeviceType::name);
        let mut part = format!("{heading} {name} ({}, {kind}):", script.address);
        for line in &script.lines {
            part += &format!("\n  {line}");
        }
        for command in &script.blocked {
            part += &format!("\n  (blocked: {})", printable(command));
        }
        parts.push(part);
    }
    parts.join("\n\n")
}
