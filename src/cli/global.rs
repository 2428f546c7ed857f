//! The flags that every command takes.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use clap::{Arg, ArgMatches, Args, Command};

use super::ui::Detail;
use crate::core::api::Options;
use crate::core::base::findings::Force;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, quoted};
use crate::core::base::{secrets, shell};
use crate::core::host::net::target::TargetName;
use crate::core::settings::{Protected, SessionId};
use crate::core::store::Disclosure;

/// The flags that work before or after any subcommand.
#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Show and record the plan, and change nothing
    #[arg(short = 'n', long, global = true)]
    dry_run: bool,
    /// Go live although the environment or the config asks for a dry run
    #[arg(long, global = true)]
    no_dry_run: bool,
    /// Don't ask before changing
    #[arg(short, long, global = true)]
    yes: bool,
    /// Go past safety blockers, or only those named
    #[arg(
        long,
        global = true,
        value_name = "CODE",
        num_args = 0..,
        require_equals = true,
        value_delimiter = ','
    )]
    #[arg(value_parser = force_code, default_missing_value = NO_CODE)]
    force: Vec<Forced>,
    /// Treat a check that couldn't run as a blocker
    #[arg(long, global = true)]
    strict: bool,
    /// Undo the change after this long, unless `handrail keep` is run in time
    #[arg(long, global = true, value_name = "DURATION", value_parser = delay)]
    revert_after: Option<Duration>,
    /// One more connection that must keep working: a client, and a port on this host
    #[arg(long, global = true, value_name = "SRC:PORT", value_delimiter = ',')]
    protect: Vec<Protected>,
    /// Where to work: local, netns:NAME or docker:NAME [default: local]
    #[arg(long, global = true, value_name = "TARGET")]
    on: Option<TargetName>,
    /// Why, for the history
    #[arg(long, global = true, value_name = "TEXT")]
    reason: Option<String>,
    /// Show diffs of files that only their owner may read, too
    #[arg(long, global = true)]
    show_private: bool,
    /// Show every command, diff and jump, however many there are
    #[arg(short, long, global = true)]
    verbose: bool,
    /// Print only what went wrong
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Have a dry run exit 5, and not 0, if it would change something
    #[arg(long, global = true, alias = "detailed-exit-code", alias = "exit-code")]
    detailed_exitcode: bool,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// The session to work in [default: the shell that ran handrail]
    #[arg(long, global = true, value_name = "ID", add = super::completion::sessions())]
    session: Option<SessionId>,
    /// Where the journal is kept [default for root: /var/lib/handrail]
    #[arg(long, global = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    state_dir: Option<PathBuf>,
}

impl Global {
    /// `matches` must come from the command that [`at_every_level`] makes.
    pub fn options(self, matches: &ArgMatches) -> Options {
        let mut protect = self.protect;
        let mut force = self.force;
        let mut level = matches;
        while let Some((_, inner)) = level.subcommand() {
            protect.extend(inner.get_many("protect").into_iter().flatten().cloned());
            if let Some(codes) = inner.get_many("force") {
                force = codes.copied().collect();
            }
            level = inner;
        }
        Options {
            dry_run: self.dry_run,
            no_dry_run: self.no_dry_run,
            yes: self.yes,
            force: forced(&force),
            strict: self.strict,
            revert_after: self.revert_after,
            protect,
            on: self.on,
            disclosure: if self.show_private {
                Disclosure::All
            } else {
                Disclosure::Shared
            },
            json: self.json,
            verbose: self.verbose,
            detailed_exitcode: self.detailed_exitcode,
            session: self.session,
            state_dir: self.state_dir,
            reason: self.reason.filter(|reason| !reason.trim().is_empty()),
            ..Options::default()
        }
    }
}

pub fn detail(matches: &ArgMatches) -> Detail {
    if matches.get_flag("verbose") {
        Detail::Verbose
    } else if matches.get_flag("quiet") {
        Detail::Quiet
    } else {
        Detail::Usual
    }
}

/// A command line as the history keeps it: without the program's name, the global flags and secrets.
pub fn asked(words: &[OsString]) -> String {
    static FLAGS: LazyLock<Command> =
        LazyLock::new(|| Global::augment_args(Command::new("handrail")));
    let flags = &*FLAGS;
    let global = |word: &str| {
        let name = word.strip_prefix("--")?.split('=').next();
        flags.get_arguments().find(|flag| flag.get_long() == name)
    };
    let mut words = words
        .iter()
        .skip(1)
        .map(|word| text::of_path(word.as_ref()));
    let mut own = Vec::new();
    while let Some(word) = words.next() {
        let is_short = word
            .strip_prefix('-')
            .is_some_and(|it| !it.is_empty() && it.chars().all(|c| "nyqv".contains(c)));
        match global(&word) {
            _ if word == "--" => own.extend([word].into_iter().chain(&mut words)),
            // It says where the change was made.
            Some(flag) if flag.get_id() == "on" => own.push(word),
            Some(flag) if flag.get_action().takes_values() && !flag.is_require_equals_set() => {
                _ = (!word.contains('=')).then(|| words.next());
            }
            None if !is_short => own.push(word),
            _ => {}
        }
    }
    let line = shell::join(&own);
    // Only these take other programs' commands, and a setting's name may look like a secret's.
    let has_commands = own
        .iter()
        .any(|word| word == "guard" || word == "cmdfilter");
    if has_commands {
        secrets::masked(&line)
    } else {
        line
    }
}

/// Gives each subcommand its own `--protect` and `--force`.
///
/// Of a global flag, clap keeps only what is given last, and not where it stood. No `--protect`
/// may be lost, and after `firewall ufw` the place of `--force` says whose it is.
pub fn at_every_level(whole: Command) -> Command {
    fn add(command: Command, flags: &[Arg]) -> Command {
        command.mut_subcommands(|inner| add(inner.args(flags), flags))
    }
    let is_one = |flag: &Arg| flag.get_id() == "protect" || flag.get_id() == "force";
    let whole = whole.mut_args(|flag| {
        let is_global = flag.is_global_set() && !is_one(&flag);
        flag.global(is_global)
    });
    let flags = Vec::from_iter(whole.get_arguments().filter(|flag| is_one(flag)).cloned());
    add(whole, &flags)
}

/// One value of `--force`: a code, or `None` for the bare flag.
#[derive(Clone, Copy)]
pub struct Forced(pub Option<ErrorCode>);

/// What stands for the bare flag. No argument can hold it.
const NO_CODE: &str = "\0";

fn force_code(text: &str) -> Result<Forced, Problem> {
    Ok(Forced((text != NO_CODE).then(|| text.parse()).transpose()?))
}

fn forced(given: &[Forced]) -> Force {
    let codes: Vec<_> = given.iter().filter_map(|forced| forced.0).collect();
    if given.is_empty() {
        Force::Nothing
    } else if codes.is_empty() {
        Force::Everything
    } else {
        Force::Only(codes)
    }
}

const DELAYS: std::ops::RangeInclusive<Duration> =
    Duration::from_secs(1)..=Duration::from_secs(30 * 24 * 3600);

/// A bare number is seconds.
pub fn delay(text: &str) -> Result<Duration, Problem> {
    text::duration(text)
        .filter(|delay| DELAYS.contains(delay))
        .ok_or_else(|| {
            Problem::invalid(format!("{} is not a time to wait", quoted(text)))
                .hint("give from 1s to 30d, as in 90s, 5m or 1h")
        })
}
#[cfg(test)]
mod tests {
    use clap::{CommandFactory, FromArgMatches};

    use super::*;
    use crate::cli::{Cli, commands};

    fn parsed(line: &str) -> Result<ArgMatches, clap::Error> {
        at_every_level(Cli::command()).try_get_matches_from(line.split(' '))
    }

    fn options(line: &str) -> Options {
        let matches = parsed(line).unwrap();
        let cli = Cli::from_arg_matches(&matches).unwrap();
        cli.global.options(&matches)
    }

    #[test]
    fn protected_connections_add_up_wherever_they_stand() {
        let line = "handrail --protect 10.0.0.2:1,10.0.0.2:2 firewall --protect=10.0.0.2:3 \
                    persist --protect 10.0.0.2:4";
        let expected = [1, 2, 3, 4].map(|port| format!("10.0.0.2:{port}").parse().unwrap());
        assert_eq!(options(line).protect, expected);
    }

    #[test]
    fn the_history_keeps_a_commands_own_words_without_secrets() {
        for (line, kept) in [
            (
                "-ny --reason why access ssh PasswordAuthentication=no --force",
                "access ssh PasswordAuthentication=no",
            ),
            (
                "--on netns:a firewall --revert-after=1m policy INPUT DROP",
                "--on netns:a firewall policy INPUT DROP",
            ),
            (
                "guard --json -- curl -y --json -u a:b c",
                "guard -- curl -y --json -u ***",
            ),
        ] {
            let words = ["handrail"]
                .into_iter()
                .chain(line.split(' '))
                .map(OsString::from);
            assert_eq!(asked(&Vec::from_iter(words)), kept);
        }
    }

    #[test]
    fn only_a_bare_force_goes_past_everything() {
        let force = |line| options(line).force;
        assert!(matches!(force("handrail status"), Force::Nothing));
        for line in ["handrail --force status", "handrail status --force"] {
            assert!(matches!(force(line), Force::Everything), "{line}");
        }
        for line in [
            "handrail --force=drift status",
            "handrail --force status --force=drift",
            "handrail status --force --force=drift",
        ] {
            let is_narrow = matches!(force(line), Force::Only(all) if all == [ErrorCode::Drift]);
            assert!(is_narrow, "{line}");
        }
        assert!(parsed("handrail status --force=").is_err());
    }

    #[test]
    fn a_force_is_ufws_only_if_it_is_bare_and_comes_between_ufw_and_its_words() {
        for (line, is_refused) in [
            ("handrail firewall ufw --force enable", true),
            ("handrail --force firewall ufw -y --force enable", true),
            ("handrail --force firewall ufw enable", false),
            ("handrail firewall ufw enable --force", false),
            ("handrail firewall ufw --force=lockout enable", false),
        ] {
            let verdict = commands::refuse_ufws_own_force(&parsed(line).unwrap());
            assert_eq!(verdict.is_err(), is_refused, "{line}");
        }
    }
}
