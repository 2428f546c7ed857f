//! `handrail active-response`

use std::ffi::OsString;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::cli::request::Request;
use crate::cli::ui::{Output, Render, prompt};
use crate::core::api::Context;
use crate::core::api::active_response::{Call, Responded, respond};
use crate::core::base::problem::Exit;
use crate::core::host::fs::files::MIB;

const LONGEST_LINE: u64 = 16 * MIB;
/// Wazuh answers at once. A caller that doesn't still gets its ban.
const WAIT_FOR_ANSWER: Duration = Duration::from_secs(2);

/// Stand in for Wazuh's firewall-drop, sparing a whitelist
#[derive(Args)]
#[command(
    after_help = "Reads Wazuh's request from stdin, and never prompts.\n\nExample:\n  \
        sudo handrail active-response --whitelist red.txt"
)]
pub struct ActiveResponse {
    /// The attack machines' addresses, one a line [default: the config's, else Wazuh's]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    whitelist: Option<PathBuf>,
}

/// Puts this subcommand in a command line, if handrail was run by a link that stands for it.
pub fn with_implied_subcommand(mut words: Vec<OsString>) -> Vec<OsString> {
    let program = Path::new(words.first().map_or("".as_ref(), OsString::as_os_str));
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let is_in_wazuhs_folder = std::path::absolute(program).is_ok_and(|path| {
        program.components().count() > 1 && path.with_file_name("").ends_with("active-response/bin")
    });
    let stands_for_it = is_in_wazuhs_folder
        || ["firewall-drop", "block-ip", "active-response"]
            .iter()
            .any(|it| name.contains(it));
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
    pub fn request(self) -> Request {
        Request::custom(|context, out| self.run(context, out))
    }

    fn run(self, context: &Context, out: &Output) -> Result<Exit> {
        out.start_stream();
        if prompt::has_terminal() {
            out.note(
                "this is for Wazuh to run, and waits for its JSON request on stdin; Ctrl-D ends",
            );
        }
        let lines = lines();
        let program = std::env::args_os().next().unwrap_or_default();
        let call = Call {
            message: &lines.recv().unwrap_or_default(),
            program: &program.to_string_lossy(),
            whitelist: self.whitelist.as_deref(),
        };
        let responded = respond(context, &call, |question| {
            out.json(question);
            lines.recv_timeout(WAIT_FOR_ANSWER).unwrap_or_default()
        })?;
        Ok(responded.map_or(Exit::Done, |responded| out.show(&responded)))
    }
}

impl Render for Responded {
    /// Standard output is Wazuh's.
    fn text(&self) -> String {
        String::new()
    }

    fn remarks_after(&self, out: &Output) {
        let change = &self.0;
        out.advice(&change.attempt.safety.warnings, &[]);
        match &change.error {
            Some(error) => out.problem(error),
            None => out.note(&format!("{}: {}", change.status.name(), change.gist())),
        }
    }
}
