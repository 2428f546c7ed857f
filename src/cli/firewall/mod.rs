//! `handrail firewall`

mod add;
mod chain;
mod delete;
mod flags;
mod list;
mod policy;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::change;
use super::global::Global;
use super::output::Output;
use crate::core::problem::Exit;

/// List and change firewall rules
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail firewall add INPUT -p tcp --dport 22 -j ACCEPT")]
pub struct Firewall {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    List(list::List),
    Add(add::Add),
    Delete(delete::Delete),
    Policy(policy::SetPolicy),
    Chain(chain::Chain),
}

impl Firewall {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let change = match self.action {
            Action::List(list) => return list.run(out),
            Action::Add(add) => add.change(),
            Action::Delete(delete) => delete.change(),
            Action::Policy(policy) => policy.change(),
            Action::Chain(chain) => chain.change(),
        };
        change::run(&change?, global, out)
    }
}
