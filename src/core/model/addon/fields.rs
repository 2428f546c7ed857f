//! Reads the keys of a table as the types that they must have.

use super::document::{Node, Value, fault};
use super::wiring::Word;
use crate::core::base::problem::Problem;

pub fn require_map<'n>(node: &'n Node, what: &str) -> Result<&'n Node, Problem> {
    if node.is_map() {
        Ok(node)
    } else {
        Err(fault(node.line, format!("{what} must be a table of keys")))
    }
}

pub fn word(node: &Node, what: &str) -> Result<Word, Problem> {
    match &node.value {
        Value::Text(text) => Ok(Word {
            text: text.clone(),
            line: node.line,
        }),
        Value::Null => Ok(Word {
            text: String::new(),
            line: node.line,
        }),
        _ => Err(fault(node.line, format!("{what} must be text"))),
    }
}

/// Without stray spaces. `None` if it is absent or empty.
pub fn text(table: &Node, key: &str) -> Result<Option<Word>, Problem> {
    let found = table.get(key)?.map(|node| word(node, key)).transpose()?;
    Ok(found
        .map(|word| Word {
            text: word.text.trim().into(),
            ..word
        })
        .filter(|word| !word.text.is_empty()))
}

pub fn choice(
    table: &Node,
    key: &str,
    allowed: &[&'static str],
) -> Result<Option<&'static str>, Problem> {
    let chosen = |word: Word| {
        let found = allowed.iter().copied().find(|choice| {
            choice.replace('-', "_") == word.text.to_ascii_lowercase().replace('-', "_")
        });
        found.ok_or_else(|| {
            fault(
                word.line,
                format!("{key} must be one of: {}", allowed.join(", ")),
            )
        })
    };
    text(table, key)?.map(chosen).transpose()
}

pub fn list(table: &Node, key: &str) -> Result<Vec<Word>, Problem> {
    match table.get(key)? {
        None => Ok(Vec::new()),
        Some(Node {
            value: Value::List(items),
            ..
        }) => items
            .iter()
            .map(|item| word(item, &format!("each of {key}")))
            .collect(),
        Some(other) => Err(fault(other.line, format!("{key} must be a list"))),
    }
}

pub fn map(table: &Node, key: &str) -> Result<Vec<(String, Word)>, Problem> {
    let entries = table
        .get(key)?
        .map(|node| require_map(node, key))
        .transpose()?
        .map_or(&[][..], Node::entries);
    let pair = |(name, node): &(String, Node)| {
        let value = word(node, &format!("each value of {key}"))?;
        // Names are shown, and a program would read all after an equals sign as the value.
        Ok(match name.split_once('=') {
            Some((name, start)) => (
                name.into(),
                Word {
                    text: format!("{start}{}", value.text),
                    ..value
                },
            ),
            None => (name.clone(), value),
        })
    };
    entries.iter().map(pair).collect()
}
