//! What `busctl call` prints: a signature, and then each value. RHEL 8's busctl has no `--json`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::core::base::text;

/// Arrays and structures become arrays, and dictionaries objects. A variant is its value.
pub fn parse(said: &str) -> Option<Value> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|\S+"#).expect("the pattern is valid"));
    value("v", &mut WORD.find_iter(said).map(|word| word.as_str()))
}

/// The first whole type of a signature, and the rest.
fn first_type(signature: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let length = signature.find(|code| {
        depth += i32::from(matches!(code, '(' | '{')) - i32::from(matches!(code, ')' | '}'));
        depth == 0 && code != 'a'
    })?;
    signature.split_at_checked(length + 1)
}

fn value<'w>(kind: &str, words: &mut impl Iterator<Item = &'w str>) -> Option<Value> {
    Some(match kind.split_at_checked(1)? {
        ("a", item) => {
            let count: usize = words.next()?.parse().ok()?;
            let items = (0..count)
                .map(|_| value(item, words))
                .collect::<Option<Vec<_>>>()?;
            let entry = |pair: &Value| Some((pair[0].as_str()?.to_owned(), pair[1].clone()));
            if item.starts_with('{') {
                Value::Object(items.iter().map(entry).collect::<Option<_>>()?)
            } else {
                items.into()
            }
        }
        ("(" | "{", rest) => {
            let mut rest = rest.strip_suffix([')', '}'])?;
            // An array of empty structures would take no words, however long it claimed to be.
            first_type(rest)?;
            let mut fields = Vec::new();
            while let Some((field, later)) = first_type(rest) {
                fields.push(value(field, words)?);
                rest = later;
            }
            fields.into()
        }
        ("v", _) => value(words.next()?, words)?,
        ("b", _) => (words.next()? == "true").into(),
        _ => unescaped(words.next()?).into(),
    })
}

/// It escapes as C does, with each byte beyond ASCII in octal.
fn unescaped(word: &str) -> String {
    static ESCAPE: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?-u)\\([0-3][0-7]{2}|.)").expect("the pattern is valid")
    });
    let inner = word.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let byte = |found: &regex::bytes::Captures| match found[1] {
        [b'n'] => [b'\n'],
        [b't'] => [b'\t'],
        [other] => [other],
        ref digits => [digits.iter().fold(0, |sum, digit| sum * 8 + (digit - b'0'))],
    };
    text::decode(&ESCAPE.replace_all(inner.unwrap_or(word).as_bytes(), byte))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dictionary_of_variants_becomes_an_object() {
        let said = r#"a{sv} 3 "ports" a(ss) 1 "80" "tcp" "forward" b true "rules" as 1 "log \"\303\251 \'\"""#;
        let expected = json!({"ports": [["80", "tcp"]], "forward": true, "rules": ["log \"é '\""]});
        assert_eq!(parse(said), Some(expected));
    }

    #[test]
    fn an_escaped_letter_of_several_bytes_and_an_empty_structure_do_no_harm() {
        assert_eq!(parse(r#"s "\é""#), Some("é".into()));
        assert_eq!(parse("a() 99999999999"), None);
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn no_text_makes_it_panic(words in prop::collection::vec("[a(){}svb]{1,5}|[0-2]|\\PC{0,4}", 0..9)) {
            let said = words.join(" ");
            prop_assert!(parse(&said).is_none_or(|_| !said.trim().is_empty()));
        }
    }
}
