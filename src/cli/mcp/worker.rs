//! The process that carries out one call: how the server starts it, and what it does.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context as _, Result};
use rustix::process::{self, Pid, Signal};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Client;
use super::answer::Answer;
use super::call::{Call, Stage};
use crate::cli::ui::{Output, Terminal};
use crate::core::api::{Context, pending};
use crate::core::base::problem::Problem;
use crate::core::store::Waiting;

/// How much is kept of what a guarded command prints.
const LONGEST_OUTPUT: usize = 8 * 1024;

/// Has a worker carry out `call`, and stops that if the client cancels.
pub async fn run(call: &Call, folder: Waiting, client: &Client) -> Result<Answer> {
    call.write(&folder)?;
    // The same program, even if it has been upgraded since.
    let mut command = std::process::Command::new("/proc/self/exe");
    command
        .arg0("handrail")
        .args(["mcp", "--call"])
        .arg(folder.path());
    // In a group of its own, it is spared the SIGKILL that a client sends to the server's.
    command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut worker = tokio::process::Command::from(command).spawn()?;
    folder.let_go();

    let id = worker.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let printed = end_of(worker.stderr.take().expect("it is piped"));
    let mut ending = std::pin::pin!(async { tokio::join!(worker.wait_with_output(), printed) });
    let (ended, printed) = tokio::select! {
        both = &mut ending => both,
        () = client.ct.cancelled() => {
            let _ = id.map(|id| process::kill_process(id, Signal::TERM));
            ending.await
        }
    };
    let ended = ended?;
    let answer: Answer = serde_json::from_slice(&ended.stdout)
        .ok()
        .with_context(|| {
            format!(
                "handrail ended with no result ({}); inspect `status`. {printed}",
                ended.status
            )
        })?;
    Ok(answer.with_output(printed))
}

async fn end_of(mut stream: impl AsyncRead + Unpin) -> String {
    let mut bytes = Vec::new();
    while stream
        .read_buf(&mut bytes)
        .await
        .is_ok_and(|count| count > 0)
    {
        bytes.drain(..bytes.len().saturating_sub(LONGEST_OUTPUT));
        bytes.reserve(LONGEST_OUTPUT);
    }
    String::from_utf8_lossy(&bytes).into()
}

/// Carries out the call in `folder`, and prints the answer. A preview that can be applied is left to wait.
pub fn work(folder: PathBuf, own: &Context) -> Result<()> {
    // With the server gone, a change that is half made is undone.
    process::set_parent_process_death_signal(Some(Signal::TERM))?;
    let folder = Waiting::adopt(folder)?;
    let mut call = Call::read(&folder)?;
    let out = Output::recording();
    let terminal = Terminal::new(&out, own.stop().clone());
    let options = call.unattended_options(&folder)?;
    let context = Context::new(options, &terminal, own.stop().clone());
    let exit = call
        .run(&folder, &context, &out)
        .unwrap_or_else(|error| out.fail(Problem::from(&error)));

    let recorded = out.recorded();
    let result = &recorded.json;
    let id = result["operation_id"]
        .as_str()
        .filter(|_| result["error"].is_null() && result["status"] != "unchanged");
    match (call.stage, id) {
        (Stage::Preview, Some(id)) => {
            let is_clear = |findings: &Value| findings.as_array().is_some_and(Vec::is_empty);
            call.needs_a_person |= !is_clear(&result["safety"]["unchecked"]);
            call.await_approval(id, &recorded.screen);
            call.write(&folder)?;
            folder.leave(id)?;
        }
        (Stage::ApplyUnasked, Some(id)) if result["status"] == "pending" => {
            match pending::keep_after_trial(&context, id) {
                Ok(kept) => out.json(&kept),
                Err(error) => out.warning(&format!(
                    "it will be undone unless a person approves `keep`, since {error:#}"
                )),
            }
        }
        _ => {}
    }
    Output::new(true).json(&Answer::new(out.recorded(), exit));
    Ok(())
}
