//! Results and remarks go through here, and are escaped on the way.

use std::cell::{Cell, OnceCell};
use std::fmt::Write as _;
use std::io::{self, ErrorKind, IsTerminal, Write};

use chrono::{DateTime, Local, Utc};
use comfy_table::{Table, presets};
use console::{Color, style};
use serde_json::{Value, json};

use crate::core::problem::{Exit, Problem};
use crate::core::store::StateFolder;
use crate::core::text::{is_unprintable, printable};

pub struct Output {
    json: bool,
    /// Whether each JSON object is one line.
    is_a_stream: Cell<bool>,
    /// The first failure to write a result, other than a closed pipe.
    write_error: OnceCell<io::Error>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            is_a_stream: Cell::new(false),
            write_error: OnceCell::new(),
        }
    }

    pub fn start_stream(&self) {
        self.is_a_stream.set(true);
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's result, in the form that was asked for.
    pub fn result(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) {
        if self.json {
            self.json(&json())
        } else {
            self.say(&text())
        }
    }

    /// For a result that is JSON with or without `--json`.
    pub fn json(&self, value: &Value) {
        self.write(&escaped_json(if self.is_a_stream.get() {
            value.to_string()
        } else {
            format!("{value:#}")
        }));
    }

    /// Like [`Self::result`], for text that is kept byte for byte unless a terminal would see it.
    pub fn data(&self, json: impl FnOnce() -> Value, text: &str) {
        if self.json || io::stdout().is_terminal() {
            self.result(json, || text.trim_end().into());
        } else {
            self.write_bytes(&crate::core::text::encode(text));
        }
    }

    /// Part of a result, for people.
    pub fn say(&self, text: &str) {
        if !self.json && !text.is_empty() {
            self.write(&escaped(text));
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
        self.remark("Note:", Color::Cyan, text);
    }

    pub fn warning(&self, text: &str) {
        self.remark("Warning:", Color::Yellow, text);
    }

    pub fn remark(&self, label: &str, colour: Color, text: &str) {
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

    /// Reports `problem` as the command's whole result.
    pub fn fail(&self, problem: &Problem) -> Exit {
        self.problem(problem);
        self.result(|| json!({ "error": problem }), String::new);
        problem.exit
    }

    pub fn mention_roots_journal(&self, folder: &StateFolder) {
        if let Some(roots) = folder.unreadable_root_folder() {
            self.note(&format!(
                "this is your own journal; root has another in {roots}, which needs sudo"
            ));
        }
    }

    /// A result that could not be written is a failure too.
    pub fn finish(self, exit: Exit) -> Exit {
        let Some(error) = self.write_error.get() else {
            return exit;
        };
        self.problem(&Problem::failed(
            "failed",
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

pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// The word that JSON has for it, so that the text uses the same.
pub fn name_of(word: impl serde::Serialize) -> String {
    json!(word).as_str().unwrap_or_default().into()
}

pub fn local_time(time: DateTime<Utc>) -> String {
    time.with_timezone(&Local)
        .format("%Y-%m-%d %H:%M:%S")
        .to_string()
}

/// `in 1m 30s, at 14:02:10`.
pub fn time_ahead(time: DateTime<Utc>) -> String {
    let seconds = (time - Utc::now()).as_seconds_f64().round().max(0.0) as u64;
    format!(
        "in {}, at {}",
        humantime::format_duration(std::time::Duration::from_secs(seconds)),
        time.with_timezone(&Local).format("%H:%M:%S")
    )
}
