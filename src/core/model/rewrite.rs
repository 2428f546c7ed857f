//! Some lines of a file that others keep adding to, in the form that bans an address and without.

use serde::{Deserialize, Serialize};

/// Whole lines, each with its line break. It leaves the rest of the file alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    /// How many lines stood before them.
    pub place: usize,
    pub banning: String,
    /// Empty if they ban nobody else.
    pub sparing: String,
}

fn start_of(lines: &str, text: &str) -> Option<usize> {
    let starts = text.match_indices('\n').map(|(at, _)| at + 1);
    [0].into_iter()
        .chain(starts)
        .find(|&at| !lines.is_empty() && text[at..].starts_with(lines))
}

impl Rewrite {
    pub fn bans_in(&self, text: &str) -> bool {
        start_of(&self.banning, text).is_some()
    }

    /// `text`, with the ban or without it.
    pub fn of(&self, text: &str, bans: bool) -> String {
        let (old, new) = if bans {
            (&self.sparing, &self.banning)
        } else {
            (&self.banning, &self.sparing)
        };
        let range = match start_of(old, text) {
            Some(start) => start..start + old.len(),
            None if bans => {
                let whole = text
                    .split_inclusive('\n')
                    .filter(|line| line.ends_with('\n'));
                let start = whole.take(self.place).map(str::len).sum();
                start..start
            }
            None => return text.into(),
        };
        [&text[..range.start], new, &text[range.end..]].concat()
    }
}
