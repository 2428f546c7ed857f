//! A version of a file, and how two of its states differ.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::core::base::{secrets, text};
use crate::core::host::fs::trust;
use crate::core::model::merge::{self, Merged, Versions};
use crate::core::model::sshd;
use crate::core::store::{ContentStore, Disclosure, open_copy};
use crate::core::view::{FileState, LARGEST_IN_MEMORY};

/// A state of a file, and where its bytes are kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    #[serde(flatten)]
    pub file_state: FileState,
    pub copy: PathBuf,
}

impl Version {
    /// Has a small copy at hand in the content store, for a diff.
    pub fn loaded(&self, content_store: &ContentStore) -> &FileState {
        if self.file_state.size <= LARGEST_IN_MEMORY
            && content_store.recall(&self.file_state.content).is_none()
            && let Ok(file) = open_copy(&self.copy)
        {
            let mut bytes = Vec::new();
            if file.take(LARGEST_IN_MEMORY).read_to_end(&mut bytes).is_ok() {
                content_store.remember(&bytes);
            }
        }
        &self.file_state
    }
}

pub fn is_private(path: &Path, file_state: &FileState) -> bool {
    file_state.is_private() && !is_sshds_drop_in(path)
}

/// That of `access ssh`, which holds only what was typed on its command line.
fn is_sshds_drop_in(path: &Path) -> bool {
    path.ends_with(Path::new("sshd_config.d").join(sshd::DROP_IN))
}

/// Whether its contents are kept out of what is shown.
pub fn is_withheld(path: &Path, file_state: &FileState, disclosure: Disclosure) -> bool {
    match disclosure {
        Disclosure::All => false,
        Disclosure::Shared => is_private(path, file_state),
        // By its rights on disk too, which an earlier line of a plan may foresee to be wider.
        Disclosure::Public => {
            !is_sshds_drop_in(path)
                && (file_state.attributes.mode & 0o004 == 0 || !trust::is_public(path))
        }
    }
}

/// A state's text, if that is at hand. Empty for no file.
pub fn text_of(state: Option<&FileState>, content_store: &ContentStore) -> Option<String> {
    let bytes = state.map_or(Some(Rc::default()), |it| content_store.recall(&it.content))?;
    (!bytes.contains(&0)).then(|| text::decode(&bytes))
}

/// The line that handrail starts a file of its own with, which is no one change's.
pub fn header(text: &str) -> &str {
    let first = text.split_inclusive('\n').next();
    first
        .filter(|line| line.starts_with("# Written by: handrail"))
        .unwrap_or_default()
}

/// Its contents are put in the store. `None` unless there was a text file, and still is.
pub fn merged_state(
    states: Versions<Option<FileState>>,
    content_store: &ContentStore,
) -> Option<Merged<Option<FileState>>> {
    let Versions {
        base: Some(base),
        wanted,
        now: Some(now),
    } = &states
    else {
        return None;
    };
    let [old, new, present] =
        [Some(base), wanted.as_ref(), Some(now)].map(|it| text_of(it, content_store));
    let texts = Versions {
        base: old.as_deref()?,
        wanted: if wanted.is_some() {
            new.as_deref()?
        } else {
            header(old.as_deref()?)
        },
        now: present.as_deref()?,
    };
    let text = texts.merge_text();
    let attributes = Versions {
        base,
        wanted: wanted.as_ref().unwrap_or(base),
        now,
    };
    let attributes = attributes.map(|it| &it.attributes).merge_whole();
    // What was added to a new file makes sense without the rest only if each line does.
    let is_a_remnant = wanted.is_none() && !merge::is_a_list(texts.now);
    let bytes = text::encode(&text.result);
    let state = FileState {
        content: content_store.put(&bytes),
        size: bytes.len() as u64,
        attributes: attributes.result.clone(),
    };
    let stays = wanted.is_some() || !is_a_remnant && text.result != header(&text.result);
    Some(Merged {
        result: stays.then_some(state),
        is_clean: text.is_clean && attributes.is_clean && !is_a_remnant,
    })
}

/// A diff between two states of the file at `path`, each with its name. Empty if they are the same.
pub fn difference(
    path: &Path,
    states: [(&str, Option<&FileState>); 2],
    content_store: &ContentStore,
) -> String {
    let [(old_name, old), (new_name, new)] = states;
    let shown = text::shown_path(path);
    let bytes = |file_state: Option<&FileState>| {
        file_state.map_or(Some(Rc::default()), |file_state| {
            content_store.recall(&file_state.content)
        })
    };
    let mut parts = Vec::new();
    match (old, new) {
        (Some(old), Some(new)) if old.attributes == new.attributes => {}
        (Some(old), Some(new)) => {
            let was = old.attributes.to_string();
            let is = new.attributes.to_string();
            let values = if was == is { ", with other values" } else { "" };
            parts.push(format!(
                "{shown}: {was} ({old_name}) → {is}{values} ({new_name})"
            ));
        }
        (Some(_), None) => parts.push(format!("{shown}: no such file ({new_name})")),
        (None, _) => {}
    }
    if old.map(|file_state| &file_state.content) != new.map(|file_state| &file_state.content) {
        let size =
            |file_state: Option<&FileState>| file_state.map_or(0, |file_state| file_state.size);
        let is_private = [old, new]
            .into_iter()
            .flatten()
            .any(|it| is_withheld(path, it, content_store.disclosure));
        let withheld = |why| {
            format!(
                "{shown}: {} bytes ({old_name}) → {} bytes ({new_name}); the contents differ, \
                 and are {why}",
                size(old),
                size(new)
            )
        };
        parts.push(
            match bytes(old)
                .zip(bytes(new))
                .map(|(old, new)| [text::decode(&old), text::decode(&new)])
            {
                None if size(old).max(size(new)) > LARGEST_IN_MEMORY => {
                    withheld("too large to show")
                }
                None => withheld("no longer at hand"),
                Some(texts) if texts.iter().any(|text| secrets::is_secret(path, text)) => {
                    withheld("secret")
                }
                Some(texts) if texts.iter().any(|text| text.contains('\0')) => withheld("not text"),
                Some(_) if is_private && content_store.disclosure == Disclosure::Public => {
                    withheld("not for everybody to read")
                }
                Some(_) if is_private => {
                    withheld("only for its owner to read (to see them: --show-private)")
                }
                Some([old, new]) => text::diff(
                    &old,
                    &new,
                    &format!("{shown} ({old_name})"),
                    &format!("{shown} ({new_name})"),
                ),
            },
        );
    }
    parts.join("\n").trim_end().into()
}
