//! Writes an argument list as a line that a shell reads back as the same arguments.

use std::fmt::Write;

use crate::core::base::text;

pub fn join<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoted: Vec<_> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

/// Quotes for an interactive shell too. It emits no control character but the newlines that end a word.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:,@".contains(c);
    // zsh expands a leading `=`.
    let bare = word.starts_with(is_plain) && word.chars().all(|c| is_plain(c) || c == '=');
    if bare {
        word.into()
    } else if word.contains(text::is_unprintable) {
        through_printf(word)
    } else {
        // fish reads backslashes inside single quotes, so they stand outside, like quotes do.
        let escaped = word
            .replace('\\', "\0")
            .replace('\'', r"'\''")
            .replace('\0', r"'\\'");
        format!("'{escaped}'")
    }
}

fn through_printf(word: &str) -> String {
    // A substitution loses its last newlines, and dash and fish have no `$'\n'`.
    let body = word.trim_end_matches('\n');
    let mut format = String::new();
    for byte in text::encode(body) {
        if byte.is_ascii_alphanumeric() || b" _.,:/".contains(&byte) {
            format.push(byte.into());
        } else {
            let _ = write!(format, "\\{byte:03o}");
        }
    }
    let ending = &word[body.len()..];
    let quoted_ending = if ending.is_empty() {
        String::new()
    } else {
        format!("'{ending}'")
    };
    format!("\"$(printf '{format}')\"{quoted_ending}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn read_by(shell: &str, words: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let line = join(words.iter().map(|word| text::decode(word)));
        assert!(!line.contains(|c| c != '\n' && text::is_unprintable(c)));
        let script = format!("printf '%s\\0' {line}");
        let said = std::process::Command::new(shell)
            .args(["-c", &script])
            .output()
            .unwrap()
            .stdout;
        said[..said.len() - 1]
            .split(|&byte| byte == 0)
            .map(Vec::from)
            .collect()
    }

    #[test]
    fn ordinary_words_stay_bare() {
        assert_eq!(
            join(["--dports", "80,8000:8100", "eth+", "!", "a b", ""]),
            "--dports 80,8000:8100 eth+ '!' 'a b' ''"
        );
    }

    #[test]
    fn a_plain_posix_shell_reads_control_characters_back() {
        let words = [
            b"-\x1b[2J\n%s\\".to_vec(),
            b"it's $(id) `id` \\'".to_vec(),
            b"a\n\n".to_vec(),
        ];
        assert_eq!(read_by("sh", &words), words);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..crate::core::seeded() })]

        #[test]
        fn bash_reads_any_words_back(
            words in prop::collection::vec(
                prop_oneof![
                    prop::collection::vec(1..=255u8, 0..12),
                    "[ -~\n]{0,8}".prop_map(String::into_bytes),
                ],
                1..12,
            )
        ) {
            prop_assert_eq!(read_by("bash", &words), words);
        }
    }
}
