//! A file per subcommand: its arguments, and its result as text.

mod access;
mod active_response;
mod addon;
mod apply;
mod approve;
mod backup;
mod checkpoint;
mod cmdfilter;
mod compliance;
mod container;
mod continuity_audit;
mod doctor;
mod drift;
mod edit;
mod firewall;
mod guard;
mod harden;
mod history;
mod import;
mod keep;
mod mcp;
mod network;
mod pam;
mod recover;
mod revert_timer;
mod rollback;
mod safeguard;
mod schedule;
mod status;
mod twin;

use anyhow::Result;
use clap::Subcommand;

pub use self::active_response::with_implied_subcommand;
pub use self::firewall::refuse_ufws_own_force;
use super::request::Request;

/// Every subcommand. Its help is on the type that it holds.
#[derive(Subcommand)]
pub enum Command {
    Guard(guard::Guard),
    Edit(edit::Edit),
    Checkpoint(checkpoint::Checkpoint),
    Drift(drift::Drift),
    Firewall(Box<firewall::Firewall>),
    Harden(harden::Harden),
    Pam(pam::Pam),
    Access(access::Access),
    Network(network::Network),
    Container(container::Container),
    Compliance(compliance::Compliance),
    Apply(apply::Apply),
    Schedule(schedule::Schedule),
    Backup(backup::Backup),
    ContinuityAudit(continuity_audit::ContinuityAudit),
    ActiveResponse(active_response::ActiveResponse),
    Addon(addon::Addon),
    Cmdfilter(cmdfilter::Cmdfilter),
    Mcp(mcp::Mcp),
    Approve(approve::Approve),
    Safeguard(safeguard::Safeguard),
    Doctor(doctor::Doctor),
    Status(status::Status),
    Keep(keep::Keep),
    History(history::History),
    #[command(alias = "undo")]
    Rollback(rollback::Rollback),
    Recover(recover::Recover),
    Import(import::Import),
    RevertTimer(revert_timer::RevertTimer),
    Twin(twin::Twin),
}

impl Command {
    pub fn request(self) -> Result<Request> {
        Ok(match self {
            Self::Guard(command) => command.request(),
            Self::Edit(command) => command.request()?,
            Self::Checkpoint(command) => command.request(),
            Self::Drift(command) => command.request(),
            Self::Twin(command) => command.request(),
            Self::Firewall(command) => command.request()?,
            Self::Harden(command) => command.request()?,
            Self::Pam(command) => command.request()?,
            Self::Access(command) => command.request(),
            Self::Network(command) => command.request(),
            Self::Container(command) => command.request(),
            Self::Compliance(command) => command.request(),
            Self::Apply(command) => command.request(),
            Self::Schedule(command) => command.request()?,
            Self::Backup(command) => command.request(),
            Self::ContinuityAudit(command) => command.request(),
            Self::ActiveResponse(command) => command.request(),
            Self::Addon(command) => command.request(),
            Self::Cmdfilter(command) => command.request(),
            Self::Mcp(command) => command.request(),
            Self::Approve(command) => command.request(),
            Self::Safeguard(command) => command.request(),
            Self::Doctor(command) => command.request(),
            Self::Status(command) => command.request(),
            Self::Keep(command) => command.request(),
            Self::History(command) => command.request()?,
            Self::Rollback(command) => command.request(),
            Self::Recover(command) => command.request(),
            Self::Import(command) => command.request(),
            Self::RevertTimer(command) => command.request(),
        })
    }
}
