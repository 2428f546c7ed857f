//! Runs a user's command in a session of its own, so that it outlives their terminal and can be
//! stopped whole. handrail passes its input and output on for as long as there is anyone to take them.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize};
use serde::{Deserialize, Serialize};

use super::process::Process;
use crate::core::base::text;

/// How long a command has to end by itself, once it is asked to.
const GRACE: Duration = Duration::from_secs(3);
const LAST_WORDS: Duration = Duration::from_secs(1);

/// The processes that a command has started, known by the first.
#[derive(Serialize, Deserialize)]
pub struct Session {
    leader: i32,
    /// Tells it from a later process with the same id.
    started: u64,
}

/// A command that is running.
pub struct Running {
    child: Child,
    /// Closes when all of its output has been passed on.
    relays: Receiver<()>,
    /// The user's terminal as it was.
    terminal: Option<Termios>,
}

impl Session {
    pub fn runs(&self) -> bool {
        Process::with_pid(self.leader).is_some_and(|it| it.started == self.started)
    }

    /// Whether any is left, such as one in the background.
    pub fn lingers(&self) -> bool {
        !self.members(&mut HashSet::new()).is_empty()
    }

    /// With their children, which may have sessions of their own.
    fn members(&self, known: &mut HashSet<(i32, u64)>) -> Vec<i32> {
        let all = procfs::process::all_processes()
            .into_iter()
            .flatten()
            .flatten();
        let mut all = Vec::from_iter(
            all.filter_map(|it| it.stat().ok())
                .filter(|it| it.state != 'Z'),
        );
        all.sort_by_key(|it| (it.starttime, it.pid));
        let is_anothers = all
            .iter()
            .any(|it| it.pid == self.leader && it.starttime != self.started);
        let mut members = Vec::new();
        for process in all
            .iter()
            .filter(|it| it.pid != std::process::id().cast_signed())
        {
            let identity = (process.pid, process.starttime);
            if process.session == self.leader && !is_anothers
                || members.contains(&process.ppid)
                || known.contains(&identity)
            {
                known.insert(identity);
                members.push(process.pid);
            }
        }
        members
    }

    /// Returns once none is left, or only those that the kernel itself can't end.
    pub fn stop(&self) {
        let mut known = HashSet::new();
        let started = Instant::now();
        let mut signal = Some(Signal::SIGTERM);
        while let members @ [_, ..] = &self.members(&mut known)[..]
            && started.elapsed() < 3 * GRACE
        {
            for &pid in members {
                let _ = kill(Pid::from_raw(pid), signal);
            }
            std::thread::sleep(Duration::from_millis(20));
            signal = (started.elapsed() > GRACE).then_some(Signal::SIGKILL);
        }
    }
}

/// What can't be written is dropped, so that the command goes on.
fn relay(from: impl Into<OwnedFd>, to: BorrowedFd, running: Option<Sender<()>>) -> io::Result<()> {
    let mut from = File::from(from.into());
    let mut to = File::from(to.try_clone_to_owned()?);
    std::thread::spawn(move || {
        let mut buffer = [0; 1 << 14];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let _ = to.write_all(&buffer[..length]);
        }
        drop(running);
    });
    Ok(())
}

impl Running {
    /// It has the user's environment and working folder, and a terminal if they have one.
    pub fn start(setsid: &Path, words: &[String], has_stdout: bool) -> io::Result<Self> {
        let (running, relays) = mpsc::channel();
        let output = if has_stdout { stdout() } else { stderr() };
        let mut command = Command::new(setsid);
        let is_in_front = tcgetpgrp(stdin()) == Ok(getpgrp());
        let terminal = tcgetattr(stdin())
            .ok()
            .filter(|_| is_in_front && stderr().is_terminal());
        let mut own_terminal = None;
        if let Some(settings) = &terminal {
            let pair = nix::pty::openpty(None, None)?;
            [&pair.master, &pair.slave]
                .into_iter()
                .try_for_each(|end| fcntl_setfd(end, FdFlags::CLOEXEC))?;
            tcsetattr(&pair.slave, OptionalActions::Now, settings)?;
            tcsetwinsize(&pair.slave, tcgetwinsize(stdin())?)?;
            command.arg("--ctty").stdin(pair.slave.try_clone()?);
            relay(stdin().try_clone_to_owned()?, pair.master.as_fd(), None)?;
            relay(pair.master, stderr(), Some(running.clone()))?;
            own_terminal = Some(pair.slave);
        }
        let stream = |to: BorrowedFd| match own_terminal.as_ref().filter(|_| to.is_terminal()) {
            Some(own) => own.try_clone(),
            None => {
                let (reader, writer) = io::pipe()?;
                relay(reader, to, Some(running.clone())).map(|()| writer.into())
            }
        };
        command.stdout(stream(output)?).stderr(stream(stderr())?);
        let child = command
            .arg("--")
            .args(words.iter().map(|word| text::to_path(word)))
            .spawn()?;
        if let Some(mut raw) = terminal.clone() {
            raw.make_raw();
            let _ = tcsetattr(stdin(), OptionalActions::Now, &raw);
        }
        Ok(Self {
            child,
            relays,
            terminal,
        })
    }

    pub fn session(&self) -> Session {
        let leader = self.child.id().cast_signed();
        let found = procfs::process::Process::new(leader).and_then(|it| it.stat());
        Session {
            leader,
            started: found.map_or(0, |it| it.starttime),
        }
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A daemon that it has started may never close its output.
        let _ = self.relays.recv_timeout(LAST_WORDS);
        if let Some(settings) = &self.terminal {
            let _ = tcsetattr(stdin(), OptionalActions::Now, settings);
        }
    }
}
