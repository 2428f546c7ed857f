//! Plans any command, from what it does in a twin.

mod live;
mod meaning;
mod services;

use std::cell::OnceCell;

use anyhow::Result;

pub use self::live::Live;
use super::firewall::rehearsed;
use super::readers;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::{secrets, text};
use crate::core::journal::Journal;
use crate::core::model::sysctl::reads_as;
use crate::core::pipeline::{Plan, Planner};
use crate::core::snapshot::KernelChange;
use crate::core::step::Step;
use crate::core::step::elements::ElementsStep;
use crate::core::step::sysctl::SysctlStep;
use crate::core::twin::{Capture, Command};

const MOST_NAMED: usize = 10;

/// A request to run a command once, in a twin, and to do to the host what it did there.
pub struct Guard {
    command: Command,
    capture: OnceCell<Capture>,
}

impl Guard {
    pub fn new(command: Command) -> Self {
        Self {
            command,
            capture: OnceCell::new(),
        }
    }

    fn capture(&self, plan: &Plan) -> Result<&Capture, Problem> {
        if let Some(capture) = self.capture.get() {
            return Ok(capture);
        }
        let capture = self.command.run(plan.view(), plan.streams)?;
        Ok(self.capture.get_or_init(|| capture))
    }
}

impl Planner for Guard {
    fn name(&self) -> &'static str {
        "guard"
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn runs_a_command(&self) -> bool {
        self.capture.get().is_none()
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let is_first_time = self.runs_a_command();
        let capture = self.capture(plan)?;
        // A later line of a plan file needs what this one foresees. A command alone is planned again.
        if is_first_time && !plan.is_a_line {
            return Ok(());
        }
        plan.guarded.push(shown(&self.command.words));
        plan.is_beyond_models = true;
        plan.findings.warnings.extend(capture.warnings.clone());
        if self.command.is_online {
            plan.note(
                "the command had the network: what it sent was real, and no undo takes that back",
            );
        }
        block_on_unrehearsed(&capture.unrehearsed, plan);
        if let Some(failure) = &capture.failure {
            plan.fail(failure.clone());
            return Ok(());
        }
        if !capture.drifted.is_empty() {
            let paths = text::few(capture.drifted.iter().cloned(), 4);
            plan.block_on_drift(
                &format!("{paths} changed while the command ran"),
                "run it again; or use --force=drift, and what is there now is backed up first",
            );
        }
        let before = plan.view().clone();
        let first = plan.step_count();
        services::push_stops(&capture.services, plan)?;
        push_kernel_state(capture, plan)?;
        services::push_files_and_starts(&capture.services, &capture.files, plan)?;
        let paths = capture
            .files
            .changes()
            .iter()
            .map(|change| change.path.clone());
        let after = plan.view().clone();
        readers::test(paths, [&before, &after], plan)?;
        let steps = Vec::from_iter(plan.steps().skip(first).cloned());
        if steps.is_empty() {
            plan.note("the command changed nothing");
        }
        let meaning = meaning::of(&steps, &before, plan.view());
        plan.meaning.extend(meaning);
        Ok(())
    }
}

/// A command as it may be shown and recorded.
fn shown(words: &[String]) -> String {
    let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    text::printable(&secrets::masked(&line))
}

fn block_on_unrehearsed(all: &[String], plan: &mut Plan) {
    let rest = all.len().saturating_sub(MOST_NAMED);
    let named = all
        .iter()
        .take(MOST_NAMED)
        .map(|what| format!("\n  it {what}"));
    let named = String::from_iter(named.chain((rest > 0).then(|| format!("\n  and {rest} more"))));
    if !all.is_empty() {
        plan.findings.block(
            ErrorCode::Unrehearsed,
            format!("the command does what can't be carried over from a twin:{named}"),
            "run it for real, under a checkpoint and a timer, with guard --live; or apply what was captured, \
 with --force=unrehearsed",
        );
    }
}

/// What the command did to sysctls, to the network and to the firewall.
pub fn push_kernel_state(capture: &Capture, plan: &mut Plan) -> Result<()> {
    let mut rules = Vec::new();
    if let Some((present, rehearsal)) = &capture.rules {
        let [old, new] = &rehearsal.elements;
        rules.extend(rehearsed::tables_step(plan, present, rehearsal));
        rules.extend(ElementsStep::between(old, new));
    }
    let change = KernelChange {
        sysctls: &capture.sysctls,
        network: capture.network.clone(),
        sets: &capture.sets,
        rules,
    };
    for step in change.steps(plan.view()) {
        let is_left_out = matches!(&step, Step::Sysctl(step) if is_left_out(step, plan));
        push(plan, (!is_left_out).then_some(step))?;
    }
    Ok(())
}

fn is_left_out(step: &SysctlStep, plan: &mut Plan) -> bool {
    let (key, value) = step.assignment();
    let view = plan.view();
    if view.sysctl(key).is_ok_and(|now| reads_as(value, &now)) {
        return true;
    }
    let refusal = view
        .require_writable_sysctl(key)
        .err()
        .filter(|_| view.has_sysctl(key));
    let warning = |refusal| {
        text::printable(&format!(
            "the command sets {key} to {value}, which is left out: {refusal}"
        ))
    };
    plan.findings.warnings.extend(refusal.as_ref().map(warning));
    refusal.is_some()
}

/// What could be done when the command ran, and can't be now, is someone else's doing.
fn push(plan: &mut Plan, step: Option<Step>) -> Result<()> {
    match step.map(|step| plan.push(step).map(drop)) {
        Some(Err(problem)) if problem.code == ErrorCode::Drift => {
            let message = format!("something else has changed the host: {problem}");
            let drift = Problem::new(Exit::Blocked, ErrorCode::Drift, message);
            Err(drift.hint("run the command again").into())
        }
        other => Ok(other.transpose().map(drop)?),
    }
}
