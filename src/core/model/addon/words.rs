//! Reading a command line: its program, its options, and what follows them.

use super::wiring::Word;
use crate::core::base::text::is_among;

/// Without its folder, Windows' suffix or a version: `/usr/bin/Python3.12` is `python`.
pub fn program(word: &Word) -> String {
    let name = word
        .text
        .trim()
        .trim_matches(['"', '\''])
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let stem = [".exe", ".cmd", ".bat", ".com"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(&name);
    stem.split('@')
        .next()
        .unwrap_or(stem)
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        .into()
}

/// As a shell would, but a backslash stays, as in a Windows path.
pub fn split(line: &Word) -> Vec<Word> {
    let text = line.text.trim();
    // Such a path may have spaces and no quotes.
    let exe_end = text
        .to_ascii_lowercase()
        .find(".exe")
        .filter(|_| text.get(1..3) == Some(":\\"))
        .map_or(0, |at| at + ".exe".len());
    let (exe, rest) = text.split_at(exe_end);
    // shlex would take a word that starts with # for a comment.
    let words = shlex::split(&rest.replace('\\', r"\\").replace(" #", r" \#"))
        .unwrap_or_else(|| rest.split_whitespace().map(Into::into).collect());
    let all = [exe.to_owned()]
        .into_iter()
        .filter(|exe| !exe.is_empty())
        .chain(words);
    all.map(|text| Word {
        text,
        line: line.line,
    })
    .collect()
}

/// The commands of a shell's line, roughly: a separator in quotes separates too.
pub fn commands(line: &Word) -> Vec<Vec<Word>> {
    let parts = line.text.split(['|', ';', '&', '\n', '(', '`']);
    parts
        .map(|part| {
            split(&Word {
                text: part.into(),
                line: line.line,
            })
        })
        .collect()
}

/// A command's arguments, split into the leading options and the words after them.
pub struct Options<'w> {
    /// Each by the name that it was given, a cluster's one by one.
    pub given: Vec<(String, Option<Word>)>,
    /// From the first word that is no option.
    pub rest: &'w [Word],
}

impl<'w> Options<'w> {
    pub fn read(mut words: &'w [Word], takes_value: impl Fn(&str) -> bool) -> Self {
        let mut given = Vec::new();
        while let Some((word, after)) = words
            .split_first()
            .filter(|(word, _)| word.text.trim_start().starts_with('-'))
        {
            let joined = |value: &str| {
                Some(Word {
                    text: value.into(),
                    line: word.line,
                })
            };
            let text = word.text.trim();
            words = after;
            let mut next = || words.split_off_first().cloned();
            if text == "--" {
                break;
            } else if text.starts_with("--") {
                given.push(match text.split_once('=') {
                    Some((name, value)) => (name.into(), joined(value)),
                    None => (text.into(), takes_value(text).then(next).flatten()),
                });
                continue;
            }
            for (at, letter) in text.char_indices().skip(1) {
                let name = format!("-{letter}");
                let tail = &text[at + letter.len_utf8()..];
                if takes_value(&name) {
                    given.push((
                        name,
                        if tail.is_empty() {
                            next()
                        } else {
                            joined(tail.trim_start_matches('='))
                        },
                    ));
                    break;
                }
                given.push((name, None));
            }
        }
        Self { given, rest: words }
    }

    /// `valued` lists the options that take a value.
    pub fn of(words: &'w [Word], valued: &str) -> Self {
        Self::read(words, |name| is_among(name, valued))
    }

    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| is_among(name, names))
    }

    pub fn values(&self, names: &str) -> Vec<&Word> {
        self.given
            .iter()
            .filter(|(name, _)| is_among(name, names))
            .filter_map(|(_, value)| value.as_ref())
            .collect()
    }
}

/// What follows a subcommand such as `tool run`, if the words start with it.
pub fn after<'w>(words: &'w [Word], subcommand: &str) -> Option<&'w [Word]> {
    subcommand
        .split_whitespace()
        .try_fold(words, |words, wanted| {
            words
                .split_first()
                .filter(|(word, _)| word.text.trim() == wanted)
                .map(|(_, rest)| rest)
        })
}
