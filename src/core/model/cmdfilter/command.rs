//! What a device would run when some text is typed at it.

use super::{DeviceType, keys, router, shell, wrappers};
use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;

const MOST_BYTES: usize = 64 << 10;
const MOST_LINES: usize = 1000;

/// One way to spell a command: `sudo /bin/ping` is also `/bin/ping` and `ping`.
#[derive(Clone, Debug)]
pub struct Form {
    /// Never empty.
    pub words: Vec<String>,
    pub syntax: Syntax,
}

/// How a device reads a command's words, and so how a pattern has to match them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    /// Any word may be cut short.
    Router,
    /// Options come in any order or cluster.
    Shell,
    /// The same, but a tab may have completed the program's name.
    CompletingShell,
    Literal,
}

/// How a shell would run a command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    pub has_input: bool,
    pub is_piped: bool,
    /// Its output goes straight to a program that reads only the start of it.
    pub is_read_briefly: bool,
    /// sshpass answers for it.
    pub has_a_password: bool,
    pub is_redirected: bool,
    pub writes_a_file: bool,
    pub is_in_background: bool,
    /// Something ends it soon, whatever it does.
    pub is_cut_short: bool,
    /// The shell would wait for the rest of it.
    pub is_unfinished: bool,
}

/// One command that a device would run, in each spelling that a rule might match.
#[derive(Clone, Debug)]
pub struct Command {
    /// From the outermost in; never empty.
    pub forms: Vec<Form>,
    pub setting: Setting,
}

impl Command {
    pub fn innermost(&self) -> &Form {
        &self.forms[self.forms.len() - 1]
    }
}

impl Form {
    pub fn is_shell(&self) -> bool {
        matches!(self.syntax, Syntax::Shell | Syntax::CompletingShell)
    }

    /// Whether its word at `place` may stand for a longer one.
    pub fn may_be_short(&self, place: usize) -> bool {
        let word = &self.words[place];
        let shortest = match (self.syntax, place) {
            (Syntax::Router, 0) if router::is_whole(word) => return false,
            (Syntax::Router, 0) => 2,
            (Syntax::Router, _) => 1,
            (Syntax::CompletingShell, 0) => 4,
            _ => return false,
        };
        word.len() >= shortest
            && word.starts_with(char::is_alphabetic)
            && !word.contains(|c: char| c.is_ascii_digit())
    }
}

/// Every command in `text`, or what keeps it from being read. With no type, it is read both ways.
pub fn read(text: &str, kind: Option<DeviceType>) -> Result<Vec<Command>, String> {
    let lines = keys::type_in(text)?;
    let syntax = if text.contains('\t') {
        Syntax::CompletingShell
    } else {
        Syntax::Shell
    };
    if kind == Some(DeviceType::Linux) {
        let mut commands = wrappers::commands_in(&lines.join("\n"), syntax)?;
        // So that a rule can be about a whole pipeline.
        if commands.len() > 1 || text.contains(['<', '>', '&']) {
            commands.extend(lines.iter().filter_map(|line| as_written(line)));
        }
        return Ok(commands);
    }
    let mut commands = Vec::new();
    let mut script = String::new();
    for line in router::without_banner_text(&lines) {
        commands.extend(router::commands_in(line, kind));
        if kind.is_none() && !router::is_free_text(line) {
            script.extend([line, "\n"]);
        }
    }
    commands.extend(wrappers::commands_in(&script, syntax)?);
    Ok(commands)
}

fn as_written(line: &str) -> Option<Command> {
    let words: Vec<_> = line.split_whitespace().map(Into::into).collect();
    (!words.is_empty()).then(|| Command {
        forms: vec![Form {
            words,
            syntax: Syntax::Literal,
        }],
        setting: Setting::default(),
    })
}

/// One line as it is sent to a device.
pub struct Line {
    pub text: String,
    /// The device takes the next line as more of this one, and shows no prompt between.
    pub is_continued: bool,
}

/// With the editing done, so that the device gets just what was judged.
pub fn lines_to_send(text: &str, kind: Option<DeviceType>) -> Vec<Line> {
    let lines = keys::type_in(text).unwrap_or_default();
    let mut continued = if kind == Some(DeviceType::Linux) {
        let mut start = 0;
        let is_open = |end| {
            let is_open = shell::read(&lines[start..=end].join("\n"))
                .is_ok_and(|script| script.is_unfinished);
            start = if is_open { start } else { end + 1 };
            is_open
        };
        (0..lines.len()).map(is_open).collect()
    } else {
        router::open_banners(&lines)
    };
    continued
        .last_mut()
        .into_iter()
        .for_each(|last| *last = false);
    lines
        .into_iter()
        .zip(continued)
        .map(|(text, is_continued)| Line { text, is_continued })
        .collect()
}

/// Makes one command of the lines of a here-document, loop or banner that come as several.
pub fn join_continued(commands: Vec<String>, kind: Option<DeviceType>) -> Vec<String> {
    let mut joined = Vec::new();
    let mut rest = &commands[..];
    while !rest.is_empty() {
        let window = &rest[..rest.len().min(MOST_LINES)];
        let length = if kind == Some(DeviceType::Linux) {
            let is_whole = |&length: &usize| {
                shell::read(&window[..length].join("\n")).is_ok_and(|script| !script.is_unfinished)
            };
            (1..=window.len()).find(is_whole).unwrap_or(1)
        } else {
            1 + router::length_of_banner_text(window)
        };
        joined.push(rest[..length].join("\n"));
        rest = &rest[length..];
    }
    joined
}

pub fn require_fitting(text: &str) -> Result<(), Problem> {
    if text.len() <= MOST_BYTES
        && text.matches('\n').count().max(text.matches('\r').count()) <= MOST_LINES
    {
        return Ok(());
    }
    let start: String = text.chars().take(40).collect();
    let message = format!(
        "the command that starts {} is over the limit of 64 KiB or {MOST_LINES} lines",
        quoted(&start)
    );
    Err(Problem::invalid(message).hint("split it into several commands"))
}
