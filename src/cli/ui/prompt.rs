//! Asks yes or no on the terminal. Anything but a typed yes is a no.
//!
//! dialoguer 0.12 can't do this. Its `Confirm` answers at the first `y` or `n` that is typed or,
//! if it waits for Enter, by the last, so that "no way" is a yes. Its `Input` takes a whole line,
//! but Ctrl-D is just one more character to it. Both wait for a key inside the library, where
//! they can't look at a [`Stop`].

use std::io::{self, IsTerminal, Write};

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::host::system::signals::Stop;

/// Whether there is anyone to ask.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails unless the answer is `y` or `yes`. If there is a way to `show_details`, `d` takes it, and asks again.
pub fn confirm(
    question: &str,
    show_details: Option<impl Fn()>,
    stop: &Stop,
) -> Result<(), Problem> {
    if !has_terminal() {
        return Err(Problem::new(
            Exit::NotConfirmed,
            ErrorCode::NoTerminal,
            "there is no terminal to ask on, so nothing was changed",
        )
        .hint("add --yes to go ahead without being asked, or --dry-run to only look"));
    }
    let offer = if show_details.is_some() {
        " (d shows every command and diff)"
    } else {
        ""
    };
    loop {
        let _ = write!(io::stderr(), "\n{question}{offer} [y/N] ");
        let answer = read_line(stop);
        if answer.is_none() {
            let _ = writeln!(io::stderr());
        }
        match (
            answer
                .unwrap_or_default()
                .trim()
                .to_ascii_lowercase()
                .as_str(),
            &show_details,
        ) {
            ("y" | "yes", _) => return Ok(()),
            ("d", Some(show)) => show(),
            _ => {
                return Err(Problem::new(
                    Exit::NotConfirmed,
                    ErrorCode::Declined,
                    "declined, so nothing was changed",
                ));
            }
        }
    }
}

/// `None` on Ctrl-C, Ctrl-D or a hang-up. The standard library would wait through a signal.
fn read_line(stop: &Stop) -> Option<String> {
    let stdin = io::stdin();
    let mut line = Vec::new();
    while !stop.is_asked() {
        let a_moment = Timespec {
            tv_sec: 0,
            tv_nsec: 100_000_000,
        };
        if rustix::event::poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&a_moment))
            .unwrap_or(0)
            == 0
        {
            continue;
        }
        let mut byte = [0];
        match (rustix::io::read(&stdin, &mut byte), byte[0]) {
            (Ok(1), b'\n' | b'\r') => return Some(String::from_utf8_lossy(&line).into()),
            (Ok(1), byte) => line.push(byte),
            _ => break,
        }
    }
    None
}
