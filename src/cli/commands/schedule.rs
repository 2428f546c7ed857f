//! `handrail schedule`

use anyhow::{Result, bail};
use clap::{Args, Subcommand, value_parser};

use super::Command;
use crate::cli::parse;
use crate::cli::request::Request;
use crate::cli::ui::words::name_of;
use crate::cli::ui::{Render, table};
use crate::core::api::schedule::{self, Run, Schedules};
use crate::core::base::name::Name;
use crate::core::base::problem::Problem;
use crate::core::base::shell;
use crate::core::ops::schedule::{Create, Job, Remove};

/// Repeat a check or an audit, and keep its reports
#[derive(Args)]
#[command(after_help = "Example:\n  \
        sudo handrail schedule create nightly --every daily -- compliance check")]
pub struct Schedule {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Create a schedule, or replace the one of that name
    #[command(after_help = "Example:\n  \
            sudo handrail schedule create nightly --every daily -- compliance check --framework \
            soc2")]
    Create {
        /// A name for it
        name: Name,
        /// How often
        #[arg(
            long,
            default_value = "daily",
            ignore_case = true,
            value_parser = ["hourly", "daily", "weekly", "monthly"]
        )]
        every: String,
        /// Use cron, although systemd runs here
        #[arg(long)]
        cron: bool,
        /// How many reports to keep
        #[arg(
            long,
            value_name = "N",
            default_value = "30",
            value_parser = value_parser!(u16).range(1..)
        )]
        keep: u16,
        /// After --: drift, compliance check or continuity-audit, with its flags
        #[arg(required = true)]
        command: Vec<String>,
    },
    /// Remove a schedule, and leave its reports
    #[command(
        alias = "delete",
        after_help = "Example:\n  sudo handrail schedule remove nightly"
    )]
    Remove {
        /// From `schedule list`
        name: Name,
    },
    /// Show the schedules, each with its newest report
    #[command(after_help = "Example:\n  sudo handrail schedule list")]
    List,
    /// Run one now, as its timer does
    #[command(after_help = "Example:\n  sudo handrail schedule run nightly")]
    Run {
        /// From `schedule list`
        name: Name,
    },
}

impl Schedule {
    pub fn request(self) -> Result<Request> {
        Ok(match self.action {
            Action::Create {
                name,
                every,
                cron,
                keep,
                command,
            } => {
                let command: Vec<_> = command
                    .into_iter()
                    .skip_while(|word| word == "handrail")
                    .collect();
                require_schedulable(&command)?;
                Request::change(Create(Job {
                    name: name.to_string(),
                    every: every.to_ascii_lowercase(),
                    by: schedule::scheduler(cron),
                    keep: keep.into(),
                    command,
                    folder: std::env::current_dir()?,
                }))
            }
            Action::Remove { name } => Request::change(Remove(name)),
            Action::List => Request::call(schedule::list),
            Action::Run { name } => Request::call(move |context| schedule::run(context, &name)),
        })
    }
}

fn require_schedulable(words: &[String]) -> Result<()> {
    match parse::inner(words)? {
        Command::Compliance(compliance) if compliance.only_reads() => Ok(()),
        Command::Drift(_) => Ok(()),
        Command::ContinuityAudit(audit) => audit.require_schedulable(),
        _ => bail!(
            Problem::invalid("that command can't be scheduled")
                .hint("give drift, continuity-audit, or compliance check without --plan")
        ),
    }
}

impl Render for Schedules {
    fn text(&self) -> String {
        if self.schedules.is_empty() {
            return "There are no schedules.".into();
        }
        let rows = self.schedules.iter().map(|schedule| {
            [
                schedule.name.clone(),
                schedule.every.clone(),
                name_of(schedule.scheduler),
                shell::join(&schedule.command),
                schedule.reports.first().map_or("none".into(), Clone::clone),
            ]
        });
        table(["NAME", "EVERY", "BY", "COMMAND", "NEWEST REPORT"], rows)
    }
}

impl Render for Run {
    fn text(&self) -> String {
        match &self.report {
            Some(report) => format!("The report is in {report}"),
            None => format!(
                "[DRY-RUN] Would execute:\n  handrail --yes {}",
                shell::join(&self.command)
            ),
        }
    }
}
