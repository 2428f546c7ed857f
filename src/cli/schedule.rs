//! `handrail schedule`

use anyhow::{Result, bail};
use clap::{Args, Subcommand, value_parser};
use serde_json::{Value, json};

use super::Command;
use super::global::Global;
use super::output::{self, Output};
use super::request::Request;
use crate::core::host::systemd;
use crate::core::name::Name;
use crate::core::ops::schedule::{Create, Job, Remove, Reports, Scheduler};
use crate::core::problem::{Exit, Problem};
use crate::core::{shell, text};

/// Repeat a check or an audit, and keep its reports
#[derive(Args)]
#[command(
    after_help = "Example:\n  sudo handrail schedule create nightly --every daily -- compliance check"
)]
pub struct Schedule {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Create a schedule, or replace the one of that name
    #[command(
        after_help = "Example:\n  sudo handrail schedule create nightly --every daily -- compliance check --framework soc2"
    )]
    Create {
        /// A name for it
        name: Name,
        /// How often
        #[arg(long, default_value = "daily", ignore_case = true, value_parser = ["hourly", "daily", "weekly", "monthly"])]
        every: String,
        /// Use cron, although systemd runs here
        #[arg(long)]
        cron: bool,
        /// How many reports to keep
        #[arg(long, value_name = "N", default_value = "30", value_parser = value_parser!(u16).range(1..))]
        keep: u16,
        /// After --: compliance check or continuity-audit, with its flags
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
                match Command::inner(&command)? {
                    Command::Compliance(compliance) if compliance.only_reads() => {}
                    Command::ContinuityAudit(audit) => audit.require_schedulable()?,
                    _ => bail!(
                        Problem::invalid("that command can't be scheduled")
                            .hint("give continuity-audit, or compliance check without --plan")
                    ),
                }
                let by = if cron || !systemd::is_running() {
                    Scheduler::Cron
                } else {
                    Scheduler::Systemd
                };
                Request::change(Create(Job {
                    name: name.to_string(),
                    every: every.to_ascii_lowercase(),
                    by,
                    keep: keep.into(),
                    command,
                    folder: std::env::current_dir()?,
                }))
            }
            Action::Remove { name } => Request::change(Remove(name)),
            Action::List => Request::other(list),
            Action::Run { name } => Request::other(move |global, out| run(&name, global, out)),
        })
    }
}

fn list(global: &Global, out: &Output) -> Result<Exit> {
    let (jobs, state) = (
        global.look_here("schedule list", |view| Ok(Job::all(view)?))?,
        global.state_folder()?,
    );
    out.mention_roots_journal(&state);
    let reports = |job: &Job| {
        Reports::of(&job.name, state.path())
            .all()
            .iter()
            .rev()
            .map(|path| text::of_path(path))
            .collect::<Vec<_>>()
    };
    let described = |job: &Job| json!({ "name": job.name, "every": job.every, "scheduler": job.by, "command": job.command, "keep": job.keep, "reports": reports(job) });
    let row = |job: &Job| {
        [
            job.name.clone(),
            job.every.clone(),
            output::name_of(job.by),
            shell::join(&job.command),
            reports(job).first().map_or("none".into(), Clone::clone),
        ]
    };
    out.result(
        || json!({ "schedules": jobs.iter().map(described).collect::<Value>() }),
        || {
            if jobs.is_empty() {
                "There are no schedules.".into()
            } else {
                output::table(
                    ["NAME", "EVERY", "BY", "COMMAND", "NEWEST REPORT"],
                    jobs.iter().map(row),
                )
            }
        },
    );
    Ok(Exit::Done)
}

fn run(name: &Name, global: &Global, out: &Output) -> Result<Exit> {
    let Some(job) =
        global.look_here("schedule run", |view| Ok(Job::named(name.as_str(), view)?))?
    else {
        bail!(
            Problem::invalid(format!("there is no schedule {name}"))
                .hint("to see them: handrail schedule list")
        );
    };
    global.require_no_change_flags("schedule run")?;
    let pipeline = global.pipeline(out)?;
    if pipeline.dry_run {
        out.result(
            || json!({ "report": null, "command": job.command }),
            || {
                format!(
                    "[DRY-RUN] Would execute:\n  handrail --yes {}",
                    shell::join(&job.command)
                )
            },
        );
        return Ok(Exit::Done);
    }
    let (report, code) =
        Reports::of(&job.name, pipeline.state.path()).add(&job, &pipeline.state)?;
    out.result(
        || json!({ "report": text::of_path(&report), "command": job.command }),
        || format!("The report is in {}", text::of_path(&report)),
    );
    Ok([Exit::Done, Exit::Blocked]
        .into_iter()
        .find(|&exit| code == Some(exit as i32))
        .unwrap_or(Exit::Failed))
}
