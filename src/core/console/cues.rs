//! What a console is waiting for, going by the line that its cursor is on.

use std::sync::LazyLock;
use std::time::Duration;

use regex::{Regex, RegexSet};

/// A sign that the device has stopped printing and waits for keys.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    /// The prompt that was learned, or the same host's in another mode.
    Prompt(String),
    /// It looks like a prompt, but may be output.
    Stranger(String),
    Pager,
    PagerAtEnd,
    User,
    Password,
    Question(String),
}

const SHAPES: [&str; 6] = [
    r"(?i)^(.*\(END\)|.*--More--\(END\))$",
    concat!(
        r"(?i)^\s*(<?-+ ?\(?more( \d+%)?\)? ?-+>?(\(\d+%\))?",
        r"|--More-- \(\d+% of \d+ bytes\)|:|lines \d+-\d+(/\d+)?( \d+%)?",
        r"|press any key.*|.*\(press RETURN\)|Press RETURN to continue)$",
    ),
    r"(?i)^(\S+ )?(login|user ?name):$",
    r"(?i)^(.{0,60} )?password( for \S+)?:$",
    concat!(
        r"(?i)(\[confirm\]|[\[(]y(es)?(\(yes\))?[/,|] ?n.{0,30}[\])]( ?[\[(]\w+[\])])?[?:]?",
        r"|\?|\]:|[\w/]\? ?\[[^\]]*\])$",
    ),
    r"^(\S.{0,160})?([#$>\]]|[^\d]%)$",
];

static SET: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(SHAPES).expect("the shapes are valid"));

/// `prompt` is the one learned so far, or empty.
pub fn on(row: &str, prompt: &str) -> Option<Cue> {
    if !row.is_empty() && without_role(row) == without_role(prompt) {
        return Some(Cue::Prompt(row.into()));
    }
    // Output with no line break at its end runs into the prompt.
    if prompt.len() > 2 && row.ends_with(prompt) {
        return Some(Cue::Prompt(prompt.into()));
    }
    Some(match SET.matches(row).iter().next()? {
        0 => Cue::PagerAtEnd,
        1 => Cue::Pager,
        2 => Cue::User,
        3 => Cue::Password,
        4 => Cue::Question(row.into()),
        _ if is_same_host(row, prompt) => Cue::Prompt(row.into()),
        _ => Cue::Stranger(row.into()),
    })
}

/// One of a pair of Huawei's firewalls has its role in front, as in `HRP_M[FW1]`.
pub fn without_role(prompt: &str) -> &str {
    let rest = prompt.strip_prefix("HRP_").or(prompt.strip_prefix("HRP-"));
    rest.and_then(|rest| rest.get(1..))
        .filter(|rest| rest.starts_with(['<', '[']))
        .unwrap_or(prompt)
}

fn is_same_host(row: &str, prompt: &str) -> bool {
    let bare = |text: &'_ str| {
        without_role(text)
            .trim_start_matches(['<', '[', '~', '*'])
            .to_owned()
    };
    let row = bare(row);
    let prompt = bare(prompt);
    let host = prompt
        .split(['(', '#', '>', ']', ':', '$', '%', ' '])
        .next()
        .unwrap_or_default();
    let rest = row.strip_prefix(host).filter(|_| !host.is_empty());
    rest.is_some_and(|rest| {
        rest.len() == 1
            || !rest.contains(' ')
                && rest.starts_with(['(', '-', ':'])
                && rest.ends_with(['#', '$', ']', '>'])
    })
}

impl Cue {
    /// How long it has to stand, since more of the line may be on its way.
    pub fn patience(&self) -> Duration {
        Duration::from_millis(match self {
            Self::Prompt(_) | Self::Pager | Self::PagerAtEnd => 20,
            Self::Stranger(_) | Self::User | Self::Password => 100,
            Self::Question(_) => 500,
        })
    }
}

/// IOS's, VRP's, FRR's, the Linux kernel's and syslog's broadcasts.
static LOG_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[A-Z][a-z]{2} +\d+ (\d{4} )?\d\d:\d\d:\d\d[-+.:\d]*( [A-Z]{3,4})?";
    let shapes = [
        format!(
            concat!(
                r"(\d{{6}}: )?([*.]?{time}: |\d\d:\d\d:\d\d: )?",
                r"%[A-Z][A-Z0-9_]+(-[A-Z0-9_]+)?-[0-7]-[A-Z0-9_]+: ",
            ),
            time = time
        ),
        format!(r"^[*.]{time}: "),
        format!(r"{time} \S+ (%%\d\d)?[A-Z0-9_]+/[0-7]/"),
        r"^\d{4}[-/]\d\d[-/]\d\d \d\d:\d\d:\d\d[.\d]* (\[[A-Z]{4}\] \w+|[A-Z0-9]+): ".into(),
        r"\[ *\d+\.\d{6}\] ".into(),
        r"Message from syslogd@".into(),
    ];
    Regex::new(&format!(
        "(?-u){}",
        shapes.join("|").replace(r"\S", "[!-~]")
    ))
    .expect("the shapes are valid")
});

pub fn start_of_log_message(line: &str) -> Option<usize> {
    LOG_MESSAGE.find(line).map(|found| found.start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_known_in_its_other_modes() {
        for (learned, row) in [
            ("R1>", "R1#"),
            ("R1#", "R1(config-if)#"),
            ("<R1>", "[R1-GigabitEthernet0/0/0]"),
            ("<CE>", "[*CE]"),
            ("HRP_M<FW1>", "HRP_M[FW1-zone-trust]"),
            ("[FW1]", "HRP_S[FW1]"),
            ("lab@mx>", "lab@mx#"),
            ("root@h:~#", "root@h:/etc#"),
        ] {
            assert_eq!(on(row, learned), Some(Cue::Prompt(row.into())));
        }
        assert_eq!(on("R10#", "R1#"), Some(Cue::Stranger("R10#".into())));
        for output in [
            "",
            "Building configuration...",
            "CPU 45%",
            "R1#show clock",
            "Last login: Mon",
        ] {
            assert_eq!(on(output, "R1#"), None, "{output}");
        }
    }

    #[test]
    fn each_vendors_pager_and_questions_are_known() {
        for pager in [
            " --More--",
            "---(more)---",
            "---(more 45%)---",
            "  ---- More ----",
            "<--- More --->",
            ":",
            "lines 1-23",
            "--More--(12%)",
        ] {
            assert_eq!(on(pager, "R1#"), Some(Cue::Pager), "{pager}");
        }
        for question in [
            "Proceed with reload? [confirm]",
            "Destination filename [startup-config]?",
            "Save? [yes/no]:",
            "Reboot the system ? [yes,no] (no)",
            "Continue? [Y/N]:",
            "commit them before exiting? [Y(yes)/N(no)/C(cancel)]:",
            "Do you want to continue? [Y/n]",
            "How many bits in the modulus [512]:",
            "rm: remove 'f'?",
        ] {
            assert_eq!(on(question, "R1#"), Some(Cue::Question(question.into())));
        }
    }
}
