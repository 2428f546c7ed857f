//! `handrail guard`

use std::ffi::OsString;

use clap::{Args, ValueHint};

use crate::cli::request::Request;
use crate::core::api;
use crate::core::base::text;
use crate::core::ops::guard;
use crate::core::twin::Command;

/// Rehearse any command on a twin, then apply what it did
#[derive(Args)]
#[command(
    after_help = "The command runs once, on a throwaway copy of this host, and a trial login follows.\n\
        A twin guards against accidents. It is no sandbox for hostile code.\n\nExamples:\n  \
        sudo handrail guard -- usermod -aG adm alice\n  \
        sudo handrail guard --network -- apt-get install -y nginx\n  \
        sudo handrail guard --live -- netplan apply\n  \
        sudo handrail guard -n -- sh -c 'ufw allow 22/tcp && ufw --force enable'"
)]
pub struct Guard {
    /// Let the command reach other machines; what it sends is real
    #[arg(long)]
    network: bool,
    /// For what no twin can hold: run it on this host, and undo it unless it is kept [timer: 5m]
    #[arg(long, conflicts_with = "network")]
    live: bool,
    /// The program and its arguments
    #[arg(last = true, required = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Guard {
    pub fn request(self) -> Request {
        let words = self.command.iter().map(|word| text::of_path(word.as_ref()));
        let words = words.collect();
        if self.live {
            return Request::call(|context| api::change_live(context, words));
        }
        Request::change(guard::Guard::new(Command {
            words,
            is_online: self.network,
        }))
    }
}
