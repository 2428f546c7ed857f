//! Automatic undos. No prompt, blocker, setting or journal holds one up.

use anyhow::Result;

use super::apply::Applier;
use super::record::Record;
use super::{Pipeline, Plan, timer};
use crate::core::base::findings::Force;
use crate::core::host::Host;
use crate::core::host::net::target::TargetName;
use crate::core::host::system::signals::Stop;
use crate::core::host::system::user::User;
use crate::core::journal::{Journal, Operation, Origin};
use crate::core::settings::SessionId;
use crate::core::store::{Disclosure, StateFolder};

impl Pipeline {
    pub fn unattended(state: &StateFolder, user: User, session: SessionId, stop: &Stop) -> Self {
        Self {
            streams: None,
            host: Host::local(),
            user,
            session,
            origin: Origin::default(),
            state: state.clone(),
            dry_run: false,
            yes: true,
            strict: false,
            disclosure: Disclosure::default(),
            handover: None,
            force: Force::Everything,
            protect: Vec::new(),
            revert_after: None,
            on: TargetName::Local,
            stop: stop.clone(),
        }
    }

    pub(super) fn run_regardless(
        &self,
        name: &str,
        plan: Plan,
        journal: &mut Journal,
    ) -> Result<Operation> {
        let mut record = Record::new(journal, self.operation(name, &plan, plan.findings.clone()));
        record.clear_up_for(&plan);
        plan.before.content_store.start_saving();
        plan.back_up_handiwork();
        let ending =
            Applier::new(&mut record, plan.before, &self.state, &self.stop).run_regardless();
        let recorded = record.end(ending);
        if recorded.is_ok() {
            record.release(&self.state);
        } else if record.operation.error.is_none() {
            // The ticket stays to say that the timer ran out, but a boot has nothing left to undo.
            for id in &record.operation.attempt.undoes {
                timer::disarm_for_reboot(id, &self.state);
            }
        }
        match record.operation.error {
            Some(error) => Err(error.into()),
            None => recorded.map(|()| record.operation),
        }
    }
}
