//! Looks through the programs that run other programs.

use super::call::{Call, seconds};
use super::command::{Command, Form, Setting, Syntax};
use super::shell::{self, DEEPEST, KEYWORDS, TOO_DEEP};
use crate::core::base::text::is_among;

/// A `timeout` of up to this many seconds makes an endless command harmless.
const SOON: f64 = 30.0;

/// Programs, the subcommand that makes them wrappers, and how many operands precede the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    (KEYWORDS, "", 0),
    (
        "sudo doas env nice ionice nohup time command builtin exec busybox stdbuf setsid xargs",
        "",
        0,
    ),
    (
        "strace ltrace nsenter unshare unbuffer runuser sshpass pkexec proxychains proxychains4",
        "",
        0,
    ),
    ("timeout chroot taskset chrt flock", "", 1),
    ("ip", "netns exec", 1),
    ("ip", "vrf exec", 1),
    ("docker podman kubectl", "exec", 1),
];

pub fn commands_in(script: &str, syntax: Syntax) -> Result<Vec<Command>, String> {
    let mut found = Vec::new();
    collect(script, syntax, Setting::default(), 0, &mut found)?;
    Ok(found)
}

fn collect(
    script: &str,
    syntax: Syntax,
    outer: Setting,
    depth: usize,
    found: &mut Vec<Command>,
) -> Result<(), String> {
    let script = shell::read(script)?;
    let mut commands = script.commands.into_iter().peekable();
    while let Some(simple) = commands.next() {
        let own = simple.setting;
        let reader = commands
            .peek()
            .filter(|next| own.is_piped && next.setting.has_input);
        let mut setting = Setting {
            has_input: own.has_input || outer.has_input,
            is_piped: own.is_piped || outer.is_piped,
            is_redirected: own.is_redirected || outer.is_redirected,
            is_in_background: own.is_in_background || outer.is_in_background,
            is_read_briefly: outer.is_read_briefly
                || reader.is_some_and(|it| reads_briefly(&it.words)),
            is_cut_short: outer.is_cut_short,
            is_unfinished: script.is_unfinished && depth == 0,
            ..own
        };
        let mut forms = Vec::new();
        // A redirection alone is the null command.
        let mut next = Some(if simple.words.is_empty() {
            vec![":".into()]
        } else {
            simple.words
        });
        while let Some(words) = next {
            if depth + forms.len() > DEEPEST {
                return Err(TOO_DEEP.into());
            }
            for inner in scripts_of(&words) {
                collect(&inner, syntax, setting, depth + forms.len() + 1, found)?;
            }
            next = inside(&words, &mut setting).filter(|inner| !inner.is_empty());
            forms.push(Form { words, syntax });
        }
        found.push(Command { forms, setting });
    }
    Ok(())
}

fn reads_briefly(words: &[String]) -> bool {
    let is_few = |count: &str| count.parse::<u16>().is_ok_and(|count| count <= 1000);
    match words {
        [program, count]
            if program == "head"
                && count
                    .strip_prefix('-')
                    .is_some_and(|it| it.parse::<u64>().is_ok()) =>
        {
            is_few(&count[1..])
        }
        [program, ..] if program == "head" => Call::anywhere(words)
            .values("-n -c --lines --bytes")
            .all(is_few),
        _ => false,
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// The same command with one layer taken off.
fn inside(words: &[String], setting: &mut Setting) -> Option<Vec<String>> {
    if is_assignment(&words[0]) {
        return Some(
            words
                .iter()
                .skip_while(|word| is_assignment(word))
                .cloned()
                .collect(),
        );
    }
    if let Some((_, name)) = words[0].rsplit_once('/') {
        return Some([&[name.into()], &words[1..]].concat());
    }
    let program = words[0].to_ascii_lowercase();
    WRAPPERS
        .iter()
        .filter(|(names, ..)| is_among(&program, names))
        .find_map(|&(_, subcommand, operands)| {
            let mut call = Call::default();
            let mut rest = call.take_options(&program, &words[1..]);
            for wanted in subcommand.split_whitespace() {
                rest.split_off_first()
                    .filter(|word| wanted.starts_with(word.as_str()))?;
                rest = call.take_options(&program, rest);
            }
            let (skipped, rest) = rest.split_at_checked(operands)?;
            match program.as_str() {
                "command" if call.has("-v -V") => return None,
                "sudo" if call.has("-l --list") => return None,
                "timeout" => {
                    setting.is_cut_short |=
                        seconds(&skipped[0]).is_some_and(|limit| limit > 0.0 && limit <= SOON)
                }
                "sshpass" => setting.has_a_password = true,
                // Only with this does what it runs get the console's keys.
                "docker" | "podman" | "kubectl" => {
                    setting.has_input |= !Call::anywhere(words).has("-i --interactive --stdin")
                }
                // It adds operands of its own.
                "xargs" if !rest.is_empty() => return Some([rest, &["$".into()]].concat()),
                _ => {}
            }
            Some(call.take_options(&program, rest).to_vec())
        })
}

/// The scripts that a program is given as text.
fn scripts_of(words: &[String]) -> Vec<String> {
    let program = words[0].to_ascii_lowercase();
    let mut call = Call::default();
    match program.as_str() {
        "eval" => vec![words[1..].join(" ")],
        "watch" => vec![call.take_options(&program, &words[1..]).join(" ")],
        "sh" | "bash" | "dash" | "ash" | "zsh" | "ksh" => {
            let script = call.take_options(&program, &words[1..]).first();
            script
                .filter(|_| call.has("-c"))
                .cloned()
                .into_iter()
                .collect()
        }
        "su" | "runuser" | "flock" | "script" | "vtysh" => Call::anywhere(words)
            .values("-c --command")
            .map(Into::into)
            .collect(),
        "env" => {
            call.take_options(&program, &words[1..]);
            call.values("-S --split-string").map(Into::into).collect()
        }
        "ssh" => {
            let after_host = call
                .take_options(&program, &words[1..])
                .get(1..)
                .unwrap_or_default();
            vec![call.take_options(&program, after_host).join(" ")]
        }
        "find" => {
            let actions = words.split(|word| is_among(word, "-exec -execdir")).skip(1);
            actions
                .map(|action| {
                    crate::core::base::shell::join(
                        action.iter().take_while(|word| !is_among(word, "; +")),
                    )
                })
                .collect()
        }
        _ => Vec::new(),
    }
}
