//! Results and remarks go through here, and are escaped on the way.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Write as _;
use std::io::{self, ErrorKind, IsTerminal, Write};

use console::{Color, style};
use serde::Serialize;

use crate::core::api::{Failure, Response};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::{self, is_unprintable, printable};

/// A command's result, for people.
pub trait Render: Response {
    /// What goes to stdout, unless JSON does.
    fn text(&self) -> String;
    /// The same, for a result that has more or less to say.
    fn text_in(&self, detail: Detail) -> String {
        if detail == Detail::Quiet && self.exit() == Exit::Done {
            String::new()
        } else {
            self.text()
        }
    }
    /// What goes to stderr before the result, with JSON too.
    fn remarks_before(&self, _: &Output) {}
    /// What goes to stderr after the text, with JSON too.
    fn remarks_after(&self, _: &Output) {}
}

/// How much is said to people.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Quiet,
    Usual,
    Verbose,
}

/// Standard output and standard error.
pub struct Output {
    json: bool,
    detail: Detail,
    /// Whether each JSON object is one line.
    is_a_stream: Cell<bool>,
    /// The first failure to write a result, other than a closed pipe.
    write_error: OnceCell<io::Error>,
    /// If there is one, nothing is printed.
    recording: Option<RefCell<Recording>>,
}

/// A command's output in both forms: for a program, and for the person whom that asks.
#[derive(Clone, Default)]
pub struct Recording {
    pub json: serde_json::Value,
    pub remarks: Vec<String>,
    /// The text and the remarks, as a terminal would have shown them.
    pub screen: Vec<String>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            detail: Detail::Usual,
            is_a_stream: Cell::new(false),
            write_error: OnceCell::new(),
            recording: None,
        }
    }

    pub fn in_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub fn detail(&self) -> Detail {
        self.detail
    }

    pub fn recording() -> Self {
        Self {
            detail: Detail::Verbose,
            recording: Some(RefCell::default()),
            ..Self::new(true)
        }
    }

    pub fn recorded(&self) -> Recording {
        self.recording.clone().unwrap_or_default().into_inner()
    }

    pub fn start_stream(&self) {
        self.is_a_stream.set(true);
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's result in the form that was asked for, and gives its exit code.
    pub fn show(&self, result: &impl Render) -> Exit {
        self.show_part(result);
        self.json_if_asked(result);
        result.exit()
    }

    pub fn json_if_asked(&self, value: &impl Serialize) {
        if self.json {
            self.json(value);
        }
    }

    /// Like [`Self::show`] without the JSON, for a result that is part of another.
    pub fn show_part(&self, result: &impl Render) {
        result.remarks_before(self);
        if !self.json || self.recording.is_some() {
            self.say(&result.text_in(self.detail));
        }
        result.remarks_after(self);
    }

    /// For what is JSON with or without `--json`.
    pub fn json(&self, value: &impl Serialize) {
        if let Some(recording) = &self.recording {
            recording.borrow_mut().json = serde_json::json!(value);
            return;
        }
        let json = if self.is_a_stream.get() {
            serde_json::to_string(value)
        } else {
            serde_json::to_string_pretty(value)
        };
        match json {
            Ok(json) => self.write(&escaped_json(json)),
            Err(error) => drop(self.write_error.set(error.into())),
        }
    }

    /// Like [`Self::show`], for text that is kept byte for byte unless a terminal would see it.
    pub fn show_data(&self, result: &impl Response, data: &str) -> Exit {
        if self.json {
            self.json(result);
        } else if io::stdout().is_terminal() {
            self.say(data.trim_end());
        } else {
            self.write_bytes(&text::encode(data));
        }
        result.exit()
    }

    /// Part of a result, for people.
    pub fn say(&self, text: &str) {
        match &self.recording {
            _ if text.is_empty() => {}
            Some(recording) => recording.borrow_mut().screen.push(escaped(text)),
            None if !self.json => self.write(&escaped(text)),
            None => {}
        }
    }

    /// Like [`Self::say`], for what has to be seen before a prompt is answered.
    pub fn show_to_the_terminal(&self, text: &str) {
        self.say(text);
        if (self.json || !io::stdout().is_terminal()) && super::prompt::has_terminal() {
            let _ = writeln!(io::stderr(), "{}", escaped(text));
        }
    }

    pub fn note(&self, text: &str) {
        if self.detail != Detail::Quiet {
            self.remark("Note:", Color::Cyan, text);
        }
    }

    pub fn warning(&self, text: &str) {
        self.remark("Warning:", Color::Yellow, text);
    }

    pub fn remark(&self, label: &str, colour: Color, text: &str) {
        if let Some(recording) = &self.recording {
            let remark = format!("{label} {}", escaped(text));
            recording.borrow_mut().screen.push(remark.clone());
            recording.borrow_mut().remarks.push(remark);
            return;
        }
        let plain = !io::stderr().is_terminal()
            || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let label = style(label).fg(colour).bold().for_stderr();
        let label = if plain {
            label.force_styling(false)
        } else {
            label
        };
        // In one write, so that it stays whole beside stdout.
        let _ = io::stderr().write_all(format!("{label} {}\n", escaped(text)).as_bytes());
    }

    pub fn problem(&self, problem: &Problem) {
        self.remark("Error:", Color::Red, &problem.with_diff());
        if let Some(hint) = &problem.hint {
            self.remark("Hint:", Color::Cyan, hint);
        }
    }

    /// What the checks warn of, and the checks that could not run.
    pub fn advice(&self, warnings: &[String], unchecked: &[String]) {
        if self.detail != Detail::Quiet {
            self.advice_however_quiet(warnings, unchecked);
        }
    }

    /// For a person who is about to be asked.
    pub fn advice_however_quiet(&self, warnings: &[String], unchecked: &[String]) {
        for warning in warnings {
            self.warning(warning);
        }
        for check in unchecked {
            self.remark("Not checked:", Color::Yellow, check);
        }
    }

    /// Why something was not confirmed. A plain no is not an error.
    pub fn refusal(&self, refusal: &Problem) {
        if refusal.hint.is_some() {
            self.problem(refusal);
        } else {
            self.note(&refusal.message);
        }
    }

    /// Reports `error` as the command's whole result.
    pub fn fail(&self, error: Problem) -> Exit {
        self.show(&Failure { error })
    }

    /// A result that could not be written is a failure too.
    pub fn finish(self, exit: Exit) -> Exit {
        let Some(error) = self.write_error.get() else {
            return exit;
        };
        self.problem(&Problem::failed(
            ErrorCode::Failed,
            format!("can't write the output: {error}"),
        ));
        if exit == Exit::Done {
            Exit::Failed
        } else {
            exit
        }
    }

    fn write(&self, text: &str) {
        self.write_bytes(format!("{text}\n").as_bytes());
    }

    fn write_bytes(&self, bytes: &[u8]) {
        match io::stdout().write_all(bytes) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                drop(self.write_error.set(error))
            }
            _ => {}
        }
    }
}

impl Render for Failure {
    fn remarks_before(&self, out: &Output) {
        out.problem(&self.error);
    }

    fn text(&self) -> String {
        String::new()
    }
}

fn escaped(text: &str) -> String {
    text.split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}

/// JSON allows some characters bare that a terminal would act on.
fn escaped_json(json: String) -> String {
    // serde_json has escaped the rest of ASCII's.
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut text = String::new();
    for c in json.chars() {
        if c != '\n' && is_unprintable(c) {
            c.encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|unit| _ = write!(text, "\\u{unit:04x}"));
        } else {
            text.push(c);
        }
    }
    text
}
