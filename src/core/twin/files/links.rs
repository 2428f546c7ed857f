//! Keeps hard links linked. An overlay parts a file from its other names when it copies it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Pair, Pairs, is_alike};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::root::{Found, Inode, Root};
use crate::core::host::twin::Touch;
use crate::core::step::files::Change;
use crate::core::view::{Node, Shape, View};

/// How many paths are looked at in the search for files' other names.
const MOST_SEARCHED: usize = 500_000;

fn is_linked(found: &&Found) -> bool {
    found.kind.is_file() && found.names > 1
}

/// Adds the other names of the host's files, as they would be had the command run there. Gives
/// what can't be carried over.
pub fn add_other_names(pairs: &mut Pairs, view: &View) -> Result<Vec<String>, Problem> {
    let mut families = HashMap::<Inode, Family>::new();
    for (path, pair) in pairs.iter() {
        if let Some(old) = pair.old.as_ref().filter(is_linked) {
            let family = families.entry(old.inode).or_insert_with(|| Family {
                file: old.clone(),
                names: BTreeSet::new(),
            });
            family.names.insert(path.clone());
        }
    }
    search(&mut families, &*view.root()?, view)?;
    let mut unrehearsed = Vec::new();
    for family in families.values() {
        let trouble = family.reunite(pairs).zip(family.names.first());
        unrehearsed.extend(
            trouble.map(|(how, name)| format!("changes {}, {how}", text::shown_path(name))),
        );
    }
    // A name that was moved has its file's size and time, to the nanosecond.
    let has_lost_a_name =
        |family: &&Family| family.names.iter().any(|name| pairs[name].new.is_none());
    let moved = families
        .values()
        .filter(has_lost_a_name)
        .map(|family| &family.file);
    let moved = HashMap::<_, _>::from_iter(moved.map(|file| ((file.size, file.modified), file)));
    for pair in pairs.values_mut().filter(|pair| pair.old.is_none()) {
        if let Some(new) = pair.new.as_mut().filter(|new| new.kind.is_file())
            && let Some(file) = moved.get(&(new.size, new.modified))
            && file.attributes == new.attributes
        {
            new.inode = file.inode;
        }
    }
    unrehearsed.sort();
    Ok(unrehearsed)
}

/// One of the host's files, and those of its names that are known.
struct Family {
    file: Found,
    names: BTreeSet<PathBuf>,
}

impl Family {
    fn is_whole(&self) -> bool {
        self.names.len() >= self.file.names as usize
    }

    /// Has each name that the command didn't take away show what it did through any. Says why not,
    /// if that can't be.
    fn reunite(&self, pairs: &mut Pairs) -> Option<&'static str> {
        let is_kept = |pair: &&Pair| pair.new.is_some() && pair.touch != Some(Touch::Parted);
        let kept = Vec::from_iter(
            self.names
                .iter()
                .filter_map(|name| pairs.get(name))
                .filter(is_kept),
        );
        let is_written = |pair: &Pair| {
            pair.new
                .iter()
                .any(|new| new.modified != self.file.modified && !pair.has_same_bytes)
        };
        let writes = kept.iter().filter(|pair| is_written(pair)).count();
        let latest = kept
            .into_iter()
            .max_by_key(|pair| (is_written(pair), pair.new.as_ref().map(|new| new.changed)));
        let shown = latest.cloned().unwrap_or_else(|| Pair {
            old: Some(self.file.clone()),
            new: Some(self.file.clone()),
            has_same_bytes: true,
            source: PathBuf::new(),
            touch: None,
        });
        for name in &self.names {
            if pairs.get(name).is_none_or(|pair| is_kept(&pair)) {
                pairs.insert(name.clone(), shown.clone());
            }
        }
        match writes {
            1 if !self.is_whole() => Some("whose other hard links can't be found"),
            0 | 1 => None,
            _ => Some("by more than one of its hard links"),
        }
    }
}

/// Looks outwards from the known names, since a file's others are mostly near.
fn search(families: &mut HashMap<Inode, Family>, host: &Root, view: &View) -> Result<(), Problem> {
    let mut open = families
        .values()
        .filter(|family| !family.is_whole())
        .count();
    let starts = families.values().filter(|family| !family.is_whole());
    let starts = BTreeSet::from_iter(
        starts.filter_map(|it| Some((it.file.inode.0, it.names.first()?.parent()?.to_owned()))),
    );
    let mounts = HashSet::<_>::from_iter(view.mounts()?.into_iter().map(|mount| mount.point));
    let mut visited = HashSet::<PathBuf>::new();
    let mut searched = 0;
    for height in 0..starts
        .iter()
        .map(|(_, start)| start.iter().count())
        .max()
        .unwrap_or(0)
    {
        for (device, start) in &starts {
            let is_on_its_mount = !start.ancestors().take(height).any(|it| mounts.contains(it));
            let top = start.ancestors().nth(height).filter(|_| is_on_its_mount);
            let mut ahead = Vec::from_iter(top.map(Path::to_owned));
            while let Some(folder) = ahead.pop().filter(|_| open > 0 && searched < MOST_SEARCHED) {
                if !visited.insert(folder.clone()) {
                    continue;
                }
                for (path, kind, number) in host.entries(&folder).unwrap_or_default() {
                    searched += 1;
                    if kind.is_dir() && !mounts.contains(&path) {
                        ahead.push(path);
                    } else if let Some(family) = families.get_mut(&(*device, number))
                        && view
                            .found(&path)?
                            .is_some_and(|found| found.inode == family.file.inode)
                        && family.names.insert(path)
                    {
                        open -= usize::from(family.names.len() == family.file.names as usize);
                    }
                }
            }
        }
    }
    Ok(())
}

/// Says of each name of a file but one that it is the same as that one: if possible, one that stays.
pub fn relate(changes: &mut [Change], pairs: &Pairs, view: &View) -> Result<(), Problem> {
    let leaders = |side: fn(&Pair) -> &Option<Found>| {
        let mut names = HashMap::<Inode, Vec<usize>>::new();
        for (index, change) in changes.iter().enumerate() {
            if let Some(found) = side(&pairs[&change.path])
                .as_ref()
                .filter(|it| it.kind.is_file())
            {
                names.entry(found.inode).or_default().push(index);
            }
        }
        let mut leaders = HashMap::new();
        for all in names.into_values().filter(|all| all.len() > 1) {
            let moves = |index: &&usize| !is_alike(&changes[**index].from, &changes[**index].to);
            let leader = all.iter().min_by_key(moves).copied().unwrap_or_default();
            let name = text::of_path(&changes[leader].path);
            leaders.extend(
                all.iter()
                    .filter(|&&index| index != leader)
                    .map(|&index| (index, name.clone())),
            );
        }
        leaders
    };
    let mut old = leaders(|pair| &pair.old);
    let mut new = leaders(|pair| &pair.new);
    for (index, change) in changes.iter_mut().enumerate() {
        let links = [old.remove(&index), new.remove(&index)];
        // A name that joins or leaves a file has to be written, and so read first.
        if links[0] != links[1] && change.to.iter().any(|to| to.shape == Shape::Unread) {
            let attributes = change.to.take().map(|to| to.attributes);
            change.from = view.node(&change.path)?;
            change.to = change
                .from
                .clone()
                .zip(attributes)
                .map(|(node, attributes)| Node { attributes, ..node });
        }
        for (node, link) in [&mut change.from, &mut change.to].into_iter().zip(links) {
            node.iter_mut()
                .for_each(|node| node.same_as.clone_from(&link));
        }
    }
    Ok(())
}
