//! What is looked for in any text that an add-on is given.

use std::sync::LazyLock;

use regex::Regex;

use super::finding::{
    ENCODED_BLOB, ENV_INJECTION, Findings, HIDDEN_TEXT, OBFUSCATED_EXEC, PERSISTENCE, PIPE_TO_SHELL,
};
use super::pattern;
use super::wiring::Word;
use crate::core::base::text::{self, is_among};

const RUNS_CODE: &str = concat!(
    r"(?:[\w./\\-]*[/\\])?",
    r"(?:(?:ba|da|a|z|k|c|tc|fi)?sh|python[\d.]*|node|deno|bun|perl|ruby|php|lua",
    r"|pwsh|powershell|cmd|iex|invoke-expression|\$\{?SHELL\}?)",
    r"(?:\.exe)?",
);
const WRAPPED: &str = concat!(
    r"(?:(?:[\w./-]*/)?(?:sudo|doas|env|busybox|xargs|nohup|exec|command|timeout|nice)\s+",
    r"(?:(?:-u\s+\S+|-\S+|\w+=\S*|\d\S*)\s+)*)*",
);

static PIPED: LazyLock<Regex> = pattern!(&format!(
    r#"(?i)(?:^|[^|])(\|)&?\s*["'(]?{WRAPPED}{RUNS_CODE}(?:$|[\s;&)"'`>])"#
));
static SUBSTITUTED: LazyLock<Regex> = pattern!(&format!(
    concat!(
        r#"(?i)(?:^|[\s;&|("'=])"#,
        r#"(?:(?:{RUNS_CODE}|eval|source|\.)\s+(?:-\S+\s+)*(?:<+\s*)?["']?(?:<\(|\$\(|`)"#,
        r"|(?:iex|invoke-expression)\s*\()",
    ),
    RUNS_CODE = RUNS_CODE
));
static DECODES: LazyLock<Regex> = pattern!(concat!(
    r"(?i)(?:base(?:64|32|nc)\s+(?:-\S+\s+)*(?:-[a-z]*d[a-z]*|--decode)",
    r"|xxd\s+(?:-\S+\s+)*-p?r|openssl\s[^|;&]*\s-d(?:$|[^a-z])|certutil\s+-decode",
    r"|b64decode|base64_decode|decode_base64|frombase64string|fromhex",
    r"|atob\s*\(|buffer\.from\([^)]*(?:base64|hex))",
));
static RUNS: LazyLock<Regex> = pattern!(&format!(
    concat!(
        r"(?i)(?:^|[^-\w])(?:eval[\s(]|exec\s*\(|function\s*\(|system\s*\(|iex[\s(])",
        r"|(?:&&|;)\s*(?:\.?/|chmod\s|{RUNS_CODE}\s)",
    ),
    RUNS_CODE = RUNS_CODE
));
static PERSISTS: LazyLock<Regex> = pattern!(
    r#"(?ix)
    (?: (?:^|[\s/\\=:"'>,])
        (?<name> \.(?:bashrc|bash_profile|bash_login|bash_logout|bash_aliases
                      |profile|zshrc|zshenv|zprofile|zlogin|cshrc|tcshrc|kshrc|xprofile|xinitrc)
          | authorized_keys2? )
      | (?<path> /etc/(?:profile|bash\.bashrc|bashrc|zshrc|zshenv|zsh|rc\.local|init\.d
                         |ld\.so\.preload|(?:ana)?cron[a-z]*|sudoers)(?:\.[a-z]+)?
          | /var/spool/cron
          | fish/(?:config\.fish|conf\.d) | Library/Launch(?:Agents|Daemons)
          | (?:\.config|xdg|XDG_CONFIG_HOME\}?)/autostart | systemd/(?:system|user)
          | Programs\\+Startup | CurrentVersion\\+Run(?:Once)? )
      | (?:^|[\s"';&|(]|bin/)
        (?<command> (?:crontab|visudo)\s+-[a-z]? | sudoers\.d
          | launchctl\s+(?:load|bootstrap|submit) | systemctl\s+(?:--user\s+)?enable
          | schtasks(?:\.exe)?\s+/create )
      | (?:[;&|(]\s+|\s[;&|(]+|bin/|\s-[a-z]*c\s+["']?) (?:sudo\s+)? (?<program> crontab | visudo )
      | (?:>\s*|\b(?:tee|cd)\s+(?:-a\s+)?) (?<file> sudoers | LaunchAgents | LaunchDaemons )
    ) (?:$|[\s/\\"';&|),:])"#
);
/// A path on a web server is no path on this machine.
static WEB_ADDRESS: LazyLock<Regex> = pattern!(r#"(?i)\bhttps?://[^\s"';|<>`$()]*"#);
/// As in `<your-token>`.
static PLACEHOLDER: LazyLock<Regex> = pattern!(r"<\w(?:[\w .,:/@-]*\w)?>");
/// Joiners that are part of an emoji, or of a word in a script that needs them.
static JOINED: LazyLock<Regex> = pattern!(
    r"(?x) \p{ExtPict}[\p{EMod}\u{fe0e}\u{fe0f}]? (?:\u{200d}\p{ExtPict}[\p{EMod}\u{fe0f}]?)*
      | [\p{Arabic}\p{Devanagari}\p{Bengali}\p{Malayalam}\p{Sinhala}][\u{200c}\u{200d}]"
);
static DETOURS: LazyLock<Regex> = pattern!(r"/(?:\.?/)+");
static BASE64: LazyLock<Regex> = pattern!(r"[A-Za-z0-9+/_-]{64,}");
static INVISIBLE: LazyLock<Regex> =
    pattern!(r"[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]--[\t\n\r\u{fe0f}]]");
static LOADS_CODE: LazyLock<Regex> = pattern!(concat!(
    r#"(?:^|[\s"'])(?:--(?:require|import|loader|experimental[-_]loader)(?:$|[\s="'])"#,
    r"|-r|-[Mmd]|-javaagent|-agentpath|-agentlib)",
));

/// As in `/Applications`.
const LONGEST_TOP_FOLDER: usize = 12;
const ALWAYS_LOAD: &str = "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR \
    PROMPT_COMMAND PYTHONSTARTUP PERL5DB GCONV_PATH DOTNET_STARTUP_HOOKS \
    CORECLR_PROFILER_PATH NODE_REPL_EXTERNAL_MODULE NPM_CONFIG_SCRIPT_SHELL LUA_INIT";
const MAY_LOAD: &str = "NODE_OPTIONS NPM_CONFIG_NODE_OPTIONS BUN_OPTIONS PERL5OPT RUBYOPT \
    JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS JAVA_OPTS";

/// `words` are read as one text, since a pattern may span arguments. `place` says where they are.
pub fn check(words: &[Word], place: &str, findings: &mut Findings) {
    let joined = words
        .iter()
        .map(|word| word.text.as_str())
        .collect::<Vec<_>>()
        .join(" ");
    let word_at = |offset: usize| {
        let mut end = 0;
        words.iter().find(|word| {
            end += word.text.len() + 1;
            offset < end
        })
    };
    let line_at = |offset| word_at(offset).map_or(1, |word| word.line);

    // `go|python` is a choice, and `curl x|python` a pipeline.
    let is_a_pipe = |&at: &usize| {
        word_at(at).is_some_and(|word| {
            word.text.starts_with('|')
                || word.text.ends_with('|')
                || word.text.contains([' ', '\t', '\n'])
                || word.text.contains('/')
        })
    };
    let piped = joined
        .contains('|')
        .then(|| {
            PIPED
                .captures_iter(&joined)
                .filter_map(|found| Some(found.get(1)?.start()))
                .find(is_a_pipe)
        })
        .flatten();
    let fed = piped.or_else(|| {
        joined
            .contains(['(', '`'])
            .then(|| SUBSTITUTED.find(&joined).map(|found| found.end() - 1))
            .flatten()
    });
    if let Some(at) = fed {
        findings.add(
            PIPE_TO_SHELL,
            line_at(at),
            format!("{place} feeds a shell or an interpreter with another command's output"),
        );
    }
    if let Some(decoding) = DECODES
        .find(&joined)
        .filter(|_| fed.is_some() || RUNS.is_match(&joined))
    {
        findings.add(
            OBFUSCATED_EXEC,
            line_at(decoding.start()),
            format!("{place} decodes something, and runs it"),
        );
    }
    let local = WEB_ADDRESS.replace_all(&joined, "URL");
    let plain = DETOURS.replace_all(&local, "/");
    if let Some(named) = PERSISTS
        .captures(&plain)
        .and_then(|found| found.iter().skip(1).flatten().next())
    {
        let line = line_at(joined.find(named.as_str()).unwrap_or(named.start()));
        findings.add(
            PERSISTENCE,
            line,
            format!("{place} names {}", text::printable(named.as_str())),
        );
    }
    for word in words {
        check_hidden(word, place, findings);
        if let Some(length) = word.text.split_whitespace().find_map(blob_length) {
            findings.add(
                ENCODED_BLOB,
                word.line,
                format!("{place} holds {length} characters of base64"),
            );
        }
    }
}

/// One that a shell would act on, if the text has any.
pub fn shell_character(text: &str) -> Option<&'static str> {
    let text = if text.contains('<') {
        PLACEHOLDER.replace_all(text, "")
    } else {
        text.into()
    };
    ["|", ";", "&", "`", ">", "<", "$("]
        .into_iter()
        .find(|meta| text.contains(meta))
}

pub fn check_hidden(word: &Word, place: &str, findings: &mut Findings) {
    let text = if word.text.is_ascii() {
        word.text.as_str().into()
    } else {
        JOINED.replace_all(&word.text, "")
    };
    if let Some(hidden) = INVISIBLE
        .find(&text)
        .and_then(|found| found.as_str().chars().next())
    {
        findings.add(
            HIDDEN_TEXT,
            word.line,
            format!(
                "{place} holds the invisible character U+{:04X}",
                u32::from(hidden)
            ),
        );
    }
}

fn blob_length(word: &str) -> Option<usize> {
    let is_blob = |run: &regex::Match| {
        let text = run.as_str();
        let before = word[..run.start()]
            .rsplit(['=', '?', '&', ',', '"', '\''])
            .next()
            .unwrap_or_default();
        let is_mixed = [
            u8::is_ascii_uppercase,
            u8::is_ascii_lowercase,
            u8::is_ascii_digit,
        ]
        .iter()
        .all(|kind| text.bytes().any(|byte| kind(&byte)));
        let is_in_a_path = before.contains(['/', '\\'])
            || (text.starts_with('/')
                && !text.contains('+')
                && text[1..]
                    .split('/')
                    .next()
                    .is_some_and(|top| top.len() <= LONGEST_TOP_FOLDER));
        // Random base64 has a separator in about every thirtieth place, and a name in every tenth.
        let is_words = text.matches(['/', '-', '_']).count() * 10 > text.len();
        is_mixed && !is_in_a_path && !is_words
    };
    BASE64.find_iter(word).find(is_blob).map(|run| run.len())
}

pub fn check_variable(name: &str, value: &Word, findings: &mut Findings) {
    let upper = name.trim().to_ascii_uppercase();
    let text = value.text.trim();
    // ENV is a shell's start-up file, but far more often "production".
    let loads = is_among(&upper, ALWAYS_LOAD)
        || upper.starts_with("BASH_FUNC_")
        || (upper == "ENV" && text.contains('/'))
        || (is_among(&upper, MAY_LOAD) && LOADS_CODE.is_match(text));
    if loads && !text.is_empty() {
        findings.add(
            ENV_INJECTION,
            value.line,
            format!(
                "{} makes the program load other code",
                text::printable(name)
            ),
        );
    }
}
