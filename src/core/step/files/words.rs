//! Puts changes to any number of files into a few lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Change, FilesStep};
use crate::core::base::text;
use crate::core::step::Description;
use crate::core::step::file::difference;
use crate::core::store::{Content, ContentStore};
use crate::core::view::{Node, Shape};

const MOST_NAMES: usize = 4;
const MOST_DIFFS: usize = 8;
const MOST_DIFF_LINES: usize = 24;
const MOST_FOLDERS: usize = 8;

/// The first few, and how many more there are.
pub fn paths<'p>(all: impl Iterator<Item = &'p Path>) -> String {
    let mut all = Vec::from_iter(all);
    all.sort_by_cached_key(|path| rank(path));
    text::few(all.iter().map(|path| text::shown_path(path)), MOST_NAMES)
}

/// Whether it is a copy that a tool has left beside a file.
pub fn is_a_spare(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    ["-", "~", "-old", ".bak"]
        .iter()
        .any(|end| name.ends_with(end.as_bytes()))
}

/// Settings come first, and the copies that tools leave beside them last.
fn rank(path: &Path) -> u8 {
    if is_a_spare(path) {
        2
    } else {
        u8::from(!path.starts_with("/etc"))
    }
}

impl Change {
    fn verb(&self) -> &'static str {
        match (&self.from, &self.to) {
            (None, _) => "create",
            (_, None) => "remove",
            _ => "change",
        }
    }

    pub fn diff(&self, names: [&str; 2], content_store: &ContentStore) -> String {
        let shown = text::shown_path(&self.path);
        let sides = [&self.from, &self.to].map(Option::as_ref);
        let files = sides.map(|node| node.and_then(Node::file_state));
        let is_of_files = sides.iter().flatten().count() == files.iter().flatten().count();
        let states = [0, 1].map(|side| (names[side], files[side].as_ref()));
        let diff = is_of_files.then(|| difference(&self.path, states, content_store));
        let Some(diff) = diff.filter(|diff| !diff.is_empty()) else {
            return format!("{shown}: {} → {}", gist(sides[0]), gist(sides[1]));
        };
        match self.to {
            Some(_) => text::first_lines(&diff, MOST_DIFF_LINES),
            // Nobody needs to read a file that goes.
            None => format!("{shown}: removed"),
        }
    }
}

fn gist(node: Option<&Node>) -> String {
    let Some(node) = node else {
        return "nothing".into();
    };
    let attributes = &node.attributes;
    match (&node.shape, &node.same_as) {
        (_, Some(first)) => format!("a hard link to {}", text::printable(first)),
        (Shape::Link { target }, _) => format!("a link to {}", text::printable(target)),
        (Shape::File { size, .. }, _) => format!("a file of {size} bytes ({attributes})"),
        (Shape::Folder, _) => format!("a folder ({attributes})"),
        (Shape::Special { .. }, _) => format!("a special file ({attributes})"),
        (Shape::Unread, _) => attributes.to_string(),
    }
}

pub fn describe(step: &FilesStep, content_store: &ContentStore) -> Description {
    let changes = step.changes.iter();
    let mut parts = Vec::new();
    for verb in ["change", "create", "remove"] {
        let its = changes.clone().filter(|change| change.verb() == verb);
        let named = paths(its.map(|change| change.path.as_path()));
        parts.extend((!named.is_empty()).then(|| format!("{verb} {named}")));
    }
    let logs = paths(step.appends.iter().map(|append| append.path.as_path()));
    parts.extend((!logs.is_empty()).then(|| format!("add to {logs}")));
    if parts.is_empty() {
        parts.push("leave the logs as they are".into());
    }
    let digest = |side: fn(&Change) -> &Option<Node>| {
        let all = changes.clone().map(|change| {
            let node = side(change).as_ref();
            (
                change.path.to_string_lossy(),
                node.map(|node| (&node.shape, &node.attributes)),
            )
        });
        let digest = Content::of(&serde_json::to_vec(&Vec::from_iter(all)).ok()?);
        Some(format!("files {}", digest.short()))
    };
    let summary = parts.join("; ");
    let target = paths(changes.clone().map(|change| change.path.as_path()));
    let archive = step
        .sources
        .iter()
        .filter(|_| !step.pack(|change| &change.to).0.is_empty())
        .map(|pack| text::shown_path(&content_store.path(pack)));
    let archive = Some(text::list(archive)).filter(|paths| !paths.is_empty());
    let archive =
        String::from_iter(archive.map(|paths| format!(" (from the tar archive {paths})")));
    Description {
        command: format!("# by handrail itself: {summary}{archive}"),
        summary,
        target: if target.is_empty() { logs } else { target },
        before: digest(|change| &change.from),
        after: digest(|change| &change.to),
    }
}

/// Short diffs of the few that matter most, and the rest counted by folder.
pub fn diff(changes: &[Change], names: [&str; 2], content_store: &ContentStore) -> String {
    let mut all = Vec::from_iter(changes);
    all.sort_by_cached_key(|change| (rank(&change.path), change.verb()));
    // Among many, only the changes to settings that exist are worth their lines.
    let is_worth_it = |change: &&&Change| match rank(&change.path) {
        2 => changes.len() == 1,
        rank => changes.len() <= MOST_DIFFS || rank == 0 && change.verb() == "change",
    };
    let shown = all.iter().take_while(is_worth_it).take(MOST_DIFFS).count();
    let (first, rest) = all.split_at(shown);
    let diffs = first.iter().map(|change| change.diff(names, content_store));
    Vec::from_iter(diffs.chain(by_folder(rest))).join("\n")
}

fn by_folder(changes: &[&Change]) -> Vec<String> {
    let at_depth = |depth: usize| {
        let mut folders = BTreeMap::<PathBuf, Vec<&Change>>::new();
        for change in changes {
            let folder = change.path.parent().unwrap_or(&change.path);
            let folder = folder.iter().take(depth).collect();
            folders.entry(folder).or_default().push(change);
        }
        folders
    };
    let mut ever_coarser = (2..6).rev().map(at_depth);
    let folders = ever_coarser.find(|folders| folders.len() <= MOST_FOLDERS);
    let line = |(folder, changes): (PathBuf, Vec<&Change>)| {
        let counts = ["change", "create", "remove"]
            .into_iter()
            .filter_map(|verb| {
                let count = changes.iter().filter(|one| one.verb() == verb).count();
                (count > 0).then(|| format!("{count} {verb}d"))
            });
        let names = changes.iter().filter(|_| changes.len() <= MOST_NAMES);
        let names = names.filter_map(|change| change.path.strip_prefix(&folder).ok());
        let names = Vec::from_iter(names.map(text::shown_path)).join(", ");
        let line = format!("In {}: {}", text::shown_path(&folder), text::list(counts));
        if names.is_empty() {
            line
        } else {
            format!("{line} ({names})")
        }
    };
    let folders = folders.unwrap_or_else(|| at_depth(2));
    folders.into_iter().map(line).collect()
}
