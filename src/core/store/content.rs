//! Bytes known by their hash, and moving them in constant memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::core::base::text;
use crate::core::host::fs::files::MIB;

/// From this size on, reading a file shows its progress.
const BIG: u64 = 32 * MIB;

/// Told how many bytes are done, and dropped at the end.
pub type Meter = Box<dyn Fn(u64)>;

static NEW_METER: OnceLock<fn(&Path, u64) -> Meter> = OnceLock::new();

pub fn show_progress_with(new_meter: fn(&Path, u64) -> Meter) {
    NEW_METER.get_or_init(|| new_meter);
}

/// Some bytes, known by their SHA-256.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Content(String);

impl Content {
    pub fn of(bytes: &[u8]) -> Self {
        Self(text::hex(&Sha256::digest(bytes)))
    }

    /// `None` unless `word` is a whole SHA-256, in hex.
    pub fn parse(word: &str) -> Option<Self> {
        let is_hash = word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Self(word.into()))
    }

    /// Copies all of `file`, which the user knows as `name`, and gives its content and size.
    pub fn copy(name: &Path, mut file: &File, to: &mut impl Write) -> io::Result<(Self, u64)> {
        let expected = file.metadata()?.len();
        let meter = NEW_METER
            .get()
            .filter(|_| expected >= BIG)
            .map(|new| new(name, expected));
        file.rewind()?;
        Self::pass(file, to, |done| meter.iter().for_each(|meter| meter(done)))
    }

    /// Copies all that `from` gives, and tells `progress` how much that is so far.
    pub fn pass(
        from: impl Read,
        to: &mut impl Write,
        progress: impl Fn(u64),
    ) -> io::Result<(Self, u64)> {
        let mut from = BufReader::with_capacity(1 << 16, from);
        let mut hash = Sha256::new();
        let mut size = 0;
        loop {
            let bytes = from.fill_buf()?;
            let length = bytes.len();
            if length == 0 {
                return Ok((Self(text::hex(&hash.finalize())), size));
            }
            hash.update(bytes);
            to.write_all(bytes)?;
            from.consume(length);
            size += length as u64;
            progress(size);
        }
    }

    pub fn hex(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..16).unwrap_or(&self.0)
    }
}
