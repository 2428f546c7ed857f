//! Text from outside: kept byte for byte, and made harmless before a terminal sees it.

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Bytes that aren't UTF-8 ride in a string as the last 256 private-use characters.
const RAW_BYTES: u32 = 0x10_FF00;

fn carrier_of(byte: u8) -> char {
    char::from_u32(RAW_BYTES + u32::from(byte)).expect("the range ends at char::MAX")
}

fn raw_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(RAW_BYTES)?).ok()
}

/// Reads any bytes as text, such that [`encode`] gives the same bytes back.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().is_ascii() {
            text.push_str(chunk.valid());
        } else {
            for c in chunk.valid().chars() {
                match raw_byte(c) {
                    Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(carrier_of)),
                    None => text.push(c),
                }
            }
        }
        text.extend(chunk.invalid().iter().copied().map(carrier_of));
    }
    text
}

pub fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match raw_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

pub fn of_path(path: &Path) -> String {
    decode(path.as_os_str().as_encoded_bytes())
}

pub fn to_path(text: &str) -> PathBuf {
    OsString::from_vec(encode(text)).into()
}

/// A path that is safe to print.
pub fn shown_path(path: &Path) -> String {
    printable(&of_path(path))
}

/// For `#[serde(with)]`, since a path need not be UTF-8.
pub mod any_path {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&super::of_path(path))
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<PathBuf, D::Error> {
        Ok(super::to_path(&String::deserialize(from)?))
    }
}

/// Whether a terminal would act on `c`, or show the text around it falsely.
pub fn is_unprintable(c: char) -> bool {
    let reorders = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    c.is_control() || reorders || raw_byte(c).is_some()
}

/// One line that is safe to print: whatever is unprintable is spelled out.
pub fn printable(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match raw_byte(c) {
            Some(byte) => _ = write!(shown, "\\x{byte:02x}"),
            None if is_unprintable(c) => shown.extend(c.escape_default()),
            None => shown.push(c),
        }
    }
    shown
}

/// A user's words as a message quotes them.
pub fn quoted(text: &str) -> String {
    format!("'{}'", printable(text))
}

/// `1 rule`, `2 rules`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A unified diff, with no line break at its end.
pub fn diff(old: &str, new: &str, old_name: &str, new_name: &str) -> String {
    // Past its time it gives a longer diff, never a wrong one.
    let lines = similar::TextDiff::configure()
        .timeout(Duration::from_secs(2))
        .diff_lines(old, new);
    let shown = lines
        .unified_diff()
        .context_radius(2)
        .header(old_name, new_name)
        .to_string();
    shown.trim_end_matches('\n').replace('\t', "    ")
}

/// `a`, `a and b`, `a, b and c`.
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let items: Vec<_> = items
        .into_iter()
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Like [`list`], but past `most` it only counts: `a, b and 7 more`.
pub fn few(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = items.len().saturating_sub(most);
    let more = (rest > 1).then(|| format!("{rest} more"));
    let named = most + usize::from(rest == 1);
    list(items.take(named).chain(more))
}

/// The start of a text, and how many lines are left out.
pub fn first_lines(text: &str, most: usize) -> String {
    let rest = text.lines().count().saturating_sub(most);
    let more = (rest > 0).then(|| format!("… and {}", count(rest, "more line")));
    Vec::from_iter(text.lines().take(most).chain(more.as_deref())).join("\n")
}

/// Whether `name` is one of a list of words with spaces between.
pub fn is_among(name: &str, list: &str) -> bool {
    !name.is_empty()
        && list
            .as_bytes()
            .split(|&byte| byte == b' ')
            .any(|listed| listed == name.as_bytes())
}

/// The lines of a file, whichever system's line ends it has, each with its number.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// Each line after those that it is indented under, up to 16 of them.
pub fn nested_lines(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    text.lines().scan(Vec::<&str>::new(), move |open, line| {
        open.retain(|outer| depth(outer) < depth(line));
        open.truncate(16);
        open.push(line);
        Some(open.clone())
    })
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// `90s`, `1h 30m`, or a bare number of seconds.
pub fn duration(text: &str) -> Option<Duration> {
    let bare = text
        .trim()
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    bare.or_else(|| humantime::parse_duration(&text.trim().to_lowercase()).ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn escapes_and_stray_bytes_are_spelled_out() {
        let text = decode(b"caf\xc3\xa9 \x1b[2J\n\xff\xe2\x80\xae");
        assert_eq!(printable(&text), r"café \u{1b}[2J\n\xff\u{202e}");
    }

    #[test]
    fn a_real_carrier_character_is_not_taken_for_a_byte() {
        let bytes = "\u{10ff41}".as_bytes();
        assert_eq!(encode(&decode(bytes)), bytes);
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn any_bytes_survive_decoding(bytes: Vec<u8>) {
            prop_assert_eq!(encode(&decode(&bytes)), bytes);
        }
    }
}
