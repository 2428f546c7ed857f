//! Finds the simple commands in a line of shell. It expands nothing, and takes broken input too.

use super::command::Setting;
use crate::core::base::text::is_among;

/// A command may follow each of these.
pub const KEYWORDS: &str = "if then elif else while until do ! {";
pub const DEEPEST: usize = 32;
pub const TOO_DEEP: &str = "nesting over 32 deep";

/// One program and its arguments, as found in a line of shell.
#[derive(Default)]
pub struct Simple {
    pub words: Vec<String>,
    pub setting: Setting,
}

/// The commands in some shell text, and whether the shell would wait for more of it.
#[derive(Default)]
pub struct Script {
    pub commands: Vec<Simple>,
    pub is_unfinished: bool,
}

struct Parser<'t> {
    rest: &'t str,
    script: Script,
    depth: usize,
    open_blocks: isize,
    /// The words that end the here-documents which start on the next line.
    documents: Vec<String>,
}

pub fn read(text: &str) -> Result<Script, String> {
    let mut parser = Parser {
        rest: text,
        script: Script::default(),
        depth: 0,
        open_blocks: 0,
        documents: Vec::new(),
    };
    parser.list(None)?;
    parser.script.is_unfinished |= parser.open_blocks > 0 || !parser.documents.is_empty();
    Ok(parser.script)
}

impl Parser<'_> {
    fn take(&mut self, start: &str) -> bool {
        self.rest
            .strip_prefix(start)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn until(&mut self, end: &str) -> String {
        let found = self.rest.split_once(end);
        self.script.is_unfinished |= found.is_none();
        let (inside, rest) = found.unwrap_or((self.rest, ""));
        self.rest = rest;
        inside.into()
    }

    fn list(&mut self, closer: Option<&str>) -> Result<(), String> {
        if self.depth > DEEPEST {
            return Err(TOO_DEEP.into());
        }
        self.depth += 1;
        let mut simple = Simple::default();
        let mut wants_more = false;
        loop {
            self.rest = self.rest.trim_start_matches(' ');
            if self.rest.is_empty() || closer.is_some_and(|closer| self.rest.starts_with(closer)) {
                self.script.is_unfinished |=
                    wants_more || closer.is_some_and(|closer| !self.take(closer));
                self.end(simple);
                self.depth -= 1;
                return Ok(());
            }
            let mut following = Simple::default();
            if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
                continue;
            } else if self.take("\\\n") || self.redirection(&mut simple.setting, closer)? {
                continue;
            } else if self.take("&&") || self.take("||") {
                wants_more = true;
            } else if self.take("|&") || self.take("|") {
                (
                    simple.setting.is_piped,
                    following.setting.has_input,
                    wants_more,
                ) = (true, true, true);
            } else if self.take("&") {
                simple.setting.is_in_background = true;
            } else if self.take("\n") {
                self.skip_documents();
                following.setting.has_input = wants_more && simple.setting.has_input;
            } else if self.take("((") {
                let sum = self.until("))").replace(' ', "");
                let condition = sum.split(';').nth(1).unwrap_or(&sum);
                let is_always_true =
                    condition.is_empty() || condition.parse::<u64>().is_ok_and(|it| it > 0);
                match simple.words.last().map(String::as_str) {
                    Some("for") if is_always_true => simple.words.push("((;;))".into()),
                    Some("while") if is_always_true => simple.words.push("true".into()),
                    _ => {}
                }
                wants_more = false;
            } else if self.take("(") {
                self.list(Some(")"))?;
                wants_more = false;
            } else if self.take(")") {
                // It ends a pattern of `case`.
                simple.words.truncate(usize::from(
                    simple.words.first().is_some_and(|word| word == "case"),
                ));
            } else if !self.take(";") {
                simple.words.push(self.word(closer)?);
                wants_more = false;
                continue;
            }
            self.end(std::mem::replace(&mut simple, following));
        }
    }

    fn end(&mut self, simple: Simple) {
        for word in &simple.words {
            self.open_blocks += isize::from(is_among(word, "if while until for select case {"));
            self.open_blocks -= isize::from(is_among(word, "fi done esac }"));
            if !is_among(word, KEYWORDS) {
                break;
            }
        }
        if !simple.words.is_empty() || simple.setting.writes_a_file {
            self.script.commands.push(simple);
        }
    }

    /// Reads one, if one comes next.
    fn redirection(&mut self, setting: &mut Setting, closer: Option<&str>) -> Result<bool, String> {
        let bare = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operators = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        let Some(operator) = operators
            .into_iter()
            .find(|operator| bare.starts_with(operator))
        else {
            return Ok(false);
        };
        let is_of_errors = self.rest.starts_with("2>");
        self.rest = &bare[operator.len()..];
        if self.take("(") {
            setting.has_input = true;
            return self.substitution(")").map(|()| true);
        }
        self.rest = self.rest.trim_start_matches(' ');
        let target = self.word(closer)?;
        let is_descriptor =
            operator.ends_with('&') && (target == "-" || target.parse::<u8>().is_ok());
        match operator {
            "<<" | "<<-" => {
                setting.has_input = true;
                self.documents.push(target);
            }
            "<<<" | "<&" | "<" => setting.has_input = true,
            _ if is_descriptor => {}
            _ => {
                setting.is_redirected |= !is_of_errors;
                setting.writes_a_file |= target != "/dev/null";
            }
        }
        Ok(true)
    }

    fn skip_documents(&mut self) {
        for last in std::mem::take(&mut self.documents) {
            loop {
                self.script.is_unfinished |= self.rest.is_empty();
                let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                let is_over = self.rest.is_empty() || line.trim_start() == last;
                self.rest = rest;
                if is_over {
                    break;
                }
            }
        }
    }

    fn substitution(&mut self, closer: &str) -> Result<(), String> {
        let first = self.script.commands.len();
        self.list(Some(closer))?;
        self.script.commands[first..]
            .iter_mut()
            .for_each(|inner| inner.setting.is_piped = true);
        Ok(())
    }

    /// Without its quotes. What a substitution gives is spelled `$`.
    fn word(&mut self, closer: Option<&str>) -> Result<String, String> {
        let mut word = String::new();
        let mut is_quoted = false;
        while is_quoted
            || !(self
                .rest
                .starts_with([' ', '\n', ';', '&', '|', '(', ')', '<', '>'])
                || closer.is_some_and(|closer| self.rest.starts_with(closer)))
        {
            let Some(next) = self.next() else { break };
            match next {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => word += &self.until("'"),
                '\\' => match self.next() {
                    Some('\n') => {}
                    Some(escaped) => word.push(escaped),
                    None => self.script.is_unfinished = true,
                },
                '`' => self.substitution("`").map(|()| word.push('$'))?,
                '$' if self.take("((") => word += &format!("$(({}))", self.until("))")),
                '$' if self.take("(") => self.substitution(")").map(|()| word.push('$'))?,
                '$' if !is_quoted && self.rest.starts_with(['\'', '"']) => {}
                _ => word.push(next),
            }
        }
        self.script.is_unfinished |= is_quoted;
        Ok(word)
    }
}
