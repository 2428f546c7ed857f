//! `handrail continuity-audit`

use std::path::{Component, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum, ValueHint};
use indexmap::IndexMap;

use crate::cli::parse::one_of;
use crate::cli::request::Request;
use crate::cli::ui::words::name_of;
use crate::cli::ui::{Output, Render, table};
use crate::cli::{global, input};
use crate::core::api::Context;
use crate::core::api::continuity::{self, AuditRequest, Audited, Mode, Work};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text::{self, quoted};
use crate::core::host::net::target::TargetName;

/// Lift the blanket bans on a lab's attack machine
#[derive(Args)]
#[command(after_help = "Examples:
  sudo handrail continuity-audit --whitelist red.txt web db
  sudo handrail continuity-audit --whitelist red.txt --compose-project lab --deep --yes \
    --watch 5s")]
pub struct ContinuityAudit {
    /// docker:NAME (or just NAME), netns:NAME or local [default: those in the config]
    #[arg(value_name = "TARGET")]
    targets: Vec<TargetName>,
    /// One more target
    #[arg(long)]
    target: Vec<TargetName>,
    #[command(flatten)]
    containers: Containers,
    /// The attack machines' addresses or containers, one a line [default: the config's, else Wazuh's]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    whitelist: Option<PathBuf>,
    /// Also lift wedges: any other ban that leaves a source no TCP connection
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
    /// Exit 3 if one remains; with --strict, also if one may
    #[arg(long, value_name = "FINDING", ignore_case = true)]
    fail_on: Option<Finding>,
    /// The exercise's mode; only purple is audited
    #[arg(
        long,
        default_value = "purple",
        ignore_case = true,
        value_parser = one_of(Mode::ALL, Mode::name)
    )]
    mode: Mode,
    /// Audit again and again, this far apart; needs --yes
    #[arg(long, value_name = "DURATION", value_parser = global::delay)]
    watch: Option<Duration>,
}

/// The flags that choose a lab's containers.
#[derive(Args)]
pub struct Containers {
    /// The running containers of this Compose project
    #[arg(long, value_name = "NAME")]
    compose_project: Option<String>,
    /// The running containers with this label; with several, those that have all
    #[arg(long, value_name = "KEY=VALUE")]
    label: Vec<String>,
}

impl Containers {
    pub fn labels(self) -> Vec<String> {
        let project = self
            .compose_project
            .map(|name| format!("com.docker.compose.project={name}"));
        project.into_iter().chain(self.label).collect()
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Finding {
    Wedge,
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

impl ContinuityAudit {
    pub fn require_schedulable(self) -> Result<()> {
        if self.watch.is_some() {
            bail!(
                Problem::invalid("--watch never ends, so it can't be scheduled")
                    .hint("leave it out")
            );
        }
        continuity::require_trusted_whitelist(self.whitelist)
    }

    pub fn request(self) -> Request {
        let numbered_run = self.runs.zip(self.run_id).map(|(runs, id)| runs.join(id));
        let request = AuditRequest {
            targets: [self.targets, self.target].concat(),
            labels: self.containers.labels(),
            whitelist: self.whitelist.as_deref().map(input::path),
            deep: self.deep,
            run_folder: self.run_dir.or(numbered_run),
            fail_on_wedge: self.fail_on.is_some(),
            mode: self.mode,
        };
        Request::custom(move |context, out| match self.watch {
            Some(pause) => watch(context, &request, pause, out),
            None => Ok(show_first(&continuity::audit(context, &request)?, out)),
        })
    }
}

/// The exit code is the last round's.
fn watch(context: &Context, request: &AuditRequest, pause: Duration, out: &Output) -> Result<Exit> {
    out.start_stream();
    let mut exit = None;
    continuity::watch(context, request, pause, |round| {
        exit = Some(match round {
            Ok(audited) if exit.is_none() => show_first(&audited, out),
            Ok(audited) => out.show(&audited),
            Err(error) => out.fail(Problem::from(&error)),
        });
    })?;
    Ok(exit.unwrap_or(Exit::Done))
}

/// That there is nothing to lift is worth saying only once.
fn show_first(audited: &Audited, out: &Output) -> Exit {
    if let Work::Looked { targets } = audited.work
        && audited.errors.is_empty()
    {
        let targets = text::count(targets, "target");
        out.say(&format!("Nothing to lift on {targets}."));
    }
    out.show(audited)
}

impl Render for Audited {
    fn remarks_before(&self, out: &Output) {
        if let Work::Planned(ending) = &self.work {
            out.show_part(&**ending);
        }
        out.advice(&self.wedge_warnings, &self.doubts);
        self.errors.iter().for_each(|error| out.problem(error));
    }

    fn text(&self) -> String {
        if matches!(self.work, Work::Skipped) {
            return format!("Nothing to do: {}", self.change.gist());
        }
        let events = self.events.iter().map(|event| {
            [
                name_of(event.action),
                event.target.clone(),
                event.source_ip.map(|ip| ip.to_string()).unwrap_or_default(),
                event.rule_text.clone().unwrap_or_default(),
            ]
        });
        let tables = [
            (!self.events.is_empty()).then(|| table(["EVENT", "TARGET", "SOURCE", "RULE"], events)),
            (self.shows_reachability && !self.reachability.is_empty()).then(|| reachability(self)),
        ];
        let tables = tables
            .into_iter()
            .flatten()
            .map(|table| format!("\n{table}"));
        Vec::from_iter(tables).join("\n")
    }
}

/// A row for the services of a target that fare alike.
fn reachability(audited: &Audited) -> String {
    let mut rows = IndexMap::<_, Vec<_>>::new();
    for it in &audited.reachability {
        let services = rows
            .entry((it.source_ip, &it.target, it.reachable, &it.why))
            .or_default();
        services.push(format!("{}/{}", it.port, it.protocol));
    }
    let rows = rows
        .into_iter()
        .map(|((source, target, reachable, why), services)| {
            let verdict = reachable.map_or("unknown", |is_so| if is_so { "yes" } else { "no" });
            [
                source.to_string(),
                target.clone(),
                services.join(" "),
                verdict.into(),
                why.clone().unwrap_or_default(),
            ]
        });
    let verdict = if audited.change.attempt.dry_run {
        "REACHABLE NOW"
    } else {
        "REACHABLE"
    };
    table(["SOURCE", "TARGET", "SERVICES", verdict, "WHY"], rows)
}
