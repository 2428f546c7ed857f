//! `handrail active-response`

use std::ffi::OsString;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use serde_json::{Value, json};

use super::change::exit_for;
use super::continuity_audit::whitelist_path;
use super::global::Global;
use super::output::Output;
use super::prompt;
use super::{history, json};
use crate::core::host::files::MIB;
use crate::core::ops::continuity::{Request, Response, Whitelist};
use crate::core::pipeline::{Pipeline, Silent};
use crate::core::problem::{Exit, Problem};
use crate::core::safety::Force;

const LONGEST_LINE: u64 = 16 * MIB;
/// Wazuh answers at once. A caller that doesn't still gets its ban.
const WAIT_FOR_ANSWER: Duration = Duration::from_secs(2);

/// Stand in for Wazuh's firewall-drop, sparing a whitelist
#[derive(Args)]
#[command(
    after_help = "Reads Wazuh's request from stdin, and never prompts.\n\nExample:\n  sudo handrail active-response --whitelist red.txt"
)]
pub struct ActiveResponse {
    /// The attack machines' addresses, one a line [default: the config's, else Wazuh's]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    whitelist: Option<PathBuf>,
}

/// The command line, with this subcommand put in if handrail was run by a link that stands for it.
pub fn arguments() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    let program = Path::new(words.first().map_or("".as_ref(), OsString::as_os_str));
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let is_in_wazuhs_folder = std::path::absolute(program).is_ok_and(|path| {
        program.components().count() > 1 && path.with_file_name("").ends_with("active-response/bin")
    });
    let stands_for_it =
        is_in_wazuhs_folder || name.contains("firewall-drop") || name.contains("active-response");
    if stands_for_it && !words[1..].iter().any(|word| word == "active-response") {
        words.insert(1, "active-response".into());
    }
    words
}

/// Each line as it comes, since Wazuh keeps the pipe open.
fn lines() -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(0);
    std::thread::spawn(move || {
        let mut line = Vec::new();
        while std::io::stdin()
            .lock()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            let _ = sender.send(String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned());
        }
    });
    lines
}

impl ActiveResponse {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        out.start_stream();
        if prompt::has_terminal() {
            out.note(
                "this is for Wazuh to run, and waits for its JSON request on stdin; Ctrl-D ends",
            );
        }
        let lines = lines();
        let request = Request::parse(&lines.recv().unwrap_or_default())?;
        let is_whitelisted = request.is_add
            && Whitelist::read(&whitelist_path(self.whitelist, out)?)?
                .0
                .contains(&request.address);
        if request.is_add && !is_whitelisted && !may_go_on(&request, &lines, out)? {
            out.note(&format!(
                "Wazuh already has a ban of {} running",
                request.address
            ));
            return Ok(Exit::Done);
        }

        let asked = global.pipeline(out)?;
        let pipeline = Pipeline {
            yes: true,
            force: if request.is_add {
                asked.force.clone()
            } else {
                Force::Everything
            },
            ..asked
        };
        let operation = pipeline.run(
            &Response {
                request,
                is_whitelisted,
            },
            &mut Silent,
        )?;
        // Standard output is Wazuh's.
        operation
            .attempt
            .safety
            .warnings
            .iter()
            .for_each(|warning| out.warning(warning));
        match &operation.error {
            Some(error) => out.problem(error),
            None => out.note(&format!(
                "{}: {}",
                operation.status.name(),
                history::gist(&operation)
            )),
        }
        out.result(|| json::change(&operation), String::new);
        Ok(exit_for(operation.status))
    }
}

/// Wazuh's `check_keys` exchange, by which it learns what to send a `delete` for when its time is up.
fn may_go_on(request: &Request, lines: &mpsc::Receiver<String>, out: &Output) -> Result<bool> {
    let program = std::env::args_os().next().unwrap_or_default();
    out.json(&json!({
        "version": 1,
        "origin": { "name": program.to_string_lossy(), "module": "active-response" },
        "command": "check_keys",
        "parameters": { "keys": [request.address] },
    }));
    let answer = lines.recv_timeout(WAIT_FOR_ANSWER).unwrap_or_default();
    match serde_json::from_str::<Value>(&answer).unwrap_or_default()["command"].as_str() {
        Some("abort") => Ok(false),
        Some("continue") => Ok(true),
        _ if answer.trim().is_empty() => Ok(true),
        _ => bail!(
            Problem::invalid("the answer to check_keys is neither continue nor abort")
                .hint("send one request for each run")
        ),
    }
}
