//! Plans any command, from what it does in a twin.

mod meaning;
mod services;

use std::cell::OnceCell;

use anyhow::Result;

use super::firewall::rehearsed;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::{secrets, text};
use crate::core::journal::Journal;
use crate::core::model::sysctl::reads_as;
use crate::core::pipeline::{Plan, Planner};
use crate::core::step::Step;
use crate::core::step::elements::ElementsStep;
use crate::core::step::ipsets::IpsetsStep;
use crate::core::step::network::NetworkStep;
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
        let words = self.command.words.iter().map(String::as_str);
        let line = shlex::try_join(words).unwrap_or_default();
        plan.guarded.push(text::printable(&secrets::masked(&line)));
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
        push_steps(capture, plan)?;
        let steps = Vec::from_iter(plan.steps().skip(first).cloned());
        if steps.is_empty() {
            plan.note("the command changed nothing");
        }
        let meaning = meaning::of(&steps, &before, plan.view());
        plan.meaning.extend(meaning);
        Ok(())
    }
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
            "do that part by hand, and guard the rest; --force=unrehearsed applies what was captured",
        );
    }
}

/// In an order in which each finds what it needs, and so does each one's undo.
fn push_steps(capture: &Capture, plan: &mut Plan) -> Result<()> {
    services::push_stops(&capture.services, plan)?;
    // Without IPv6 no address of it can be added. Turning it off takes them all, and so comes last.
    let (early, late): (Vec<_>, Vec<_>) = capture.sysctls.iter().partition(|(key, value)| {
        key.ends_with(".disable_ipv6") && value == "0" && plan.view().has_sysctl(key)
    });
    push_sysctls(&early, plan)?;
    let difference = capture.network.clone();
    push(
        plan,
        (!difference.is_empty()).then_some(Step::Network(NetworkStep { difference })),
    )?;
    push_sysctls(&late, plan)?;

    // A set has to be there for as long as a rule names it.
    let content_store = plan.view().content_store;
    let [old, new] = &capture.sets;
    let both = new.or(old);
    push(plan, IpsetsStep::between(old, &both, content_store))?;
    if let Some((present, rehearsal)) = &capture.rules {
        let step = rehearsed::tables_step(plan, present, rehearsal);
        push(plan, step)?;
        let [old, new] = &rehearsal.elements;
        for step in ElementsStep::between(old, new) {
            push(plan, Some(step))?;
        }
    }
    push(plan, IpsetsStep::between(&both, new, content_store))?;
    services::push_files_and_starts(&capture.services, &capture.files, plan)
}

fn push_sysctls(settings: &[&(String, String)], plan: &mut Plan) -> Result<()> {
    for (key, value) in settings {
        if plan
            .view()
            .sysctl(key)
            .is_ok_and(|now| reads_as(value, &now))
        {
            continue;
        }
        match plan.view().require_writable_sysctl(key) {
            Err(refusal) if plan.view().has_sysctl(key) => {
                let warning =
                    format!("the command sets {key} to {value}, which is left out: {refusal}");
                plan.findings.warnings.push(text::printable(&warning));
            }
            _ => push(plan, Some(SysctlStep::setting(key, value)))?,
        }
    }
    Ok(())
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
