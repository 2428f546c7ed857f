//! How systemd's units are named and written.

use std::path::{Path, PathBuf};

/// Where an admin's own unit of this name goes.
pub fn file(unit: &str) -> PathBuf {
    Path::new("/etc/systemd/system").join(unit)
}

/// The files that a unit of this name may come from: its own, its template's, and an init script.
pub fn places(unit: &str) -> impl Iterator<Item = PathBuf> {
    let (stem, suffix) = unit.rsplit_once('.').unwrap_or((unit, ""));
    let template = stem
        .split_once('@')
        .map(|(name, _)| format!("{name}@.{suffix}"));
    let names = Vec::from_iter([unit.into()].into_iter().chain(template));
    let tops = ["/etc", "/run", "/usr/local/lib", "/usr/lib"].into_iter();
    let files = tops.flat_map(move |top| {
        Vec::from_iter(
            names
                .iter()
                .map(|name| format!("{top}/systemd/system/{name}")),
        )
    });
    let script = (suffix == "service").then(|| format!("/etc/init.d/{stem}"));
    files.chain(script).map(PathBuf::from)
}

/// One word of a unit's setting.
pub fn quote(word: &str) -> String {
    let escaped = word
        .replace('%', "%%")
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    if escaped.contains([' ', '\'', '\\', ';']) {
        format!("\"{escaped}\"")
    } else {
        escaped
    }
}

/// The value of `ExecStart=`.
pub fn command_line(words: &[String]) -> String {
    let quoted: Vec<_> = words
        .iter()
        .map(|word| quote(&word.replace('$', "$$")))
        .collect();
    quoted.join(" ")
}
