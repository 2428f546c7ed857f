//! Shows what is about to be done, or what a dry run would do.

use console::Color;
use indexmap::{IndexMap, IndexSet};

use super::{Detail, Output};
use crate::core::api::Preview;
use crate::core::api::cmdfilter::Script;
use crate::core::base::text::{self, printable};
use crate::core::journal::{Operation, Status, StepRecord};
use crate::core::model::cmdfilter::DeviceType;
use crate::core::pipeline::line_name;

/// A preview of more lines than this is abridged, so that it fits a screen with its findings.
const MOST_LINES: usize = 48;
const LINE_WIDTH: usize = 120;
/// An abridged one still has its commands, if they are this few.
const MOST_COMMAND_LINES: usize = 20;
const MOST_STEPS_NAMED: usize = 20;

/// Gives the operation back if there is more to show of it.
pub fn show<'p>(preview: Preview<'p>, out: &Output) -> Option<&'p Operation> {
    match preview {
        Preview::Change {
            operation,
            will_ask,
        } => {
            show_change(operation, will_ask, out.detail(), out);
            let is_abridged = will_ask && out.detail() != Detail::Verbose && is_long(operation);
            return is_abridged.then_some(operation);
        }
        Preview::Task(operation) => {
            out.show_to_the_terminal(&format!("Will {}.", operation.attempt.notes.concat()));
            let findings = &operation.attempt.safety;
            out.advice_however_quiet(&findings.warnings, &findings.unchecked);
        }
        Preview::Scripts(all) => out.show_to_the_terminal(&scripts("Will send to", all)),
    }
    None
}

pub fn show_change(operation: &Operation, will_ask: bool, detail: Detail, out: &Output) {
    if will_ask {
        out.show_to_the_terminal(&plan("Will execute:", operation, detail));
    } else if detail != Detail::Quiet {
        out.say(&plan("Will execute:", operation, detail));
    }
    // Last, where they stay on the screen.
    show_findings(operation, will_ask, out);
}

/// Says what the checks found, apart from the blockers that stop the change.
pub fn show_findings(operation: &Operation, will_ask: bool, out: &Output) {
    let attempt = &operation.attempt;
    if operation.status != Status::Unchanged {
        merged(&attempt.notes)
            .iter()
            .for_each(|note| out.note(note));
    }
    let advise = if will_ask {
        Output::advice_however_quiet
    } else {
        Output::advice
    };
    advise(
        out,
        &merged(&attempt.safety.warnings),
        &merged(&attempt.safety.unchecked),
    );
    for blocker in &attempt.safety.blockers {
        if attempt.forced.contains(&blocker.code.to_string()) {
            let text = format!("going past {}: {}", blocker.code, blocker.with_diff());
            out.remark("Forced:", Color::Red, &text);
        }
    }
}

/// What is said of several lines of a plan is said once.
fn merged(remarks: &[String]) -> Vec<String> {
    let mut lines_of = IndexMap::<&str, Vec<&str>>::new();
    for remark in remarks {
        let numbered = remark
            .strip_prefix("line ")
            .and_then(|rest| rest.split_once(": "));
        match numbered.filter(|(number, _)| number.parse::<usize>().is_ok()) {
            Some((number, text)) => lines_of.entry(text).or_default().push(number),
            None => _ = lines_of.entry(remark).or_default(),
        }
    }
    let joined = |(text, numbers): (&str, Vec<&str>)| match numbers[..] {
        [] => text.into(),
        [only] => format!("line {only}: {text}"),
        _ => format!(
            "lines {}: {text}",
            text::few(numbers.into_iter().map(Into::into), 8)
        ),
    };
    lines_of.into_iter().map(joined).collect()
}

/// What guarded commands or a rollback come to.
pub fn meaning(operation: &Operation) -> String {
    let lines = operation.attempt.meaning.iter();
    Vec::from_iter(lines.map(|line| format!("Would {line}"))).join("\n")
}

/// Every diff and command, or if that is long, a line for each thing that was asked.
pub fn plan(heading: &str, operation: &Operation, detail: Detail) -> String {
    let steps = &operation.attempt.steps;
    let commands = commands(heading, operation);
    let parts = if detail == Detail::Verbose || !is_long(operation) {
        let diffs = steps.iter().filter_map(|step| step.diff.clone());
        Vec::from_iter(diffs.chain([commands]))
    } else if has_commands(operation, detail) {
        vec![
            format!("In short:{}", outline(operation)),
            commands,
            total(operation),
        ]
    } else {
        vec![format!("{heading}{}", outline(operation)), total(operation)]
    };
    let all = [meaning(operation)].into_iter().chain(parts);
    Vec::from_iter(all.filter(|part| !part.is_empty())).join("\n\n")
}

/// Whether [`plan`] shows them.
pub fn has_commands(operation: &Operation, detail: Detail) -> bool {
    detail == Detail::Verbose
        || !is_long(operation)
        || height(&commands("", operation)) <= MOST_COMMAND_LINES
}

fn is_long(operation: &Operation) -> bool {
    let steps = operation.attempt.steps.iter();
    let texts = steps.flat_map(|step| {
        [
            step.diff.as_ref(),
            Some(&step.description.command),
            step.rollback_command.as_ref(),
        ]
    });
    texts.flatten().map(|text| height(text)).sum::<usize>() > MOST_LINES
}

/// How many rows of a screen it takes.
fn height(text: &str) -> usize {
    text.lines().map(|line| line.len() / LINE_WIDTH + 1).sum()
}

/// Each line of a plan file that changes something, or else each step.
fn outline(operation: &Operation) -> String {
    let attempt = &operation.attempt;
    let of_line = |steps: &[StepRecord]| {
        let number = steps[0].line?;
        let asked = console::truncate_str(attempt.lines.get(&number)?, LINE_WIDTH - 30, "…");
        Some(format!(
            "\n  {}: {asked}{}",
            line_name(number),
            size_of_diffs(steps)
        ))
    };
    let lines = attempt.steps.chunk_by(|one, next| one.line == next.line);
    lines
        .map(of_line)
        .collect::<Option<_>>()
        .unwrap_or_else(|| {
            let named = attempt.steps.chunks(1).take(MOST_STEPS_NAMED);
            let named = named
                .map(|step| format!("\n  {}{}", step[0].description.summary, size_of_diffs(step)));
            let rest = attempt.steps.len().saturating_sub(MOST_STEPS_NAMED);
            named
                .chain((rest > 0).then(|| format!("\n  and {rest} more")))
                .collect()
        })
}

fn size_of_diffs(steps: &[StepRecord]) -> String {
    let lines = steps
        .iter()
        .flat_map(|step| step.diff.iter().flat_map(|diff| diff.lines()));
    let count = |sign: char, header: &str| {
        lines
            .clone()
            .filter(|it| it.starts_with(sign) && !it.starts_with(header))
            .count()
    };
    match (count('+', "+++ "), count('-', "--- ")) {
        (0, 0) => String::new(),
        (added, removed) => format!("  (+{added} -{removed})"),
    }
}

fn total(operation: &Operation) -> String {
    let steps = &operation.attempt.steps;
    let targets = IndexSet::<_>::from_iter(
        steps
            .iter()
            .flat_map(|step| step.description.target.split("; ")),
    );
    format!(
        "In all: {}, on {}. -v shows every command and diff.",
        text::count(steps.len(), "step"),
        text::few(targets.into_iter().map(Into::into), 3)
    )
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
