//! Reads the text files that people write.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::core::netfilter::ports::Services;
use crate::core::text;

pub const MIB: u64 = 1 << 20;

/// A regular file's text, without its byte-order mark. `None` if there is no such file.
pub fn read_text(path: &Path, most_bytes: u64) -> io::Result<Option<String>> {
    // Opening a FIFO would otherwise wait for a writer.
    let file = match File::options()
        .read(true)
        .custom_flags(nix::libc::O_NONBLOCK)
        .open(path)
    {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            return Ok(None);
        }
        opened => opened?,
    };
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if file.take(most_bytes + 1).read_to_end(&mut bytes)? as u64 > most_bytes {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB",
            most_bytes / MIB
        )));
    }
    Ok(Some(match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned(),
        None => text::decode(&bytes),
    }))
}

pub fn services() -> Services {
    Services(
        read_text(Path::new("/etc/services"), 16 * MIB)
            .ok()
            .flatten()
            .unwrap_or_default(),
    )
}
