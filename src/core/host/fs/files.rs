//! Reads the text files that people write.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::system::user;
use crate::core::model::netfilter::ports::Services;

pub const MIB: u64 = 1 << 20;
pub const LARGEST_RULE_SET: u64 = 256 * MIB;

/// A regular file's text, without its byte-order mark. `None` if there is no such file.
pub fn read_text(path: &Path, most_bytes: u64) -> io::Result<Option<String>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match read_regular(path, most_bytes) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        bytes => text_of(&bytes?).map(Some),
    }
}

fn read_regular(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    // Opening a FIFO would otherwise wait for a writer.
    let file = File::options()
        .read(true)
        .custom_flags(nix::libc::O_NONBLOCK)
        .open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_open(file, most_bytes)
}

fn read_open(file: File, most_bytes: u64) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len();
    let mut bytes = Vec::with_capacity(size.min(most_bytes) as usize + 1);
    if size > most_bytes || file.take(most_bytes + 1).read_to_end(&mut bytes)? as u64 > most_bytes {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {} MiB", most_bytes / MIB),
        ));
    }
    Ok(bytes)
}

fn text_of(bytes: &[u8]) -> io::Result<String> {
    let text = decode(bytes);
    if text.bytes().take(4).any(|byte| byte == 0) {
        Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it is not text, or is UTF-16 with no byte-order mark",
        ))
    } else {
        Ok(text)
    }
}

/// By its byte-order mark, if it has one.
pub fn decode(bytes: &[u8]) -> String {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned(),
        None => text::decode(bytes),
    }
}

/// A file that the user named, which has to be there. A pipe will do.
pub fn read_named(path: &Path) -> Result<String, Problem> {
    read_named_up_to(path, LARGEST_RULE_SET)
}

pub fn read_named_up_to(path: &Path, most_bytes: u64) -> Result<String, Problem> {
    named_text(path, &named_bytes(path, most_bytes)?)
}

pub fn named_bytes(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Problem> {
    File::open(path)
        .and_then(|file| read_open(file, most_bytes))
        .map_err(|error| unreadable(path, &error))
}

/// Reads a regular file, if need be without root's rights. See [`user::give_up_root`].
pub fn regular_bytes(path: &Path, most_bytes: u64, as_root: bool) -> Result<Vec<u8>, Problem> {
    let read = || {
        if !as_root {
            user::give_up_root()?;
        }
        read_regular(path, most_bytes)
    };
    std::thread::scope(|scope| scope.spawn(read).join())
        .expect("reading doesn't panic")
        .map_err(|error| unreadable(path, &error))
}

pub fn named_text(path: &Path, bytes: &[u8]) -> Result<String, Problem> {
    text_of(bytes).map_err(|error| unreadable(path, &error))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::invalid(format!("can't read {}: {error}", path.display())).hint(match error.kind() {
        io::ErrorKind::FileTooLarge => "make sure that this is the file you mean, or split it",
        io::ErrorKind::InvalidData => "save it as UTF-8",
        _ if path.starts_with("/dev/fd") => {
            "sudo doesn't pass <(…) on; pipe it in, and name the file as -"
        }
        _ => "check the path, and that you may read it",
    })
}

pub fn services() -> Services {
    Services(
        read_text(Path::new("/etc/services"), 16 * MIB)
            .ok()
            .flatten()
            .unwrap_or_default(),
    )
}
