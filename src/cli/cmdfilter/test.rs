//! `handrail cmdfilter test`

use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use serde_json::{Map, Value, json};

use super::{RuleFiles, WhichDevice};
use crate::cli::output::{Output, name_of};
use crate::core::cmdfilter::{self, Action, Device, Verdict};
use crate::core::host::files::{self, MIB};
use crate::core::ops::cmdfilter::Rules;
use crate::core::parallel;
use crate::core::problem::{Exit, Problem};
use crate::core::text::{self, printable};

const LARGEST_INPUT: u64 = 64 * MIB;

/// Say which commands would be held back, and why; no device is touched
#[derive(Args)]
#[command(
    after_help = "Exits 3 if any is blocked.\n\nExamples:\n  handrail cmdfilter test 'show version' 'traceroute 192.0.2.1'\n  handrail cmdfilter test --device-type linux --file commands.txt"
)]
pub struct Test {
    /// Each in quotes [default: the lines on stdin]
    #[arg(value_name = "COMMAND", conflicts_with = "file")]
    commands: Vec<String>,
    /// A file with a command a line
    #[arg(long, value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    device: WhichDevice,
    #[command(flatten)]
    files: RuleFiles,
}

struct Judge<'o> {
    rules: Rules,
    device: Device,
    judged: Vec<(String, Verdict)>,
    out: &'o Output,
}

impl Test {
    pub fn run(self, out: &Output) -> Result<Exit> {
        if self.commands.len() > 1 && !self.commands.iter().any(|command| command.contains(' ')) {
            out.note("each argument is one command; put a command with spaces in quotes");
        }
        let mut judge = Judge {
            rules: super::load(self.files.layers(), out)?,
            device: self.device.device(),
            judged: Vec::new(),
            out,
        };
        match self.file.filter(|path| path.as_os_str() != "-") {
            Some(path) => judge.take_lines(&files::read_named_up_to(&path, LARGEST_INPUT)?)?,
            None if self.commands.is_empty() => judge.take_stdin()?,
            None => judge.take(self.commands.iter().map(String::as_str))?,
        }
        out.result(|| as_json(&judge.judged), String::new);
        Ok(
            if judge
                .judged
                .iter()
                .any(|(_, verdict)| verdict.action == Action::Block)
            {
                Exit::Blocked
            } else {
                Exit::Done
            },
        )
    }
}

impl Judge<'_> {
    fn take<'c>(&mut self, commands: impl Iterator<Item = &'c str>) -> Result<()> {
        self.rules.refresh()?;
        let first = self.judged.len();
        let commands: Vec<_> = commands.collect();
        commands
            .iter()
            .try_for_each(|command| cmdfilter::require_fitting(command))?;
        let (rules, device) = (&self.rules, &self.device);
        self.judged.extend(parallel::map(&commands, |&command| {
            (command.into(), rules.judge(command, device))
        }));
        if !self.out.is_json() {
            self.out.say(
                &self.judged[first..]
                    .iter()
                    .map(line)
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
        Ok(())
    }

    fn take_lines(&mut self, text: &str) -> Result<()> {
        self.take(
            text::numbered_lines(text)
                .map(|(_, line)| line.trim_matches(' '))
                .filter(|line| !line.trim().is_empty()),
        )
    }

    /// Answers each line as it comes, by the rules as they are then.
    fn take_stdin(&mut self) -> Result<()> {
        if io::stdin().is_terminal() {
            self.out.note("type a command a line; Ctrl-D ends");
        }
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().take(LARGEST_INPUT + 1));
        let is_utf16 = matches!(input.fill_buf()?, [0xfe | 0xff, ..]);
        loop {
            let mut batch = Vec::new();
            while input.read_until(b'\n', &mut batch)? > 0
                && (is_utf16 || input.buffer().contains(&b'\n'))
            {}
            if input.get_ref().limit() == 0 {
                bail!(
                    Problem::invalid("the commands on stdin are over the limit of 64 MiB")
                        .hint("test them in parts")
                );
            } else if batch.is_empty() {
                return Ok(());
            }
            self.take_lines(&files::decode(&batch))?;
        }
    }
}

fn line((command, verdict): &(String, Verdict)) -> String {
    let what = if verdict.reason.is_empty() {
        printable(command)
    } else {
        printable(&verdict.reason)
    };
    let timeout = verdict
        .timeout
        .filter(|_| verdict.action != Action::Block)
        .map(|time| format!(" (it may take {})", humantime::format_duration(time)));
    format!(
        "{:<6} {what}{}",
        name_of(verdict.action),
        timeout.unwrap_or_default()
    )
}

fn as_json(judged: &[(String, Verdict)]) -> Value {
    let commands = |is_blocked| -> Value {
        judged
            .iter()
            .filter(|(_, verdict)| (verdict.action == Action::Block) == is_blocked)
            .map(|(command, _)| command.as_str())
            .collect()
    };
    let reasons = |action| -> Value {
        let those = judged
            .iter()
            .filter(|(_, verdict)| verdict.action == action);
        those
            .map(|(command, verdict)| (command.clone(), json!(verdict.reason)))
            .collect::<Map<_, _>>()
            .into()
    };
    let parts = [
        ("allowed_commands", commands(false)),
        ("blocked_commands", commands(true)),
        ("blocked_info", reasons(Action::Block)),
    ];
    let warned =
        Some(("warned_info", reasons(Action::Warn))).filter(|(_, reasons)| *reasons != json!({}));
    parts.into_iter().chain(warned).collect()
}
