//! `handrail cmdfilter run`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueHint};
use console::Color;
use serde_json::{Map, Value, json};

use super::RuleFiles;
use crate::cli::global::Global;
use crate::cli::output::Output;
use crate::cli::{change, prompt};
use crate::core::cmdfilter::{Action, DeviceType, policy};
use crate::core::console::gns3::Server;
use crate::core::ops::cmdfilter::{self, Inventory, Item, Job, NamedConsole, Request, Source};
use crate::core::pipeline::Operator;
use crate::core::problem::{Exit, Problem};
use crate::core::store::{Fate, Operation, Status};
use crate::core::text::{printable, quoted};

/// Send a request's commands to their consoles, all but the blocked ones
#[derive(Args)]
#[command(
    after_help = r#"A request is JSON: {"device_configs": [{"device_name": "R1", "commands": ["show version"]}]}
Exits 1 if a device failed, else 3 if a command was blocked.

Examples:
  handrail cmdfilter run request.json --console R1=127.0.0.1:5000 --device-type cisco_ios
  handrail cmdfilter run request.json --project lab.gns3"#
)]
pub struct Run {
    /// The request's file, or - for stdin
    #[arg(value_hint = ValueHint::FilePath)]
    request: PathBuf,
    /// Where a device's telnet console is; may be repeated
    #[arg(long, value_name = "NAME=HOST:PORT")]
    console: Vec<NamedConsole>,
    /// A GNS3 project to find consoles in
    #[arg(long, value_name = "FILE.gns3", value_hint = ValueHint::FilePath, conflicts_with = "server")]
    project: Option<PathBuf>,
    /// A GNS3 server to ask for the request's project_id [default: http://127.0.0.1:3080]
    #[arg(long, value_name = "URL")]
    server: Option<Server>,
    /// The type of the devices that have none of their own
    #[arg(long, value_name = "TYPE")]
    device_type: Option<DeviceType>,
    /// Interrupt a command after this long
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = policy::timeout)]
    timeout: Duration,
    #[command(flatten)]
    files: RuleFiles,
}

impl Run {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let (pipeline, request, mut layers) = (
            global.pipeline(out)?,
            Request::read(&self.request)?,
            self.files.layers(),
        );
        let project_id = request
            .project_id
            .as_deref()
            .map(str::trim)
            .filter(|id| !id.is_empty());
        let source = match self
            .project
            .map(Source::File)
            .or(self.server.map(Source::Server))
        {
            Some(named) => named,
            None => Source::implied(
                layers.project.as_deref(),
                !self.console.is_empty(),
                project_id.is_some(),
            )?,
        };
        let inventory = Inventory::gather(self.console, &source, project_id)?;
        layers.project = layers.project.or_else(|| inventory.folder());
        let mut run = cmdfilter::Run::plan(
            request,
            &inventory,
            self.device_type,
            super::load(layers, out)?,
            self.timeout,
        )?;

        let mut terminal = Terminal {
            out,
            preview: preview("Will send to", &run.jobs),
        };
        let operation = pipeline.run_chore(&mut run, &mut terminal)?;
        let dry_run = operation.attempt.dry_run;
        let mut whole = json!({ "operation_id": operation.id, "session_id": operation.attempt.session_id, "dry_run": dry_run });
        if let Some(refusal) = operation
            .error
            .filter(|_| operation.status == Status::Declined)
        {
            if refusal.hint.is_some() {
                out.problem(&refusal)
            } else {
                out.note(&refusal.message)
            }
            (whole["devices"], whole["error"]) = (json!([]), json!(refusal));
            out.result(|| whole, String::new);
            return Ok(change::exit_for(operation.status));
        }
        whole["devices"] = run.jobs.iter().map(|job| as_json(job, dry_run)).collect();
        out.result(
            || whole,
            || {
                if dry_run {
                    preview("[DRY-RUN] Would send to", &run.jobs)
                } else {
                    transcripts(&run.jobs)
                }
            },
        );
        run.jobs.iter().for_each(|job| remark_on(job, out));
        Ok(match operation.status {
            Status::Failed | Status::Partial => Exit::Failed,
            _ if run.has_blocked() => Exit::Blocked,
            _ => Exit::Done,
        })
    }
}

struct Terminal<'o> {
    out: &'o Output,
    preview: String,
}

impl Operator for Terminal<'_> {
    fn preview(&mut self, _: &Operation, _: bool) {
        self.out.show_to_the_terminal(&self.preview);
    }

    fn confirm(&mut self) -> Result<(), Problem> {
        prompt::confirm("handrail can't undo changes on a device. Send these commands?")
    }

    fn tell(&mut self, message: &str) {
        self.out.warning(message);
    }
}

fn preview(heading: &str, jobs: &[Job]) -> String {
    let part = |job: &Job| {
        let lines = job.script().into_iter().map(|line| format!("\n  {line}"));
        let blocked = job
            .items
            .iter()
            .filter(|item| item.is_blocked())
            .map(|item| format!("\n  (blocked: {})", printable(&item.shown)));
        let kind = job.device.kind.map_or("no type", DeviceType::name);
        Some(format!(
            "{heading} {} ({}, {kind}):{}",
            printable(&job.name),
            job.address.as_ref()?,
            lines.chain(blocked).collect::<String>()
        ))
    };
    jobs.iter()
        .filter_map(part)
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn transcript(job: &Job) -> String {
    let sent = job.items.iter().filter(|item| item.fate.was_sent());
    let parts = sent.map(|item| {
        format!("{} {}\n{}", item.prompt, item.shown, item.output)
            .trim_end()
            .to_owned()
    });
    parts.collect::<Vec<_>>().join("\n")
}

fn transcripts(jobs: &[Job]) -> String {
    let part = |job: &Job| {
        // A tab would be spelled out.
        let transcript = transcript(job).replace('\t', "    ");
        (!transcript.is_empty()).then(|| {
            format!(
                "--- {}: {} ---\n{transcript}",
                printable(&job.name),
                status(job)
            )
        })
    };
    jobs.iter()
        .filter_map(part)
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn status(job: &Job) -> &'static str {
    match job.items.iter().filter(|item| item.is_blocked()).count() {
        _ if job.error.is_some() => "failed",
        blocked if blocked > 0 && blocked < job.items.len() => "partial_success",
        _ => "success",
    }
}

fn warnings(job: &Job) -> Vec<String> {
    let of_item = |item: &Item| {
        let command = quoted(&item.shown);
        let cut = item
            .is_truncated
            .then(|| format!("the output of {command} was cut off at 1 MiB"));
        [
            (item.verdict.action == Action::Warn).then(|| item.shown_reason()),
            item.trouble
                .as_ref()
                .map(|trouble| format!("{command} {trouble}")),
            cut,
        ]
    };
    job.warnings
        .iter()
        .cloned()
        .chain(job.items.iter().flat_map(of_item).flatten())
        .collect()
}

fn remark_on(job: &Job, out: &Output) {
    let name = printable(&job.name);
    for item in job.items.iter().filter(|item| item.is_blocked()) {
        out.remark(
            "Blocked:",
            Color::Red,
            &format!("{name}: {}", printable(&item.shown_reason())),
        );
    }
    job.log_lines
        .iter()
        .filter(|_| !out.is_json())
        .for_each(|line| out.note(&format!("{name} logged: {line}")));
    warnings(job)
        .iter()
        .for_each(|warning| out.warning(&format!("{name}: {warning}")));
    job.error
        .iter()
        .for_each(|error| out.problem(&error.clone().within(&name)));
}

fn as_json(job: &Job, dry_run: bool) -> Value {
    let commands = |is_one: &dyn Fn(&Item) -> bool| -> Value {
        job.items
            .iter()
            .filter(|item| is_one(item))
            .map(|item| item.command.as_str())
            .collect()
    };
    let has_run = |item: &Item| {
        item.fate.was_sent() || dry_run && job.address.is_some() && !item.is_blocked()
    };
    let mut whole =
        json!({ "device_name": job.name, "status": status(job), "output": transcript(job) });
    for (key, is_config, is_asked_for) in [
        ("config_commands", true, job.has_config),
        ("diagnostic_commands", false, job.has_diagnostics),
    ] {
        if is_asked_for {
            whole[key] = commands(&|item| item.is_config == is_config && has_run(item));
        }
    }
    let blocked = job.items.iter().filter(|item| item.is_blocked());
    let results = job.items.iter().filter(|item| item.fate.was_sent());
    let when_there_are_any = [
        ("blocked_commands", commands(&Item::is_blocked)),
        ("blocked_info", blocked.map(|item| (item.command.clone(), json!(item.verdict.reason))).collect::<Map<_, _>>().into()),
        ("timed_out_commands", commands(&|item| item.fate == Fate::TimedOut)),
        ("results", results.map(|item| json!({ "command": item.command, "outcome": item.fate, "output": item.output, "truncated": item.is_truncated })).collect()),
        ("would_send", json!(if dry_run { job.script() } else { Vec::new() })),
        ("warnings", json!(warnings(job))),
        ("log_lines", json!(job.log_lines)),
    ];
    for (key, value) in when_there_are_any
        .into_iter()
        .filter(|(_, value)| *value != json!([]) && *value != json!({}))
    {
        whole[key] = value;
    }
    if let Some(error) = &job.error {
        (whole["error"], whole["error_code"], whole["hint"]) =
            (json!(error.message), json!(error.code), json!(error.hint));
    }
    whole
}
