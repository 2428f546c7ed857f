//! `handrail harden`

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};

use super::change;
use super::global::Global;
use super::output::Output;
use crate::core::ops::harden::{Service, Setting, Sysctl, UnitName};
use crate::core::problem::Exit;
use crate::core::step::service::Verb;

/// Change kernel settings and services
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail harden sysctl kernel.kptr_restrict=2 --persist")]
pub struct Harden {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Set kernel settings: all of them, or none
    #[command(
        after_help = "Example:\n  sudo handrail harden sysctl net.ipv4.tcp_syncookies=1 kernel.kptr_restrict=2 --persist"
    )]
    Sysctl {
        #[arg(required = true, value_name = "KEY=VALUE")]
        settings: Vec<Setting>,
        /// Also set them at every boot
        #[arg(long)]
        persist: bool,
    },
    /// Start, stop, enable, disable or mask a systemd unit
    #[command(after_help = "Example:\n  sudo handrail harden service disable cups")]
    Service {
        #[arg(ignore_case = true, value_parser = verb())]
        verb: Verb,
        /// A service, socket, timer or path unit
        name: UnitName,
    },
}

fn verb() -> impl TypedValueParser<Value = Verb> {
    PossibleValuesParser::new(Verb::ALL.map(Verb::name)).try_map(|name| {
        Verb::ALL
            .into_iter()
            .find(|verb| verb.name().eq_ignore_ascii_case(&name))
            .ok_or("no such verb")
    })
}

impl Harden {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        match self.action {
            Action::Sysctl { settings, persist } => {
                change::run(&Sysctl { settings, persist }, global, out)
            }
            Action::Service { verb, name } => {
                change::run(&Service { verb, unit: name }, global, out)
            }
        }
    }
}
