//! What has to stay as it is, because packages have come or changed since a snapshot.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::WayBack;
use crate::core::base::text;
use crate::core::base::tree::Tree;
use crate::core::model::packages::{INFO, Packages, UCF_REGISTRY};
use crate::core::step::files::Change;
use crate::core::view::{Node, Shape, View};

/// What packages' scripts build from all that is installed.
const GENERATED: &str =
    "/etc/ld.so.cache /etc/alternatives /etc/ssl/certs /etc/ca-certificates.conf /etc/mailcap";
const RPMS_DATABASES: [&str; 2] = ["/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/Packages"];
const MOST_NAMED: usize = 8;

/// The packages that have been installed or upgraded since.
#[derive(Default)]
pub struct Upgrades {
    pub names: Vec<String>,
    /// Those of them that are new.
    installed: HashSet<String>,
    /// Their files and folders, without a leading `/usr`, under which they may be listed or not.
    files: HashSet<PathBuf>,
    /// The names of the new ones' files.
    brought: HashSet<String>,
}

fn plain(path: &Path) -> PathBuf {
    path.strip_prefix("/usr")
        .map_or(path.into(), |rest| Path::new("/").join(rest))
}

impl Upgrades {
    pub fn since(then: &Packages, way: &mut WayBack) -> Self {
        let view = &way.view;
        if RPMS_DATABASES.iter().any(|path| view.exists(path)) && then.is_empty() {
            way.warnings.push(
                "rpm's packages are not looked at, so the files of any that are new go too".into(),
            );
        }
        let now = view.packages().unwrap_or_default();
        let removed = Vec::from_iter(then.keys().filter(|name| !now.contains_key(*name)).cloned());
        if !removed.is_empty() {
            let names = text::few(removed.into_iter(), MOST_NAMED);
            way.warnings.push(format!(
                "no restore installs a package again, and these are gone: {names}"
            ));
        }
        let mut upgrades = Self::default();
        let changed = Vec::from_iter(
            now.iter()
                .filter(|(name, it)| then.get(*name).is_none_or(|was| was.version != it.version)),
        );
        let lists = if changed.is_empty() {
            Vec::new()
        } else {
            view.names_in(INFO.as_ref())
        };
        let registry = view
            .text_or_empty(UCF_REGISTRY.as_ref())
            .unwrap_or_default();
        for (name, package) in changed {
            let is_its = |list: &&String| {
                list.strip_suffix(".list")
                    .and_then(|it| it.split(':').next())
                    == Some(name)
            };
            let read = |list: &String| {
                view.text_or_empty(&Path::new(INFO).join(list))
                    .unwrap_or_default()
            };
            let listed = String::from_iter(lists.iter().filter(is_its).map(read));
            let was = then.get(name);
            let registered = registry
                .lines()
                .filter_map(|line| Some(line.strip_prefix(name)?.strip_prefix(' ')?.trim()));
            // An upgrade leaves alone a configuration file that it has no new version of.
            let is_untouched = |path: &str| {
                was.and_then(|it| it.conffiles.get(path))
                    .is_some_and(|hash| package.conffiles.get(path) == Some(hash))
            };
            let paths = listed.lines().chain(registered.filter(|_| was.is_none()));
            for path in paths.filter(|path| !is_untouched(path)).map(text::to_path) {
                upgrades.brought.extend(
                    path.file_name()
                        .filter(|_| was.is_none())
                        .map(|it| text::of_path(it.as_ref())),
                );
                upgrades.files.insert(plain(&path));
            }
            upgrades
                .installed
                .extend(was.is_none().then(|| name.clone()));
            upgrades.names.push(name.clone());
        }
        upgrades
    }

    pub fn has_any(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether a new package has a unit of this name.
    pub fn has_brought(&self, unit: &str) -> bool {
        let template = unit.split_once('@').zip(unit.rsplit_once('.'));
        let template = template.map(|((stem, _), (_, kind))| format!("{stem}@.{kind}"));
        self.brought.contains(template.as_deref().unwrap_or(unit))
    }

    /// Takes the packages' files out of `changes`, and gives their paths.
    pub fn take_files(&self, changes: &mut Vec<Change>, view: &View) -> Vec<String> {
        let is_listed = |path: &Path| self.files.contains(&plain(path));
        let mut kept = BTreeSet::<PathBuf>::new();
        let mut own_folders = BTreeSet::<PathBuf>::new();
        for Change { path, from, to, .. } in changes.iter() {
            let shape = from.as_ref().map(|node: &Node| &node.shape);
            let is_new = to.is_none();
            let leads_to_one = || {
                view.resolve("read", path)
                    .is_ok_and(|target| is_listed(&target))
            };
            let is_named_for_one = path
                .file_stem()
                .is_some_and(|stem| self.installed.contains(&*stem.to_string_lossy()));
            let is_in_its_folder = path.ancestors().any(|folder| own_folders.contains(folder));
            // A folder that was there before is not a package's just because that lists it.
            let is_an_old_folder = !is_new && view.has_folder(path);
            let is_its = is_listed(path) && !is_an_old_folder
                || GENERATED.split(' ').any(|top| path.starts_with(top))
                || is_new
                    && (is_in_its_folder
                        || is_named_for_one
                        || matches!(shape, Some(Shape::Link { .. })) && leads_to_one());
            if is_its && from.is_some() {
                own_folders.extend((is_new && shape == Some(&Shape::Folder)).then(|| path.clone()));
                kept.insert(path.clone());
            }
        }
        let holds_one = HashSet::<_>::from_iter(kept.iter().flat_map(|path| path.ancestors()));
        changes.retain(|change| {
            !(kept.contains(&change.path)
                || change.to.is_none() && holds_one.contains(&*change.path))
        });
        kept.iter().map(|path| text::shown_path(path)).collect()
    }

    /// `staying` are the names of their files and accounts.
    pub fn told(&self, staying: &[String]) -> Option<String> {
        let names = text::few(
            self.names.iter().map(|name| text::printable(name)),
            MOST_NAMED,
        );
        let staying =
            Some(text::few(staying.iter().cloned(), MOST_NAMED)).filter(|it| !it.is_empty());
        let staying = staying
            .map(|names| format!("; so do {names}"))
            .unwrap_or_default();
        self.has_any()
            .then(|| format!("what has been installed or upgraded since stays: {names}{staying}"))
    }
}
