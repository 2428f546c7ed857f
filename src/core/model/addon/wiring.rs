//! How each add-on in a manifest, a registry or a client's config is wired.

use super::document::{Node, Value, digest};
use super::fields::{choice, list, map, require_map, text};
use crate::core::base::problem::Problem;
use crate::core::base::text::is_among;

pub const MCP_KEYS: &[&str] = &[
    "transport",
    "command",
    "args",
    "env",
    "sha256",
    "url",
    "headers",
];
const CAPABILITY_KEYS: &[&str] = &["network", "filesystem", "env", "exec"];
/// Any other key of a server with nothing to run may be a misspelt `command`.
const IDLE_KEYS: &[&str] = &[
    "type", "disabled", "enabled", "settings", "source", "command", "args", "env", "url",
];
pub const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
/// What can change without bringing an accepted finding back.
const NOT_WIRING: &str = "description disabled enabled";
/// How the names of the other keys that hold a command end, as with `headersHelper`.
const COMMAND_ENDINGS: [&str; 4] = ["helper", "command", "cmd", "script"];

/// A piece of text from an add-on's file, with its line for a finding to point at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    pub line: usize,
}

/// How one add-on is started or reached, and what it is given.
#[derive(Debug, Default)]
pub struct Wiring {
    pub name: Word,
    /// Otherwise it is from a client's config.
    pub is_manifest: bool,
    pub is_http: bool,
    pub command: Option<Word>,
    pub args: Vec<Word>,
    pub env: Vec<(String, Word)>,
    pub urls: Vec<Word>,
    pub headers: Vec<(String, Word)>,
    pub sha256: Option<Word>,
    pub capabilities: Option<Capabilities>,
    /// The version that `[install]` names, which may be empty.
    pub installs: Option<Word>,
    pub unknown_keys: Vec<Word>,
    /// The other commands that a client runs for it, each with its key.
    pub helpers: Vec<(String, Vec<Word>)>,
    /// A hash of all of its wiring, which ties a baseline to it.
    pub digest: String,
}

/// What an add-on declares that it needs: the network, and other programs.
#[derive(Debug)]
pub struct Capabilities {
    pub line: usize,
    pub has_network: bool,
    pub exec: Exec,
}

/// Which programs an add-on declares that it may run.
#[derive(Debug, PartialEq)]
pub enum Exec {
    None,
    Listed,
    Full,
}

/// One server of a client's config.
pub fn named_server(name: &str, entry: &Node) -> Result<Wiring, Problem> {
    let mut wiring = server(require_map(entry, "a server")?)?;
    // Clients differ in which they take when there are both.
    wiring.is_http = !wiring.urls.is_empty();
    if !wiring.is_runnable() {
        wiring.unknown_keys = unknown_keys(entry, IDLE_KEYS);
    }
    let wired = entry
        .entries()
        .iter()
        .filter(|(key, _)| !is_among(key, NOT_WIRING));
    Ok(Wiring {
        name: Word {
            text: name.into(),
            line: entry.line,
        },
        digest: digest(wired.map(|(key, node)| (key.as_str(), node))),
        ..wiring
    })
}

fn server(entry: &Node) -> Result<Wiring, Problem> {
    let mut words = match entry.get("command")? {
        Some(Node {
            value: Value::List(_),
            ..
        }) => list(entry, "command")?,
        Some(nested) if nested.is_map() => {
            return Ok(Wiring {
                command: text(nested, "path")?,
                helpers: helpers(entry)?,
                ..server(nested)?
            });
        }
        _ => Vec::from_iter(text(entry, "command")?),
    }
    .into_iter();
    let mut wiring = Wiring {
        command: words.next(),
        args: words.chain(list(entry, "args")?).collect(),
        env: [map(entry, "env")?, map(entry, "environment")?].concat(),
        helpers: helpers(entry)?,
        sha256: text(entry, "sha256")?,
        ..Wiring::default()
    };
    for key in URL_KEYS {
        wiring.urls.extend(text(entry, key)?);
    }
    wiring.headers = [map(entry, "headers")?, map(entry, "http_headers")?].concat();
    wiring
        .headers
        .extend(text(entry, "bearer_token")?.map(|token| ("Authorization".into(), token)));
    // Codex names the variable that a header comes from.
    let from_variables = map(entry, "env_http_headers")?
        .into_iter()
        .chain(text(entry, "bearer_token_env_var")?.map(|name| ("Authorization".into(), name)));
    wiring.headers.extend(from_variables.map(|(header, name)| {
        (
            header,
            Word {
                text: format!("${{{}}}", name.text),
                ..name
            },
        )
    }));
    Ok(wiring)
}

fn helpers(entry: &Node) -> Result<Vec<(String, Vec<Word>)>, Problem> {
    let mut all = Vec::new();
    for (key, node) in entry.entries() {
        let name = key.trim().to_ascii_lowercase();
        if name != "command" && COMMAND_ENDINGS.iter().any(|end| name.ends_with(end)) {
            let words = match node.value {
                Value::List(_) => list(entry, &name)?,
                _ => Vec::from_iter(text(entry, &name)?),
            };
            all.extend((!words.is_empty()).then(|| (key.clone(), words)));
        }
    }
    Ok(all)
}

pub fn manifest(document: &Node) -> Result<Wiring, Problem> {
    let table = |key| {
        document
            .get(key)?
            .map(|node| require_map(node, key))
            .transpose()
    };
    let about = table("addon")?;
    let mcp = table("mcp")?;
    let declared = table("capabilities")?;
    let mut wiring = mcp.map(server).transpose()?.unwrap_or_default();
    let transport = mcp
        .map(|mcp| {
            choice(
                mcp,
                "transport",
                &["stdio", "http", "sse", "streamable-http"],
            )
        })
        .transpose()?
        .flatten();
    wiring.is_http = transport.map_or(
        wiring.command.is_none() && !wiring.urls.is_empty(),
        |transport| transport != "stdio",
    );
    wiring.is_manifest = true;
    let tables = [
        ("mcp", mcp),
        ("capabilities", declared),
        ("install", table("install")?),
    ];
    wiring.digest = digest(
        tables
            .into_iter()
            .filter_map(|(key, node)| Some((key, node?))),
    );
    wiring.name = about
        .map(|about| text(about, "name"))
        .transpose()?
        .flatten()
        .unwrap_or(Word {
            text: "(unnamed)".into(),
            line: document.line,
        });
    wiring.capabilities = declared.map(capabilities).transpose()?;
    if let Some(install) = table("install")? {
        wiring.installs = Some(text(install, "version")?.unwrap_or(Word {
            text: String::new(),
            line: install.line,
        }));
    }
    for (table, known) in [(mcp, MCP_KEYS), (declared, CAPABILITY_KEYS)] {
        wiring.unknown_keys.extend(
            table
                .into_iter()
                .flat_map(|table| unknown_keys(table, known)),
        );
    }
    Ok(wiring)
}

fn unknown_keys(table: &Node, known: &[&str]) -> Vec<Word> {
    let unknown = table
        .entries()
        .iter()
        .filter(|(key, _)| !known.contains(&key.trim().to_ascii_lowercase().as_str()));
    unknown
        .map(|(key, node)| Word {
            text: key.clone(),
            line: node.line,
        })
        .collect()
}

fn capabilities(table: &Node) -> Result<Capabilities, Problem> {
    choice(table, "filesystem", &["read_only", "read_write"])?;
    list(table, "env")?;
    let exec = match table.get("exec")? {
        Some(Node {
            value: Value::List(programs),
            ..
        }) if programs.is_empty() => Exec::None,
        Some(Node {
            value: Value::List(_),
            ..
        }) => Exec::Listed,
        _ if choice(table, "exec", &["none", "full"])? == Some("full") => Exec::Full,
        _ => Exec::None,
    };
    Ok(Capabilities {
        line: table.line,
        has_network: choice(table, "network", &["none", "full"])? == Some("full"),
        exec,
    })
}

impl Wiring {
    pub fn is_runnable(&self) -> bool {
        self.command.is_some() || (self.is_http && !self.urls.is_empty())
    }
}
