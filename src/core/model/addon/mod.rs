//! Judges an MCP add-on by how it is wired. Nothing here runs it, or does any I/O.

mod baseline;
mod checks;
mod container;
mod credentials;
mod document;
mod endpoint;
mod fields;
mod finding;
mod inline;
mod launch;
mod packages;
mod patterns;
mod search;
mod server_json;
#[cfg(test)]
mod tests;
mod wiring;
mod words;

use serde::Serialize;

pub use self::baseline::{Accepted, Baseline};
use self::finding::{CAP_EXEC_UNDERDECLARED, CAP_NET_UNDERDECLARED, Findings};
pub use self::finding::{Finding, Level};
use self::launch::Launch;
pub use self::wiring::Wiring;
use self::wiring::Word;
use crate::core::base::problem::Problem;
use crate::core::base::text::printable;

const MOST_WORDS: usize = 1_000;
const LONGEST_WIRING: usize = 1 << 17;

macro_rules! pattern {
    ($source:expr) => {
        std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"))
    };
}
use pattern;

/// What the audit comes to, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Review,
    Fail,
}

impl Verdict {
    fn of(findings: &[Finding]) -> Self {
        let of_one = |finding: &Finding| match finding.level {
            _ if finding.fails => Self::Fail,
            Level::Danger | Level::Warn => Self::Review,
            Level::Info => Self::Pass,
        };
        findings.iter().map(of_one).max().unwrap_or(Self::Pass)
    }
}

/// One add-on, audited.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub name: String,
    pub verdict: Verdict,
    /// Worst first, then by code.
    pub findings: Vec<Finding>,
    /// Whether it declares all the capabilities that it is seen to use.
    pub capability_coherent: bool,
    /// Whether it is HTTP, or has a `sha256`.
    pub binary_pinned: bool,
    /// Whether it passes, declares coherent capabilities, and is pinned.
    pub paid_eligible: bool,
    /// Where it starts in its file, from 1.
    pub line: usize,
}

/// Empty if the text is about something else.
pub fn read(text: &str) -> Result<Vec<Wiring>, Problem> {
    read_file(text, "")
}

/// Like [`read`], for a text whose file's name says something of what it is.
pub fn read_file(text: &str, file: &str) -> Result<Vec<Wiring>, Problem> {
    let all = search::all_in(&document::parse(text, file)?, file)?;
    let is_too_long = |wiring: &&Wiring| {
        let values = wiring
            .env
            .iter()
            .chain(&wiring.headers)
            .map(|(_, value)| value);
        let texts = wiring
            .command
            .iter()
            .chain(&wiring.args)
            .chain(&wiring.urls)
            .chain(values)
            .chain(wiring.helpers.iter().flat_map(|(_, words)| words))
            .map(|word| &word.text);
        texts.clone().map(String::len).sum::<usize>() > LONGEST_WIRING
            || texts
                .map(|text| text.split_whitespace().count().max(1))
                .sum::<usize>()
                > MOST_WORDS
    };
    match all.iter().find(is_too_long) {
        Some(long) => Err(document::fault(
            long.name.line,
            format!(
                "this add-on is over the limit of {MOST_WORDS} words or {} KiB",
                LONGEST_WIRING >> 10
            ),
        )),
        None => Ok(all),
    }
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A package's or an image's name, unless it could be a credential.
fn shown(name: &str) -> String {
    let is_plain = name.len() <= 100
        && !name.contains("://")
        && !credentials::holds_credential(name)
        && !credentials::is_credential(
            "key",
            name.split(['/', '-', '@', ':', '.', '_'])
                .max_by_key(|part| part.len())
                .unwrap_or_default(),
        );
    if is_plain {
        printable(name)
    } else {
        "that it names".into()
    }
}

impl Wiring {
    /// The command and its arguments. A command that holds a whole line is split.
    fn words(&self) -> Vec<Word> {
        let command = self.command.iter().flat_map(|command| {
            let is_a_path = command.text.starts_with(['/', '~']) || command.text.contains('\\');
            if !self.args.is_empty() && is_a_path && !command.text.contains(" -") {
                vec![command.clone()]
            } else {
                words::split(command)
            }
        });
        command.chain(self.args.iter().cloned()).collect()
    }

    /// The program that `sha256` pins.
    pub fn program(&self) -> Option<String> {
        self.words()
            .into_iter()
            .next()
            .map(|word| word.text)
            .filter(|_| !self.is_http)
    }

    /// `mismatch` says why the program is not the one that `sha256` pins, if that was found.
    pub fn audit(&self, mismatch: Option<String>) -> Report {
        let words = self.words();
        let mut findings = Findings::default();
        let launch = Launch::follow(&words, &mut findings);
        self.check_texts(&words, &launch, &mut findings);
        self.check_connections(&launch, &mut findings);
        self.check_capabilities(&words, &launch, &mut findings);
        self.check_helpers(&mut findings);
        self.check_declarations(mismatch, &mut findings);

        let capability_coherent =
            !findings.has(CAP_NET_UNDERDECLARED) && !findings.has(CAP_EXEC_UNDERDECLARED);
        let findings = findings.sorted();
        let verdict = Verdict::of(&findings);
        let binary_pinned = self.is_http || self.sha256.is_some();
        Report {
            name: self.name.text.clone(),
            verdict,
            findings,
            capability_coherent,
            binary_pinned,
            paid_eligible: verdict == Verdict::Pass
                && self.capabilities.is_some()
                && capability_coherent
                && binary_pinned
                && self.is_runnable(),
            line: self.name.line,
        }
    }
}
