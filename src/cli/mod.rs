//! The command line: it turns arguments into a request for `core::api`, and shows the result.

mod commands;
mod completion;
#[cfg(test)]
mod generated;
mod global;
mod habits;
mod help;
pub mod input;
mod mcp;
mod parse;
mod request;
mod ui;
mod when;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, Parser};

use self::commands::Command;
use self::global::Global;
use self::ui::{Output, Terminal};
use crate::core::api::{Context, import};
use crate::core::base::problem::{Exit, Problem};
use crate::core::host::system::signals::Stop;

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

/// Runs this process's command line.
pub fn run() -> ExitCode {
    completion::answer_if_asked();
    crate::core::store::show_progress_with(ui::progress::file);
    let mut words = commands::with_implied_subcommand(std::env::args_os().collect());
    let parsed = parse::matches(&mut words);
    let out = match &parsed {
        Ok(matches) => Output::new(matches.get_flag("json")).in_detail(global::detail(matches)),
        // A command line that doesn't parse still answers in JSON.
        Err(_) => {
            let mut flags = words.iter().take_while(|word| *word != "--");
            Output::new(flags.any(|word| word == "--json"))
        }
    };
    let exit = match parsed {
        Ok(matches) => {
            execute(&matches, &words, &out).unwrap_or_else(|e| out.fail(Problem::from(&e)))
        }
        Err(error) => explain(error, &words, &out),
    };
    ExitCode::from(out.finish(exit) as u8)
}

fn execute(matches: &ArgMatches, words: &[OsString], out: &Output) -> Result<Exit> {
    let (command, options) = parse::whole(matches, words)?;
    let stop = Stop::on_signals();
    let terminal = Terminal::new(out, stop.clone());
    let context = Context::new(options, &terminal, stop);
    if matches!(
        command,
        Command::Backup(_) | Command::History(_) | Command::Mcp(_)
    ) {
        import::note_its_variables(&context);
    }
    let exit = command.request()?.run(&context, out)?;
    context.note_unused_options();
    Ok(context.detailed(exit))
}

/// Answers a command line that asks for help, or needs some.
fn explain(error: clap::Error, words: &[OsString], out: &Output) -> Exit {
    let lacks_a_subcommand = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    let exit = if !error.use_stderr() {
        Exit::Done
    } else if lacks_a_subcommand && !out.is_json() {
        Exit::BadInput
    } else {
        return out.fail(parse::usage_problem(&error));
    };
    let _ = parse::compact_help(error, words).print();
    exit
}
