//! `handrail apply`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::global::Global;
use super::output::Output;
use super::request::Request;
use super::{Command, change};
use crate::core::host::files::{self, MIB};
use crate::core::ops::plan_file::{self, PlanFile};
use crate::core::pipeline::{Planner, line_name};
use crate::core::problem::{Exit, Problem};

/// Make all the changes in a plan file, or none of them
#[derive(Args)]
#[command(
    after_help = "A plan file has one command a line, and # comments.\n\nExamples:\n  sudo handrail compliance check --plan host.plan\n  sudo handrail apply host.plan --revert-after 10m"
)]
pub struct Apply {
    /// The plan; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

impl Apply {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let mut lines = Vec::new();
        for (number, words) in plan_file::commands(&files::read_named_up_to(&self.file, MIB)?)? {
            lines.push((
                number,
                planner(&words).map_err(|error| Problem::from(&error).within(line_name(number)))?,
            ));
        }
        change::run(&PlanFile(lines), global, out)
    }
}

fn planner(words: &[String]) -> Result<Box<dyn Planner>> {
    match Command::inner(words)?.request()? {
        Request::Change(planner) => Ok(planner),
        Request::Other(_) => Err(Problem::invalid("this command is not a change that a plan can hold").hint("a plan takes those that change the host without asking for more: run this one by itself").into()),
    }
}
