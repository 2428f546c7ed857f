//! The command line: arguments in, text or JSON out.

mod access;
mod active_response;
mod addon;
mod apply;
mod backup;
mod change;
mod chore;
mod cmdfilter;
mod completion;
mod compliance;
mod container;
mod continuity_audit;
mod doctor;
mod firewall;
#[cfg(test)]
mod generated;
mod global;
mod harden;
mod help;
mod history;
mod import;
mod json;
mod keep;
mod network;
mod output;
mod pam;
mod progress;
mod prompt;
mod recover;
mod request;
mod revert_timer;
mod rollback;
mod safeguard;
mod schedule;
mod status;
mod when;

use std::error::Error;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::global::Global;
use self::output::Output;
use self::request::Request;
use crate::core::problem::{Exit, Problem};

/// Change a Linux host without breaking it: preview, confirm, apply, verify, undo
#[derive(Parser)]
#[command(
    name = "handrail",
    version,
    max_term_width = 100,
    disable_help_subcommand = true
)]
#[command(
    after_help = "Example: handrail -n firewall add INPUT -p tcp --dport 22 -j ACCEPT
Exit codes: 0 done, 1 failed, 2 bad input, 3 blocked or found, 4 not confirmed"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Firewall(Box<firewall::Firewall>),
    Harden(harden::Harden),
    Pam(pam::Pam),
    Access(access::Access),
    Network(network::Network),
    Container(container::Container),
    Compliance(compliance::Compliance),
    Apply(apply::Apply),
    Schedule(schedule::Schedule),
    Backup(backup::Backup),
    ContinuityAudit(continuity_audit::ContinuityAudit),
    ActiveResponse(active_response::ActiveResponse),
    Addon(addon::Addon),
    Cmdfilter(cmdfilter::Cmdfilter),
    Safeguard(safeguard::Safeguard),
    Doctor(doctor::Doctor),
    Status(status::Status),
    Keep(keep::Keep),
    History(history::History),
    #[command(alias = "undo")]
    Rollback(rollback::Rollback),
    Recover(recover::Recover),
    Import(import::Import),
    RevertTimer(revert_timer::RevertTimer),
}

impl Command {
    fn request(self) -> Result<Request> {
        Ok(match self {
            Self::Firewall(command) => command.request()?,
            Self::Harden(command) => command.request()?,
            Self::Pam(command) => command.request()?,
            Self::Access(command) => command.request(),
            Self::Network(command) => command.request(),
            Self::Container(command) => command.request(),
            Self::Schedule(command) => command.request()?,
            Self::Backup(command) => command.request(),
            Self::Compliance(command) => Request::other(|global, out| command.run(global, out)),
            Self::Apply(command) => Request::other(|global, out| command.run(global, out)),
            Self::Recover(command) => Request::other(|global, out| command.run(global, out)),
            Self::Import(command) => Request::other(|global, out| command.run(global, out)),
            Self::ContinuityAudit(command) => {
                Request::other(|global, out| command.run(global, out))
            }
            Self::ActiveResponse(command) => Request::other(|global, out| command.run(global, out)),
            Self::Addon(command) => Request::other(|global, out| command.run(global, out)),
            Self::Cmdfilter(command) => Request::other(|global, out| command.run(global, out)),
            Self::Safeguard(command) => Request::other(|global, out| {
                global.look_here("safeguard check", |_| command.run(out))
            }),
            Self::Doctor(command) => Request::other(|global, out| command.run(global, out)),
            Self::Status(command) => Request::other(|global, out| command.run(global, out)),
            Self::Keep(command) => Request::other(|global, out| command.run(global, out)),
            Self::RevertTimer(command) => Request::other(|global, _| command.run(global)),
            Self::History(command) => Request::other(|global, out| command.run(global, out)),
            Self::Rollback(command) => Request::other(|global, out| command.run(global, out)),
        })
    }

    /// A command that stands inside another, and so takes that one's global flags.
    fn inner(words: &[String]) -> Result<Self, Problem> {
        let words = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| ["sudo", "handrail"].contains(word));
        let mut definition = Cli::command();
        let matches = definition
            .try_get_matches_from_mut(["handrail"].into_iter().chain(words))
            .map_err(|error| match error.use_stderr() {
                true => usage_problem(&error),
                false => Problem::invalid("--help and --version are not commands")
                    .hint("run that one by itself"),
            })?;
        let is_given = |flag: &&Arg| {
            flag.is_global_set()
                && matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        if let Some(flag) = definition
            .get_arguments()
            .find(is_given)
            .and_then(Arg::get_long)
        {
            return Err(Problem::invalid(format!(
                "--{flag} is a global flag, and can't be given here"
            ))
            .hint("give it to the handrail that you run, where it covers the whole"));
        }
        Self::from_arg_matches(&matches).map_err(|error| usage_problem(&error))
    }
}

/// One of some names, in any letter case.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name)).try_map(move |given| {
        all.into_iter()
            .find(|&one| name(one).eq_ignore_ascii_case(&given))
            .ok_or("no such value")
    })
}

pub fn run() -> ExitCode {
    // Looked for by hand, since a command line that doesn't parse still answers in JSON.
    let asks_for_json = || {
        std::env::args_os()
            .take_while(|word| word != "--")
            .any(|word| word == "--json")
    };
    completion::answer_if_asked();
    crate::core::store::show_progress_with(progress::bar);
    let parsed = Cli::try_parse_from(active_response::arguments());
    let out = Output::new(
        parsed
            .as_ref()
            .map_or_else(|_| asks_for_json(), |cli| cli.global.json),
    );
    let exit = match parsed {
        Ok(cli) => cli
            .command
            .request()
            .and_then(|request| request.run(&cli.global, &out))
            .inspect(|_| cli.global.note_unheeded(&out))
            .unwrap_or_else(|error| out.fail(&Problem::from(&error))),
        Err(error) if !error.use_stderr() => {
            print_help(error);
            Exit::Done
        }
        Err(error)
            if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
                && !out.is_json() =>
        {
            print_help(error);
            Exit::BadInput
        }
        Err(error) => out.fail(&usage_problem(&error)),
    };
    ExitCode::from(out.finish(exit) as u8)
}

/// Parses again, since the compact form is worth making only to be shown.
fn print_help(whole: clap::Error) {
    let _ = help::compact(Cli::command())
        .try_get_matches_from(active_response::arguments())
        .err()
        .unwrap_or(whole)
        .print();
}

/// Puts clap's complaint in the form of every other error.
fn usage_problem(error: &clap::Error) -> Problem {
    if let Some(problem) = error
        .source()
        .and_then(|source| source.downcast_ref::<Problem>())
    {
        return problem.clone();
    }
    let usage = |message: &str| Problem::new(Exit::BadInput, "usage", message);
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        return usage("a subcommand is missing").hint("--help lists them");
    }
    let rendered = error.render().to_string();
    let cause = rendered
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let tip = rendered
        .lines()
        .find_map(|line| line.trim().strip_prefix("tip: "));
    let unexpected = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let subcommand = error
        .get(ContextKind::InvalidSubcommand)
        .map(ToString::to_string)
        .unwrap_or_default();
    let hint = match unexpected.as_deref() {
        _ if subcommand == "help" => "put --help after the command",
        _ if subcommand.len() > 3
            && subcommand
                .chars()
                .all(|c| c.is_ascii_hexdigit() || c == '-') =>
        {
            "an id comes after a subcommand, as in: rollback operation ID, or history show ID"
        }
        Some("-w" | "-a") => "an audit rule goes last, after --, as in: add -- -w /etc/hosts",
        Some("-m" | "--match" | "!") => {
            "further matches and negations go last, after --, as in: -j ACCEPT -- -m conntrack --ctstate NEW"
        }
        _ if tip.is_some_and(|tip| tip.contains("as a value")) => {
            "--help lists the flags; put a value with spaces in quotes, and join one that starts with a dash to its flag, as in --comment=-x"
        }
        _ => tip.unwrap_or("--help shows the usage, with an example"),
    };
    usage(&cause.split_whitespace().collect::<Vec<_>>().join(" ")).hint(hint)
}
