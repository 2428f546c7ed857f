//! `handrail apply`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};

use crate::cli::request::Request;
use crate::cli::{global, input, parse};
use crate::core::api;
use crate::core::base::problem::Problem;
use crate::core::host::fs::files::{self, MIB};
use crate::core::ops::plan_file::{self, Line, PlanFile};
use crate::core::pipeline::{Planner, line_name};

/// Make all the changes in a plan file, or none of them
#[derive(Args)]
#[command(
    after_help = "A plan file has one command a line, and # comments.\n\nExamples:\n  \
        sudo handrail compliance check --plan host.plan\n  \
        sudo handrail apply host.plan --revert-after 10m"
)]
pub struct Apply {
    /// The plan; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

impl Apply {
    pub fn request(self) -> Request {
        Request::call(move |context| api::change(context, &self.read()?))
    }

    fn read(&self) -> Result<PlanFile> {
        let text = files::read_named_up_to(&input::path(&self.file), MIB)?;
        let mut lines = Vec::new();
        for (number, words) in plan_file::commands(&text)? {
            let on_its_line = |error| Problem::from(&error).within(line_name(number));
            lines.push(Line {
                number,
                asked: global::asked(&parse::as_command_line(&words)),
                planner: planner(&words).map_err(on_its_line)?,
            });
        }
        Ok(PlanFile(lines))
    }
}

fn planner(words: &[String]) -> Result<Box<dyn Planner>> {
    match parse::inner(words)?.request()? {
        Request::Change(planner) => Ok(planner),
        Request::Other(_) => bail!(
            Problem::invalid("this command is not a change that a plan can hold").hint(
                "a plan takes those that change the host without asking for more: \
                 run this one by itself"
            )
        ),
    }
}
