//! What handrail runs inside a twin. Not for people to type.

use std::ffi::OsString;
use std::io::Write;

use clap::{Args, Subcommand};

use crate::cli::request::Request;
use crate::core::base::problem::Exit;
use crate::core::base::text;
use crate::core::host::twin::init;

/// Play a part inside a twin
#[derive(Args)]
#[command(hide = true)]
pub struct Twin {
    #[command(subcommand)]
    part: Part,
}

#[derive(Subcommand)]
enum Part {
    /// Be its first process
    Init {
        /// Send the command's output to standard error
        #[arg(long)]
        no_stdout: bool,
    },
    /// Stand in for systemctl or service
    Services {
        #[arg(last = true)]
        words: Vec<OsString>,
    },
}

impl Twin {
    pub fn request(self) -> Request {
        Request::custom(move |_, _| match self.part {
            Part::Init { no_stdout } => {
                if no_stdout {
                    rustix::stdio::dup2_stdout(std::io::stderr())?;
                }
                Ok(init::run().map(|()| Exit::Done)?)
            }
            Part::Services { words } => {
                let words = words.iter().map(|word| text::of_path(word.as_ref()));
                let reply = init::stand_in(words.collect())?;
                let _ = std::io::stdout().write_all(&text::encode(&reply.stdout));
                let _ = std::io::stdout().flush();
                let _ = std::io::stderr().write_all(&text::encode(&reply.stderr));
                std::process::exit(reply.code.into())
            }
        })
    }
}
