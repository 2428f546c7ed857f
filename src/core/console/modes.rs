//! Takes a console into its privileged and configuration modes, and out again.

use std::time::Duration;

use super::dialect::Frame;
use super::login::{self, ANSWER, ENABLE};
use super::session::Reply;
use super::{Console, Ending, Sender};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::quoted;

/// A commit can be slow, and so can a long listing on a serial line.
const PATIENCE: Duration = Duration::from_secs(120);

impl Console {
    /// The outer error is a lost console, the inner a refusal.
    pub(super) fn enable(&mut self) -> Result<Result<(), Problem>, Problem> {
        if self.terminal.prompt.ends_with('>')
            && let Some(problem) = self.run("enable", None, ANSWER * 5, Sender::User).loss
        {
            return Err(problem);
        }
        Ok(if self.terminal.prompt.ends_with('>') {
            Err(login::refusal("the device refused 'enable'", ENABLE))
        } else {
            Ok(())
        })
    }

    pub(super) fn is_configuring(&self) -> bool {
        (self.dialect.is_configuring)(&self.terminal.prompt)
    }

    /// Sends a command of handrail's own, and the `answer` if it asks a question.
    pub(super) fn order(&mut self, command: &str, answer: Option<&str>) -> Result<Reply, Problem> {
        let mut reply = self.run(command, answer, PATIENCE, Sender::Handrail);
        match answer.filter(|_| self.question.is_some()) {
            Some(answer) => self.order(answer, None),
            None => reply.loss.take().map_or(Ok(reply), Err),
        }
    }

    pub(super) fn follow(&mut self, frame: Frame) -> Result<(), Problem> {
        match frame {
            Frame::Enter => self.enter_configuration(),
            Frame::Leave => self.leave_configuration(),
            Frame::Needless => Ok(()),
        }
    }

    pub fn enter_configuration(&mut self) -> Result<(), Problem> {
        let Some(command) = self.dialect.enter.filter(|_| !self.is_configuring()) else {
            return Ok(());
        };
        if self.dialect.has_enable || self.kind.is_none() {
            self.enable()??;
        }
        let said = self.order(command, None)?.lines;
        self.has_entered = self.is_configuring();
        if self.has_entered {
            Ok(())
        } else {
            Err(failure(command, "enter configuration mode", &said)
                .hint("check the device's type, and that nobody else is configuring it"))
        }
    }

    pub fn leave_configuration(&mut self) -> Result<(), Problem> {
        let hint = "correct the commands, and run them again";
        let due = |console: &Self| (console.dialect.before_leaving)(&console.terminal.prompt);
        if let Some(commit) = due(self) {
            let reply = self.order(commit, None)?;
            if reply.ending != Ending::Finished || due(self).is_some() {
                return Err(failure(commit, "go through", &reply.lines).hint(hint));
            }
        }
        self.leave_by(self.dialect.leave, None, hint)
    }

    /// Leaves configuration mode, if it is in it, without committing. Only its own edits are dropped.
    pub fn back_out(&mut self) -> Result<(), Problem> {
        let discard = if self.has_entered {
            self.dialect.discard
        } else {
            &[]
        };
        self.leave_by(
            &[discard, self.dialect.back_out].concat(),
            self.dialect.no_commit.filter(|_| self.has_entered),
            "commit or discard its changes by hand",
        )
    }

    fn leave_by(
        &mut self,
        commands: &[&str],
        answer: Option<&str>,
        hint: &str,
    ) -> Result<(), Problem> {
        let mut said = Vec::new();
        for command in commands {
            if self.is_configuring() {
                said.extend(self.order(command, answer)?.lines);
            }
        }
        self.has_entered &= self.is_configuring();
        if self.is_configuring() {
            Err(failure(&commands.join("; "), "leave configuration mode", &said).hint(hint))
        } else {
            Ok(())
        }
    }
}

pub(super) fn failure(command: &str, aim: &str, said: &[String]) -> Problem {
    let lines = said.iter().map(|line| line.trim());
    let said = Vec::from_iter(lines.filter(|line| !line.is_empty()).take(8)).join(" ");
    let message = format!(
        "{} didn't {aim}; the device said {}",
        quoted(command),
        quoted(&said)
    );
    Problem::failed(ErrorCode::ConfigurationMode, message)
}
