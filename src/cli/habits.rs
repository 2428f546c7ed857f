//! Takes a command line as people type it for iptables or git, where that can mean only one thing.
//!
//! Only a line that doesn't parse is respelt, so none that does can change its meaning.

use std::ffi::OsString;

use clap::error::{ContextKind, Error};
use clap::{Arg, ArgMatches, Command};

use crate::core::base::text::{self, is_among};
use crate::core::model::netfilter::iptables::target;

/// iptables' commands, and handrail's words for each.
const COMMANDS: [(&str, &str); 7] = [
    ("-A --append", "add --append"),
    ("-I --insert", "add"),
    ("-D --delete", "delete"),
    ("-L --list -S --list-rules", "list"),
    ("-P --policy", "policy"),
    ("-N --new-chain", "chain create"),
    ("-X --delete-chain", "chain delete"),
];
/// After one of these or a target with options, an unknown option is iptables' and no typing error.
const STARTS_A_MATCH: &str = "! -m --match -f --fragment -g --goto --icmp-type --icmpv6-type --syn \
    --tcp-flags --tcp-option --chunk-types";

/// Parses `words`, and leaves them as they were understood.
pub fn matches(definition: &mut Command, words: &mut Vec<OsString>) -> Result<ArgMatches, Error> {
    let mut parsed = definition.try_get_matches_from_mut(&*words);
    // A command's name may be respelt, and then its rule.
    for _ in 0..2 {
        let Some(error) = parsed.as_ref().err().filter(|error| error.use_stderr()) else {
            break;
        };
        let typed = Vec::from_iter(words.iter().map(|word| text::of_path(word.as_ref())));
        let Some(respelt) = command(&typed, error).or_else(|| rule(&typed, definition)) else {
            break;
        };
        *words = respelt
            .iter()
            .map(|word| text::to_path(word).into())
            .collect();
        parsed = definition.try_get_matches_from_mut(&*words);
    }
    parsed
}

fn command(words: &[String], error: &Error) -> Option<Vec<String>> {
    let stray = error
        .get(ContextKind::InvalidSubcommand)
        .or(error.get(ContextKind::InvalidArg))?
        .to_string();
    let usage = error.get(ContextKind::Usage)?.to_string();
    let path = usage
        .split_whitespace()
        .skip(2)
        .take_while(|word| word.starts_with(char::is_lowercase));
    let path = Vec::from_iter(path).join(" ");
    let at = words.iter().position(|word| *word == stray)?;
    let is_an_id =
        stray.chars().all(|c| c.is_ascii_hexdigit() || c == '-') && !stray.starts_with('-');
    let in_its_place = match (path.as_str(), stray.as_str()) {
        (_, "help") if error.get(ContextKind::InvalidSubcommand).is_some() => {
            return Some([&words[..at], &words[at + 1..], &["--help".into()]].concat());
        }
        ("history", "list") | ("firewall add", "-I" | "--insert") | ("firewall delete", "-D") => {
            String::new()
        }
        ("history", _) if is_an_id => format!("show {stray}"),
        ("rollback", _) if is_an_id => format!("operation {stray}"),
        // `-t nat` may come before it.
        ("firewall", _) => {
            let ours = |word: &String| COMMANDS.iter().find(|(theirs, _)| is_among(word, theirs));
            let place = at + words[at..].iter().position(|word| ours(word).is_some())?;
            let name = Vec::from_iter(ours(&words[place])?.1.split(' ').map(String::from));
            return Some([&words[..at], &name, &words[at..place], &words[place + 1..]].concat());
        }
        _ => return None,
    };
    let new = Vec::from_iter(in_its_place.split_whitespace().map(String::from));
    Some([&words[..at], &new, &words[at + 1..]].concat())
}

/// Moves what only iptables knows behind the `--`, in its order.
fn rule(words: &[String], definition: &Command) -> Option<Vec<String>> {
    let firewall = words.iter().position(|word| word == "firewall")?;
    let verb = firewall
        + words[firewall..]
            .iter()
            .position(|word| is_among(word, "add delete remove"))?;
    let command = definition
        .find_subcommand("firewall")?
        .find_subcommand(&words[verb])?;
    let mut ours = words[..=verb].to_vec();
    let mut theirs = Vec::<String>::new();
    let mut has_options = false;
    let mut is_in_theirs = false;
    let mut rest = words[verb + 1..].iter();
    while let Some(word) = rest.next() {
        if word == "--" {
            theirs.extend(rest.by_ref().cloned());
            break;
        }
        let is_negated = theirs.last().is_some_and(|last| last == "!");
        let mut flags = command.get_arguments().chain(definition.get_arguments());
        match flags.find(|flag| is_named(flag, word)) {
            Some(flag)
                if !is_negated && !belongs_to_a_match(flag, rest.clone().next(), &theirs) =>
            {
                is_in_theirs = false;
                ours.push(word.clone());
                let is_joined = word.contains('=') || !word.starts_with("--") && word.len() > 2;
                if flag.get_action().takes_values() && !flag.is_require_equals_set() && !is_joined {
                    let value = rest.next()?;
                    has_options |=
                        flag.get_id() == "jump" && target::is_extension(&value.to_uppercase());
                    ours.push(value.clone());
                }
            }
            None if !is_in_theirs && word != "!" && !word.starts_with('-') => {
                ours.push(word.clone())
            }
            _ if has_options || !theirs.is_empty() || is_among(word, STARTS_A_MATCH) => {
                is_in_theirs = true;
                theirs.push(word.clone());
            }
            _ => return None,
        }
    }
    let respelt = [ours, vec!["--".into()], theirs.clone()].concat();
    (!theirs.is_empty() && respelt != words).then_some(respelt)
}

fn is_named(flag: &Arg, word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(long) => {
            let name = long.split('=').next();
            flag.get_long() == name
                || flag
                    .get_all_aliases()
                    .into_iter()
                    .flatten()
                    .any(|alias| Some(alias) == name)
        }
        None => word
            .strip_prefix('-')
            .is_some_and(|short| flag.get_short().is_some_and(|own| short.starts_with(own))),
    }
}

/// A rule's matches are tried in their order, so ports stay behind those that were typed before them.
fn belongs_to_a_match(flag: &Arg, value: Option<&String>, theirs: &[String]) -> bool {
    let is_loaded = |name: &str| {
        theirs
            .windows(2)
            .any(|pair| is_among(&pair[0], "-m --match") && pair[1] == name)
    };
    match flag.get_id().as_str() {
        "sport" | "dport" if value.is_some_and(|ports| ports.contains(',')) => {
            is_loaded("multiport")
        }
        "sport" | "dport" => !theirs.is_empty(),
        "comment" => is_loaded("comment"),
        "strict" => is_loaded("policy"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::cli::parse;

    /// `None` if it is refused.
    fn understood(line: &str) -> Option<String> {
        let mut words = parse::as_command_line(&shlex::split(line).unwrap());
        let is_taken = parse::matches(&mut words).map_or_else(|it| !it.use_stderr(), |_| true);
        is_taken.then(|| words[1..].join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn other_tools_spellings_are_taken() {
        let cases = "
            help => --help
            help firewall add => firewall add --help
            firewall help add => firewall add --help
            history list --limit 3 => history --limit 3
            -y rollback 3f2a --line 2 => -y rollback operation 3f2a --line 2
            firewall -A INPUT -j DROP => firewall add --append INPUT -j DROP
            firewall -I INPUT 2 ! -s ::1 -j DROP -y => firewall add INPUT 2 -j DROP -y -- ! -s ::1
            firewall add -I INPUT -j DROP => firewall add INPUT -j DROP
            firewall add INPUT -p icmp --icmp-type 8 -m limit --limit 5/s -j ACCEPT -ny => \
                firewall add INPUT -p icmp -j ACCEPT -ny -- --icmp-type 8 -m limit --limit 5/s
            firewall add INPUT -j LOG --log-prefix 'a b' --comment c => \
                firewall add INPUT -j LOG --comment c -- --log-prefix a b
            firewall delete INPUT -p tcp -m state --state NEW -m tcp --dport 22 -m comment --comment c -j DROP => \
                firewall delete INPUT -p tcp -j DROP -- -m state --state NEW -m tcp --dport 22 -m comment --comment c
            firewall add INPUT -p tcp --syn --dport 80,443 => firewall add INPUT -p tcp --dport 80,443 -- --syn";
        for (typed, meant) in cases
            .trim()
            .lines()
            .map(|case| case.split_once("=>").unwrap())
        {
            assert_eq!(understood(typed).as_deref(), Some(meant.trim()), "{typed}");
        }
    }

    #[test]
    fn a_mistyped_flag_of_handrails_is_still_an_error() {
        for line in [
            "firewall add INPUT -j DROP --dryrun",
            "rollback lats",
            "history lsit",
            "firewall -F",
        ] {
            assert_eq!(understood(line), None, "{line}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig { cases: 64, ..crate::core::seeded() })]

        #[test]
        fn a_line_as_it_was_understood_is_taken_unchanged(
            line in "(firewall (add|-A|delete) INPUT|history|rollback)\
                     ( (-j (DROP|LOG)|-m|limit|!|-s|::1|--|-y|help|list|3f2a|--syn|-p tcp)){0,6}"
        ) {
            if let Some(respelt) = understood(&line) {
                assert_eq!(understood(&respelt), Some(respelt));
            }
        }
    }
}
