//! Finds every add-on in a document, whichever client's layout it has.

use std::sync::LazyLock;

use regex::Regex;

use super::document::{Node, Value, fault};
use super::fields::{require_map, text};
use super::wiring::{self, MCP_KEYS, URL_KEYS, Wiring, Word};
use super::{pattern, server_json};
use crate::core::base::problem::Problem;
use crate::core::base::text::is_among;

/// Every entry of these is a server. Like the next two, in lower case and without punctuation.
const SERVER_MAPS: &str = "mcpservers contextservers";
/// Below these, whatever has a command or a URL is one.
const ABOUT_MCP: &str = "mcp mcpconfig mcpserver modelcontextprotocolservers";
/// But not below these.
const ABOUT_OTHERS: &str = "inputs repository bugs author funding license oauth icons";
const TRANSPORTS: &str = "stdio http sse ws streamablehttp local remote";

const TRANSLATIONS: &str = "locales locale i18n l10n lang translations";

static CONFIG_NAME: LazyLock<Regex> =
    pattern!(r"(?i)(^|[/._-])mcp([._-]?(config|settings|servers))?\.jsonc?$");

/// Empty if the document is about something else. `file` is its name, if it has one.
pub fn all_in(document: &Node, file: &str) -> Result<Vec<Wiring>, Problem> {
    let mut all = Vec::new();
    let mut others = Vec::from_iter(document.entries());
    let listed = document.get("addons")?.map_or(&[][..], Node::items);
    if listed.iter().any(Node::is_map) {
        for entry in listed {
            all.push(wiring::manifest(require_map(entry, "an entry of addons")?)?);
        }
        others.retain(|(key, _)| plain(key) != "addons");
    }
    if is_a_manifest(document)? {
        let wiring = wiring::manifest(document)?;
        if !wiring.is_runnable() && wiring.unknown_keys.is_empty() {
            return Err(fault(
                wiring.name.line,
                "this manifest has no command or url in [mcp]",
            ));
        }
        all.push(wiring);
        others.retain(|(key, _)| plain(key) != "mcp");
        // A client would still start what is listed in that table.
        let inside = document.get("mcp")?.map_or(&[][..], Node::entries);
        for (key, node) in inside
            .iter()
            .filter(|(key, node)| has_a_transport(node) || plain(key) == "servers")
        {
            search(key, node, true, &mut all)?;
        }
    }
    if server_json::is_one(document) {
        all.extend(server_json::all_in(document)?);
        others.retain(|(key, _)| !is_among(&plain(key), "packages remotes"));
    }
    // A translation has the same keys as what it is about.
    let is_named_so =
        CONFIG_NAME.is_match(file) && !file.split('/').any(|part| is_among(part, TRANSLATIONS));
    let is_about_mcp = is_named_so || is_a_bare_map(document);
    // Other programs have `servers` with URLs too.
    let is_meant = |entry: &Node| {
        let url = text(entry, "url")
            .ok()
            .flatten()
            .map(|url| url.text.to_lowercase());
        let is_mcps = url.is_none_or(|url| url.contains("mcp") || url.contains("/sse"));
        is_wired(entry)
            && (is_mcps
                || is_surely_one(entry)
                || !file.contains('.')
                || file.to_lowercase().contains("mcp"))
    };
    for (key, node) in &others {
        if plain(key) == "servers" && node.entries().iter().any(|(_, entry)| is_meant(entry)) {
            each_is_a_server(node, &mut all)?;
        } else {
            search(key, node, is_about_mcp, &mut all)?;
        }
    }
    for item in document.items() {
        search("(unnamed)", item, is_named_so, &mut all)?;
    }
    if is_named_so && all.is_empty() && is_wired(document) {
        all.push(wiring::named_server("(unnamed)", document)?);
    }
    let is_known =
        |key: &str| is_among(key, SERVER_MAPS) || is_among(key, "schema inputs servers mcp");
    match others.iter().find(|(key, _)| !is_known(&plain(key))) {
        Some((_, node)) if is_named_so && all.is_empty() => Err(fault(
            node.line,
            "it is named like a client's config, but has no server in a layout that handrail knows",
        )),
        _ => Ok(all),
    }
}

fn is_a_manifest(document: &Node) -> Result<bool, Problem> {
    let has_about = document.get("addon")?.is_some_and(Node::is_map);
    let Some(mcp) = document.get("mcp")? else {
        return Ok(has_about);
    };
    // OpenCode's servers stand there under any name.
    let is_its_own = |key: &&str| {
        mcp.has(key) && !matches!(mcp.get(key), Ok(Some(node)) if has_a_transport(node))
    };
    Ok(MCP_KEYS.iter().any(is_its_own) || has_about && !mcp.has("servers"))
}

/// A plugin's file is the map of servers itself, and may have any name.
fn is_a_bare_map(document: &Node) -> bool {
    let mut entries = document
        .entries()
        .iter()
        .filter(|(key, _)| !key.starts_with('$'));
    entries.clone().all(|(_, entry)| entry.is_map())
        && entries.any(|(_, entry)| is_surely_one(entry))
}

fn is_surely_one(entry: &Node) -> bool {
    let has_arguments = matches!(
        entry.get("args"),
        Ok(Some(Node {
            value: Value::List(_),
            ..
        }))
    );
    is_wired(entry) && (has_arguments || has_a_transport(entry))
}

fn search(
    key: &str,
    node: &Node,
    is_about_mcp: bool,
    all: &mut Vec<Wiring>,
) -> Result<(), Problem> {
    let is_in_a_config = is_about_mcp;
    let name = plain(key);
    let last_part = plain(key.rsplit('.').next().unwrap_or(key));
    let says_mcp = is_among(&name, ABOUT_MCP) || is_among(&last_part, SERVER_MAPS);
    let is_about_mcp = says_mcp
        || is_about_mcp
            && (!is_among(&name, ABOUT_OTHERS) || has_a_transport(node) || node.has("command"));
    match &node.value {
        _ if is_among(&name, SERVER_MAPS) && (is_in_a_config || !is_only_words(node)) => {
            each_is_a_server(node, all)?
        }
        _ if is_among(&name, SERVER_MAPS)
            && !node.entries().iter().any(|(_, entry)| is_wired(entry)) => {}
        _ if server_json::is_one(node) => all.extend(server_json::all_in(node)?),
        _ if is_about_mcp && is_wired(node) => all.push(wiring::named_server(key, node)?),
        // Gemini CLI's.
        Value::Text(line)
            if !line.is_empty()
                && (name == "mcpservercommand" || is_about_mcp && name == "servercommand") =>
        {
            let word = |text: &str| Word {
                text: text.into(),
                line: node.line,
            };
            let digest = super::document::digest([(key, node)]);
            all.push(Wiring {
                name: word(key),
                command: Some(word(line)),
                digest,
                ..Wiring::default()
            });
        }
        _ => {
            for (key, child) in node.entries() {
                search(key, child, is_about_mcp, all)?;
            }
            for item in node.items() {
                let own_name = text(item, "name").ok().flatten().filter(|_| is_wired(item));
                search(
                    own_name.as_ref().map_or(key, |name| &name.text),
                    item,
                    is_about_mcp,
                    all,
                )?;
            }
        }
    }
    Ok(())
}

fn each_is_a_server(map: &Node, all: &mut Vec<Wiring>) -> Result<(), Problem> {
    if map.items().iter().any(Node::is_map) {
        return Err(fault(map.line, "the servers are a list, not a map by name"));
    }
    let is_a_bundle = |node: &Node| match &node.value {
        Value::Text(path) => path.ends_with(".mcpb") || path.ends_with(".dxt"),
        _ => false,
    };
    if is_a_bundle(map) || map.items().iter().any(is_a_bundle) {
        return Err(fault(
            map.line,
            "the server is in a bundle; unpack it, and audit its manifest.json",
        ));
    }
    for (name, entry) in map.entries() {
        all.push(wiring::named_server(name, entry)?);
    }
    Ok(())
}

/// As in a translation, where no client would find a server to start.
fn is_only_words(map: &Node) -> bool {
    let mut entries = map.entries().iter().map(|(_, entry)| entry);
    entries
        .clone()
        .any(|entry| matches!(entry.value, Value::Text(_)))
        && !entries.any(is_surely_one)
}

fn is_wired(entry: &Node) -> bool {
    // What has a transport under such a key is a map of servers, one of which is named so.
    let is_wiring = |key: &&str| {
        entry.has(key) && !matches!(entry.get(key), Ok(Some(node)) if has_a_transport(node))
    };
    URL_KEYS.iter().chain(&["command"]).any(is_wiring)
}

fn has_a_transport(entry: &Node) -> bool {
    text(entry, "type")
        .is_ok_and(|kind| kind.is_some_and(|kind| is_among(&plain(&kind.text), TRANSPORTS)))
}

fn plain(key: &str) -> String {
    key.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_ascii_lowercase()
}
