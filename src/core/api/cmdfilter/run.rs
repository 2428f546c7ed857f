//! `cmdfilter run`: sends commands to devices' consoles, all but the blocked ones.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use crate::core::api::change::{Relay, Subject};
use crate::core::api::{Context, Response};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text::quoted;
use crate::core::console::Address;
use crate::core::journal::{Fate, Status};
use crate::core::model::cmdfilter::{Action, DeviceType};
use crate::core::ops::cmdfilter::{
    Inventory, Item, Job, Layers, NamedConsole, Request, Run, Source,
};

/// What to send, and where the consoles are.
pub struct RunRequest {
    /// A JSON file that says which commands are for which devices.
    pub commands: PathBuf,
    pub consoles: Vec<NamedConsole>,
    /// Where to find more consoles. `None` goes by the project's folder or id.
    pub source: Option<Source>,
    /// The type of the devices that have none of their own.
    pub device_type: Option<DeviceType>,
    /// How long a command may run, unless a rule says otherwise.
    pub timeout: Duration,
    pub layers: Layers,
}

/// What is to be typed at one console, without secrets.
pub struct Script {
    pub device_name: String,
    pub device_type: Option<DeviceType>,
    pub address: Address,
    pub lines: Vec<String>,
    /// The commands that are held back.
    pub blocked: Vec<String>,
}

/// What came of a request.
#[derive(Serialize)]
pub struct RunResult {
    pub operation_id: String,
    pub session_id: String,
    pub dry_run: bool,
    /// In the request's order. Empty if it was not confirmed.
    pub devices: Vec<DeviceResult>,
    /// Why it was not confirmed, or why its configurations could not be stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
    /// What was to be sent.
    #[serde(skip)]
    pub scripts: Vec<Script>,
    /// The command that takes it back, if one does.
    #[serde(skip)]
    pub undo: Option<String>,
    #[serde(skip)]
    exit: Exit,
}

/// What came of one device's commands. They are echoed as given, secrets included.
#[derive(Serialize)]
pub struct DeviceResult {
    pub device_name: String,
    /// `success`, `partial_success` or `failed`.
    pub status: &'static str,
    /// The whole exchange, with its prompts.
    pub output: String,
    /// Those that were sent, or would be. `None` if the request has no such list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_commands: Option<Vec<String>>,
    /// The same, for the commands that don't configure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostic_commands: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_commands: Vec<String>,
    /// The reason for each blocked command.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub blocked_info: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timed_out_commands: Vec<String>,
    /// One for each command that was sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<CommandResult>,
    /// What has changed in its configuration, without secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_diff: Option<String>,
    /// Whether it failed, and its configuration is back as it was.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub taken_back: bool,
    /// In a dry run, every line that would be typed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub would_send: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What the device logged to its console meanwhile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log_lines: Vec<String>,
    /// Why it failed. It serialises as `error`, `error_code` and `hint`.
    #[serde(flatten, serialize_with = "as_three_keys")]
    pub error: Option<Problem>,
    /// The reason for each blocked command, without secrets.
    #[serde(skip)]
    pub masked_reasons: Vec<String>,
}

/// What came of one command.
#[derive(Serialize)]
pub struct CommandResult {
    pub command: String,
    pub outcome: Fate,
    pub output: String,
    /// Whether the output was cut off at its limit.
    pub truncated: bool,
}

fn as_three_keys<S: serde::Serializer>(error: &Option<Problem>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(error.iter().flat_map(|error| {
        [
            ("error", Some(error.message.as_str())),
            ("error_code", Some(error.code.name())),
            ("hint", error.hint.as_deref()),
        ]
    }))
}

impl Response for RunResult {
    fn exit(&self) -> Exit {
        self.exit
    }
}

/// Sends the commands to their devices side by side. A device that fails stops no other.
pub fn run(context: &Context, request: RunRequest) -> Result<RunResult> {
    let pipeline = context.pipeline()?;
    let mut run = plan(context, request)?;
    let scripts: Vec<_> = run.jobs.iter().filter_map(script).collect();
    let mut relay = Relay::new(context, Subject::Scripts(&scripts));
    let operation = pipeline.run_task(&mut run, &mut relay)?;
    let dry_run = operation.attempt.dry_run;
    context
        .would_change
        .set(operation.status == Status::Previewed);
    let is_declined = operation.status == Status::Declined;
    let jobs = run.jobs.iter().filter(|_| !is_declined);
    let undo = format!(
        "{} rollback operation {}",
        pipeline.state.command(),
        operation.short_id()
    );
    let is_unexplained = run.jobs.iter().all(|job| job.error.is_none());
    Ok(RunResult {
        undo: operation.can_be_rolled_back().then_some(undo),
        operation_id: operation.id,
        session_id: operation.attempt.session_id,
        dry_run,
        devices: jobs.map(|job| device_result(job, dry_run)).collect(),
        error: operation.error.filter(|_| is_declined || is_unexplained),
        scripts,
        exit: match operation.status {
            Status::Declined => Exit::NotConfirmed,
            Status::Failed | Status::Partial => Exit::Failed,
            status if status == Status::Blocked || run.has_blocked() => Exit::Blocked,
            _ => Exit::Done,
        },
    })
}

fn plan(context: &Context, request: RunRequest) -> Result<Run> {
    let commands = Request::read(&request.commands)?;
    let mut layers = request.layers;
    let project_id = commands.project_id.as_deref().map(str::trim);
    let project_id = project_id.filter(|id| !id.is_empty());
    let source = match request.source {
        Some(named) => named,
        None => Source::implied(
            layers.project.as_deref(),
            !request.consoles.is_empty(),
            project_id.is_some(),
        )?,
    };
    let inventory = Inventory::gather(request.consoles, &source, project_id)?;
    layers.project = layers.project.or_else(|| inventory.folder());
    Ok(Run::plan(
        commands,
        &inventory,
        request.device_type,
        super::load(context, layers)?,
        request.timeout,
        context.stop.clone(),
    )?)
}

fn script(job: &Job) -> Option<Script> {
    Some(Script {
        device_name: job.name.clone(),
        device_type: job.device.kind,
        address: job.address.clone()?,
        lines: job.script(),
        blocked: blocked(job).map(|item| item.shown.clone()).collect(),
    })
}

fn blocked(job: &Job) -> impl Iterator<Item = &Item> {
    job.items.iter().filter(|item| item.is_blocked())
}

fn sent(job: &Job) -> impl Iterator<Item = &Item> {
    job.items.iter().filter(|item| item.fate.was_sent())
}

fn commands(job: &Job, is_wanted: impl Fn(&Item) -> bool) -> Vec<String> {
    let wanted = job.items.iter().filter(|item| is_wanted(item));
    wanted.map(|item| item.command.clone()).collect()
}

fn device_result(job: &Job, dry_run: bool) -> DeviceResult {
    let would_be_sent = |item: &Item| dry_run && job.address.is_some() && !item.is_blocked();
    let typed = |is_config| {
        commands(job, |item| {
            item.is_config == is_config && (item.fate.was_sent() || would_be_sent(item))
        })
    };
    let exchanges = sent(job).map(|item| {
        let exchange = format!("{} {}\n{}", item.prompt, item.shown, item.output);
        exchange.trim_end().to_owned()
    });
    let results = sent(job).map(|item| CommandResult {
        command: item.command.clone(),
        outcome: item.fate,
        output: item.output.clone(),
        truncated: item.is_truncated,
    });
    DeviceResult {
        device_name: job.name.clone(),
        status: status(job),
        output: exchanges.collect::<Vec<_>>().join("\n"),
        config_commands: job.has_config.then(|| typed(true)),
        diagnostic_commands: job.has_diagnostics.then(|| typed(false)),
        blocked_commands: commands(job, Item::is_blocked),
        blocked_info: blocked(job)
            .map(|item| (item.command.clone(), item.verdict.reason.clone()))
            .collect(),
        timed_out_commands: commands(job, |item| item.fate == Fate::TimedOut),
        results: results.collect(),
        config_diff: job.diff.clone(),
        taken_back: job.is_taken_back,
        would_send: if dry_run { job.script() } else { Vec::new() },
        warnings: warnings(job),
        log_lines: job.log_lines.clone(),
        error: job.error.clone(),
        masked_reasons: blocked(job).map(Item::shown_reason).collect(),
    }
}

fn status(job: &Job) -> &'static str {
    if job.error.is_some() {
        "failed"
    } else if (1..job.items.len()).contains(&blocked(job).count()) {
        "partial_success"
    } else {
        "success"
    }
}

fn warnings(job: &Job) -> Vec<String> {
    let mut warnings = job.warnings.clone();
    for item in &job.items {
        let command = quoted(&item.shown);
        if item.verdict.action == Action::Warn {
            warnings.push(item.shown_reason());
        }
        if let Some(trouble) = &item.trouble {
            warnings.push(format!("{command} {trouble}"));
        }
        if item.is_truncated {
            warnings.push(format!("the output of {command} was cut off at 1 MiB"));
        }
    }
    warnings
}
