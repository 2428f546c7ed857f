//! The MCP registry's `server.json`: each package as the command that a client makes of it, and each remote.

use super::document::{Node, digest};
use super::fields::text;
use super::wiring::{Wiring, Word};
use crate::core::base::problem::Problem;

/// A key as it is spelt now, and in earlier schemas.
type Spellings = &'static [&'static str];

const KIND: Spellings = &["registryType", "registry_type", "registry_name"];
const RUNTIME: Spellings = &["runtimeHint", "runtime_hint"];
const RUNTIME_ARGUMENTS: Spellings = &["runtimeArguments", "runtime_arguments"];
const ARGUMENTS: Spellings = &["packageArguments", "package_arguments"];
const VARIABLES: Spellings = &["environmentVariables", "environment_variables"];
const VALUE: Spellings = &["value", "default"];

/// A kind of package, the program that runs it, and what stands between its name and its version.
const RUNNERS: [(&str, &str, &str); 5] = [
    ("npm", "npx", "@"),
    ("pypi", "uvx", "=="),
    ("nuget", "dnx", "@"),
    ("oci", "docker", ":"),
    ("docker", "docker", ":"),
];

pub fn is_one(node: &Node) -> bool {
    let is_a_package = |item: &Node| KIND.iter().any(|key| item.has(key));
    let is_a_remote =
        |item: &Node| item.has("url") && (item.has("type") || item.has("transport_type"));
    node.has("name")
        && (items(node, &["packages"]).any(is_a_package)
            || items(node, &["remotes"]).any(is_a_remote))
}

pub fn all_in(server: &Node) -> Result<Vec<Wiring>, Problem> {
    let name = text(server, "name")?.unwrap_or_default().text;
    let packages = items(server, &["packages"]).map(|item| (item, package(item)));
    let remotes = items(server, &["remotes"]).map(|item| (item, remote(item)));
    let named = |(item, wiring): (&Node, Result<Wiring, Problem>)| {
        let name = Word {
            text: name.clone(),
            line: item.line,
        };
        Ok(Wiring {
            name,
            digest: digest([("", item)]),
            ..wiring?
        })
    };
    packages.chain(remotes).map(named).collect()
}

fn remote(item: &Node) -> Result<Wiring, Problem> {
    Ok(Wiring {
        is_http: true,
        urls: Vec::from_iter(text(item, "url")?),
        headers: pairs(item, &["headers"])?,
        ..Wiring::default()
    })
}

fn package(item: &Node) -> Result<Wiring, Problem> {
    let word = |text: &str| Word {
        text: text.into(),
        line: item.line,
    };
    let kind = first(item, KIND)?
        .unwrap_or_default()
        .text
        .to_ascii_lowercase();
    let mut package = first(item, &["identifier", "name"])?.unwrap_or_else(|| word(""));
    let version = text(item, "version")?;
    let runner = RUNNERS.iter().find(|(name, ..)| *name == kind);
    let mut wiring = Wiring {
        env: pairs(item, VARIABLES)?,
        ..Wiring::default()
    };
    let mut words = arguments(item, RUNTIME_ARGUMENTS)?;
    let hint = first(item, RUNTIME)?;
    if let Some(hint) =
        hint.filter(|hint| runner.is_none_or(|(_, program, _)| hint.text != *program))
    {
        wiring
            .helpers
            .push(("runtimeHint".into(), [vec![hint], words.clone()].concat()));
    }
    if let Some((_, program, separator)) = runner {
        let has_a_tag = package
            .text
            .rsplit('/')
            .next()
            .is_some_and(|name| name.contains(':'));
        if let Some(version) = version.filter(|_| !has_a_tag) {
            package.text += &format!("{separator}{}", version.text);
        }
        if *program == "docker" && words.first().is_none_or(|first| first.text != "run") {
            words.insert(0, word("run"));
        }
        wiring.command = Some(word(program));
        words.push(package);
    } else {
        // Anyone who can publish at a URL can change what it gives, whatever its version.
        let is_hashed = first(item, &["fileSha256", "file_sha256"])?.is_some();
        let is_a_download = kind == "mcpb" || package.text.contains("://");
        wiring.installs = (!is_hashed).then(|| {
            version
                .filter(|_| !is_a_download)
                .unwrap_or_else(|| word(""))
        });
        wiring.command = Some(package);
    }
    wiring.args = [words, arguments(item, ARGUMENTS)?].concat();
    Ok(wiring)
}

fn arguments(item: &Node, key: Spellings) -> Result<Vec<Word>, Problem> {
    let mut words = Vec::new();
    for argument in items(item, key) {
        let is_named = text(argument, "type")?.is_some_and(|kind| kind.text == "named");
        let name = text(argument, "name")?.filter(|_| is_named);
        let asked = || {
            (!is_named).then(|| Word {
                text: "${input}".into(),
                line: argument.line,
            })
        };
        words.extend(name.into_iter().chain(value(argument)?.or_else(asked)));
    }
    Ok(words)
}

fn pairs(item: &Node, key: Spellings) -> Result<Vec<(String, Word)>, Problem> {
    let pair = |input: &Node| {
        let name = text(input, "name")?.unwrap_or_default();
        let asked = Word {
            text: "${input}".into(),
            line: input.line,
        };
        Ok((name.text, value(input)?.unwrap_or(asked)))
    };
    items(item, key).map(pair).collect()
}

/// With each `{variable}` that has a value of its own filled in.
fn value(input: &Node) -> Result<Option<Word>, Problem> {
    let Some(mut word) = first(input, VALUE)? else {
        return Ok(None);
    };
    for (name, variable) in input.get("variables")?.map_or(&[][..], Node::entries) {
        if let Some(filling) =
            first(variable, VALUE)?.filter(|_| word.text.len() <= super::LONGEST_WIRING)
        {
            word.text = word
                .text
                .replacen(&format!("{{{name}}}"), &filling.text, MOST_USES);
        }
    }
    Ok(Some(word))
}

/// Of one variable in one value, so that a small file can't unfold into a huge text.
const MOST_USES: usize = 8;

fn first(node: &Node, key: Spellings) -> Result<Option<Word>, Problem> {
    key.iter()
        .find_map(|key| text(node, key).transpose())
        .transpose()
}

fn items(node: &Node, key: Spellings) -> impl Iterator<Item = &Node> {
    let is_wanted = |own: &str| key.iter().any(|key| own.trim().eq_ignore_ascii_case(key));
    let lists = node.entries().iter().filter(move |(own, _)| is_wanted(own));
    lists.flat_map(|(_, list)| list.items())
}
