//! Puts each part of an add-on's wiring to the checks that concern it.

use percent_encoding::percent_decode_str;

use super::finding::*;
use super::launch::{self, Launch};
use super::wiring::{Exec, Wiring, Word};
use super::{credentials, endpoint, is_sha256, packages, patterns, words};
use crate::core::base::text::{self, printable};

impl Wiring {
    pub(super) fn check_texts(&self, words: &[Word], launch: &Launch, findings: &mut Findings) {
        let written_out = |findings: &mut Findings, word: &Word, place: &str| {
            findings.add(
                HARDCODED_SECRET,
                word.line,
                format!("{place} holds a credential"),
            )
        };
        patterns::check(words, "the command line", findings);
        patterns::check_hidden(&self.name, "the name", findings);
        for (at, word) in words.iter().enumerate() {
            let option = at
                .checked_sub(1)
                .map(|before| words[before].text.as_str())
                .filter(|option| option.starts_with('-') && !option.contains('='));
            if credentials::holds_credential(&word.text)
                || option.is_some_and(|option| credentials::is_credential(option, &word.text))
            {
                written_out(findings, word, &format!("argument {at}"));
            }
            if let Some(meta) = patterns::shell_character(&word.text) {
                findings.add(SHELL_META, word.line, format!("argument {at} holds {meta}"));
            }
        }
        if let Some(first) = words.first().filter(|_| credentials::logs_in(words)) {
            written_out(findings, first, "the command line");
        }
        for (kind, (name, value)) in self
            .env
            .iter()
            .map(|pair| ("variable", pair))
            .chain(self.headers.iter().map(|pair| ("header", pair)))
        {
            let place = format!("the {kind} {}", printable(name));
            patterns::check(std::slice::from_ref(value), &place, findings);
            patterns::check_hidden(
                &Word {
                    text: name.clone(),
                    line: value.line,
                },
                &place,
                findings,
            );
            if credentials::is_credential(name, &value.text)
                || credentials::holds_credential(&value.text)
            {
                written_out(findings, value, &place);
            }
        }
        for url in &self.urls {
            let decoded = Word {
                text: percent_decode_str(&url.text).decode_utf8_lossy().into(),
                line: url.line,
            };
            patterns::check(std::slice::from_ref(&decoded), "the URL", findings);
            if credentials::holds_credential(&url.text) {
                written_out(findings, url, "the URL");
            }
        }
        self.env
            .iter()
            .chain(&launch.env)
            .for_each(|(name, value)| patterns::check_variable(name, value, findings));
        if let Some((_, first)) = self.env.first() {
            findings.add(
                CHILD_ENV,
                first.line,
                format!("it is passed {}", names(&self.env)),
            );
        }
    }

    pub(super) fn check_connections(&self, launch: &Launch, findings: &mut Findings) {
        for url in self.urls.iter().chain(&launch.endpoints) {
            endpoint::check(url, self.is_manifest, findings);
        }
        if let Some((_, first)) = self.headers.first() {
            findings.add(
                REQUEST_HEADERS,
                first.line,
                format!("it sends {}", names(&self.headers)),
            );
        }
        if let Some(first) = launch.headers.first() {
            findings.add(REQUEST_HEADERS, first.line, "its bridge sends headers");
        }
    }

    pub(super) fn check_capabilities(
        &self,
        words: &[Word],
        launch: &Launch,
        findings: &mut Findings,
    ) {
        let Some(declared) = &self.capabilities else {
            return;
        };
        let has_shell = findings.has(SHELL_EXEC);
        let downloads = findings.has(FETCH_EXEC)
            || has_shell
                && words
                    .iter()
                    .flat_map(words::split)
                    .any(|word| launch::is_downloader_or_runner(&word));
        let online = [
            (self.is_http || !launch.endpoints.is_empty(), "talks HTTP"),
            (downloads, "downloads"),
            (launch.runs_a_package, "fetches a package"),
            (self.installs.is_some(), "has [install]"),
        ];
        let spawning = [
            (has_shell, "shells out"),
            (downloads, "downloads"),
            (
                findings.has(SHELL_META),
                "has shell metacharacters in its arguments",
            ),
        ];
        let sign = |signs: &[(bool, &'static str)]| {
            signs.iter().find(|(holds, _)| *holds).map(|(_, how)| *how)
        };
        let may_go_online = launch.runs_a_container
            || words
                .iter()
                .chain(self.env.iter().map(|(_, value)| value))
                .any(|word| word.text.contains("://"));
        match (declared.has_network, sign(&online)) {
            (false, Some(how)) => findings.add(
                CAP_NET_UNDERDECLARED,
                declared.line,
                format!("it declares no network, but {how}"),
            ),
            (true, None) if !may_go_online => findings.add(
                CAP_NET_OVERDECLARED,
                declared.line,
                "it declares the full network, with no sign of using it",
            ),
            _ => {}
        }
        match (&declared.exec, sign(&spawning)) {
            (Exec::None, Some(how)) => findings.add(
                CAP_EXEC_UNDERDECLARED,
                declared.line,
                format!("it declares no exec, but {how}"),
            ),
            (Exec::Full, None) => findings.add(
                CAP_EXEC_OVERDECLARED,
                declared.line,
                "it declares full exec, with no sign of using it",
            ),
            _ => {}
        }
    }

    /// A helper is a line for a shell. It may well fetch a token, so only running what it fetches fails.
    pub(super) fn check_helpers(&self, findings: &mut Findings) {
        for (key, words) in &self.helpers {
            let place = printable(key);
            let line = words[0].line;
            patterns::check(words, &place, findings);
            if key.to_ascii_lowercase().contains("header") {
                findings.add(
                    REQUEST_HEADERS,
                    line,
                    format!("it sends the headers that {place} prints"),
                );
            }
            if credentials::logs_in(words)
                || words
                    .iter()
                    .any(|word| credentials::holds_credential(&word.text))
            {
                findings.add(
                    HARDCODED_SECRET,
                    line,
                    format!("{place} holds a credential"),
                );
            }
            if let Some(meta) = words
                .iter()
                .find_map(|word| patterns::shell_character(&word.text))
            {
                findings.add(SHELL_META, line, format!("{place} holds {meta}"));
            }
            let commands = match &words[..] {
                [only] => words::commands(only),
                argv => vec![argv.to_vec()],
            };
            for command in commands {
                if command
                    .first()
                    .is_some_and(|first| !text::is_among(&words::program(first), "curl wget"))
                {
                    let launch = Launch::follow(&command, findings);
                    launch
                        .env
                        .iter()
                        .for_each(|(name, value)| patterns::check_variable(name, value, findings));
                }
            }
        }
    }

    pub(super) fn check_declarations(&self, mismatch: Option<String>, findings: &mut Findings) {
        if !self.is_runnable() {
            findings.add(NOT_RUNNABLE, self.name.line, "it has nothing to run");
        }
        if let Some(pin) = &self.sha256 {
            mismatch
                .into_iter()
                .for_each(|why| findings.add(PIN_MISMATCH, pin.line, why));
            if !is_sha256(&pin.text) {
                findings.add(MALFORMED_PIN, pin.line, "sha256 is not 64 hex digits");
            }
        }
        if let Some(version) = self
            .installs
            .as_ref()
            .filter(|version| !packages::is_exact(version.text.trim_start_matches('=')))
        {
            let cause = if self.is_manifest {
                "[install] names no exact version"
            } else {
                "its download has no hash or exact version"
            };
            findings.add(UNPINNED, version.line, cause);
        }
        for key in &self.unknown_keys {
            findings.add(
                UNKNOWN_KEY,
                key.line,
                format!("{} is not a key", text::quoted(&key.text)),
            );
        }
    }
}

fn names(pairs: &[(String, Word)]) -> String {
    text::list(pairs.iter().map(|(name, _)| printable(name)))
}
