//! Runs commands on a console, one at a time, and never sends one unless the prompt is there.

use std::time::{Duration, Instant};

use super::cues::Cue;
use super::dialect::runs_a_command;
use super::login::{self, ANSWER, ENABLE, PASSWORD};
use super::reading::{is_stale, length_of_echo};
use super::terminal::Terminal;
use super::{Address, Dialect, answers, lost};
use crate::core::base::problem::Problem;
use crate::core::base::text::{is_among, quoted};
use crate::core::host::system::signals::Stop;
use crate::core::model::cmdfilter::{DeviceType, Line, lines_to_send};

/// After this long with no cue, the prompt may have come and been buried.
const PAUSE: Duration = Duration::from_secs(1);

/// A session with one device, which keeps track of its mode and of any question it has asked.
pub struct Console {
    pub(super) terminal: Terminal,
    stop: Stop,
    device: String,
    pub(super) kind: Option<DeviceType>,
    pub(super) dialect: &'static Dialect,
    /// The question that the device is waiting at.
    pub(super) question: Option<String>,
    /// Whether handrail itself put it in configuration mode.
    pub(super) has_entered: bool,
    /// What the user should know of how it went.
    pub warnings: Vec<String>,
}

/// How a command that was sent to a device came to an end.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Finished,
    /// It ended with the device's complaint.
    Rejected(String),
    TimedOut,
    /// It asked this, had no answer coming, and was broken off.
    Unanswered(String),
}

/// Whose command it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    User,
    /// The user's, as a part of a configuration whose frame handrail sees to.
    Configuration,
    /// It is not interrupted by a signal.
    Handrail,
}

/// What a device printed in answer to one command, and how that ended.
#[derive(Default)]
pub struct Reply {
    /// The one that the command was typed at.
    pub prompt: String,
    pub lines: Vec<String>,
    pub is_truncated: bool,
    pub ending: Ending,
    /// Whether its last line was one of configuration, which the next ones may count on.
    pub was_configuration: bool,
    /// Why nothing more may be sent.
    pub loss: Option<Problem>,
}

impl Console {
    /// Leaves it at a prompt outside configuration mode.
    pub fn open(
        address: &Address,
        device: &str,
        kind: Option<DeviceType>,
        stop: &Stop,
    ) -> Result<Self, Problem> {
        let mut terminal = Terminal::connect(address, stop)?;
        let dialect = Dialect::of(kind);
        let was_busy = terminal.wake(device, dialect)?;
        let warnings =
            Vec::from_iter(was_busy.then(|| "the console was busy, and was interrupted".into()));
        let mut console = Self {
            terminal,
            stop: stop.clone(),
            device: device.into(),
            kind,
            dialect,
            question: None,
            has_entered: false,
            warnings,
        };
        if let Some(command) = (dialect.way_in)(&console.terminal.prompt) {
            console.order(command, None)?;
        }
        console.back_out()?;
        if (dialect.has_enable || kind.is_none() && login::secret(ENABLE, device).is_some())
            && let Err(refusal) = console.enable()?
        {
            console.warnings.push(format!(
                "{refusal}, so the commands run unprivileged; to change that, set {ENABLE}"
            ));
        }
        Ok(console)
    }

    /// Whether the device goes on to ask for a new password, which the next commands give.
    pub fn is_followed_by_password(command: &str) -> bool {
        let command = command.trim();
        command.ends_with("plain-text-password")
            || command.ends_with("authentication-mode password")
            || command.split(' ').next() == Some("passwd")
    }

    pub fn take_log_lines(&mut self) -> Vec<String> {
        std::mem::take(&mut self.terminal.screen.log_lines)
    }

    /// If the device asks a question, `next` is left to answer it, provided that it is an answer.
    pub fn run(
        &mut self,
        command: &str,
        next: Option<&str>,
        timeout: Duration,
        sender: Sender,
    ) -> Reply {
        let mut reply = Reply {
            prompt: self
                .question
                .clone()
                .unwrap_or_else(|| self.terminal.prompt.clone()),
            ..Reply::default()
        };
        let lines = lines_to_send(command, self.kind);
        let deadline = Instant::now() + timeout;
        let stop = self.stop.clone();
        let is_over =
            || Instant::now() >= deadline || sender != Sender::Handrail && stop.is_asked();
        self.terminal.screen.keeps_logs =
            self.kind == Some(DeviceType::Linux) || shows_a_log(command);
        self.terminal.screen.lists_configuration = shows_the_configuration(command);
        let mut room = Some(super::screen::MOST_OUTPUT);
        for (place, line) in lines.iter().enumerate() {
            let following = lines.get(place + 1).map(|line| line.text.as_str()).or(next);
            let is_text = place > 0 && lines[place - 1].is_continued;
            if sender == Sender::Configuration
                && !is_text
                && self.question.is_none()
                && let Some(frame) = self.dialect.frame_of(&line.text)
            {
                reply.loss = self.follow(frame).err();
                if reply.loss.is_some() {
                    return reply;
                }
                continue;
            }
            reply.was_configuration = self.is_configuring() && !runs_a_command(&line.text);
            let before = self
                .question
                .take()
                .unwrap_or_else(|| self.terminal.prompt.clone());
            let sent = self
                .send_line(line, following, &is_over)
                .map(|ending| reply.ending = ending);
            reply.loss = sent
                .and_then(|()| {
                    if reply.ending == Ending::Finished {
                        Ok(())
                    } else {
                        self.recover(&before)
                    }
                })
                .err();
            reply.is_truncated |= self.terminal.screen.is_truncated;
            let output = self.take_output(line, &before);
            // What leads up to a question is no answer yet.
            let refusal = (reply.was_configuration && self.question.is_none())
                .then(|| answers::refusal(&output));
            if let (Ending::Finished, Some(refusal)) = (&reply.ending, refusal.flatten()) {
                reply.ending = Ending::Rejected(refusal.into());
            }
            for shown in output {
                room = room.and_then(|room| room.checked_sub(shown.len() + 1));
                reply.lines.extend(room.and(Some(shown)));
                reply.is_truncated |= room.is_none();
            }
            if reply.ending != Ending::Finished || reply.loss.is_some() {
                return reply;
            }
        }
        if self.kind != Some(DeviceType::Linux)
            && let Some(complaint) = answers::complaint(&reply.lines)
        {
            reply.ending = Ending::Rejected(complaint.into());
        }
        reply
    }

    fn send_line(
        &mut self,
        line: &Line,
        next: Option<&str>,
        is_over: &dyn Fn() -> bool,
    ) -> Result<Ending, Problem> {
        let terminal = &mut self.terminal;
        let is_an_answer_itself = terminal.cue() == Some(Cue::Password);
        let settled = Instant::now() + Duration::from_millis(200);
        while terminal.listen()? && Instant::now() < settled {}
        terminal.screen.take_lines();
        let may_be_a_router = !matches!(self.kind, Some(DeviceType::Linux | DeviceType::Vpcs))
            && !terminal.prompt.contains([':', '$']);
        if may_be_a_router && !line.is_continued && line.text.trim_end().ends_with('?') {
            return terminal.ask_for_help(line.text.trim_end(), is_over);
        }
        terminal.screen.typed.clone_from(&line.text);
        terminal.send(&format!("{}\r", line.text))?;
        if line.is_continued {
            let echoed = Instant::now() + ANSWER;
            terminal
                .wait(|terminal| !terminal.screen.lines.is_empty() || Instant::now() >= echoed)?;
            return Ok(Ending::Finished);
        }
        let mut secret = secret_for(&line.text, &self.device);
        loop {
            let pause = Instant::now() + PAUSE;
            let Some(cue) = terminal.wait(|terminal| {
                is_over() || Instant::now() >= pause && terminal.cue().is_none()
            })?
            else {
                if is_over() {
                    return Ok(Ending::TimedOut);
                } else if terminal.uncover_prompt()? {
                    return Ok(Ending::Finished);
                }
                continue;
            };
            // A prompt from before the echo is the answer to an earlier key.
            let has_begun = is_an_answer_itself
                || line.text.trim().is_empty()
                || terminal
                    .screen
                    .lines
                    .iter()
                    .any(|shown| !is_stale(shown, &terminal.prompt));
            match cue {
                Cue::Prompt(_) | Cue::Stranger(_) if !has_begun => {}
                Cue::Prompt(prompt) => {
                    let row = terminal.screen.row();
                    terminal.screen.lines.extend(
                        row.strip_suffix(&prompt)
                            .filter(|rest| !rest.is_empty())
                            .map(Into::into),
                    );
                    terminal.prompt = prompt;
                    return Ok(Ending::Finished);
                }
                Cue::Stranger(row) if login::is_continuation(&row) => {
                    return Ok(Ending::Unanswered(row));
                }
                Cue::Stranger(row) if terminal.is_prompt(&row)? => return Ok(Ending::Finished),
                Cue::Stranger(_) => {}
                Cue::Pager if !terminal.screen.is_truncated => terminal.answer_pager(" ")?,
                Cue::Pager | Cue::PagerAtEnd => terminal.answer_pager("q")?,
                Cue::User => return Err(lost("the console was logged out")),
                Cue::Password
                    if secret.is_none()
                        && next.is_some_and(|next| !next.trim().contains(' '))
                        && (is_an_answer_itself || Self::is_followed_by_password(&line.text)) =>
                {
                    self.question = Some(terminal.screen.row());
                    return Ok(Ending::Finished);
                }
                Cue::Password => match secret.take() {
                    Some(secret) => terminal.send(&format!("{secret}\r"))?,
                    None => return Ok(Ending::Unanswered(terminal.screen.row())),
                },
                Cue::Question(question) if next.is_some_and(is_an_answer) => {
                    self.question = Some(question);
                    return Ok(Ending::Finished);
                }
                Cue::Question(question) => return Ok(Ending::Unanswered(question)),
            }
        }
    }

    fn recover(&mut self, before: &str) -> Result<(), Problem> {
        if !matches!(self.terminal.interrupt(self.dialect)?, Some(Cue::Prompt(_))) {
            return Err(lost(format!(
                "the console was lost: the break key doesn't bring the prompt back; {}",
                self.terminal.last_words()
            )));
        }
        // On IOS, Ctrl-C ends configuration mode too.
        if (self.dialect.is_configuring)(before) && before != self.terminal.prompt {
            return Err(lost(format!(
                "the break key took the console from {} to {}, where the later commands don't \
                 belong",
                quoted(before),
                quoted(&self.terminal.prompt)
            )));
        }
        Ok(())
    }

    /// What the line brought to the screen, without its echo and the prompts.
    fn take_output(&mut self, line: &Line, before: &str) -> Vec<String> {
        let mut lines = self.terminal.screen.take_lines();
        let is_noise =
            |shown: &String| is_stale(shown, before) || is_stale(shown, &self.terminal.prompt);
        let start = lines.iter().take_while(|shown| is_noise(shown)).count();
        lines.drain(..start);
        let echo = if line.is_continued {
            lines.len()
        } else {
            length_of_echo(&lines, &line.text, before)
        };
        lines.drain(..echo);
        lines.retain(|shown| shown.is_empty() || !is_noise(shown));
        while lines
            .pop_if(|last| {
                last.is_empty() || last.starts_with("[edit") || last.starts_with("{master")
            })
            .is_some()
        {}
        lines
    }
}

/// Only the commands that are known to ask for one get a secret.
fn secret_for(line: &str, device: &str) -> Option<String> {
    match line
        .split_whitespace()
        .next()?
        .to_ascii_lowercase()
        .as_str()
    {
        "en" | "ena" | "enable" | "super" => login::secret(ENABLE, device),
        "sudo" => login::secret(ENABLE, device).or_else(|| login::secret(PASSWORD, device)),
        _ => None,
    }
}

fn is_an_answer(line: &str) -> bool {
    line.trim().is_empty()
        || is_among(&line.trim().to_ascii_lowercase(), "y yes n no")
        || line.trim().parse::<u32>().is_ok()
}

fn shows_the_configuration(command: &str) -> bool {
    let starts = ["run", "start", "conf", "cu", "this", "term"];
    let mut later = command
        .split_whitespace()
        .skip(1)
        .take(2)
        .map(str::to_ascii_lowercase);
    later.any(|word| starts.iter().any(|start| word.starts_with(start)))
}

fn shows_a_log(command: &str) -> bool {
    let mut words = command.split_whitespace().map(str::to_ascii_lowercase);
    words.any(|word| {
        word.contains("log")
            || word.starts_with("tech")
            || word.starts_with("diag")
            || is_among(&word, "lo events dmesg journalctl more cat trapbuffer")
    })
}
