//! A device's configuration from before a change and from after it, with its secrets sealed.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Content, ContentStore};
use crate::core::base::problem::Problem;
use crate::core::base::secrets::sealed;
use crate::core::base::text;

/// Where the two texts are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listings {
    pub before: Content,
    pub after: Content,
}

impl Listings {
    /// A text that is `to_be_sent` one day keeps the secrets that the other lacks.
    pub fn keep(texts: [&str; 2], to_be_sent: [bool; 2], content_store: &ContentStore) -> Self {
        let [before, after] = [0, 1].map(|side| {
            let others = HashSet::<_>::from_iter(text::nested_lines(texts[1 - side]));
            let kept = text::nested_lines(texts[side]).map(|place| {
                let line = place[place.len() - 1];
                if to_be_sent[side] && !others.contains(&place) {
                    format!("{line}\n")
                } else {
                    sealed(line) + "\n"
                }
            });
            content_store.put_text(&String::from_iter(kept))
        });
        Self { before, after }
    }

    pub fn texts(&self, content_store: &ContentStore) -> Result<[String; 2], Problem> {
        Ok([
            content_store.text(&self.before)?,
            content_store.text(&self.after)?,
        ])
    }

    /// Without any secret. `None` if they are alike, or gone.
    pub fn diff(&self, device: &str, content_store: &ContentStore) -> Option<String> {
        let shown = |text: String| String::from_iter(text.lines().map(|line| sealed(line) + "\n"));
        let [before, after] = self.texts(content_store).ok()?.map(shown);
        let device = text::printable(device);
        (before != after).then(|| {
            text::diff(
                &before,
                &after,
                &format!("{device} before"),
                &format!("{device} after"),
            )
        })
    }
}
