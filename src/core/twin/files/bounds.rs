//! The changes to files that could be copied, and would not do on the host what they did in the twin.
//!
//! Each is put as in "it …".

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::{LOCKS, Pair, Pairs, is_a_socket};
use crate::core::base::text;
use crate::core::host::fs::files::MIB;
use crate::core::host::net::sockets;
use crate::core::host::system::process;
use crate::core::step::files::{Change, is_log};
use crate::core::store::ROOTS_RUNTIME;
use crate::core::view::View;

const LARGEST_HOLES: u64 = 64 * MIB;

/// Takes out the files whose holes a copy would fill.
pub fn take_sparse(pairs: &mut Pairs) -> Vec<String> {
    let is_sparse = |pair: &Pair| {
        !pair.has_same_bytes
            && pair
                .new
                .iter()
                .any(|new| new.size > new.stored + LARGEST_HOLES)
    };
    let is_one = |(path, pair): &(&PathBuf, &Pair)| is_sparse(pair) && !super::is_a_record(path);
    let sparse = Vec::from_iter(pairs.iter().filter(is_one).map(|(path, _)| path.clone()));
    let name = |path: PathBuf| {
        pairs.remove(&path);
        format!("makes the sparse file {}", text::shown_path(&path))
    };
    sparse.into_iter().map(name).collect()
}

/// No lock of the host's holds in a twin, so the command has not waited for its holder.
pub fn locks(pairs: &Pairs) -> Vec<String> {
    let was_opened = |(path, pair): &(&PathBuf, &Pair)| {
        let is_a_file = pair.old.iter().any(|old| old.kind.is_file());
        is_a_file && pair.touch.is_some() && !LOCKS.iter().any(|lock| *path == Path::new(lock))
    };
    let opened = pairs
        .iter()
        .filter(was_opened)
        .map(|(path, _)| path.as_path());
    let mut held = process::writers_of(&opened.collect());
    // Listing the locks makes the kernel wait for all of its processors.
    let locked = LazyCell::new(process::locked_for_writing);
    held.retain(|path, _| {
        pairs[path]
            .old
            .iter()
            .any(|old| locked.contains(&old.inode.1))
    });
    let name = |(path, holder): (PathBuf, String)| {
        format!(
            "opens {}, which {} has locked",
            text::shown_path(&path),
            text::printable(&holder)
        )
    };
    held.into_iter().map(name).collect()
}

pub fn of_changes(changes: &[Change], view: &View) -> Vec<String> {
    let under = |top: &Path| {
        let below = changes
            .iter()
            .map(|change| &change.path)
            .filter(|path| path.starts_with(top));
        let named = text::few(
            Vec::from_iter(below)
                .into_iter()
                .map(|it| text::shown_path(it)),
            2,
        );
        Some(named).filter(|named| !named.is_empty())
    };
    let is_rewritten = |change: &&Change| {
        change.from.iter().any(|from| from.file_state().is_some()) && !is_log(&change.path)
    };
    let rewritten = changes
        .iter()
        .filter(is_rewritten)
        .map(|change| change.path.as_path());
    let held = process::writers_of(&rewritten.collect())
        .into_iter()
        .map(|(path, writer)| {
            format!(
                "changes {}, which {} has open for writing",
                text::shown_path(&path),
                text::printable(&writer)
            )
        });
    let of_the_boot = under("/boot".as_ref()).map(|named| {
        format!("changes {named}, and what is built for /boot without the real disks may not boot")
    });
    let own = [
        view.content_store.state_folder(),
        view.content_store.backups.folder(),
        ROOTS_RUNTIME.as_ref(),
    ];
    let own = own
        .into_iter()
        .filter_map(|folder| under(&view.resolve("read", folder).ok()?));
    let own = own
        .take(1)
        .map(|named| format!("changes handrail's own records: {named}"));
    let program = view.own_program().unwrap_or_default();
    let removal = changes
        .iter()
        .find(|change| change.path == program && change.to.is_none());
    let removal = removal.map(|_| "removes handrail, which its undo needs".into());
    let is_a_live_socket = |change: &&Change| {
        change.from.iter().any(is_a_socket)
            && sockets::is_bound(&format!(" {}", text::of_path(&change.path)))
    };
    let sockets = changes.iter().filter(is_a_live_socket);
    let sockets =
        sockets.map(|it| format!("moves or removes the socket {}", text::shown_path(&it.path)));
    held.chain(sockets)
        .chain(of_the_boot)
        .chain(own)
        .chain(removal)
        .collect()
}
