//! Plans the checkpoint under which a command runs on the host itself.

use anyhow::Result;

use super::shown;
use crate::core::journal::Journal;
use crate::core::pipeline::{Plan, Planner};
use crate::core::snapshot::Scope;
use crate::core::store::Checkpoint;

/// A request to run a command for real. The pipeline runs it once this plan's timer is armed.
pub struct Live(pub Vec<String>);

impl Planner for Live {
    fn name(&self) -> &'static str {
        "guard"
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        plan.view().require_command(&self.0[0])?;
        let command = shown(&self.0);
        plan.guarded.push(command.clone());
        plan.findings.warnings.push(
            "the command runs on this host itself. An undo covers firewalls, links, addresses, routes, sysctls, \
             services, /etc and authorized keys, and not other files, packages, mounts, containers, or a \
             daemon's own state"
                .into(),
        );
        Ok(plan.push_checkpoint(Checkpoint::UNNAMED, &Scope::of_this_host(), Some(command))?)
    }
}
