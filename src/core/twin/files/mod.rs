//! Finds the files that a command has changed in a twin.

mod bounds;
mod links;
mod logs;
mod walk;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::Twin;
use super::capture::RESOLVERS;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::root::{FileType, Found};
use crate::core::host::twin::Touch;
use crate::core::step::files::{Change, FilesStep, is_log};
use crate::core::view::{Node, Shape, View};

/// What programs make only to lock it.
const LOCKS: [&str; 3] = ["/run/xtables.lock", "/run/ufw.lock", "/etc/.pwd.lock"];
/// Records of logins, with a place for each user id. useradd blanks the new user's.
const LOGIN_RECORDS: [&str; 3] = ["/var/log/lastlog", "/var/log/faillog", "/var/log/tallylog"];

/// What a command did to the files.
pub struct Captured {
    pub step: FilesStep,
    pub drifted: Vec<PathBuf>,
    pub unrehearsed: Vec<String>,
}

/// A path that may have changed.
#[derive(Clone)]
struct Pair {
    /// On the host.
    old: Option<Found>,
    /// In the twin.
    new: Option<Found>,
    /// Whether it is known, without reading them, that the two hold the same.
    has_same_bytes: bool,
    /// Where the twin has the new contents.
    source: PathBuf,
    touch: Option<Touch>,
}

type Pairs = BTreeMap<PathBuf, Pair>;

pub fn capture(
    twin: &Twin,
    touched: &BTreeMap<String, Touch>,
    view: &View,
) -> Result<Captured, Problem> {
    let foreseen = HashSet::<_>::from_iter(view.foreseen_nodes().into_iter().map(|(path, _)| path));
    let mut pairs = walk::pairs(twin, &foreseen, view)?;
    let aliases = &twin.stage.aliases;
    for (path, touch) in touched {
        let path = text::to_path(path);
        let origin = |(point, origin): &(PathBuf, PathBuf)| {
            Some(PathBuf::from_iter(
                origin.iter().chain(path.strip_prefix(point).ok()?),
            ))
        };
        let real = aliases.iter().filter_map(origin).next_back();
        if let Some(pair) = pairs.get_mut(&real.unwrap_or(path)) {
            pair.touch = Some(*touch);
        }
    }
    let mut unrehearsed = bounds::take_sparse(&mut pairs);
    unrehearsed.extend(bounds::locks(&pairs));
    unrehearsed.extend(links::add_other_names(&mut pairs, view)?);
    let mut changes = Vec::new();
    let mut appends = Vec::new();
    for (path, pair) in &mut pairs {
        if is_log(path) && !foreseen.contains(path) {
            appends.extend(logs::take_tail(path, pair, twin, view)?);
        }
        let mut change = pair.change(path, foreseen.contains(path), twin, view)?;
        unrehearsed.extend(twin.see_through(&mut change, view));
        // Whoever has a log open goes on writing to that file, and a bind mount goes on showing it.
        let is_mounted = aliases.iter().any(|(_, origin)| origin == path);
        let is_one_file = [&pair.old, &pair.new].iter().all(|it| {
            it.as_ref()
                .is_some_and(|it| it.kind.is_file() && it.names == 1)
        });
        change.in_place =
            is_one_file && (is_log(path) || is_mounted && pair.touch != Some(Touch::Parted));
        changes.extend((!is_noise(&change)).then_some(change));
    }
    links::relate(&mut changes, &pairs, view)?;
    changes.retain_mut(Change::trim);

    let has_drifted = |change: &&Change| {
        !foreseen.contains(&change.path)
            && pairs[&change.path].has_drifted(change, twin.stage.began, view)
    };
    let drifted = changes
        .iter()
        .filter(has_drifted)
        .map(|change| change.path.clone())
        .collect();
    unrehearsed.extend(bounds::of_changes(&changes, view));
    Ok(Captured {
        step: FilesStep::new(changes, appends),
        drifted,
        unrehearsed,
    })
}

fn is_alike(one: &Option<Node>, other: &Option<Node>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => other.is_like(one),
        _ => one.is_none() && other.is_none(),
    }
}

impl Twin {
    /// Keeps its disguises out of a change. Says what the command did, if that can't be.
    fn see_through(&self, change: &mut Change, view: &View) -> Option<String> {
        let shape = change.to.as_ref().map(|to| to.shape.clone());
        let is_worn =
            |disguise: &Option<Node>| disguise.as_ref().map(|it| &it.shape) == shape.as_ref();
        let own = self.disguises.get(&change.path);
        if own.is_some_and(is_worn) {
            let attributes = change.to.take().map(|to| to.attributes);
            change.to = change.from.clone().map(|from| Node {
                attributes: attributes.unwrap_or(from.attributes.clone()),
                ..from
            });
            return None;
        }
        let is_a_copy = shape.is_some() && self.disguises.values().any(is_worn);
        let is_edited =
            own.is_some() && view.resolve("read", RESOLVERS.as_ref()).as_ref() == Ok(&change.path);
        let path = text::shown_path(&change.path);
        (is_a_copy || is_edited)
            .then(|| format!("makes {path} from a file that a twin has only a stand-in for"))
    }
}

fn is_a_socket(node: &Node) -> bool {
    matches!(node.shape, Shape::Special { kind, .. } if kind == FileType::Socket.as_raw_mode())
}

fn is_a_record(path: &Path) -> bool {
    LOGIN_RECORDS.iter().any(|record| path == Path::new(record))
}

/// A new lock, or the socket of a process that has ended.
fn is_noise(change: &Change) -> bool {
    let is_a_lock = LOCKS.iter().any(|lock| change.path == Path::new(lock));
    change.from.is_none() && (is_a_lock || change.to.iter().any(is_a_socket))
}

impl Pair {
    fn change(
        &self,
        path: &Path,
        is_foreseen: bool,
        twin: &Twin,
        view: &View,
    ) -> Result<Change, Problem> {
        let is_a_record = is_a_record(path);
        let both = self.old.as_ref().zip(self.new.as_ref());
        let (from, mut to) = match both.filter(|_| self.has_same_bytes || is_a_record) {
            Some((old, new)) => {
                let foreseen = is_foreseen
                    .then(|| view.attributes(path))
                    .transpose()?
                    .flatten();
                let from = foreseen.unwrap_or_else(|| old.attributes.clone());
                (
                    Some(Node::unread(from)),
                    Some(Node::unread(new.attributes.clone())),
                )
            }
            None if is_a_record && self.old.is_none() => (None, None),
            None if self.old.is_none() && !is_foreseen => (None, self.new_node(twin, view)?),
            None => (view.node(path)?, self.new_node(twin, view)?),
        };
        // They are lost on the way into such a twin, and nothing there can have set any.
        if let Some((from, to)) = from
            .as_ref()
            .zip(to.as_mut())
            .filter(|_| !twin.stage.has_user_attributes)
        {
            let users = from
                .attributes
                .extended
                .iter()
                .filter(|(name, _)| name.starts_with("user."));
            to.attributes
                .extended
                .extend(users.map(|(name, value)| (name.clone(), value.clone())));
        }
        Ok(Change {
            path: path.into(),
            from,
            to,
            in_place: false,
        })
    }

    fn new_node(&self, twin: &Twin, view: &View) -> Result<Option<Node>, Problem> {
        let root = &twin.stage.root;
        let node = self
            .new
            .as_ref()
            .map(|new| Node::read(root, &self.source, new))
            .transpose()?;
        node.iter()
            .for_each(|node| node.lend(root, &self.source, view.content_store));
        Ok(node)
    }

    /// Whether the host has changed it since the twin `began`.
    fn has_drifted(&self, change: &Change, began: i64, view: &View) -> bool {
        // A stamp from the future was made by a clock that has since been set back.
        let now = chrono::Utc::now().timestamp_nanos_opt().unwrap_or(i64::MAX);
        let is_recent =
            |found: &Found| found.changed > began && found.changed <= now + 1_000_000_000;
        match &self.old {
            // Whatever comes and goes in a folder stamps it.
            Some(old) if old.kind.is_dir() && change.to.is_some() => {
                is_recent(old) && old.changed > old.modified
            }
            Some(old) => is_recent(old),
            None => {
                let folder = change.path.parent().filter(|_| self.touch.is_some());
                folder
                    .and_then(|folder| view.found(folder).ok()?)
                    .iter()
                    .any(is_recent)
            }
        }
    }
}
