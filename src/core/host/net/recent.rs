//! The lists of iptables' `recent` match.

use std::net::IpAddr;
use std::time::Duration;

use nix::time::{ClockId, clock_getres, clock_gettime};

/// The kernel's count of ticks starts this long before its lower 32 bits run over.
const TICKS_START_BEFORE: Duration = Duration::from_secs(300);

/// For a program in that list's network namespace.
pub fn path(list: &str) -> String {
    format!("/proc/thread-self/net/xt_recent/{list}")
}

/// How long ago the list saw `address`, for each time. `None` if there is no such list.
pub fn sightings(list: &str, address: IpAddr) -> Option<Vec<Duration>> {
    let entries = std::fs::read_to_string(path(list)).ok()?;
    let own = entries.lines().find_map(|line| {
        let (listed, rest) = line.strip_prefix("src=")?.split_once(' ')?;
        (listed.parse() == Ok(address)).then_some(rest)
    });
    // The stamps follow the number of the oldest.
    let stamps = own
        .and_then(|rest| rest.split_once("oldest_pkt: "))
        .map_or("", |it| it.1);
    let stamps = stamps
        .split([' ', ','])
        .skip(1)
        .filter_map(|it| it.parse().ok());
    Some(stamps.map(|stamp| age(stamp).unwrap_or_default()).collect())
}

/// A stamp is in ticks, and the coarse clock moves by one tick at a time.
fn age(stamp: u64) -> Option<Duration> {
    let tick = Duration::from(clock_getres(ClockId::CLOCK_MONOTONIC_COARSE).ok()?);
    let uptime = Duration::from(clock_gettime(ClockId::CLOCK_MONOTONIC).ok()?);
    let ticks = |span: Duration| span.as_nanos().checked_div(tick.as_nanos());
    let now = (1 << 32) + ticks(uptime)? - ticks(TICKS_START_BEFORE)?;
    let behind = (now as u32).wrapping_sub(stamp as u32).cast_signed();
    Some(tick * behind.max(0).cast_unsigned())
}
