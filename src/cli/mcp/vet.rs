//! Holds an agent's words to the list of offers, as clap parses them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ArgMatches;
use clap::parser::ValueSource;

use super::offers::{self, Kind, Offer, Policy, not_offered};
use crate::cli::parse;
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, is_among};
use crate::core::host::fs::files::{self, MIB};
use crate::core::ops::plan_file;
use crate::core::pipeline::line_name;

const LARGEST_INPUT: u64 = 16 * MIB;
const LARGEST_WORDS: usize = 64 * 1024;
/// A timer lets a change that may lock everybody out go ahead, so it has to be a short one.
const LONGEST_TIMER: Duration = Duration::from_secs(15 * 60);

pub enum Vetted {
    Help(String),
    Command(Request),
}

/// A command line that is offered.
pub struct Request {
    pub words: Vec<String>,
    /// Its own offer or, for a plan, those of its lines.
    pub offers: Vec<&'static Offer>,
    /// The contents of the file that it names.
    pub input: Option<Vec<u8>>,
    /// Whether it has a target or a timer of its own, and so is more than `--allow` names.
    pub needs_a_person: bool,
}

/// `stdin` is for a file that is named as `-`.
pub fn command(
    words: &[String],
    stdin: Option<String>,
    only_looks: bool,
    policy: &Policy,
) -> Result<Vetted> {
    if words.iter().map(|word| word.len() + 1).sum::<usize>() > LARGEST_WORDS {
        bail!(
            Problem::invalid("args is over the limit of 64 KiB").hint("put the commands in a plan")
        );
    }
    let mut line = parse::as_command_line(words);
    let matches = match parse::matches(&mut line) {
        Ok(matches) => matches,
        Err(help) if !help.use_stderr() => {
            return Ok(Vetted::Help(parse::compact_help(help, &line).to_string()));
        }
        Err(error) => bail!(parse::usage_problem(&error)),
    };
    let (offer, file) = offered(&matches, policy)?;
    let name = offer.name;
    match (
        matches!(offer.kind, Kind::Look | Kind::LookWithoutRoot),
        only_looks,
    ) {
        (false, true) => {
            bail!(Problem::invalid(format!("{name} is a change")).hint("give it to preview"))
        }
        (true, false) => {
            bail!(Problem::invalid(format!("{name} changes nothing")).hint("give it to inspect"))
        }
        _ => {}
    }
    let (_, options) = parse::whole(&matches, &line)?;
    if options
        .revert_after
        .is_some_and(|delay| delay > LONGEST_TIMER)
    {
        bail!(not_offered("a timer of more than 15m").hint("give a shorter --revert-after"));
    }
    let input = read_input(file.as_deref(), stdin, offer)?;
    let offers = match (&file, &input) {
        (Some(file), Some(plan)) if name == "apply" => {
            lines_of(&files::named_text(file, plan)?, policy)?
        }
        _ => vec![offer],
    };
    Ok(Vetted::Command(Request {
        words: line[1..]
            .iter()
            .map(|word| word.to_string_lossy().into())
            .collect(),
        offers,
        input,
        needs_a_person: options.on.is_some() || options.revert_after.is_some(),
    }))
}

fn read_input(
    file: Option<&Path>,
    stdin: Option<String>,
    offer: &Offer,
) -> Result<Option<Vec<u8>>, Problem> {
    let way = "name the file as -, and give its text as stdin";
    match (file, stdin) {
        (Some(file), Some(text)) if file == "-" && text.len() as u64 <= LARGEST_INPUT => {
            Ok(Some(text.into()))
        }
        (Some(file), Some(_)) if file == "-" => {
            Err(Problem::invalid("stdin is over the limit of 16 MiB"))
        }
        (_, Some(_)) => Err(Problem::invalid("nothing in args reads stdin").hint(way)),
        (Some(file), None) if file == "-" => Err(Problem::invalid("stdin is missing").hint(way)),
        (Some(file), None) => {
            files::regular_bytes(file, LARGEST_INPUT, matches!(offer.kind, Kind::With(_)))
                .map(Some)
                .map_err(|problem| {
                    problem.hint(format!(
                        "an agent's file is read without root's rights; or {way}"
                    ))
                })
        }
        (None, None) if offer.kind == Kind::With("edit") => {
            Err(Problem::invalid("an agent has no editor")
                .hint("add --from -, and give the new text as stdin"))
        }
        (None, None) => Ok(None),
    }
}

fn lines_of(plan: &str, policy: &Policy) -> Result<Vec<&'static Offer>> {
    let mut offers = Vec::new();
    for (number, words) in plan_file::commands(plan)? {
        offers.push(inner(&words, policy).map_err(|problem| problem.within(line_name(number)))?);
    }
    Ok(offers)
}

/// A line of a plan, or a scheduled command.
fn inner(words: &[String], policy: &Policy) -> Result<&'static Offer, Problem> {
    let parsed = parse::matches(&mut parse::as_command_line(words));
    match offered(
        &parsed.map_err(|error| parse::usage_problem(&error))?,
        policy,
    )? {
        (offer, None) if offer.kind != Kind::With("edit") => Ok(offer),
        _ => Err(not_offered("a command that reads a file, inside another")),
    }
}

/// The offer that covers all that was given, and the file that is to be read.
fn offered(
    whole: &ArgMatches,
    policy: &Policy,
) -> Result<(&'static Offer, Option<PathBuf>), Problem> {
    let given = Given::of(whole);
    let is_status = |(name, words): &(String, Vec<String>)| {
        name == "words" && words[0].eq_ignore_ascii_case("status")
    };
    let only_asks_ufw = given.command == "firewall ufw" && given.arguments.iter().any(is_status);
    let offer = policy.offer(if only_asks_ufw {
        "firewall ufw status"
    } else {
        &given.command
    })?;
    let mut file = None;
    for (argument, values) in &given.arguments {
        if is_among(&format!("<{argument}"), offer.arguments) {
            file = values.first().map(PathBuf::from);
        } else if !is_among(argument, offer.arguments) && !is_among(argument, offers::EVERYWHERE) {
            let shown = if argument.starts_with('-') {
                argument.clone()
            } else {
                argument.to_uppercase()
            };
            return Err(not_offered(&format!("{} {shown}", offer.name)));
        }
        let refused = match (offer.name, argument.as_str()) {
            ("access ssh", "settings") => {
                values.iter().find(|setting| !is_offered_to_sshd(setting))
            }
            ("firewall firewalld", "arguments") => {
                values.iter().find(|word| !is_offered_to_firewalld(word))
            }
            ("schedule create", "command") => inner(values, policy).map(|_| None)?,
            _ => None,
        };
        if let Some(value) = refused {
            return Err(not_offered(&format!("{} {value}", offer.name)));
        }
    }
    Ok((offer, file))
}

fn is_offered_to_sshd(setting: &str) -> bool {
    let keyword = setting
        .trim()
        .split(|c: char| !c.is_ascii_alphanumeric())
        .next();
    is_among(
        &keyword.unwrap_or_default().to_ascii_lowercase(),
        offers::SSHD_KEYWORDS,
    )
}

fn is_offered_to_firewalld(word: &str) -> bool {
    let Some(option) = word.strip_prefix("--") else {
        return !word.starts_with(['-', '@']);
    };
    let name = option.split('=').next().unwrap_or_default();
    match name.split_once('-') {
        Some(("add" | "remove", item)) => is_among(item, offers::FIREWALLD_ITEMS),
        _ => is_among(name, offers::FIREWALLD_OPTIONS),
    }
}

/// What a command line holds, by the names that offers use.
struct Given {
    command: String,
    arguments: Vec<(String, Vec<String>)>,
}

impl Given {
    fn of(mut matches: &ArgMatches) -> Self {
        let whole = parse::definition();
        let mut definition = &whole;
        let mut names = Vec::new();
        let mut arguments = Vec::new();
        loop {
            for argument in definition.get_arguments() {
                let id = argument.get_id().as_str();
                if matches.value_source(id) == Some(ValueSource::CommandLine) {
                    let values = matches.get_raw(id).into_iter().flatten();
                    let values = values.map(|value| text::of_path(value.as_ref()));
                    arguments.push((name_of(argument), values.collect()));
                }
            }
            let Some((name, inner)) = matches.subcommand() else {
                return Self {
                    command: names.join(" "),
                    arguments,
                };
            };
            names.push(name);
            definition = definition
                .find_subcommand(name)
                .expect("clap has matched it");
            matches = inner;
        }
    }
}

fn name_of(argument: &clap::Arg) -> String {
    let long = argument.get_long().map(|long| format!("--{long}"));
    long.unwrap_or_else(|| argument.get_id().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::base::problem::ErrorCode;

    fn vetted(line: &str, stdin: Option<&str>, only_looks: bool) -> Result<Request, Problem> {
        let policy = Policy {
            allowed: Vec::new(),
            with: vec!["edit".into()],
        };
        match command(
            &shlex::split(line).unwrap(),
            stdin.map(Into::into),
            only_looks,
            &policy,
        ) {
            Ok(Vetted::Command(request)) => Ok(request),
            Ok(Vetted::Help(help)) => panic!("{help}"),
            Err(error) => Err(Problem::from(&error)),
        }
    }

    #[test]
    fn every_offer_names_a_command_and_its_arguments() {
        let mut whole = parse::definition();
        whole.build();
        let mut unknown = Vec::new();
        for offer in offers::OFFERS {
            let command = offer
                .name
                .trim_end_matches(" status")
                .split(' ')
                .fold(&whole, |at, name| {
                    at.find_subcommand(name).expect(offer.name)
                });
            let known = Vec::from_iter(command.get_arguments().map(name_of));
            let mut named = offer
                .arguments
                .split_whitespace()
                .chain(offers::EVERYWHERE.split(' '));
            if named.any(|name| !known.iter().any(|it| it == name.trim_start_matches('<'))) {
                unknown.push(format!("{}: {}", offer.name, known.join(" ")));
            }
        }
        assert!(unknown.is_empty(), "{}", unknown.join("\n"));
    }

    #[test]
    fn no_word_forces_goes_live_writes_reads_or_moves_the_state() {
        for line in [
            "firewall open 80 --force",
            "--force=lockout firewall open 80",
            "firewall --force open 80",
            "firewall open 80 -ny",
            "firewall open 80 --no-dry-run",
            "firewall open 80 --state-dir /tmp/x",
            "firewall open 80 --session=other",
            "firewall open 80 --revert-after 16m",
            "history show 1 --show-private",
            "history export",
            "firewall save /tmp/x",
            "firewall restore /etc/shadow",
            "firewall trace -s 10.0.0.1 --dport 22 --ruleset /etc/shadow",
            "firewall firewalld -- --permanent --ipset=a --add-entries-from-file=/etc/shadow",
            "firewall firewalld -- --permanent --new-zone-f /etc/shadow",
            "firewall firewalld -- --direct --passthrough ipv4 -L",
            "compliance check --plan /tmp/x",
            "cmdfilter test --file /etc/shadow",
            "cmdfilter list --list /etc/shadow",
            "harden banner --file /etc/shadow",
            "access ssh MaxAuthTries=3 ' banner =/etc/shadow'",
            "access ssh AuthorizedKeysCommand=/tmp/x",
            "backup restore 1 --to /tmp/x",
            "continuity-audit --run-dir /tmp local",
            "schedule create a -- continuity-audit --run-dir /etc local",
            "schedule create a -- continuity-audit --whitelist /etc/shadow local",
            "guard -- id",
            "approve 1",
            "mcp --allow firewall",
            "revert-timer 1",
        ] {
            for only_looks in [true, false] {
                let code = vetted(line, None, only_looks)
                    .err()
                    .map(|problem| problem.code);
                let is_refused =
                    [Some(ErrorCode::NotOffered), Some(ErrorCode::InvalidInput)].contains(&code);
                assert!(
                    is_refused || line.starts_with("revert") && code.is_some(),
                    "{line}: {code:?}"
                );
            }
        }
    }

    #[test]
    fn a_plans_lines_are_held_to_the_same_list() {
        let names = |plan| {
            let request = vetted("sudo handrail apply -", Some(plan), false)
                .map_err(|problem| problem.message)?;
            Ok::<_, String>(Vec::from_iter(
                request.offers.iter().map(|offer| offer.name),
            ))
        };
        let plan = "\u{feff}# two\r\nfirewall open 80\r\nhandrail harden tmp\r\n";
        assert_eq!(names(plan).unwrap(), ["firewall open", "harden tmp"]);
        for line in [
            "harden banner --file /etc/shadow",
            "guard -- id",
            "edit /a --from /etc/shadow",
            "apply /a",
        ] {
            let plan = format!("harden tmp\n{line}").leak();
            assert!(names(plan).unwrap_err().starts_with("line 2: "), "{line}");
        }
    }

    #[test]
    fn allow_matches_the_parsed_command_and_only_changes_that_a_timer_undoes() {
        let allowed = ["firewall  OPEN", "network"].map(|name| offers::allowable(name).unwrap());
        let policy = Policy {
            allowed: allowed.into(),
            with: Vec::new(),
        };
        for (line, is_allowed) in [
            ("--reason 'firewall close' firewall open 80", true),
            ("--reason 'firewall open' firewall close 80", false),
            ("network segment a --remove", true),
            ("network mtls /etc/a --server a", false),
        ] {
            let name = vetted(line, None, false).unwrap().offers[0].name;
            assert_eq!(policy.allows(&[name.into()]), is_allowed, "{line}");
        }
        for name in [
            "",
            "fire",
            "firewall open 80",
            "guard",
            "apply",
            "keep",
            "status",
        ] {
            assert!(offers::allowable(name).is_err(), "{name}");
        }
    }
}
