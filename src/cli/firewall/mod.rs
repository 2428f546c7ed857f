//! `handrail firewall`

mod add;
mod chain;
mod delete;
mod flags;
mod list;
mod nft;
mod policy;
mod restore;
mod save;
mod trace;
mod ufw;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::change;
use super::global::Global;
use super::output::Output;
use crate::core::ops::firewall::Persist;
use crate::core::pipeline::Planner;
use crate::core::problem::Exit;

/// List, trace and change firewall rules
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail firewall add INPUT -p tcp --dport 22 -j ACCEPT")]
pub struct Firewall {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    List(list::List),
    Trace(trace::Trace),
    Add(add::Add),
    Delete(delete::Delete),
    Policy(policy::SetPolicy),
    Chain(chain::Chain),
    Save(save::Save),
    Restore(restore::Restore),
    /// Make the live rules load at boot, by the distribution's own mechanism
    #[command(after_help = "Example:\n  sudo handrail firewall persist")]
    Persist,
    Ufw(ufw::Ufw),
    Nft(nft::Nft),
}

impl Firewall {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let change = |planner: &dyn Planner| change::run(planner, global, out);
        match self.action {
            Action::List(list) => list.run(global, out),
            Action::Trace(trace) => trace.run(global, out),
            Action::Add(add) => change(&add.change()?),
            Action::Delete(delete) => change(&delete.change()?),
            Action::Policy(policy) => change(&policy.change()?),
            Action::Chain(chain) => change(&chain.change()?),
            Action::Save(save) => save.run(global, out),
            Action::Restore(restore) => change(&restore.change()?),
            Action::Persist => change(&Persist),
            Action::Ufw(ufw) => change(&ufw.change()?),
            Action::Nft(nft) => change(&nft.change()?),
        }
    }
}
