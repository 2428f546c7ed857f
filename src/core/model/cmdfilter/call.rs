//! A command's options and operands.

use super::command::{Form, Setting};
use crate::core::base::text::is_among;

/// For each program, its options that take a value: the letters, then the long ones.
const VALUED: &[(&str, &str, &str)] = &[
    ("ping ping4 ping6", "ceFiIlmMNpQsStTwW", "--count --timeout"),
    ("arping", "cwisI", ""),
    ("fping", "bBcCfHiIOprStTx", ""),
    ("hping3 hping", "ciIaptdEe", "--count"),
    ("tail head", "cns", "--lines --bytes --pid"),
    (
        "journalctl",
        "bcDFgMnopStuU",
        "--unit --since --until --grep",
    ),
    ("dmesg", "Ffln", ""),
    ("tcpdump", "BcCEFGijmMQrsTVwWyzZ", ""),
    ("tshark dumpcap", "abBcCdeEfFiJjoOrRstTwXyYz", ""),
    ("top", "deEnopuU", ""),
    ("mtr", "acfFimMoPsZ", ""),
    ("nc ncat netcat", "ceiIpPqsTwxX", ""),
    ("iperf iperf3", "bBcfilnpPtw", ""),
    ("ip tc bridge", "nf", "--netns"),
    ("free", "cs", ""),
    ("vmstat", "pS", ""),
    ("pidstat", "CGp", ""),
    ("mpstat", "IP", ""),
    ("sar", "efInPs", ""),
    (
        "docker podman kubectl",
        "cHlnu",
        "--tail --since --context --namespace",
    ),
    ("ssh", "bBcDeEFiIJlLmoOpQRSwW", ""),
    ("ssh-keygen", "abCDEfFIMmNnOPrRstVwYzZ", ""),
    ("ssh-copy-id", "iopFt", ""),
    ("systemctl", "HMnopst", ""),
    (
        "sudo doas",
        "CDghpRrtTuU",
        "--user --group --chdir --prompt --host",
    ),
    ("su runuser", "cgGsuw", "--command --user --shell"),
    ("sh bash dash ash zsh ksh", "oO", "--rcfile"),
    ("env", "CSu", "--unset --chdir --split-string"),
    ("timeout", "ks", "--signal --kill-after"),
    ("nice ionice", "cn", "--adjustment --class"),
    ("stdbuf", "eio", ""),
    ("time", "fo", ""),
    ("exec", "a", ""),
    ("sshpass", "dfpP", ""),
    ("xargs", "adEILnPs", ""),
    ("strace ltrace", "abeEIoOpPsSu", ""),
    ("nsenter", "GSt", "--target"),
    ("flock", "cEw", "--command"),
    ("script", "cEIOT", "--command"),
    ("watch", "n", "--interval"),
    ("vtysh", "cdfN", "--command --pathspace"),
];

/// A command's arguments, sorted so that a built-in rule can ask about them.
#[derive(Default)]
pub struct Call<'w> {
    pub options: Vec<(String, Option<&'w str>)>,
    pub operands: Vec<&'w str>,
    pub setting: Setting,
    is_abbreviated: bool,
}

impl<'w> Call<'w> {
    pub fn of(form: &'w Form, setting: Setting) -> Self {
        if form.is_shell() {
            return Self {
                setting,
                ..Self::anywhere(&form.words)
            };
        }
        // On a router any word may be a keyword, with the next for its value.
        let words = || form.words[1..].iter().map(String::as_str);
        let keyword = |word: &str| {
            if word.starts_with('-') {
                word.into()
            } else {
                word.to_ascii_lowercase()
            }
        };
        let values = words().skip(1).map(Some).chain([None]);
        Self {
            options: words().map(keyword).zip(values).collect(),
            operands: words().collect(),
            setting,
            is_abbreviated: true,
        }
    }

    /// `words` start with the program, which takes options after operands too.
    pub fn anywhere(words: &'w [String]) -> Self {
        let mut call = Self::default();
        let mut rest = &words[1..];
        loop {
            rest = call.take_options(&words[0], rest);
            let Some(operand) = rest.split_off_first() else {
                return call;
            };
            call.operands.push(operand);
        }
    }

    /// Reads the options that `words` start with, and gives the rest.
    pub fn take_options(&mut self, program: &str, mut words: &'w [String]) -> &'w [String] {
        let is_option = |word: &String| word.len() > 1 && word.starts_with('-');
        if !words.first().is_some_and(is_option) {
            return words;
        }
        let program = program.to_ascii_lowercase();
        let (_, letters, long) = VALUED
            .iter()
            .find(|(names, ..)| is_among(&program, names))
            .unwrap_or(&("", "", ""));
        while let Some((word, rest)) = words.split_first().filter(|(word, _)| is_option(word)) {
            words = rest;
            let mut next = || words.split_off_first().map(String::as_str);
            if word == "--" {
                self.options
                    .push((word.clone(), rest.first().map(String::as_str)));
                break;
            } else if word.starts_with("--") {
                self.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.into(), Some(value)),
                    None => (word.clone(), is_among(word, long).then(next).flatten()),
                });
            } else if program == "ip" && word.len() > 2 {
                // Its long options have one dash, and it has no clusters.
                self.options.push((
                    word.clone(),
                    is_among(word, "-netns -family").then(next).flatten(),
                ));
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    let is_valued = letters.contains(letter);
                    let joined = &word[at + letter.len_utf8()..];
                    let value = is_valued
                        .then(|| {
                            if joined.is_empty() {
                                next()
                            } else {
                                Some(joined)
                            }
                        })
                        .flatten();
                    // `journalctl -n -f` leaves its value out, and `-n -1` doesn't.
                    let other = value.filter(|value| {
                        joined.is_empty() && program == "journalctl" && value.starts_with('-')
                    });
                    self.options.push((format!("-{letter}"), value));
                    self.options.extend(other.map(|other| (other.into(), None)));
                    if is_valued {
                        break;
                    }
                }
            }
        }
        words
    }

    fn named(&self, names: &'static str) -> impl Iterator<Item = Option<&'w str>> {
        let is_it = move |given: &str, name: &str| {
            let may_be_short = if given.starts_with('-') {
                given.starts_with("--") && given.len() > 4
            } else {
                self.is_abbreviated
            };
            given == name || may_be_short && name.starts_with(given)
        };
        self.options
            .iter()
            .filter(move |(given, _)| names.split(' ').any(|name| is_it(given, name)))
            .map(|(_, value)| *value)
    }

    /// Whether any of the options or keywords in the list is given.
    pub fn has(&self, names: &'static str) -> bool {
        self.named(names).next().is_some()
    }

    pub fn values(&self, names: &'static str) -> impl Iterator<Item = &'w str> {
        self.named(names).flatten()
    }

    pub fn number(&self, names: &'static str) -> Option<f64> {
        self.values(names)
            .filter_map(|value| value.parse().ok())
            .last()
    }

    pub fn has_operand(&self, list: &str) -> bool {
        self.operands
            .iter()
            .any(|operand| is_among(&operand.to_ascii_lowercase(), list))
    }
}

/// As `sleep` and `timeout` write them.
pub fn seconds(text: &str) -> Option<f64> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
    let (number, unit) = units
        .into_iter()
        .find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)))
        .unwrap_or((text, 1.0));
    Some(number.parse::<f64>().ok().or(text.parse().ok())? * unit)
}
