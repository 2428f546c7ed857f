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

use std::ffi::OsString;

use anyhow::Result;
use clap::{Args, Subcommand};

pub use self::active_response::with_implied_subcommand;
pub use self::firewall::refuse_ufws_own_force;
use super::request::Request;

macro_rules! subcommands {
    ($($name:literal $(| $alias:literal)? => $variant:ident($arguments:ty),)*) => {
        /// Every subcommand. Its help is on the type that it holds.
        #[derive(Subcommand)]
        pub enum Command {
            $(#[command(name = $name $(, alias = $alias)?)] $variant($arguments),)*
        }

        /// The definitions of only those whose names are among `words`.
        pub fn named_in(words: &[OsString]) -> impl Iterator<Item = clap::Command> {
            let all: [(_, fn(_) -> _); _] = [$(($name, <$arguments>::augment_args)),*];
            all.into_iter()
                .filter(|(name, _)| words.iter().any(|word| word == name))
                .map(|(name, define)| define(clap::Command::new(name)))
        }
    };
}

subcommands! {
    "guard" => Guard(guard::Guard),
    "edit" => Edit(edit::Edit),
    "checkpoint" => Checkpoint(checkpoint::Checkpoint),
    "drift" => Drift(drift::Drift),
    "firewall" => Firewall(Box<firewall::Firewall>),
    "harden" => Harden(harden::Harden),
    "pam" => Pam(pam::Pam),
    "access" => Access(access::Access),
    "network" => Network(network::Network),
    "container" => Container(container::Container),
    "compliance" => Compliance(compliance::Compliance),
    "apply" => Apply(apply::Apply),
    "schedule" => Schedule(schedule::Schedule),
    "backup" => Backup(backup::Backup),
    "continuity-audit" => ContinuityAudit(continuity_audit::ContinuityAudit),
    "active-response" => ActiveResponse(active_response::ActiveResponse),
    "addon" => Addon(addon::Addon),
    "cmdfilter" => Cmdfilter(cmdfilter::Cmdfilter),
    "mcp" => Mcp(mcp::Mcp),
    "approve" => Approve(approve::Approve),
    "safeguard" => Safeguard(safeguard::Safeguard),
    "doctor" => Doctor(doctor::Doctor),
    "status" => Status(status::Status),
    "keep" => Keep(keep::Keep),
    "history" => History(history::History),
    "rollback" | "undo" => Rollback(rollback::Rollback),
    "recover" => Recover(recover::Recover),
    "import" => Import(import::Import),
    "revert-timer" => RevertTimer(revert_timer::RevertTimer),
    "twin" => Twin(twin::Twin),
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
