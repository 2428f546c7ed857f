//! The files in a snapshot: `/etc`, every user's keys, and what else was named.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{WayBack, accounts};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::step::files::{Change, is_log};
use crate::core::store::{
    Checkpoint, Content, ContentStore, LARGEST_IN_MEMORY, Pack, Packed, ROOTS_RUNTIME,
};
use crate::core::view::{Node, Shape, View};

const ETC: &str = "/etc";
const RESOLVERS: &str = "/etc/resolv.conf";
const MOST_FILES: usize = 200_000;
/// So many bytes are read only once, which is all of a usual `/etc`.
const MOST_REMEMBERED: u64 = 8 << 20;
/// What Docker, Kubernetes and others keep up to date by themselves, or keep their own history in.
const MAINTAINED: &str = "/etc/docker/key.json /etc/cni /etc/kubernetes /etc/rancher/node /etc/.git /etc/.etckeeper \
    /etc/lvm/archive /etc/lvm/backup /etc/lvm/cache /etc/adjtime /etc/.pwd.lock /etc/.updated";
/// What links in `/etc` usually lead to, which is a package's or the kernel's.
const NOT_AN_ADMINS: &str = "/usr /bin /sbin /lib /lib64 /run /var /proc /sys /dev";
/// How the names of the revert timer's own units start.
const TIMERS_UNITS: &str = "handrail-recover-";

type Nodes = BTreeMap<PathBuf, Node>;

/// Some trees of files, and some single paths. A path is text here, since it need not be UTF-8.
#[derive(Serialize, Deserialize)]
pub struct Files {
    /// `/etc` first. Each is taken with all that is under it.
    trees: Vec<String>,
    /// Keys, and the folders above them, whether or not they were there.
    singles: Vec<String>,
    /// The mounts in the trees, which are left alone.
    mounts: Vec<String>,
    nodes: BTreeMap<String, Node>,
}

fn as_text<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| text::of_path(path)).collect()
}

fn as_paths(texts: &[String]) -> Vec<PathBuf> {
    texts.iter().map(|path| text::to_path(path)).collect()
}

/// What is under the `trees`, and the mounts there.
fn walk(trees: &[PathBuf], view: &View) -> Result<(Nodes, Vec<PathBuf>), Problem> {
    let store = view.content_store;
    let own = [
        store.state_folder(),
        store.backups.folder(),
        ROOTS_RUNTIME.as_ref(),
    ];
    let own = own
        .into_iter()
        .filter_map(|folder| view.resolve("read", folder).ok());
    let left_alone = HashSet::<_>::from_iter(own.chain(MAINTAINED.split(' ').map(Into::into)));
    let is_the_timers = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(TIMERS_UNITS.as_bytes()))
    };
    let root = view.root()?;
    let mut nodes = Nodes::new();
    let mut mounts = Vec::new();
    let mut ahead = trees.to_vec();
    let mut room = MOST_REMEMBERED;
    while let Some(path) = ahead.pop() {
        let is_named = trees.contains(&path);
        let is_wanted = (is_named || !left_alone.contains(&path))
            && !is_the_timers(&path)
            && !nodes.contains_key(&path);
        let Some(found) = is_wanted.then(|| view.found(&path)).transpose()?.flatten() else {
            continue;
        };
        if found.is_mount && !is_named {
            mounts.push(path);
            continue;
        }
        if found.kind.is_dir() {
            ahead.extend(view.paths_in(&path)?);
        }
        if nodes.len() + ahead.len() > MOST_FILES {
            let message = "a checkpoint holds up to 200,000 files, and these are more";
            return Err(Problem::invalid(message).hint("give --path smaller folders"));
        }
        let node = if found.kind.is_file() && found.size <= room.min(LARGEST_IN_MEMORY) {
            room -= found.size;
            Node::remembering(&root, &path, &found, store)?
        } else {
            Node::read(&root, &path, &found)?
        };
        node.lend(&root, &path, store);
        nodes.insert(path, node);
    }
    Ok((nodes, mounts))
}

/// Of the links, only themselves are taken.
fn links_out(nodes: &Nodes, trees: &[PathBuf]) -> Option<String> {
    let leads_out = |(path, node): &(&PathBuf, &Node)| {
        let Shape::Link { target } = &node.shape else {
            return false;
        };
        let mut reached = path.parent().unwrap_or(path).to_owned();
        for part in Path::new(target).components() {
            match part {
                Component::ParentDir => drop(reached.pop()),
                part => reached.push(part),
            }
        }
        let mut tops = NOT_AN_ADMINS
            .split(' ')
            .map(Path::new)
            .chain(trees.iter().map(PathBuf::as_path));
        !tops.any(|top| reached.starts_with(top))
    };
    let links = Vec::from_iter(
        nodes
            .iter()
            .filter(leads_out)
            .map(|(path, _)| text::shown_path(path)),
    );
    (!links.is_empty()).then(|| {
        format!(
            "what these links lead to is left out, unless you add it with --path: {}",
            text::few(links.into_iter(), 4)
        )
    })
}

/// Its owner may have put anything there, or closed the way to it.
fn single(path: &Path, view: &View) -> Result<Option<Node>, Problem> {
    if view
        .found(path)?
        .is_some_and(|found| found.kind.is_file() && found.size > LARGEST_IN_MEMORY)
    {
        return Err(Problem::invalid(format!(
            "{} is too large for a list of keys",
            text::shown_path(path)
        )));
    }
    view.node(path)
}

impl Files {
    pub fn read(
        named: &[PathBuf],
        view: &View,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Problem> {
        let mut trees = vec![view.resolve("read", ETC.as_ref())?];
        let mut links = Vec::new();
        for path in named {
            let folder = path
                .parent()
                .and_then(|folder| view.resolve("read", folder).ok());
            let link = folder
                .zip(path.file_name())
                .map(|(folder, name)| folder.join(name));
            links.extend(link.filter(|link| view.is_link(link)));
            let path = view.resolve("read", path)?;
            let shown = text::shown_path(&path);
            if ["/proc", "/sys", "/dev"]
                .iter()
                .any(|top| path.starts_with(top))
            {
                return Err(Problem::invalid(format!(
                    "{shown} is the kernel's, and holds no files"
                ))
                .hint("leave it out"));
            }
            let is_missing = || format!("there is no {shown}, so a restore would remove it");
            warnings.extend((!view.has_node(&path)).then(is_missing));
            trees.push(path);
        }
        trees.extend(links);
        let (mut nodes, mounts) = walk(&trees, view)?;
        warnings.extend(links_out(&nodes, &trees));
        let mut singles = BTreeSet::new();
        for (home, keys) in accounts::key_files(view) {
            match single(&keys, view) {
                Ok(None) => {}
                Ok(Some(node)) => {
                    // sshd minds who may write to these.
                    for folder in keys
                        .ancestors()
                        .skip(1)
                        .take_while(|it| it.starts_with(&home))
                    {
                        nodes.extend(view.node(folder)?.map(|node| (folder.into(), node)));
                        singles.insert(folder.into());
                    }
                    nodes.insert(keys.clone(), node);
                }
                Err(problem) => {
                    warnings.push(format!("left out: {problem}"));
                    continue;
                }
            }
            singles.insert(keys);
        }
        Ok(Self {
            trees: as_text(&trees),
            singles: as_text(&singles),
            mounts: as_text(&mounts),
            nodes: nodes
                .into_iter()
                .map(|(path, node)| (text::of_path(&path), node))
                .collect(),
        })
    }

    pub fn named(&self) -> &[String] {
        &self.trees[1..]
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.nodes.contains_key(&text::of_path(path))
    }

    /// Each content that none of the `packs` has been found to hold.
    pub fn beyond(&self, packs: &[Content], content_store: &ContentStore) -> Pack<'_> {
        let mut seen = HashSet::new();
        let files = self.nodes.iter().filter_map(|(path, node)| {
            let Shape::File { content, size } = &node.shape else {
                return None;
            };
            let is_new = !packs
                .iter()
                .any(|pack| content_store.is_in_pack(content, pack))
                && seen.insert(content);
            is_new.then(|| Packed {
                path: path.as_ref(),
                content,
                size: *size,
                attributes: &node.attributes,
            })
        });
        Pack(files.collect())
    }

    /// Those of the last checkpoint's archives that are sound and of use, and a new one for the rest.
    pub fn packs(&self, content_store: &ContentStore) -> Result<Vec<Content>, Problem> {
        let (earlier, _) = content_store.checkpoints().all()?;
        let last = earlier.into_iter().find(|checkpoint| checkpoint.files > 0);
        let mut packs = last.map(|checkpoint| checkpoint.packs).unwrap_or_default();
        let contents = Vec::from_iter(
            self.nodes
                .values()
                .filter_map(|node| Some(node.file_state()?.content)),
        );
        packs.retain(|pack| {
            content_store.open_pack(pack);
            contents
                .iter()
                .any(|content| content_store.is_in_pack(content, pack))
        });
        packs.extend(self.beyond(&packs, content_store).name());
        Ok(packs)
    }

    /// The changes that lead back to them, sorted by path.
    pub fn changes_back(
        &self,
        checkpoint: &Checkpoint,
        way: &mut WayBack,
    ) -> Result<Vec<Change>, Problem> {
        let view = &way.view;
        let trees = as_paths(&self.trees);
        let (mut now, mut left_alone) = walk(&trees, view)?;
        left_alone.extend(as_paths(&self.mounts));
        let mut singles = BTreeSet::from_iter(as_paths(&self.singles));
        // A new account's keys, unless they are older than that.
        let since = checkpoint.time.timestamp_nanos_opt().unwrap_or(i64::MAX);
        let is_new = |keys: &PathBuf| {
            view.found(keys)
                .is_ok_and(|it| it.is_some_and(|it| it.changed > since))
        };
        singles.extend(
            accounts::key_files(view)
                .into_iter()
                .map(|(_, keys)| keys)
                .filter(is_new),
        );
        for path in &singles {
            match single(path, view) {
                Ok(node) => now.extend(node.map(|node| (path.clone(), node))),
                Err(problem) => {
                    way.gaps.push(problem.message);
                    left_alone.push(path.clone());
                }
            }
        }
        for (path, _) in view.foreseen_nodes() {
            let is_maintained = MAINTAINED.split(' ').any(|top| path.starts_with(top));
            if !is_maintained
                && (singles.contains(&path) || trees.iter().any(|top| path.starts_with(top)))
            {
                now.remove(&path);
                now.extend(view.node(&path)?.map(|node| (path, node)));
            }
        }
        let then = BTreeMap::from_iter(
            self.nodes
                .iter()
                .map(|(path, node)| (text::to_path(path), node)),
        );
        let mut changes = Vec::new();
        for path in BTreeSet::from_iter(then.keys().chain(now.keys())) {
            let wanted = then.get(path).copied();
            let is_alike = now
                .get(path)
                .zip(wanted)
                .is_some_and(|(now, then)| now.is_like(then));
            if is_alike
                || left_alone.iter().any(|top| path.starts_with(top))
                || is_log(path) && !path.starts_with(ETC) && now.contains_key(path)
            {
                continue;
            }
            let is_a_file = now
                .get(path)
                .is_some_and(|node| node.file_state().is_some());
            if path == Path::new(RESOLVERS) && is_a_file && view.layout()?.has_lease() {
                way.notes.push(format!(
                    "{RESOLVERS} stays as it is, since DHCP may have written it"
                ));
                continue;
            }
            changes.push(Change::in_view(path.clone(), wanted.cloned(), view)?);
        }
        changes.retain_mut(Change::trim);
        Ok(changes)
    }
}
