//! `handrail cmdfilter run`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use console::Color;

use super::RuleFiles;
use crate::cli::input;
use crate::cli::request::Request;
use crate::cli::ui::{Output, Render, preview};
use crate::core::api::cmdfilter::{self, DeviceResult, RunRequest, RunResult};
use crate::core::base::text::printable;
use crate::core::console::gns3::Server;
use crate::core::model::cmdfilter::{DeviceType, policy};
use crate::core::ops::cmdfilter::{NamedConsole, Source};

/// Send a request's commands to their consoles, all but the blocked ones
#[derive(Args)]
#[command(after_help = "A request is JSON: \
{\"device_configs\": [{\"device_name\": \"R1\", \"commands\": [\"show version\"]}]}
Exits 1 if a device failed, else 3 if a command was blocked.

Examples:
  handrail cmdfilter run request.json --console R1=127.0.0.1:5000 --device-type cisco_ios
  handrail cmdfilter run request.json --project lab.gns3")]
pub struct Run {
    /// The request's file, or - for stdin
    #[arg(value_hint = ValueHint::FilePath)]
    request: PathBuf,
    /// Where a device's telnet console is; may be repeated
    #[arg(long, value_name = "NAME=HOST:PORT")]
    console: Vec<NamedConsole>,
    /// A GNS3 project to find consoles in
    #[arg(
        long,
        value_name = "FILE.gns3",
        value_hint = ValueHint::FilePath,
        conflicts_with = "server"
    )]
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
    pub fn request(self) -> Request {
        let project = self.project.map(|file| Source::File(input::path(&file)));
        let request = RunRequest {
            commands: input::path(&self.request),
            consoles: self.console,
            source: project.or(self.server.map(Source::Server)),
            device_type: self.device_type,
            timeout: self.timeout,
            layers: self.files.layers(),
        };
        Request::call(|context| cmdfilter::run(context, request))
    }
}

impl Render for RunResult {
    fn text(&self) -> String {
        if self.dry_run {
            return preview::scripts("[DRY-RUN] Would send to", &self.scripts);
        }
        let reached = self.devices.iter().filter(|one| !one.output.is_empty());
        let undo = self
            .undo
            .iter()
            .map(|command| format!("To undo what changed on FRR: {command}"));
        Vec::from_iter(reached.map(transcript).chain(undo)).join("\n\n")
    }

    fn remarks_after(&self, out: &Output) {
        self.error.iter().for_each(|refusal| out.refusal(refusal));
        self.devices.iter().for_each(|one| remark_on(one, out));
    }
}

fn transcript(device: &DeviceResult) -> String {
    // A tab would be spelled out.
    let output = device.output.replace('\t', "    ");
    let name = printable(&device.device_name);
    let diff = String::from_iter(device.config_diff.iter().map(|diff| format!("\n\n{diff}")));
    format!("--- {name}: {} ---\n{output}{diff}", device.status)
}

fn remark_on(device: &DeviceResult, out: &Output) {
    let name = printable(&device.device_name);
    for reason in &device.masked_reasons {
        let text = format!("{name}: {}", printable(reason));
        out.remark("Blocked:", Color::Red, &text);
    }
    if !out.is_json() {
        for line in &device.log_lines {
            out.note(&format!("{name} logged: {line}"));
        }
    }
    for warning in &device.warnings {
        out.warning(&format!("{name}: {warning}"));
    }
    if let Some(error) = &device.error {
        out.problem(&error.clone().within(&name));
    }
}
