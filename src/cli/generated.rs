//! Keeps `completions/` and `man/` true to the clap definitions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap_complete::env::{Bash, EnvCompleter, Fish, Zsh};

use super::{Cli, completion, habits, parse};

const FOLDERS: [&str; 2] = ["completions", "man"];

fn files_in(root: &Path) -> BTreeMap<PathBuf, String> {
    let paths = FOLDERS
        .iter()
        .flat_map(|folder| fs::read_dir(root.join(folder)).into_iter().flatten());
    let paths = paths.map(|entry| entry.unwrap().path());
    paths
        .map(|path| {
            (
                path.strip_prefix(root).unwrap().into(),
                fs::read_to_string(&path).unwrap(),
            )
        })
        .collect()
}

fn generate(root: &Path) {
    for folder in FOLDERS.map(|folder| root.join(folder)) {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(folder).unwrap();
    }
    let shells: [(&dyn EnvCompleter, _, _); 3] = [
        (&Bash, "handrail.bash", ""),
        // Loaded from fpath, the file is itself the first completion.
        (
            &Zsh,
            "_handrail",
            "[[ $funcstack[1] != _handrail ]] || _clap_dynamic_completer_handrail \"$@\"\n",
        ),
        (&Fish, "handrail.fish", ""),
    ];
    for (shell, file, more) in shells {
        let mut script = Vec::new();
        shell
            .write_registration(
                completion::VARIABLE,
                "handrail",
                "handrail",
                "handrail",
                &mut script,
            )
            .unwrap();
        fs::write(
            root.join("completions").join(file),
            [&script, more.as_bytes()].concat(),
        )
        .unwrap();
    }
    clap_mangen::generate_to(Cli::command(), root.join("man")).unwrap();
}

#[test]
fn completions_and_man_pages_are_current() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let fresh = tempfile::tempdir().unwrap();
    if std::env::var_os("REGENERATE").is_some() {
        generate(checkout);
    }
    generate(fresh.path());
    assert!(
        files_in(checkout) == files_in(fresh.path()),
        "stale; run: REGENERATE=1 cargo test --lib generated"
    );
}

#[test]
fn every_command_has_an_example_that_parses() {
    fn visit(command: &clap::Command) {
        let help = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        let examples: Vec<_> = help
            .lines()
            .filter_map(|line| line.find("handrail ").map(|start| &line[start..]))
            .collect();
        assert!(
            !examples.is_empty(),
            "{} has no example",
            command.get_name()
        );
        for example in examples {
            if let Err(error) = habits::matches(
                &mut Cli::command(),
                &mut parse::as_command_line(&shlex::split(example).unwrap()),
            ) {
                panic!("{example}: {error}");
            }
        }
        command
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
            .for_each(visit);
    }
    visit(&Cli::command());
}

#[test]
fn every_command_is_in_a_transcript_as_text_and_as_json() {
    fn visit(command: &clap::Command, path: &str, typed: &[&str]) {
        if !command.is_subcommand_required_set() {
            let pattern = format!(r"handrail( -\S+( netns:\w+| other)?)*{path}( |$)");
            let pattern = regex::Regex::new(&pattern).unwrap();
            for is_json in [false, true] {
                let is_it =
                    |line: &&str| pattern.is_match(line) && line.contains("--json") == is_json;
                assert!(typed.iter().any(is_it), "no{path} (JSON: {is_json})");
            }
        }
        // Those under `twin` answer only inside one.
        for inner in command
            .get_subcommands()
            .filter(|inner| inner.get_name() != "twin")
        {
            visit(inner, &format!("{path} {}", inner.get_name()), typed);
        }
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/system/snapshots");
    let transcripts: String = fs::read_dir(folder)
        .unwrap()
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    let typed: Vec<_> = transcripts
        .lines()
        .filter(|line| line.starts_with("$ "))
        .collect();
    visit(&Cli::command(), "", &typed);
}
