//! `handrail mcp`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::mcp::{self, Policy};
use crate::cli::request::Request;
use crate::core::api::Context;
use crate::core::base::findings::Force;
use crate::core::base::problem::{Exit, Problem};

/// Serve an AI agent over MCP; a person approves each change
#[derive(Args)]
#[command(
    after_help = "An MCP client starts it, and speaks to it on stdin and stdout.\n\nExamples:\n  \
    sudo handrail mcp\n  ssh web1 sudo handrail mcp\n  sudo handrail mcp --allow 'firewall open' --with edit"
)]
pub struct Mcp {
    /// Apply this command unasked if every check passes, under a revert timer; may be repeated
    #[arg(long, value_name = "COMMAND", value_parser = mcp::allowable)]
    allow: Vec<String>,
    /// Offer these too. Each can run or read anything as root, so its preview needs approval too
    #[arg(long, value_name = "COMMAND", value_delimiter = ',', value_parser = ["guard", "edit"])]
    with: Vec<String>,
    /// Carry out the one call that the server has put in this folder
    #[arg(long, hide = true)]
    call: Option<PathBuf>,
}

impl Mcp {
    pub fn request(self) -> Request {
        Request::custom(|context, _| self.run(context))
    }

    fn run(self, context: &Context) -> Result<Exit> {
        let options = context.options();
        if options.yes || !matches!(options.force, Force::Nothing) {
            bail!(
                Problem::invalid("mcp takes neither --yes nor --force")
                    .hint("to let a command through unasked, name it: --allow 'firewall open'")
            );
        }
        match self.call {
            Some(folder) => mcp::work(folder, context)?,
            None => mcp::serve(
                Policy {
                    allowed: self.allow,
                    with: self.with,
                },
                context,
            )?,
        }
        Ok(Exit::Done)
    }
}
