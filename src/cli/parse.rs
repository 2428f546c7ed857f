//! What clap needs help with: commands inside others, choices, and its complaints.

use std::error::Error;
use std::ffi::OsString;
use std::sync::{LazyLock, Mutex, PoisonError};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, CommandFactory, FromArgMatches};

use super::commands::{self, Command};
use super::global::Global;
use super::{Cli, global, habits, help};
use crate::core::api::Options;
use crate::core::base::problem::{ErrorCode, Exit, Problem};

/// The whole command line, as clap knows it.
pub fn definition() -> clap::Command {
    global::at_every_level(Cli::command())
}

/// Parses a whole command line, and leaves `words` as they were understood.
pub fn matches(words: &mut Vec<OsString>) -> Result<ArgMatches, clap::Error> {
    // To define every command takes longer than many take to run. Only help and errors need them all.
    let likely = Global::augment_args(clap::Command::new("handrail"))
        .subcommands(commands::named_in(words))
        .subcommand_required(true);
    global::at_every_level(likely)
        .try_get_matches_from(&*words)
        .or_else(|_| habits::matches(&mut definition(), words))
}

/// What the `matches` of a whole command line ask for.
pub fn whole(matches: &ArgMatches, words: &[OsString]) -> anyhow::Result<(Command, Options)> {
    let cli = Cli::from_arg_matches(matches).map_err(|error| usage_problem(&error))?;
    commands::refuse_ufws_own_force(matches)?;
    let options = Options {
        asked: Some(global::asked(words)),
        ..cli.global.options(matches)
    };
    Ok((cli.command, options))
}

/// Like [`whole`], for a command line that asks for no help.
pub fn words(words: &[String]) -> anyhow::Result<(Command, Options)> {
    let mut line = as_command_line(words);
    let matches = matches(&mut line).map_err(|error| usage_problem(&error))?;
    whole(&matches, &line)
}

/// The `help` that `words` asked for, in the compact form. That is worth making only to be shown.
pub fn compact_help(help: clap::Error, words: &[OsString]) -> clap::Error {
    let compact = help::compact(Cli::command()).try_get_matches_from(words);
    compact.err().unwrap_or(help)
}

/// With the program's name first, whether or not `words` have it.
pub fn as_command_line(words: &[String]) -> Vec<OsString> {
    let words = words.iter().map(String::as_str);
    let words = words.skip_while(|word| ["sudo", "handrail"].contains(word));
    ["handrail"]
        .into_iter()
        .chain(words)
        .map(Into::into)
        .collect()
}

/// A command that stands inside another, and so takes that one's global flags.
pub fn inner(words: &[String]) -> Result<Command, Problem> {
    // A plan has hundreds, and each would take longer to define than to carry out.
    static DEFINITION: LazyLock<Mutex<clap::Command>> = LazyLock::new(|| Cli::command().into());
    let mut definition = DEFINITION.lock().unwrap_or_else(PoisonError::into_inner);
    let matches = match habits::matches(&mut definition, &mut as_command_line(words)) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() => return Err(usage_problem(&error)),
        Err(_) => {
            return Err(Problem::invalid("--help and --version are not commands")
                .hint("run that one by itself"));
        }
    };
    let is_given = |flag: &&Arg| {
        flag.is_global_set()
            && matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let given = definition.get_arguments().find(is_given);
    if let Some(flag) = given.and_then(Arg::get_long) {
        let message = format!("--{flag} is a global flag, and can't be given here");
        return Err(Problem::invalid(message)
            .hint("give it to the handrail that you run, where it covers the whole"));
    }
    Command::from_arg_matches(&matches).map_err(|error| usage_problem(&error))
}

/// One of some names, in any letter case.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name)).try_map(move |given| {
        all.into_iter()
            .find(|&one| name(one).eq_ignore_ascii_case(&given))
            .ok_or("no such value")
    })
}

/// Puts clap's complaint in the form of every other error.
pub fn usage_problem(error: &clap::Error) -> Problem {
    if let Some(problem) = error
        .source()
        .and_then(|source| source.downcast_ref::<Problem>())
    {
        return problem.clone();
    }
    let usage = |message: &str| Problem::new(Exit::BadInput, ErrorCode::Usage, message);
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
    let synopsis = error.get(ContextKind::Usage).map(ToString::to_string);
    let is_guards = synopsis.is_some_and(|it| it.contains("handrail guard"));
    let hint = match unexpected.as_deref() {
        _ if subcommand.len() > 3
            && subcommand
                .chars()
                .all(|c| c.is_ascii_hexdigit() || c == '-') =>
        {
            "an id comes after a command, as in: rollback ID, or history show ID"
        }
        Some(_) if is_guards => {
            "the command goes last, after --, as in: handrail guard -- usermod -aG adm alice"
        }
        Some("-w" | "-a") => "an audit rule goes last, after --, as in: add -- -w /etc/hosts",
        _ if tip.is_some_and(|tip| tip.contains("as a value")) => {
            "--help lists the flags; put a value with spaces in quotes, and join one that starts \
             with a dash to its flag, as in --comment=-x"
        }
        _ => tip.unwrap_or("--help shows the usage, with an example"),
    };
    usage(&cause.split_whitespace().collect::<Vec<_>>().join(" ")).hint(hint)
}
