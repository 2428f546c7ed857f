//! Kernel settings, under /proc/sys.

use std::io;
use std::path::PathBuf;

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
fn path(key: &str) -> PathBuf {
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

/// With single spaces between its words.
pub fn read(key: &str) -> io::Result<String> {
    Ok(std::fs::read_to_string(path(key))?
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" "))
}

pub fn write(key: &str, value: &str) -> io::Result<()> {
    std::fs::write(path(key), format!("{value}\n"))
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
