//! Whether a router took a line, going by what it printed.
//!
//! Routers refuse in too many wordings to list, but most lines that they take get no answer at all.
//! So in configuration mode, it is the harmless answers that have to be known.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// How refusals start. They cover what netmiko, scrapli and Ansible look for.
const COMPLAINTS: &[&str] = &[
    r"% ?(invalid|unknown|incomplete|ambiguous|command incomplete|unrecognized|error|bad )",
    r"error(\[\d+\])?: |syntax error|unknown command|bad (command|mask)",
    r"%? ?command (authorization failed|rejected)|failed to generate committed config",
    r"'.*' is ambiguous|no valid completions",
    r"\S+ is not running|\S+ (instance )?is already running|% (create|specify) .* first",
];

/// How the notices start that come with a line which was taken.
const NOTICES: &[&str] = &[
    // IOS
    r"enter (configuration commands|text message)|building configuration|\[ok\]",
    r"% ?(access|voice) vlan does not exist\. creating vlan|% applying vlan changes",
    r"the name for the keys will be|% the key modulus size is|% generating \d+ bit",
    r"% you already have \w+ keys defined|% they will be replaced",
    r"%default route without gateway|%command accepted but obsolete|creating a port-channel interface",
    r"changing vtp domain name|domain name already set|setting device (to vtp|vtp password|vlan database password)",
    r"device mode already vtp|interface \S+ set to default configuration",
    r"%? ?(ospf: )?reload or use .clear ip ospf process. command",
    // Junos
    r"\[edit.*\]$|\{\w+(:\w+)?\}(\[edit.*\])?$|load complete$",
    // FRR
    r".*to take effect|shortcut area setting will take effect|% new range will be taken into account",
    r"the route-map '.*' does not exist|static route to \S+ not installed currently",
    r"this command is deprecated|please, use .* instead|please be aware that removing the password",
];

/// The same, for those that may run on for some lines.
const LONG_NOTICES: &[&str] = &[
    r"%? ?(warning|info|note)\b",
    r"%portfast (has been|will be) configured",
];

/// With one of these in it, a notice may be a refusal all the same.
const BAD_SIGNS: &str = concat!(
    r"\b(can ?not|can't|could not|unable|fail(s|ed|ure)?|invalid|rejected|denied|ignor(ed|ing)",
    r"|not (allowed|permitted|supported|applied)|overlaps)\b",
);

struct Patterns {
    complaint: Regex,
    notice: Regex,
    long_notice: Regex,
    bad_sign: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let build = |pattern: &str| {
        let mut builder = RegexBuilder::new(pattern);
        builder
            .case_insensitive(true)
            .build()
            .expect("the patterns are valid")
    };
    let at_the_start = |shapes: &[&str]| build(&format!("^({})", shapes.join("|")));
    Patterns {
        complaint: at_the_start(COMPLAINTS),
        notice: at_the_start(NOTICES),
        long_notice: at_the_start(LONG_NOTICES),
        bad_sign: build(BAD_SIGNS),
    }
});

/// For a command that may print anything: the line with which the router says that it didn't take it.
pub fn complaint(lines: &[String]) -> Option<&str> {
    lines
        .iter()
        .take(4)
        .map(|line| line.trim())
        .find(|line| PATTERNS.complaint.is_match(line))
}

/// For a line of configuration: the first of its answer that is not known to be harmless.
pub fn refusal(lines: &[String]) -> Option<&str> {
    let mut is_in_a_notice = false;
    let mut is_harmless = |line: &&str| {
        let goes_on = is_in_a_notice && !line.is_empty() && !line.starts_with('%');
        is_in_a_notice = goes_on || PATTERNS.long_notice.is_match(line);
        // A caret only points at the fault, which the next line names.
        line.trim_matches('^').is_empty()
            || (is_in_a_notice || PATTERNS.notice.is_match(line))
                && !PATTERNS.complaint.is_match(line)
                && !PATTERNS.bad_sign.is_match(line)
    };
    lines
        .iter()
        .map(|line| line.trim())
        .find(|line| !is_harmless(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(answer: &str) -> bool {
        refusal(&Vec::from_iter(answer.lines().map(String::from))).is_some()
    }

    #[test]
    fn an_answer_is_a_refusal_unless_it_is_known() {
        for answer in [
            "Bad mask /24 for address 10.0.0.0",
            "% 10.0.0.0 overlaps with GigabitEthernet0/1",
            "Command authorization failed.",
            "Command Rejected: An interface whose trunk encapsulation is Auto",
            "      ^\n'in' is ambiguous.\nPossible completions:\n  interfaces",
            "Error: Wrong parameter found at '^' position.",
            "Warning: the value can not be changed",
            " Warning: Reset BGP session for tcp-mss value to take effect\nstaticd is not running",
            "Info: one\n\nsomething that nobody has seen yet",
        ] {
            assert!(is_refused(answer), "{answer}");
        }
        for answer in [
            "",
            "% Access VLAN does not exist. Creating vlan 30",
            "%Warning: portfast should only be enabled on ports connected to a single\n host.\n \
             Use \
             with CAUTION\n\n%Portfast has been configured on Gi0/1 but will only\n have effect",
            "The name for the keys will be: R1.lab\n\n% The key modulus size is 2048 bits\n% \
             Generating 2048 bit RSA keys, keys will be non-exportable...\n[OK] (elapsed time \
             was 1 seconds)",
            "warning: statement not found\n\n{master:0}[edit interfaces]",
            "Info: This operation may take a few seconds. Please wait for a moment...done.",
        ] {
            assert!(!is_refused(answer), "{answer}");
        }
    }
}
