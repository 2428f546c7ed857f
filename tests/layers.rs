//! Holds the source to the layers in docs/architecture.md, and to a width that can be read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each may use only those after it.
const LAYERS: [&str; 17] = [
    "cli", "api", "inspect", "ops", "pipeline", "checks", "twin", "snapshot", "journal", "step",
    "view", "store", "settings", "console", "host", "model", "base",
];

/// A string that is much longer makes rustfmt skip the whole expression around it, silently.
const WIDEST_LINE: usize = 120;

/// One file of Rust.
struct Source {
    /// From the project's root.
    path: String,
    text: String,
}

fn sources_in(folder: &str) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = walkdir::WalkDir::new(root.join(folder)).into_iter();
    let sources: Vec<_> = paths
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|end| end == "rs"))
        .map(|path| Source {
            text: std::fs::read_to_string(&path).unwrap(),
            path: path.strip_prefix(root).unwrap().display().to_string(),
        })
        .collect();
    assert!(!sources.is_empty(), "{folder}");
    sources
}

/// The files in a layer, without their tests.
fn layered_sources() -> Vec<Source> {
    let mut sources = sources_in("src");
    sources.retain(|source| source.layer().is_some() && !source.path.ends_with("/tests.rs"));
    for source in &mut sources {
        let end = source.text.find("#[cfg(test)]\nmod tests {");
        source.text.truncate(end.unwrap_or(source.text.len()));
    }
    sources
}

fn depth(layer: &str) -> usize {
    let found = LAYERS.iter().position(|own| *own == layer);
    found.unwrap_or_else(|| panic!("{layer} is no layer"))
}

/// The layer of a module, given by its path from the crate's root.
fn layer_of(module: &[&str]) -> Option<usize> {
    match module {
        ["cli", ..] => Some(depth("cli")),
        ["core", layer, ..] => Some(depth(layer)),
        _ => None,
    }
}

impl Source {
    fn module(&self) -> Vec<&str> {
        let name = self.path.trim_end_matches(".rs").trim_end_matches("/mod");
        name.split('/').skip(1).collect()
    }

    fn layer(&self) -> Option<usize> {
        layer_of(&self.module())
    }

    /// The paths that it names, from the crate's root.
    fn uses(&self) -> Vec<Vec<&str>> {
        let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\};)?").unwrap();
        let mut all = Vec::new();
        for found in path.captures_iter(&self.text) {
            let mut start = self.module();
            for part in found.get(1).unwrap().as_str().split("::") {
                match part {
                    "crate" => start.clear(),
                    "super" => drop(start.pop()),
                    name => start.push(name),
                }
            }
            let Some(list) = found.get(2) else {
                all.push(start);
                continue;
            };
            for item in list.as_str().split(',').map(str::trim) {
                let name = item.split("::").take(1).filter(|name| !name.is_empty());
                all.push(start.iter().copied().chain(name).collect());
            }
        }
        all
    }
}

/// Each match of `pattern` in the sources, with its file.
#[track_caller]
fn assert_absent<'s>(pattern: &str, sources: impl Iterator<Item = &'s Source>) {
    let pattern = Regex::new(pattern).unwrap();
    let sources: Vec<_> = sources.collect();
    let found = sources.iter().flat_map(|source| {
        let matches = pattern.find_iter(&source.text);
        matches.map(|found| format!("{}: {}", source.path, found.as_str()))
    });
    assert_eq!(Vec::from_iter(found), [""; 0]);
    assert!(sources.len() > 30);
}

#[test]
fn nothing_uses_a_layer_above_it() {
    for source in layered_sources() {
        for used in source
            .uses()
            .iter()
            .filter(|used| used[..] != ["core", "seeded"])
        {
            let is_below = layer_of(used).is_none_or(|layer| Some(layer) >= source.layer());
            assert!(is_below, "{} uses {}", source.path, used.join("::"));
        }
    }
}

#[test]
fn no_folders_import_each_other_in_a_circle() {
    let sources = layered_sources();
    let is_folder = |module: &[&str]| {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        root.join("src").join(module.join("/")).is_dir()
    };
    // From a folder to each of those beside it that it uses.
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for source in &sources {
        let own = source.module();
        for used in source.uses() {
            let shared = own.iter().zip(&used).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (own.get(..=shared), used.get(..=shared))
                && is_folder(from)
                && is_folder(to)
            {
                let entry = imports.entry(from.join("/")).or_default();
                entry.insert(to.join("/"));
            }
        }
    }
    assert!(imports.len() > 15);
    // Whatever can't be taken away from the bottom up is on a circle, or leads to one.
    while let Some(bottom) = imports
        .iter()
        .find(|(_, used)| used.iter().all(|folder| !imports.contains_key(folder)))
        .map(|(folder, _)| folder.clone())
    {
        imports.remove(&bottom);
    }
    assert_eq!(imports, BTreeMap::new());
}

#[test]
fn only_the_command_line_prints_only_the_host_runs_programs_and_models_do_no_io() {
    let sources = layered_sources();
    let from = |top, bottom| {
        let layers = depth(top)..=depth(bottom);
        let is_within = move |source: &&Source| layers.contains(&source.layer().unwrap());
        sources.iter().filter(is_within)
    };
    let talking = r"(?x) \b(e?print(ln)?|dbg)! | io::std(in|out|err)\( | env::args
        | indicatif | comfy_table | thread_local!";
    assert_absent(talking, from("api", "base"));
    assert_absent(r"process::(\{[^}]*)?Command", from("api", "settings"));
    let io = r"(?x) \bfs:: | \bFile::open | process:: | env::(var|args|current) | \.exists\(\)
        | \.metadata\(\) | TcpStream | (Utc|Local|Instant)::now | rustix | procfs";
    assert_absent(io, from("model", "base"));
    let outside_the_server = sources
        .iter()
        .filter(|source| !source.path.starts_with("src/cli/mcp/"));
    assert_absent(r"\b(tokio|rmcp)::", outside_the_server);
}

#[test]
fn planners_and_checks_ask_only_the_view() {
    // A planner fills in a plan, or is a part of one that is handed a view.
    let is_planner_or_check = |Source { path, text }: &&Source| {
        let is_handed_a_view = text.contains("&View") && !text.contains("View::of(");
        let plans = text.contains("&mut Plan") || is_handed_a_view;
        path.starts_with("src/core/checks/") || path.starts_with("src/core/ops/") && plans
    };
    let around_the_view = r"(?x) core::host | \.host\b | \.fresh\(\) | View::of | Host::
        | \bfs:: | File:: | WalkDir | env:: | \bnix::[^l]
        | \b(rustix|procfs|which|dirs|tempfile)::
        | \.(exists|is_dir|is_file|is_symlink|read_dir|read_link|canonicalize)\(\) | metadata\(\)
        | \b(Program|Server|HostNetwork)::[a-z]";
    let sources = layered_sources();
    assert_absent(around_the_view, sources.iter().filter(is_planner_or_check));
}

#[test]
fn no_test_passes_by_returning_early() {
    // One that can't run everywhere is marked as ignored, and so shows as skipped.
    assert_absent(r"\breturn;", sources_in("tests/system").iter());
}

#[test]
fn no_line_is_too_long_for_rustfmt() {
    let sources = ["src", "tests", "benches"].map(sources_in);
    let too_long = format!("(?m)^.{{{},}}", WIDEST_LINE + 1);
    assert_absent(&too_long, sources.iter().flatten());
}
