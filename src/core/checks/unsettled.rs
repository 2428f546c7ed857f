//! The undo of a pending or interrupted change counts on its resources staying as they are.

use super::{Check, Proposal};
use crate::core::base::findings::Findings;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::step::Step;
use crate::core::view::Resource;

/// An earlier change that may yet be undone by itself.
pub struct Unsettled {
    pub id: String,
    pub because: UnsettledBecause,
    pub resources: Vec<Resource>,
    /// The steps that would take it back.
    pub undo: Vec<Step>,
    /// What to type for `handrail`, so that it finds that change's journal.
    pub command: String,
}

/// What an [`Unsettled`] change waits for.
#[derive(Clone, Copy)]
pub enum UnsettledBecause {
    Interrupted,
    Pending,
    TimerRanOut,
}

/// The check that a plan shares no resource with a change that is pending or was interrupted.
pub struct UnsettledChanges;

impl Check for UnsettledChanges {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        let mut own: Vec<_> = proposal.steps().flat_map(|step| step.resources()).collect();
        own.extend_from_slice(proposal.relies_on);
        // Going back to a checkpoint would bring back whatever was unsettled then.
        let takes_all = proposal.steps().any(|step| step.as_checkpoint().is_some());
        for other in proposal.unsettled {
            let mut checkpoints = other.undo.iter().filter_map(Step::as_checkpoint);
            let is_running = takes_all && checkpoints.any(|step| step.command.is_some());
            let blocker = other.holding_up(if takes_all { &other.resources } else { &own });
            findings
                .blockers
                .extend(blocker.or_else(|| is_running.then(|| other.blocker("this host"))));
        }
    }
}

impl Unsettled {
    /// The blocker for a change to these `resources`, if it has one of them.
    pub fn holding_up(&self, resources: &[Resource]) -> Option<Problem> {
        let shared = self.resources.iter().find(|it| resources.contains(it))?;
        Some(self.blocker(&shared.to_string()))
    }

    fn blocker(&self, resource: &str) -> Problem {
        let Self { id, command, .. } = self;
        let is_pending = format!("operation {id} is still pending, and it changes {resource}");
        let undo = format!("undo it ({command} rollback operation {id})");
        let (code, message, hint) = match self.because {
            UnsettledBecause::Interrupted => (
                ErrorCode::Interrupted,
                format!("operation {id} was interrupted while changing {resource}"),
                format!("first take it back: {command} recover"),
            ),
            UnsettledBecause::Pending => (
                ErrorCode::Pending,
                is_pending,
                format!("first keep it ({command} keep {id}), or {undo}"),
            ),
            UnsettledBecause::TimerRanOut => (
                ErrorCode::Pending,
                is_pending,
                format!("its timer has run out, so first {undo}"),
            ),
        };
        Problem::new(Exit::Blocked, code, message).hint(hint)
    }
}
