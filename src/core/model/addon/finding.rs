//! The catalogue of findings.

use serde::Serialize;

/// How much a finding matters, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Level {
    Danger,
    Warn,
    Info,
}

/// One thing that the audit has to say of an add-on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// As in `shell_exec`.
    pub code: &'static str,
    pub level: Level,
    /// It never holds a credential.
    pub message: String,
    /// In the add-on's file, from 1.
    pub line: usize,
    pub fix: &'static str,
    /// Whether it alone makes the verdict `fail`.
    pub fails: bool,
    /// What every finding of this code means.
    #[serde(skip)]
    pub(crate) summary: &'static str,
}

/// An entry in the catalogue: a finding's code and level, whether it fails the audit, and its fix.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub code: &'static str,
    summary: &'static str,
    level: Level,
    fails: bool,
    fix: &'static str,
}

const fn failing(code: &'static str, summary: &'static str, fix: &'static str) -> Kind {
    Kind {
        code,
        summary,
        level: Level::Danger,
        fails: true,
        fix,
    }
}

const fn noting(
    code: &'static str,
    summary: &'static str,
    level: Level,
    fix: &'static str,
) -> Kind {
    Kind {
        code,
        summary,
        level,
        fails: false,
        fix,
    }
}

pub const SHELL_EXEC: Kind = failing(
    "shell_exec",
    "A shell is given inline code",
    "name the server's own program as the command, with its arguments in args",
);
pub const FETCH_EXEC: Kind = failing(
    "fetch_exec",
    "The command is a downloader, or eval",
    "install the server beforehand, and name its program as the command",
);
pub const INSECURE_URL: Kind = failing(
    "insecure_url",
    "The endpoint is not HTTPS",
    "use an https:// endpoint",
);
pub const PIPE_TO_SHELL: Kind = failing(
    "pipe_to_shell",
    "Another command's output is run as code",
    "ship the script as a file that can be read and pinned",
);
pub const OBFUSCATED_EXEC: Kind = failing(
    "obfuscated_exec",
    "Something is decoded, and then run",
    "ship the code in plain text",
);
pub const PERSISTENCE: Kind = failing(
    "persistence",
    "A start-up file, a scheduler or an access list is named",
    "leave start-up files, schedulers and access lists alone; the client starts the server",
);
pub const CAP_NET_UNDERDECLARED: Kind = failing(
    "cap_net_underdeclared",
    "The network is used, but not declared",
    "declare network = \"full\", or run an installed program",
);
pub const CAP_EXEC_UNDERDECLARED: Kind = failing(
    "cap_exec_underdeclared",
    "Other programs are run, but not declared",
    "list the programs that it runs in exec, or stop running them",
);
pub const INLINE_CODE: Kind = failing(
    "inline_code",
    "An interpreter is given inline code",
    "put the code in a file or a pinned package",
);
pub const ENV_INJECTION: Kind = failing(
    "env_injection",
    "A variable loads other code",
    "remove that variable; have the server load what it needs itself",
);
pub const CONTAINER_ESCAPE: Kind = failing(
    "container_escape",
    "The container can take over the host",
    "mount only the folders that it needs, and give it no more rights",
);
pub const PIN_MISMATCH: Kind = failing(
    "pin_mismatch",
    "The program is not the pinned one",
    "find out why; if the program is right, run: handrail addon pin MANIFEST",
);
pub const REMOTE_ENDPOINT: Kind = noting(
    "remote_endpoint",
    "The server is on another machine",
    Level::Danger,
    "make sure that you trust its operator with all that the tools are sent",
);
pub const UNPINNED: Kind = noting(
    "unpinned",
    "A package or an image has no exact version",
    Level::Warn,
    "name an exact version, digest or commit, as in name@1.4.2",
);
pub const SHELL_META: Kind = noting(
    "shell_meta",
    "An argument holds a shell's special character",
    Level::Warn,
    "check that the server never hands it to a shell",
);
pub const REQUEST_HEADERS: Kind = noting(
    "request_headers",
    "Headers are sent",
    Level::Warn,
    "check that the endpoint should get them",
);
pub const ENCODED_BLOB: Kind = noting(
    "encoded_blob",
    "A long value is encoded",
    Level::Warn,
    "decode it and read it, or pass it in plain text",
);
pub const HARDCODED_SECRET: Kind = noting(
    "hardcoded_secret",
    "A credential is written out",
    Level::Warn,
    "revoke it, and refer to a variable instead, as in ${API_KEY}",
);
pub const HIDDEN_TEXT: Kind = noting(
    "hidden_text",
    "There are invisible characters",
    Level::Warn,
    "type that value again without them",
);
pub const UNKNOWN_KEY: Kind = noting(
    "unknown_key",
    "A key is unknown",
    Level::Warn,
    "correct the spelling; what it was meant to say has not been audited",
);
pub const CHILD_ENV: Kind = noting(
    "child_env",
    "Variables are passed",
    Level::Info,
    "pass only what the server needs",
);
pub const CAP_NET_OVERDECLARED: Kind = noting(
    "cap_net_overdeclared",
    "The network is declared, but not seen to be used",
    Level::Info,
    "declare network = \"none\", unless the server itself goes online",
);
pub const CAP_EXEC_OVERDECLARED: Kind = noting(
    "cap_exec_overdeclared",
    "Running programs is declared, but not seen",
    Level::Info,
    "list the programs that it runs, or declare exec = \"none\"",
);
pub const MALFORMED_PIN: Kind = noting(
    "malformed_pin",
    "The pin is not a SHA-256 hash",
    Level::Info,
    "run: handrail addon pin MANIFEST",
);
pub const LOCAL_ENDPOINT: Kind = noting(
    "local_endpoint",
    "The server is on this machine",
    Level::Info,
    "audit the program that listens there too",
);
pub const NOT_RUNNABLE: Kind = noting(
    "not_runnable",
    "There is nothing to run",
    Level::Info,
    "give it a command or a url",
);

/// At most one finding of each kind, at the first line that has it.
#[derive(Default)]
pub struct Findings(Vec<(Kind, usize, indexmap::IndexSet<String>)>);

impl Findings {
    pub fn add(&mut self, kind: Kind, line: usize, message: impl Into<String>) {
        match self
            .0
            .iter_mut()
            .find(|(other, ..)| other.code == kind.code)
        {
            Some((.., messages)) => drop(messages.insert(message.into())),
            None => self.0.push((kind, line, [message.into()].into())),
        }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.0.iter().any(|(other, ..)| other.code == kind.code)
    }

    pub fn sorted(self) -> Vec<Finding> {
        let finding = |(kind, line, messages): (Kind, usize, indexmap::IndexSet<String>)| Finding {
            code: kind.code,
            level: kind.level,
            message: Vec::from_iter(messages).join("; "),
            line,
            fix: kind.fix,
            fails: kind.fails,
            summary: kind.summary,
        };
        let mut all: Vec<_> = self.0.into_iter().map(finding).collect();
        all.sort_by_key(|finding| (finding.level, finding.code));
        all
    }
}
