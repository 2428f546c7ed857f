//! `handrail continuity-audit`

use std::path::{Component, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum, ValueHint};
use indexmap::IndexSet;
use serde_json::json;

use super::change::{self, Terminal};
use super::global::{self, Global};
use super::output::{self, Output};
use super::{json, progress};
use crate::core::host::target::TargetName;
use crate::core::host::{docker, signals, trust};
use crate::core::ops::continuity::{Audit, Event, Report, Whitelist};
use crate::core::pipeline::Pipeline;
use crate::core::problem::{Exit, Problem};
use crate::core::safety::Safety;
use crate::core::settings::Config;
use crate::core::text::{self, quoted};

/// Lift the blanket bans on a lab's attack machine
#[derive(Args)]
#[command(after_help = "Examples:
  sudo handrail continuity-audit --whitelist red.txt web db
  sudo handrail continuity-audit --whitelist red.txt --compose-project lab --deep --yes --watch 5s")]
pub struct ContinuityAudit {
    /// docker:NAME (or just NAME), netns:NAME or local [default: those in the config]
    #[arg(value_name = "TARGET")]
    targets: Vec<TargetName>,
    /// One more target
    #[arg(long)]
    target: Vec<TargetName>,
    /// The running containers of this Compose project
    #[arg(long, value_name = "NAME")]
    compose_project: Option<String>,
    /// The running containers with this label; with several, those that have all
    #[arg(long, value_name = "KEY=VALUE")]
    label: Vec<String>,
    /// The attack machines' addresses, one a line [default: the config's, else Wazuh's]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    whitelist: Option<PathBuf>,
    /// Also lift wedges: bans by subnet, set or mark, or in other chains and tables
    #[arg(long)]
    deep: bool,
    /// Append the events to continuity-events.jsonl here
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, conflicts_with = "runs")]
    run_dir: Option<PathBuf>,
    /// With --run-id, the same as --run-dir DIR/ID
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, requires = "run_id")]
    runs: Option<PathBuf>,
    /// The run's folder in --runs
    #[arg(long, value_name = "ID", requires = "runs", value_parser = run_id)]
    run_id: Option<PathBuf>,
    /// Exit 3 if one remains
    #[arg(long, value_name = "FINDING", ignore_case = true)]
    fail_on: Option<Finding>,
    /// The exercise's mode; only purple is audited
    #[arg(long, default_value = "purple", ignore_case = true)]
    mode: Mode,
    /// Audit again and again, this far apart; needs --yes
    #[arg(long, value_name = "DURATION", value_parser = global::delay)]
    watch: Option<Duration>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Finding {
    Wedge,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    Purple,
    Red,
    Blue,
}

fn run_id(text: &str) -> Result<PathBuf, Problem> {
    let id = PathBuf::from(text);
    let is_a_name = matches!(
        id.components().collect::<Vec<_>>()[..],
        [Component::Normal(_)]
    );
    is_a_name.then_some(id).ok_or_else(|| {
        Problem::invalid(format!("{} is not a run's id", quoted(text)))
            .hint("give one folder's name, with no slash")
    })
}

/// The flag's, else the config's, else Wazuh's own.
pub fn whitelist_path(flag: Option<PathBuf>, out: &Output) -> Result<PathBuf> {
    if let Some(path) = flag {
        return Ok(path);
    }
    let path = usual_whitelist()?;
    out.note(&format!("the whitelist is {}", path.display()));
    Ok(path)
}

fn usual_whitelist() -> Result<PathBuf> {
    Ok(Config::standing()?
        .whitelist
        .map_or_else(Whitelist::usual_place, Ok)?)
}

impl ContinuityAudit {
    /// Root will run it with nobody watching, so nobody else may decide whose bans it lifts.
    pub fn require_schedulable(&self) -> Result<()> {
        if self.watch.is_some() {
            bail!(
                Problem::invalid("--watch never ends, so it can't be scheduled")
                    .hint("leave it out")
            );
        }
        let path = self.whitelist.clone().map_or_else(usual_whitelist, Ok)?;
        Whitelist::read(&path)?;
        trust::require_root_only(&path, "whitelist")
    }

    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        if self.watch.is_some() {
            out.start_stream();
        }
        let pipeline = global.pipeline(out)?;
        if self.mode != Mode::Purple {
            let mode = if self.mode == Mode::Red {
                "red"
            } else {
                "blue"
            };
            let (mut report, note) = (
                Report::empty(&pipeline),
                format!(
                    "the audit is skipped in {mode} mode; only a purple exercise has its bans lifted"
                ),
            );
            out.say(&format!("Nothing to do: {note}"));
            report.operation.attempt.notes.push(note);
            return Ok(self.show(&report, out));
        }
        let whitelist = whitelist_path(self.whitelist.clone(), out)?;
        let audit = || {
            let run_folder = self
                .run_dir
                .clone()
                .or_else(|| Some(self.runs.as_ref()?.join(self.run_id.as_ref()?)));
            anyhow::Ok(Audit {
                whitelist: Whitelist::read(&whitelist)?,
                targets: self.all_targets(global)?,
                deep: self.deep,
                run_folder,
            })
        };
        match self.watch {
            None => Ok(self.show(&round(&audit()?, &pipeline, true, out)?, out)),
            Some(pause) => self.watch(pause, audit, &pipeline, out),
        }
    }

    /// Until it is told to stop. The whitelist and the containers are read anew for each round.
    fn watch(
        &self,
        pause: Duration,
        audit: impl Fn() -> Result<Audit>,
        pipeline: &Pipeline,
        out: &Output,
    ) -> Result<Exit> {
        if !pipeline.yes && !pipeline.dry_run {
            bail!(
                Problem::invalid("--watch lifts bans with nobody there to ask")
                    .hint("add --yes, or --dry-run to only look")
            );
        }
        signals::defer();
        let mut exit = self.show(&round(&audit()?, pipeline, true, out)?, out);
        loop {
            let ended = Instant::now();
            while ended.elapsed() < pause {
                if signals::asked_to_stop() {
                    return Ok(exit);
                }
                std::thread::sleep(Duration::from_millis(50));
            }
            exit = match audit().and_then(|audit| round(&audit, pipeline, false, out)) {
                Ok(report) => self.show(&report, out),
                Err(error) => out.fail(&Problem::from(&error)),
            };
        }
    }

    fn all_targets(&self, global: &Global) -> Result<Vec<TargetName>> {
        let mut all: IndexSet<_> = self
            .targets
            .iter()
            .chain(&self.target)
            .chain(&global.on)
            .cloned()
            .collect();
        let project = self
            .compose_project
            .iter()
            .map(|name| format!("com.docker.compose.project={name}"));
        let labels: Vec<_> = project.chain(self.label.clone()).collect();
        if !labels.is_empty() {
            let mut names = docker::labelled(&labels)?;
            if names.is_empty() {
                bail!(
                    Problem::failed(
                        "no_such_target",
                        format!(
                            "no running container has the label {}",
                            text::list(labels.iter().map(|label| quoted(label)))
                        )
                    )
                    .hint("to see them: docker ps")
                );
            }
            names.sort();
            all.extend(names.into_iter().map(TargetName::Docker));
        }
        if all.is_empty() {
            all.extend(Config::standing()?.targets.unwrap_or_default());
        }
        if all.is_empty() {
            bail!(Problem::invalid("there is no target to audit").hint(
                "name one (docker:NAME, netns:NAME or local), or use --compose-project or --label"
            ));
        }
        Ok(all.into_iter().collect())
    }

    fn show(&self, report: &Report, out: &Output) -> Exit {
        let advice = if self.deep {
            ""
        } else {
            "; --deep lifts what isn't a port ban"
        };
        let warnings = report.wedges.iter().map(|wedge| {
            format!(
                "{} is still shut out of {}{advice}\n  {}",
                wedge.source_ip,
                wedge.target,
                wedge.rules.join("\n  ")
            )
        });
        let mut operation = report.operation.clone();
        for warning in warnings {
            out.warning(&warning);
            operation.attempt.safety.warnings.push(warning);
        }
        change::show_advice(
            &Safety {
                unchecked: report.doubts.clone(),
                ..Safety::default()
            },
            out,
        );
        operation
            .attempt
            .safety
            .unchecked
            .extend(report.doubts.clone());
        report.errors.iter().for_each(|error| out.problem(error));
        (operation.status, operation.error) = (
            report.status(),
            operation.error.or(report.errors.first().cloned()),
        );

        let whole = || {
            let mut whole = json::change(&operation);
            whole["events"] = json!(report.events);
            whole["wedges"] = json!(report.wedges);
            whole["errors"] = report
                .errors
                .iter()
                .map(|error| error.message.as_str())
                .collect();
            whole
        };
        out.result(whole, || events_table(&report.events));
        match change::exit_for(operation.status) {
            Exit::Done if !report.errors.is_empty() => Exit::Failed,
            Exit::Done if self.fail_on.is_some() && !report.wedges.is_empty() => Exit::Blocked,
            exit => exit,
        }
    }
}

fn round(audit: &Audit, pipeline: &Pipeline, is_first: bool, out: &Output) -> Result<Report> {
    let mut terminal = Terminal::new(pipeline, out);
    let report = audit.run(
        pipeline,
        &mut terminal,
        progress::targets(audit.targets.len()),
    )?;
    if report.has_planned {
        terminal.report(&report.operation);
    } else if is_first && report.errors.is_empty() {
        out.say(&format!(
            "Nothing to lift on {}.",
            text::count(audit.targets.len(), "target")
        ));
    }
    Ok(report)
}

fn events_table(events: &[Event]) -> String {
    let row = |event: &Event| {
        let action = output::name_of(event.action);
        let source = event.source_ip.map(|source| source.to_string());
        [
            action,
            event.target.clone(),
            source.unwrap_or_default(),
            event.rule_text.clone().unwrap_or_default(),
        ]
    };
    if events.is_empty() {
        String::new()
    } else {
        format!(
            "\n{}",
            output::table(
                ["EVENT", "TARGET", "SOURCE", "RULE"],
                events.iter().map(row)
            )
        )
    }
}
