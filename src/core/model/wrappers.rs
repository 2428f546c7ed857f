//! `hosts.allow` and `hosts.deny`, as libwrap reads them. See hosts_access(5) and hosts_options(5).

use std::net::{IpAddr, Ipv4Addr};

use wildmatch::WildMatch;

use super::netfilter;
use super::rewrite::Rewrite;

/// In the order in which they are searched.
pub const FILES: [&str; 2] = ["/etc/hosts.allow", "/etc/hosts.deny"];
const EXCEPT: &str = "EXCEPT";

/// One rule of those files.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub path: &'static str,
    place: usize,
    /// As it stands in the file.
    written: String,
    /// The daemons, the clients, and then each option.
    fields: Vec<String>,
}

/// What libwrap makes of a client.
#[derive(Debug, PartialEq)]
pub enum Access<'e> {
    Granted,
    Denied(&'e Entry),
    /// It hangs on a name, a command or another file.
    Unknown(&'e Entry),
}

/// The rules of both files. `texts` are in the order of [`FILES`].
pub fn parse(texts: [&str; 2]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (path, text) in FILES.into_iter().zip(texts) {
        let mut written = String::new();
        for (last, line) in text.split_inclusive('\n').enumerate() {
            written += line;
            if line.ends_with("\\\n") {
                continue;
            }
            let written = std::mem::take(&mut written);
            let fields = fields(written.replace("\\\n", "").trim_end());
            // libwrap passes over a last line that has no line break.
            if fields.len() > 1 && !written.starts_with('#') && written.ends_with('\n') {
                let place = last + 1 - written.lines().count();
                entries.push(Entry {
                    path,
                    place,
                    written,
                    fields,
                });
            }
        }
    }
    entries
}

/// The colons of an IPv6 address stand in brackets.
fn fields(line: &str) -> Vec<String> {
    let mut is_in_brackets = false;
    let mut last = ' ';
    let ends_a_field = |c: char| {
        is_in_brackets = c == '[' || is_in_brackets && c != ']';
        std::mem::replace(&mut last, c) != '\\' && c == ':' && !is_in_brackets
    };
    line.split(ends_a_field).map(Into::into).collect()
}

fn words(list: &str) -> Vec<&str> {
    list.split([',', ' ', '\t', '\r'])
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_except(word: &&str) -> bool {
    word.eq_ignore_ascii_case(EXCEPT)
}

/// `None` if that can't be told.
fn list_has(list: &[&str], has: &dyn Fn(&str) -> Option<bool>) -> Option<bool> {
    let mut is_excepted = Some(false);
    for part in list.rsplit(is_except) {
        let answers = Vec::from_iter(part.iter().map(|pattern| has(pattern)));
        let is_listed = [Some(true), None]
            .into_iter()
            .find(|it| answers.contains(it));
        is_excepted = match (is_listed, is_excepted) {
            (None, _) | (_, Some(true)) => Some(false),
            (Some(Some(true)), Some(false)) => Some(true),
            _ => None,
        };
    }
    is_excepted
}

fn has_client(pattern: &str, client: IpAddr) -> Option<bool> {
    let bare = pattern.replace(['[', ']'], "");
    let masked = || {
        let (net, mask) = bare.split_once('/')?;
        Some([net.parse::<Ipv4Addr>().ok()?, mask.parse().ok()?])
    };
    let is_numeric = pattern
        .chars()
        .all(|c| c.is_ascii_digit() || ".*?/".contains(c));
    match (masked(), netfilter::network(&bare), client) {
        _ if pattern.eq_ignore_ascii_case("ALL") => Some(true),
        (Some([net, mask]), _, IpAddr::V4(client)) => Some(client & mask == net),
        (_, Some(net), _) => Some(net.contains(&client)),
        _ if !is_numeric => None,
        _ if pattern.ends_with('.') => Some(client.to_string().starts_with(pattern)),
        _ => Some(WildMatch::new(pattern).matches(&client.to_string())),
    }
}

/// `daemon` is a program's name and its port. `None` stands for one that no rule names.
pub fn access<'e>(entries: &'e [Entry], daemon: Option<(&str, u16)>, client: IpAddr) -> Access<'e> {
    let has_daemon = |pattern: &str| match daemon {
        _ if pattern.eq_ignore_ascii_case("ALL") => Some(true),
        Some(_) if pattern.contains('@') => None,
        Some((name, port)) => Some(
            pattern.parse() == Ok(port) || WildMatch::new_case_insensitive(pattern).matches(name),
        ),
        None => Some(false),
    };
    let mut unsure = Vec::new();
    let mut deciding = None;
    for entry in entries {
        let daemons = list_has(&words(&entry.fields[0]), &has_daemon);
        let clients = list_has(&words(&entry.fields[1]), &|it| has_client(it, client));
        match (daemons, clients) {
            (Some(false), _) | (_, Some(false)) => {}
            (Some(true), Some(true)) => {
                deciding = Some(entry);
                break;
            }
            _ => unsure.push(entry),
        }
    }
    let denies = deciding.map_or(Some(false), Entry::denies);
    let differing = unsure.into_iter().find(|entry| entry.denies() != denies);
    match (differing, deciding, denies) {
        (Some(entry), ..) | (_, Some(entry), None) => Access::Unknown(entry),
        (_, Some(entry), Some(true)) => Access::Denied(entry),
        _ => Access::Granted,
    }
}

impl Entry {
    /// `None` if a command decides.
    fn denies(&self) -> Option<bool> {
        let has = |keyword: &str| {
            let mut keywords = self.fields[2..]
                .iter()
                .filter_map(|it| it.trim().split([' ', '\t', '=']).next());
            keywords.any(|it| it.eq_ignore_ascii_case(keyword))
        };
        (!has("aclexec"))
            .then(|| has("deny") || has("twist") || self.path == FILES[1] && !has("allow"))
    }

    /// Whether it is for every daemon, and for this client in particular. `ALL: ALL` is a policy.
    pub fn singles_out(&self, client: IpAddr) -> bool {
        let is_all = |word: &&str| word.eq_ignore_ascii_case("ALL");
        let clients = words(&self.fields[1]);
        let mut listed = clients.iter().take_while(|word| !is_except(word));
        words(&self.fields[0]).iter().all(is_all)
            && self.denies() == Some(true)
            && !clients.first().is_some_and(is_all)
            && list_has(&clients, &|it| has_client(it, client)) == Some(true)
            && listed.any(|it| has_client(it, client) == Some(true))
    }

    pub fn names_just(&self, client: IpAddr) -> bool {
        words(&self.fields[1])
            .iter()
            .any(|word| is_just(word, client))
    }

    /// Takes the client's own address out of its list, and excepts it from any wider pattern.
    pub fn sparing(&self, client: IpAddr) -> Rewrite {
        let own = if client.is_ipv4() {
            client.to_string()
        } else {
            format!("[{client}]")
        };
        let mut clients = words(&self.fields[1]);
        let exceptions =
            clients.split_off(clients.iter().position(is_except).unwrap_or(clients.len()));
        clients.retain(|word| !is_just(word, client));
        let is_needed = !clients.is_empty();
        if clients
            .iter()
            .any(|word| has_client(word, client) != Some(false))
        {
            clients.extend([EXCEPT, &own]);
            clients.extend(exceptions.iter().skip(1));
        } else {
            clients.extend(exceptions);
        }
        let mut fields = self.fields.clone();
        fields[1] = format!(" {}", clients.join(" "));
        Rewrite {
            place: self.place,
            banning: self.written.clone(),
            sparing: String::from_iter(is_needed.then(|| fields.join(":") + "\n")),
        }
    }
}

fn is_just(pattern: &str, client: IpAddr) -> bool {
    netfilter::network(&pattern.replace(['[', ']'], "")) == Some(client.into())
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} line {}: {}",
            self.path,
            self.place + 1,
            self.fields.join(":")
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn verdict(allow: &str, deny: &str, client: &str) -> &'static str {
        match access(
            &parse([allow, deny]),
            Some(("sshd", 22)),
            client.parse().unwrap(),
        ) {
            Access::Granted => "granted",
            Access::Denied(_) => "denied",
            Access::Unknown(_) => "unknown",
        }
    }

    #[test]
    fn the_first_rule_that_matches_decides_and_a_name_decides_nothing() {
        for (allow, deny, expected) in [
            ("", "ALL:10.0.0.2\n", "denied"),
            (
                "",
                "all : 10.0.0.1,\\\n 10.0.0. : severity info\r\n",
                "denied",
            ),
            ("", "22: 10.0.0.0/255.255.255.252\n", "denied"),
            (
                "",
                "ALL: 10.0.0.20 10.0.0.2. [fd00::]/64\n#ALL: ALL\n",
                "granted",
            ),
            (
                "",
                "ALL EXCEPT sshd: ALL\nALL: 10.* EXCEPT 10.0.0.?\n",
                "granted",
            ),
            ("sshd: 10.0.0.0/8\n", "ALL: ALL\n", "granted"),
            ("sshd: 10.0.0.2: DENY\n", "", "denied"),
            ("ALL: .example.org\n", "", "granted"),
            ("ALL: .example.org\n", "ALL: ALL\n", "unknown"),
            ("", "ALL: /etc/banned\n", "unknown"),
            ("ALL: ALL: aclexec /bin/check %a\n", "", "unknown"),
        ] {
            assert_eq!(verdict(allow, deny, "10.0.0.2"), expected, "{allow}|{deny}");
        }
        assert_eq!(verdict("", "ALL: [fd00::]/64: deny\n", "fd00::2"), "denied");
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn sparing_one_client_changes_nothing_for_another_and_can_be_undone(
            text in r"(ALL:( 10\.0\.0\.[1-4]?| 10\.0\.0\.0/30){1,3}( EXCEPT 10\.0\.0\.[1-4])?\n){1,3}",
        ) {
            let red = "10.0.0.2".parse().unwrap();
            let entries = parse(["", &text]);
            let bans = entries.iter().filter(|entry| entry.singles_out(red));
            let rewrites = Vec::from_iter(bans.rev().map(|entry| entry.sparing(red)));
            let spared = rewrites.iter().fold(text.clone(), |text, it| it.of(&text, false));
            let back = rewrites.iter().rev().fold(spared.clone(), |text, it| it.of(&text, true));
            prop_assert_eq!(verdict("", &spared, "10.0.0.2"), "granted");
            prop_assert_eq!(verdict("", &back, "10.0.0.2"), verdict("", &text, "10.0.0.2"));
            for other in ["10.0.0.1", "10.0.0.3", "10.0.0.4"] {
                prop_assert_eq!(verdict("", &spared, other), verdict("", &text, other));
                prop_assert_eq!(verdict("", &back, other), verdict("", &text, other));
            }
        }

        #[test]
        fn no_text_makes_it_panic(text in r"(ALL|EXCEPT|[ :,\[\]\\\n/.1é]){0,30}") {
            let red = "1.1.1.1".parse().unwrap();
            for entry in parse(["", &text]) {
                prop_assert!(entry.sparing(red).bans_in(&text));
            }
        }
    }
}
