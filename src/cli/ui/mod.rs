//! What all commands share of the terminal: output, previews, the prompt, tables and progress.

pub mod change;
pub mod editor;
mod output;
pub mod preview;
pub mod progress;
pub mod prompt;
pub mod tables;
pub mod words;

use std::cell::RefCell;

pub use self::output::{Detail, Output, Recording, Render};
pub use self::tables::table;
use crate::core::api::{Caller, Preview};
use crate::core::base::problem::Problem;
use crate::core::host::system::signals::Stop;
use crate::core::journal::Operation;
use crate::core::store::Meter;

/// The person at the terminal, as the api's caller.
pub struct Terminal<'o> {
    out: &'o Output,
    stop: Stop,
    steps: RefCell<progress::Steps>,
    /// The last preview, if it was too long to be shown in full.
    abridged: RefCell<Option<Operation>>,
    /// Whether the person has seen the preview, and so is shown it only with a new question.
    pub has_approved: bool,
}

impl<'o> Terminal<'o> {
    pub fn new(out: &'o Output, stop: Stop) -> Self {
        Self {
            out,
            stop,
            steps: RefCell::default(),
            abridged: RefCell::default(),
            has_approved: false,
        }
    }
}

impl Caller for Terminal<'_> {
    fn note(&self, text: &str) {
        self.out.note(text);
    }

    fn warning(&self, text: &str) {
        self.out.warning(text);
    }

    fn preview(&self, preview: Preview) {
        if !self.has_approved || matches!(preview, Preview::Change { will_ask: true, .. }) {
            self.abridged
                .replace(preview::show(preview, self.out).cloned());
        }
    }

    fn confirm(&self, question: &str) -> Result<(), Problem> {
        let abridged = self.abridged.take();
        let details = abridged
            .as_ref()
            .map(|it| || preview::show_change(it, true, Detail::Verbose, self.out));
        prompt::confirm(question, details, &self.stop)
    }

    fn step_progress(&self, done: usize, total: usize, next: &str) {
        self.steps.borrow_mut().show(done, total, next);
    }

    fn audit_progress(&self, total: usize) -> Meter {
        progress::targets(total)
    }
}
