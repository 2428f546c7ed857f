//! `handrail firewall`

mod add;
mod chain;
mod delete;
mod flags;
mod list;
mod nft;
mod policy;
mod ports;
mod restore;
mod save;
mod trace;
mod ufw;

use anyhow::Result;
use clap::{Args, Subcommand};

pub use self::ufw::refuse_ufws_own_force;
use crate::cli::request::Request;
use crate::core::ops::firewall::{Firewalld, Persist};

/// List, trace and change firewall rules
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail firewall open 443/tcp")]
pub struct Firewall {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    List(list::List),
    Trace(trace::Trace),
    /// Open ports, live and saved, in whichever tool runs the firewall
    #[command(after_help = "Examples:\n  sudo handrail firewall open 80,443\n  \
        sudo handrail firewall open 51820/udp --from 192.0.2.0/24")]
    Open(ports::Ports),
    /// Close ports, live and saved, in whichever tool runs the firewall
    #[command(after_help = "Example:\n  sudo handrail firewall close 8000-8100/tcp")]
    Close(ports::Ports),
    Add(add::Add),
    #[command(alias = "remove")]
    Delete(delete::Delete),
    Policy(policy::SetPolicy),
    Chain(chain::Chain),
    Save(save::Save),
    Restore(restore::Restore),
    /// Make the live rules load at boot, by the distribution's own mechanism
    #[command(after_help = "Example:\n  sudo handrail firewall persist")]
    Persist,
    Ufw(ufw::Ufw),
    /// Run a firewall-cmd command, with the same checks and an exact undo
    #[command(
        after_help = "Examples:\n  sudo handrail firewall firewalld -- --add-service=http\n  \
        sudo handrail firewall firewalld -- --permanent --zone=public --set-target=DROP"
    )]
    Firewalld {
        /// After --, as firewall-cmd takes them
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    Nft(nft::Nft),
}

impl Firewall {
    pub fn request(self) -> Result<Request> {
        Ok(match self.action {
            Action::List(list) => list.request(),
            Action::Trace(trace) => trace.request(),
            Action::Save(save) => save.request(),
            Action::Open(ports) => Request::change(ports.change(true)?),
            Action::Close(ports) => Request::change(ports.change(false)?),
            Action::Firewalld { arguments } => Request::change(Firewalld(arguments)),
            Action::Add(add) => Request::change(add.change()?),
            Action::Delete(delete) => Request::change(delete.change()?),
            Action::Policy(policy) => Request::change(policy.change()?),
            Action::Chain(chain) => Request::change(chain.change()?),
            Action::Restore(restore) => Request::change(restore.change()),
            Action::Persist => Request::change(Persist),
            Action::Ufw(ufw) => ufw.request()?,
            Action::Nft(nft) => Request::change(nft.change()),
        })
    }
}
