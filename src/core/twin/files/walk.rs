//! Finds the paths that may have changed, from the overlays' upper layers.
//!
//! It relies on the marks that the kernel's Documentation/filesystems/overlayfs.rst describes.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::{Pair, Pairs};
use crate::core::base::problem::Problem;
use crate::core::host::fs::paths;
use crate::core::host::fs::root::{Found, Root};
use crate::core::host::twin::Layer;
use crate::core::twin::Twin;
use crate::core::view::View;

struct Walk<'w> {
    host: &'w Root,
    twin: &'w Root,
    mounts: HashSet<PathBuf>,
    pairs: Pairs,
    /// The paths to look at, each with the layer that may have it. Without one, all below it counts.
    ahead: Vec<(PathBuf, Option<&'w Layer>)>,
}

pub fn pairs(twin: &Twin, foreseen: &HashSet<PathBuf>, view: &View) -> Result<Pairs, Problem> {
    let host = view.root()?;
    let layers = twin
        .stage
        .layers
        .iter()
        .map(|layer| (layer.point.clone(), Some(layer)));
    let mut walk = Walk {
        host: &host,
        twin: &twin.stage.root,
        mounts: view
            .mounts()?
            .into_iter()
            .map(|mount| mount.point)
            .collect(),
        pairs: Pairs::new(),
        ahead: layers.collect(),
    };
    while let Some((path, layer)) = walk.ahead.pop() {
        walk.visit(&path, layer)
            .map_err(|error| paths::failure("read", &path, &error))?;
    }
    // What was put there and then removed has left no mark.
    for path in foreseen {
        if !walk.pairs.contains_key(path) {
            walk.add(path, None, false)
                .map_err(|error| paths::failure("read", path, &error))?;
        }
    }
    Ok(walk.pairs)
}

fn has_mark(found: &Found, mark: &str) -> bool {
    let value = found
        .attributes
        .extended
        .get(&format!("trusted.overlay.{mark}"));
    value.is_some_and(|value| mark != "opaque" || value == b"y")
}

impl<'w> Walk<'w> {
    fn visit(&mut self, path: &Path, layer: Option<&'w Layer>) -> io::Result<()> {
        let upper = layer.and_then(|layer| {
            let within = Path::new("/").join(path.strip_prefix(&layer.point).ok()?);
            Some((layer.upper.as_ref()?, within))
        });
        let found = upper
            .as_ref()
            .map(|(upper, within)| upper.find(within))
            .transpose()?
            .flatten();
        let is_in_place =
            |found: &&Found| !has_mark(found, "redirect") && !has_mark(found, "opaque");
        let in_place = found.as_ref().filter(is_in_place);
        let pair = self.add(
            path,
            found.as_ref(),
            in_place.is_some_and(|it| has_mark(it, "metacopy")),
        )?;
        let was_a_folder = pair.old.iter().any(|old| old.kind.is_dir());
        let is_a_folder = pair.new.iter().any(|new| new.kind.is_dir());
        let (below, layer) = match upper.filter(|_| in_place.is_some_and(|it| it.kind.is_dir())) {
            Some((upper, within)) => {
                let names = upper.paths_in(&within)?.into_iter();
                let below = names.map(|name| path.join(name.file_name().unwrap_or_default()));
                (BTreeSet::from_iter(below), layer)
            }
            None if was_a_folder || is_a_folder => {
                let below = [self.host.paths_in(path)?, self.twin.paths_in(path)?];
                (below.into_iter().flatten().collect(), None)
            }
            None => return Ok(()),
        };
        let below = below.into_iter().filter(|path| !self.mounts.contains(path));
        self.ahead.extend(below.map(|path| (path, layer)));
        Ok(())
    }

    fn add(
        &mut self,
        path: &Path,
        upper: Option<&Found>,
        has_same_bytes: bool,
    ) -> io::Result<&Pair> {
        let mut new = self.twin.find(path)?;
        // Through the overlay, a copy may show the number of the file that it was made from.
        if let Some((new, upper)) = new.as_mut().zip(upper) {
            new.inode = upper.inode;
        }
        let pair = Pair {
            old: self.host.find(path)?,
            new,
            has_same_bytes,
            source: path.into(),
            touch: None,
        };
        Ok(self.pairs.entry(path.into()).or_insert(pair))
    }
}
