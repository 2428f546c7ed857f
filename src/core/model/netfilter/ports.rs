//! Ports as people write them: numbers, ranges, lists and service names.

use std::fmt;
use std::ops::RangeInclusive;

use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;

/// A rule about fewer ports than this is a port ban, and is never lifted.
pub const MANY_PORTS: u128 = 1_024;

/// The text of `/etc/services`.
#[derive(Default)]
pub struct Services(pub String);

impl Services {
    fn port(&self, name: &str, protocol: &str) -> Option<u16> {
        self.0.lines().find_map(|line| {
            let mut words = line.split('#').next()?.split_whitespace();
            let official = words.next()?;
            let (port, listed_for) = words.next()?.split_once('/')?;
            let named = words
                .chain([official])
                .any(|word| word.eq_ignore_ascii_case(name));
            (named && listed_for == protocol).then(|| port.parse().ok())?
        })
    }
}

/// One port, by its number or its name.
pub fn single(text: &str, protocol: &str, services: &Services) -> Result<u16, Problem> {
    let port = text
        .trim()
        .parse()
        .ok()
        .or_else(|| services.port(text.trim(), protocol));
    port.filter(|&port| port != 0).ok_or_else(|| {
        Problem::invalid(format!("{} is not a {protocol} port", quoted(text)))
            .hint("give one number from 1 to 65535, or a name from /etc/services")
    })
}

/// A list of ports as ranges, in which a single port is a range of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Ports(pub Vec<RangeInclusive<u16>>);

impl Ports {
    /// Whether `list` has too many for a ban on them to be a port ban.
    pub fn are_many(list: &str) -> bool {
        let ranges = Self::parse(list, "tcp", &Services::default()).map_or(Vec::new(), |it| it.0);
        ranges
            .into_iter()
            .map(|range| range.len() as u128)
            .sum::<u128>()
            >= MANY_PORTS
    }

    pub fn parse(list: &str, protocol: &str, services: &Services) -> Result<Self, Problem> {
        let port = |word: &str| {
            if word.bytes().all(|byte| byte.is_ascii_digit()) {
                word.parse().ok()
            } else {
                services.port(word, protocol)
            }
        };
        let range = |item: &str| {
            // Names hold dashes too, so a whole name is tried before a range.
            if let Some(single) = port(item) {
                return Some(single..=single);
            }
            let (low, high) = match item.split_once(':') {
                Some(("", high)) => (0, port(high)?),
                Some((low, "")) => (port(low)?, u16::MAX),
                Some((low, high)) => (port(low)?, port(high)?),
                None => item
                    .split_once('-')
                    .and_then(|(low, high)| Some((port(low)?, port(high)?)))?,
            };
            (low <= high).then_some(low..=high)
        };
        let ranges = list.split(',').map(str::trim).map(|item| {
            range(item).ok_or_else(|| {
                Problem::invalid(format!("{} is not a {protocol} port", quoted(item))).hint(
                    "give a number from 1 to 65535, a rising range (8000:8100), a list (80,443) \
                     or a name from /etc/services",
                )
            })
        });
        ranges.collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items = self.0.iter().map(|range| {
            if range.start() == range.end() {
                range.start().to_string()
            } else {
                format!("{}:{}", range.start(), range.end())
            }
        });
        f.write_str(&items.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tcp(list: &str) -> Result<String, Problem> {
        let services = "ftp-data 20/tcp\nhttp\t80/tcp www # web\nntp 123/udp\n";
        Ports::parse(list, "tcp", &Services(services.into())).map(|ports| ports.to_string())
    }

    #[test]
    fn numbers_ranges_lists_and_names_are_read() {
        assert_eq!(
            tcp("022, WWW,ftp-data,1000-2000,:9,60000:,7:7").unwrap(),
            "22,80,20,1000:2000,0:9,60000:65535,7"
        );
    }

    #[test]
    fn what_is_no_port_is_refused() {
        for bad in [
            "", "65536", "-1", "+22", "9:1", "80,", "ntp", "web", "22;id", ":", "1:2:3",
        ] {
            assert!(tcp(bad).is_err(), "{bad}");
        }
    }
}
