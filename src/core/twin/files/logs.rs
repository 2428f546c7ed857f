//! Tells what a command has added to a log, which the host may have added to as well.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::{Pair, is_a_record};
use crate::core::base::problem::Problem;
use crate::core::host::fs::paths;
use crate::core::host::twin::Touch;
use crate::core::step::files::Append;
use crate::core::store::{Content, Loan};
use crate::core::twin::Twin;
use crate::core::view::View;

/// If the twin's log only goes on from the host's, gives the new part, and leaves `pair` the rest.
pub fn take_tail(
    path: &Path,
    pair: &mut Pair,
    twin: &Twin,
    view: &View,
) -> Result<Option<Append>, Problem> {
    let both = pair.old.as_ref().zip(pair.new.as_ref());
    let Some((old, new)) = both.filter(|(old, new)| old.kind.is_file() && new.kind.is_file())
    else {
        return Ok(None);
    };
    if pair.has_same_bytes || pair.touch == Some(Touch::Parted) || is_a_record(path) {
        return Ok(None);
    }
    let root = &twin.stage.root;
    let host = view.root()?;
    let failed = |error| paths::failure("read", path, &error);
    let (shared, lines) = host
        .open(path)
        .and_then(|old| shared(old, root.open(path)?))
        .map_err(failed)?;
    let has_grown = old.changed > twin.stage.began;
    let start = match (has_grown, shared == new.size) {
        (false, _) if shared == old.size => shared,
        (true, false) => lines,
        // Opened, and never written.
        (true, true) if new.modified <= twin.stage.began => shared,
        _ => return Ok(None),
    };
    let tail = |mut log: File| {
        log.seek(SeekFrom::Start(start))?;
        Content::pass(log, &mut io::sink(), |_| ())
    };
    let (content, size) = root.open(path).and_then(tail).map_err(failed)?;
    view.content_store.lend(
        content.clone(),
        size,
        Loan::In(root.clone(), path.into(), start),
    );
    pair.has_same_bytes = true;
    Ok((size > 0).then(|| Append {
        path: path.into(),
        content,
    }))
}

/// How many bytes the two start with in common, and how many of those are whole lines.
fn shared(one: impl Read, other: impl Read) -> io::Result<(u64, u64)> {
    let mut one = BufReader::new(one);
    let mut other = BufReader::new(other);
    let mut shared = 0;
    let mut lines = 0;
    loop {
        let bytes = one.fill_buf()?;
        let same = bytes
            .iter()
            .zip(other.fill_buf()?)
            .take_while(|(a, b)| a == b)
            .count();
        if same == 0 {
            return Ok((shared, lines));
        }
        let last_break = bytes[..same].iter().rposition(|&byte| byte == b'\n');
        lines = last_break.map_or(lines, |at| shared + at as u64 + 1);
        shared += same as u64;
        one.consume(same);
        other.consume(same);
    }
}
