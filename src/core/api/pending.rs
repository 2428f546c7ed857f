//! The commands for changes that are not settled: `status`, `keep`, `recover` and the revert timer.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Change, ChangeResult, Context, Options, Response, change, exit_of_check};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text;
use crate::core::checks;
use crate::core::host::system::user::User;
use crate::core::journal::{Journal, Status};
use crate::core::ops::boot_unit::InstallBootUnit;
use crate::core::pipeline::timer::{self, TimerState};
use crate::core::pipeline::{moved, pending, recovery};
use crate::core::store::StateFolder;

/// The changes that wait for `keep` or for `recover`.
#[derive(Serialize)]
pub struct Unsettled {
    /// Oldest first.
    pub pending: Vec<PendingChange>,
    pub interrupted: Vec<Change>,
    pub needs_recovery: bool,
    pub state_dir: String,
    /// The state folder that `recover` has work in.
    #[serde(skip)]
    pub to_recover: Option<StateFolder>,
}

/// A change that is undone unless it is kept.
#[derive(Serialize)]
pub struct PendingChange {
    #[serde(flatten)]
    pub change: Change,
    #[serde(skip)]
    pub timer: TimerState,
    /// Whose journal it is in.
    #[serde(skip)]
    pub state: StateFolder,
}

impl Response for Unsettled {
    fn exit(&self) -> Exit {
        exit_of_check(self.needs_recovery)
    }
}

/// Lists what is pending on this host, and what was cut off.
pub fn status(context: &Context) -> Result<Unsettled> {
    let folder = context.state_folder_to_search()?;
    let mut timed = pending::all(&folder)?;
    timed.retain(|pending| pending.operation.status != Status::Interrupted);
    let mut stranded = recovery::wanted_for(&Journal::open_to_read(&folder)?, &folder)?;
    // The timer of a change in another state folder is this host's business too.
    let lost = timed.iter().find(|pending| pending.timer.has_ended());
    let to_recover = lost
        .map(|pending| pending.state.clone())
        .or((!stranded.is_empty()).then(|| folder.clone()));
    stranded.retain(|operation| operation.status == Status::Interrupted);
    let pending = timed.into_iter().map(|pending| PendingChange {
        change: Change(pending.operation),
        timer: pending.timer,
        state: pending.state,
    });
    Ok(Unsettled {
        pending: pending.collect(),
        interrupted: stranded.into_iter().map(Change).collect(),
        needs_recovery: to_recover.is_some(),
        state_dir: text::of_path(folder.path()),
        to_recover,
    })
}

/// The change that `keep` was for.
#[derive(Serialize)]
pub struct Kept {
    #[serde(flatten)]
    pub change: Change,
    /// The steps whose effect something else has since changed or removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_since: Vec<String>,
    /// If so, it is still pending.
    #[serde(skip)]
    pub is_dry_run: bool,
}

impl Response for Kept {}

/// Stops the timer of the change whose id starts with `id`, or of the only one that is pending.
pub fn keep(context: &Context, id: Option<&str>) -> Result<Kept> {
    context.require_no_change_options("keep")?;
    let pipeline = context.pipeline()?;
    let folder = context.state_folder_to_search()?;
    let found = match pending::find(id, &folder) {
        Err(error) if folder.unreadable_root_folder().is_some() => bail!(
            Problem::from(&error).hint("if the change was made with sudo, run this with sudo too")
        ),
        found => found?,
    };
    if pipeline
        .approved_id()
        .is_some_and(|id| id != found.operation.id)
    {
        bail!(moved("another change is pending now"));
    }
    context.would_change.set(pipeline.dry_run);
    let (operation, changed_since) = if pipeline.dry_run {
        (found.operation, Vec::new())
    } else {
        found.keep(&pipeline)?
    };
    Ok(Kept {
        change: Change(operation),
        changed_since,
        is_dry_run: pipeline.dry_run,
    })
}

/// Like [`keep`], with nobody to vouch for the change: it takes a trial login that gets in.
pub fn keep_after_trial(context: &Context, id: &str) -> Result<Kept> {
    let user = User::invoking().name;
    match context.look(|view| Ok(checks::way_in(view, &user)))? {
        Some(Ok(())) => {
            let options = Options {
                revert_after: None,
                handover: None,
                ..context.options.clone()
            };
            keep(
                &Context::new(options, context.caller, context.stop.clone()),
                Some(id),
            )
        }
        Some(Err(words)) => bail!("a trial login fails{words}"),
        None => bail!("no trial login can be made here"),
    }
}

/// Takes back what was cut off, or has lost its timer.
pub fn recover(context: &Context) -> Result<ChangeResult> {
    let folder = context.state_folder_to_search()?;
    change(context, &recovery::Recover(folder))
}

/// Installs the systemd unit that recovers at every boot.
pub fn install_boot_unit(context: &Context) -> Result<ChangeResult> {
    change(context, &InstallBootUnit(context.state_folder_to_search()?))
}

/// What a recovery at boot did.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Recovery {
    Made(Box<Change>),
    /// There was nothing to take back, so there is no operation either.
    NotNeeded {
        status: Status,
    },
}

impl Response for Recovery {}

/// Recovers with nobody there to ask. `timer` is the operation whose own boot unit runs this.
pub fn recover_at_boot(context: &Context, timer: Option<&str>) -> Result<Recovery> {
    let folder = context.state_folder_to_search()?;
    if context.options.dry_run {
        bail!(
            Problem::invalid("--at-boot has no dry run")
                .hint("leave it out to see what would be recovered")
        );
    }
    Ok(match recovery::at_boot(&folder, timer, &context.stop)? {
        Some(operation) => Recovery::Made(Box::new(Change(operation))),
        None => Recovery::NotNeeded {
            status: Status::Unchanged,
        },
    })
}

/// Undoes the operation `id` now, unless it was kept.
pub fn revert(context: &Context, id: &str) -> Result<()> {
    timer::run_out(id, &context.state_folder()?, &context.stop)
}

/// Leaves the login, tells `starter` that it is armed, and reverts once `delay` has passed.
pub fn revert_later(
    context: &Context,
    id: &str,
    delay: Duration,
    starter: impl Write,
) -> Result<()> {
    timer::run_detached(id, delay, &context.state_folder()?, &context.stop, starter)
}
