//! The text that a terminal would show, as lines, with log messages told apart.

use super::cues;

pub const MOST_OUTPUT: usize = 1 << 20;
const WIDEST: usize = 64 << 10;
const MOST_LOG_LINES: usize = 1000;

/// Collects a device's output into lines, and sets its log messages aside.
#[derive(Default)]
pub struct Screen {
    pub lines: Vec<String>,
    pub log_lines: Vec<String>,
    /// For a command whose output may itself be a log.
    pub keeps_logs: bool,
    /// For one whose output is configuration, which may quote a log message.
    pub lists_configuration: bool,
    /// The last line that was sent. It may quote one too.
    pub typed: String,
    pub is_truncated: bool,
    /// How many lines have ended, log messages aside.
    pub line_count: usize,
    bytes: usize,
    row: Vec<char>,
    column: usize,
    /// The last line that was neither blank nor a log message, and whether a log message followed.
    latest: (String, bool),
}

impl Screen {
    /// The line that the cursor is on.
    pub fn row(&self) -> String {
        String::from_iter(&self.row).trim_end().into()
    }

    /// The line that log messages have pushed up, if only they have come since.
    pub fn above_logs(&self) -> Option<&str> {
        (self.latest.1 && self.row.iter().all(|c| *c == ' ')).then_some(&self.latest.0)
    }

    pub fn erase_row(&mut self) {
        (self.row, self.column) = Default::default();
    }

    /// Forgets all but the cursor's line and the log messages, and gives the lines.
    pub fn take_lines(&mut self) -> Vec<String> {
        (self.bytes, self.is_truncated, self.latest) = Default::default();
        std::mem::take(&mut self.lines)
    }

    fn end_line(&mut self) {
        let line = self.row();
        self.erase_row();
        let Some(start) =
            cues::start_of_log_message(&line).filter(|&start| !self.quotes(&line, start))
        else {
            return self.keep(line, false);
        };
        let (before, message) = line.split_at(start);
        if self.keeps_logs {
            if !before.trim().is_empty() {
                self.latest.0 = before.trim_end().into();
            }
            self.keep(line, true);
        } else {
            // What it broke into goes on where it left off.
            self.row = before.chars().collect();
            self.column = self.row.len();
            if before.is_empty() && self.lines.last().is_some_and(String::is_empty) {
                self.lines.pop();
            }
            self.log_lines.extend(
                (self.log_lines.len() < MOST_LOG_LINES)
                    .then(|| message.chars().take(1000).collect()),
            );
        }
        self.latest.1 = true;
    }

    /// Whether what looks like a log message from `start` on belongs to its line.
    fn quotes(&self, line: &str, start: usize) -> bool {
        let (before, message) = line.split_at(start);
        let follows_a_keyword = before.trim_start().contains(' ') && !before.contains("More");
        let is_the_echo = start > 0 && self.typed.contains(message.trim_end_matches(['$', ' ']));
        is_the_echo || self.lists_configuration && follows_a_keyword
    }

    fn keep(&mut self, line: String, is_log: bool) {
        if !line.is_empty() && !is_log {
            self.latest = (line.clone(), false);
        }
        self.line_count += usize::from(!is_log);
        self.bytes += line.len() + 1;
        self.is_truncated |= self.bytes > MOST_OUTPUT;
        if !self.is_truncated {
            self.lines.push(line);
        }
    }
}

impl vte::Perform for Screen {
    fn print(&mut self, c: char) {
        if self.column >= WIDEST {
            self.end_line();
            self.erase_row();
        }
        self.row.resize(self.row.len().max(self.column + 1), ' ');
        self.row[self.column] = c;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.end_line(),
            b'\r' => self.column = 0,
            b'\x08' => self.column = self.column.saturating_sub(1),
            b'\t' => self.print('\t'),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &vte::Params, _: &[u8], _: bool, action: char) {
        let number = usize::from(parameters.iter().flatten().next().copied().unwrap_or(0));
        match action {
            'K' | 'J' if number == 0 => self.row.truncate(self.column),
            'K' => self.row.clear(),
            'D' => self.column = self.column.saturating_sub(number.max(1)),
            'C' => self.column = (self.column + number.clamp(1, 500)).min(WIDEST),
            'G' => self.column = number.clamp(1, 500) - 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn showing(text: &str) -> Screen {
        let mut screen = Screen::default();
        vte::Parser::new().advance(&mut screen, text.as_bytes());
        screen
    }

    #[test]
    fn what_a_pager_erases_is_gone() {
        let screen = showing(
            "a\r\n --More-- \x08\x08\x08\x08\x08\x08\x08\x08\x08\x08          \
             \x08\x08\x08\x08\x08\x08\x08\x08\x08\x08b\r\n  ---- More \
             ----\x1b[16D                \x1b[16Dc\r\n---(more)---\r\x1b[K\x1b[1md\r\n",
        );
        assert_eq!(screen.lines, ["a", "b", "c", "d"]);
    }

    #[test]
    fn a_log_message_is_taken_out_of_the_line_that_it_broke() {
        let screen = showing(
            "Gi0/1 is *Mar  1 00:01:02.345: %LINK-3-UPDOWN: Interface Gi0/2, changed state to \
             up\r\nup\r\nR1#\r\n%SYS-5-CONFIG_I: Configured\r\n",
        );
        assert_eq!(screen.lines, ["Gi0/1 is up", "R1#"]);
        assert_eq!(
            (screen.log_lines.len(), screen.above_logs()),
            (2, Some("R1#"))
        );
    }
}
