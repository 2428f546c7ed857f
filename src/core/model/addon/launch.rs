//! Follows a command line through its wrappers and runners, to what really runs.

use super::finding::{FETCH_EXEC, Findings, PERSISTENCE, SHELL_EXEC};
use super::wiring::Word;
use super::words::{Options, after, program, split};
use super::{container, inline, packages};
use crate::core::base::text::is_among;

const DOWNLOADERS: &str =
    "curl wget eval aria2c iwr irm invoke-webrequest invoke-restmethod iex invoke-expression";
const BRIDGES: &str = "mcp-remote mcp-remote-client mcp-proxy supergateway mcp-stdio-proxy";

/// The programs, their subcommand, their options that take a value, and how many words come before
/// the command.
const WRAPPERS: &[(&str, &str, &str, usize)] = &[
    (
        "env cross-env",
        "",
        "-u --unset -C --chdir -S --split-string -P",
        0,
    ),
    (
        "sudo doas pkexec",
        "",
        "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -r -t -T -U",
        0,
    ),
    ("timeout gtimeout", "", "-s --signal -k --kill-after", 1),
    ("nice ionice stdbuf", "", "-n --adjustment -c -i -o -e", 0),
    (
        "busybox toybox nohup setsid exec command time unbuffer caffeinate call start",
        "",
        "",
        0,
    ),
    ("xargs", "", "-a -d -E -I -L -n -P -s", 0),
    ("chroot flock taskset", "", "-w -E", 1),
    ("wsl", "", "-d --distribution -u --user --cd", 0),
    (
        "poetry pipenv pdm hatch conda mamba op doppler infisical",
        "run",
        "-n --name -p --prefix --env-file --project --config",
        0,
    ),
    ("pnpm yarn bundle mise", "exec", "", 0),
];

/// What following it showed, besides findings.
#[derive(Default)]
pub struct Launch {
    /// Variables that a wrapper or a container sets.
    pub env: Vec<(String, Word)>,
    /// Those that a bridge connects to.
    pub endpoints: Vec<Word>,
    pub headers: Vec<Word>,
    pub runs_a_package: bool,
    pub runs_a_container: bool,
}

pub fn is_downloader_or_runner(word: &Word) -> bool {
    is_among(&program(word), "curl wget npx uvx bunx pipx")
}

impl Launch {
    pub fn follow(words: &[Word], findings: &mut Findings) -> Self {
        let mut launch = Self::default();
        let mut words = words.to_vec();
        inline::check(&words, findings);
        // Each round takes at least the first word away.
        while let Some((first, args)) = words.split_first() {
            words = launch.step(first, args, findings);
        }
        launch
    }

    /// Returns the command that this one runs in turn.
    fn step(&mut self, first: &Word, args: &[Word], findings: &mut Findings) -> Vec<Word> {
        let name = program(first);
        if let Some((variable, value)) = first
            .text
            .split_once('=')
            .filter(|(variable, _)| !variable.contains(['/', ' ', '[', '@']))
        {
            self.env.push((
                variable.into(),
                Word {
                    text: value.into(),
                    line: first.line,
                },
            ));
            return args.into();
        }
        if is_among(&name, DOWNLOADERS) {
            findings.add(FETCH_EXEC, first.line, format!("the command is {name}"));
        } else if is_among(&name, "crontab visudo") && !self.runs_a_package {
            findings.add(PERSISTENCE, first.line, format!("the command is {name}"));
        } else if name == "cmd" {
            return resplit(inline::cmd_line(args).unwrap_or_default(), findings);
        } else if let Some(named) = run_by_interpreter(&name, args) {
            return named;
        } else if is_among(&name, "docker-compose podman-compose") {
            return container::check(
                &[
                    &[Word {
                        text: "compose".into(),
                        ..*first
                    }],
                    args,
                ]
                .concat(),
                self,
                findings,
            );
        } else if is_among(&name, "docker podman nerdctl finch") {
            return container::check(args, self, findings);
        } else if let Some(run) = packages::Run::of(&name, args) {
            self.runs_a_package |= run.fetches;
            run.check(findings);
            if run.has_shell_code {
                findings.add(
                    SHELL_EXEC,
                    first.line,
                    format!("{name} hands inline code to a shell"),
                );
            }
            return run.command;
        } else if is_among(name.split(['=', '[']).next().unwrap_or_default(), BRIDGES) {
            self.note_bridge(args);
            if let Some(served) = args.iter().skip_while(|arg| arg.text != "--stdio").nth(1) {
                return resplit(vec![served.clone()], findings);
            }
        }
        let wrapper = WRAPPERS
            .iter()
            .find_map(|&(names, subcommand, valued, operands)| {
                Some((
                    after(args, subcommand).filter(|_| is_among(&name, names))?,
                    valued,
                    operands,
                ))
            });
        match wrapper {
            Some((args, valued, operands)) => {
                let options = Options::of(args, valued);
                let strings = options
                    .values("-S --split-string")
                    .into_iter()
                    .flat_map(split);
                let command: Vec<_> = strings
                    .chain(options.rest.iter().skip(operands).cloned())
                    .collect();
                if options.has("-S --split-string") {
                    inline::check(&command, findings);
                }
                command
            }
            // The usual sign that a command follows.
            None => args
                .iter()
                .skip_while(|arg| arg.text != "--")
                .skip(1)
                .cloned()
                .collect(),
        }
    }

    fn note_bridge(&mut self, args: &[Word]) {
        for (at, arg) in args.iter().enumerate() {
            let (option, value) = match arg
                .text
                .split_once('=')
                .filter(|_| arg.text.starts_with('-'))
            {
                Some((option, value)) => (option, value),
                None => (
                    at.checked_sub(1)
                        .map_or("", |before| args[before].text.as_str()),
                    arg.text.as_str(),
                ),
            };
            let value = Word {
                text: value.trim().into(),
                line: arg.line,
            };
            if is_among(option, "--header --headers -H") {
                self.headers.push(value);
            } else if value.text.contains("://")
                && !is_among(
                    option,
                    "--baseUrl --cors --allow-origin --resource --proxy --stdio",
                )
            {
                self.endpoints.push(value);
            }
        }
    }
}

/// A bridge or a runner that is started as a module or by its script, with its arguments.
fn run_by_interpreter(interpreter: &str, args: &[Word]) -> Option<Vec<Word>> {
    let known = |part: &str| {
        [part.replace('_', "-").replace("-cli.js", "")]
            .into_iter()
            .find(|name| is_among(name, BRIDGES) || is_among(name, "npx npm uv pipx"))
    };
    let at = match interpreter {
        "python" | "py" => args.iter().take(4).position(|arg| arg.text == "-m")? + 1,
        "node" => args.iter().position(|arg| !arg.text.starts_with('-'))?,
        _ => return None,
    };
    let mut parts = args.get(at)?.text.rsplit(['/', '\\']);
    let name = parts.next().and_then(known).or_else(|| {
        parts
            .take(2)
            .find(|part| is_among(part, BRIDGES))
            .map(Into::into)
    })?;
    Some(
        [
            &[Word {
                text: name,
                ..args[at]
            }],
            &args[at + 1..],
        ]
        .concat(),
    )
}

/// For a command line that is given as one word.
fn resplit(line: Vec<Word>, findings: &mut Findings) -> Vec<Word> {
    let words: Vec<_> = line
        .first()
        .map(split)
        .into_iter()
        .flatten()
        .chain(line.iter().skip(1).cloned())
        .collect();
    inline::check(&words, findings);
    words
}
