//! How kernel settings are named and written.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// The settings, and the value of each, that the kernel keeps until it reboots.
pub const ONE_WAY: &[(&str, &str)] = &[
    ("kernel.modules_disabled", "1"),
    ("kernel.kexec_load_disabled", "1"),
    ("kernel.unprivileged_bpf_disabled", "1"),
    ("kernel.yama.ptrace_scope", "3"),
];

/// The key as `sysctl` prints it: with dots, and a slash for a dot within a part.
pub fn normal_key(key: &str) -> String {
    let parts: Vec<_> = path(key)
        .iter()
        .skip(3)
        .map(|part| part.to_string_lossy().replace('.', "/"))
        .collect();
    parts.join(".")
}

/// `key` has dots or, where a part holds a dot of its own, slashes.
pub fn path(key: &str) -> PathBuf {
    let uses_slashes = key
        .find(['.', '/'])
        .is_some_and(|at| key[at..].starts_with('/'));
    let swap = |c| match c {
        '.' if !uses_slashes => '/',
        '/' if !uses_slashes => '.',
        other => other,
    };
    let relative: String = key.chars().map(swap).collect();
    ["/proc/sys"]
        .into_iter()
        .chain(relative.split('/').filter(|part| *part != ".."))
        .collect()
}

/// Whether `listed` is the value that was `written`, in the kernel's spelling.
pub fn reads_as(written: &str, listed: &str) -> bool {
    let written_words: Vec<_> = written.split_whitespace().collect();
    let listed_words: Vec<_> = listed.split_whitespace().collect();
    let is_same_number = |(written, listed): (&&str, &&str)| {
        number(written).is_some() && number(written) == number(listed)
    };
    // Writing the first of several numbers leaves the others as they were.
    let starts_the_list = (1..=listed_words.len()).contains(&written_words.len())
        && written_words.iter().zip(&listed_words).all(is_same_number);
    written_words == listed_words
        || starts_the_list
        || (members(written).is_some() && members(written) == members(listed))
}

/// In hexadecimal, octal or decimal, as C writes them.
fn number(word: &str) -> Option<i128> {
    match word.to_ascii_lowercase().strip_prefix('0') {
        None | Some("") => word.parse().ok(),
        Some(rest) => match rest.strip_prefix('x') {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => i128::from_str_radix(rest, 8).ok(),
        },
    }
}

/// The numbers in a list such as `80,8000-8010`.
fn members(list: &str) -> Option<BTreeSet<u16>> {
    let mut members = BTreeSet::new();
    for range in list.split(',').map(str::trim) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        members.extend(first.parse::<u16>().ok()?..=last.parse().ok()?);
    }
    Some(members)
}

/// The settings in the text of a `sysctl.conf`.
pub fn settings(text: &str) -> impl Iterator<Item = (String, String)> {
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', ';']));
    let pairs = lines.filter_map(|line| line.trim_start_matches('-').split_once('='));
    pairs.map(|(key, value)| {
        (
            normal_key(key.trim()),
            value.split_whitespace().collect::<Vec<_>>().join(" "),
        )
    })
}
