//! Sends one device its commands, and takes a failed configuration back where that can be done.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::{Item, Job, Rules};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{printable, quoted};
use crate::core::console::{Console, Dialect, Ending, Frame, Reply, Sender};
use crate::core::host::system::signals::Stop;
use crate::core::journal::Fate;
use crate::core::model::cmdfilter::Action;
use crate::core::model::frr::{self, Configuration};

/// What all of a run's devices share.
pub struct Sending {
    pub rules: Mutex<Rules>,
    pub timeout: Duration,
    pub stop: Stop,
}

impl Sending {
    pub fn send(&self, job: &mut Job) {
        let Some(address) = &job.address else { return };
        let mut console = match Console::open(address, &job.name, job.device.kind, &self.stop) {
            Ok(console) => console,
            Err(problem) => return job.error = Some(problem),
        };
        job.error = self.send_all(job, &mut console).err();
        job.log_lines = console.take_log_lines();
        job.warnings.append(&mut console.warnings);
    }

    fn send_all(&self, job: &mut Job, console: &mut Console) -> Result<(), Problem> {
        let dialect = Dialect::of(job.device.kind);
        let enters = |item: &Item| {
            item.command
                .lines()
                .any(|line| dialect.frame_of(line) == Some(Frame::Enter))
        };
        let configuring_parts = if job.unblocked().any(|item| !item.is_config && enters(item)) {
            2
        } else {
            usize::from(job.unblocked().any(|item| item.is_config))
        };
        let (configuring, others) = [true, false].split_at(configuring_parts);
        let before = (configuring_parts > 0 && dialect.show.is_some())
            .then(|| read(job, console))
            .transpose()?
            .flatten();
        let mut sent = self.send_parts(job, console, configuring);
        if let Some(before) = before.filter(|_| !sent.as_ref().is_err_and(is_a_loss)) {
            if let Err(failure) = &mut sent
                && frr::has_listed(&before)
            {
                match console.restore(&Configuration::parse(&before)) {
                    Ok(()) => {
                        job.is_taken_back = true;
                        failure.hint = Some(
                            "correct it, and run it again; its configuration is as it was before"
                                .into(),
                        );
                    }
                    Err(problem) => job
                        .warnings
                        .push(format!("not all of it could be taken back: {problem}")),
                }
            }
            match read(job, console) {
                Ok(after) => job.listings = after.map(|after| [before, after]),
                Err(loss) => return sent.and(Err(loss)),
            }
        }
        sent.and_then(|()| self.send_parts(job, console, others))
    }

    /// Each part is the lines of configuration, or the other commands.
    fn send_parts(
        &self,
        job: &mut Job,
        console: &mut Console,
        parts: &[bool],
    ) -> Result<(), Problem> {
        let sent = parts
            .iter()
            .try_for_each(|&is_config| self.send_part(job, console, is_config));
        if sent.as_ref().is_err_and(is_a_loss) {
            return sent;
        }
        // Whoever comes next expects the usual prompt.
        let left = console.back_out();
        sent.and(left)
    }

    fn send_part(
        &self,
        job: &mut Job,
        console: &mut Console,
        is_config: bool,
    ) -> Result<(), Problem> {
        let mut has_entered = false;
        for place in 0..job.items.len() {
            let (item, later) = job.items[place..]
                .split_first_mut()
                .expect("the place is in the list");
            if item.is_config != is_config || item.is_blocked() {
                continue;
            }
            let mut rules = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
            rules.refresh().map_err(|error| Problem::from(&error))?;
            item.take(rules.judge(&item.command, &job.device));
            let next = later.first().filter(|next| {
                next.is_config == is_config
                    && !next.is_blocked()
                    && rules.judge(&next.command, &job.device).action != Action::Block
            });
            drop(rules);
            if item.is_blocked() {
                continue;
            }
            self.require_going_on()?;
            if is_config && !std::mem::replace(&mut has_entered, true) {
                console.enter_configuration()?;
            }
            let timeout = item.verdict.timeout.unwrap_or(self.timeout);
            let sender = if is_config {
                Sender::Configuration
            } else {
                Sender::User
            };
            let reply = console.run(
                &item.command,
                next.map(|next| next.command.as_str()),
                timeout,
                sender,
            );
            self.take_in(reply, item, timeout)?;
        }
        self.require_going_on()?;
        if has_entered {
            console.leave_configuration()
        } else {
            Ok(())
        }
    }

    /// Fails if nothing more may be sent.
    fn take_in(&self, reply: Reply, item: &mut Item, timeout: Duration) -> Result<(), Problem> {
        item.prompt = reply.prompt;
        item.output = reply.lines.join("\n");
        item.is_truncated = reply.is_truncated;
        (item.fate, item.trouble) = match reply.ending {
            Ending::Finished if reply.loss.is_some() => (Fate::Lost, None),
            Ending::Finished => (Fate::Ran, None),
            Ending::Rejected(complaint) => (
                Fate::Rejected,
                Some(format!("was rejected: {}", printable(&complaint))),
            ),
            Ending::TimedOut if self.stop.is_asked() => {
                (Fate::Lost, Some("was interrupted".into()))
            }
            Ending::TimedOut => {
                let timeout = humantime::format_duration(timeout);
                (
                    Fate::TimedOut,
                    Some(format!("timed out after {timeout}, and was interrupted")),
                )
            }
            Ending::Unanswered(question) => (
                Fate::Unanswered,
                Some(format!(
                    "asked {}, had no answer, and was interrupted",
                    quoted(&question)
                )),
            ),
        };
        // After a mistyped `interface`, the next lines would go to the one before.
        let verb = match item.fate {
            _ if reply.loss.is_some() => return reply.loss.map_or(Ok(()), Err),
            Fate::Rejected if item.is_config || reply.was_configuration => "rejected",
            Fate::TimedOut | Fate::Unanswered if reply.was_configuration => "didn't finish",
            _ => return Ok(()),
        };
        let message = format!(
            "the device {verb} {}, so nothing more was sent",
            quoted(&item.shown)
        );
        Err(Problem::failed(ErrorCode::Rejected, message).hint(
            "correct it; the lines before it are in effect, unless the device needs a commit",
        ))
    }

    fn require_going_on(&self) -> Result<(), Problem> {
        self.stop.require_going_on("send again what was not sent")
    }
}

fn is_a_loss(problem: &Problem) -> bool {
    problem.code == ErrorCode::ConsoleLost
}

/// A device that won't list its configuration is still configured.
fn read(job: &mut Job, console: &mut Console) -> Result<Option<String>, Problem> {
    match console.configuration() {
        Err(problem) if !is_a_loss(&problem) => {
            job.warnings.push(format!(
                "its configuration is not kept, so this has no undo: {problem}"
            ));
            Ok(None)
        }
        listed => listed.map(Some),
    }
}
