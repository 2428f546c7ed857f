//! Reads and changes links, addresses, routes and routing rules, with `ip`.

use super::neighbours;
use super::netlink::Request;
use super::network::HostNetwork;
use crate::core::base::parallel;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::system::program::Program;
use crate::core::model::layout::{Layout, Part};
use crate::core::model::netfilter::trace::Network;

// From linux/rtnetlink.h.
const GET_QDISC: u16 = 38;
const GET_NEXT_HOP: u16 = 106;

/// That of the calling thread's namespace.
pub fn layout() -> Result<Layout, Problem> {
    let routing = |version| {
        let ip = Program::find("ip")?.fed("route show table all\nrule show\n");
        // It complains of a table that doesn't exist yet, and of a kernel without IPv6.
        Ok::<_, Problem>(
            ip.run([version, "-oneline", "-force", "-batch", "-"])?
                .stdout,
        )
    };
    let (links, [v4, v6]) = std::thread::scope(|scope| {
        let threads = ["-4", "-6"].map(|version| scope.spawn(move || routing(version)));
        let links = Program::find("ip").and_then(|ip| ip.output(["-json", "-details", "address"]));
        (links, threads.map(parallel::result_of))
    });
    Layout::parse(&links?, [&v4?, &v6?]).map_err(|error| {
        let message = format!("ip's list of links can't be read: {error}");
        Problem::failed(ErrorCode::ProgramFailed, message)
    })
}

/// Tries every line, each marked with whether it is IPv6's. Gives what `ip` said against any.
pub fn run(lines: &[(bool, String)]) -> Result<String, Problem> {
    let mut complaints = String::new();
    // An address tells its IP version, and a rule may have none.
    let needs_telling = |(is_v6, line): &(bool, String)| *is_v6 && line.starts_with("rule");
    for run in lines.chunk_by(|one, next| needs_telling(one) == needs_telling(next)) {
        let script = String::from_iter(run.iter().map(|(is_v6, line)| {
            let is_a_v6_route = *is_v6 && line.starts_with("route");
            line.replacen(
                " default ",
                " ::/0 ",
                usize::from(is_a_v6_route && is_for_all(line)),
            ) + "\n"
        }));
        let version = needs_telling(&run[0]).then_some("-6");
        let ip = Program::find("ip")?.fed(&script);
        let finished = ip.run(version.into_iter().chain(["-force", "-batch", "-"]))?;
        complaints.extend((!finished.status.success()).then(|| finished.complaint()));
    }
    Ok(complaints)
}

/// Its destination comes after the verb, and perhaps a type.
fn is_for_all(route: &str) -> bool {
    route
        .split(' ')
        .skip(2)
        .take(2)
        .any(|word| word == "default")
}

/// Goes from `now` to `wanted`. It looks again after each part, since the kernel adds and drops
/// some entries along with others. Gives what is there in the end, and what `ip` said.
pub fn converge(mut now: Layout, wanted: &Layout) -> Result<(Layout, String), Problem> {
    let mut complaints = String::new();
    let additions = Part::ALL.map(Some);
    for part in [None].into_iter().chain(additions).chain([None]) {
        let difference = now.difference_to(wanted);
        let lines = part.map_or_else(
            || difference.removals(),
            |part| difference.additions(&[part]),
        );
        if !lines.is_empty() {
            complaints += &run(&lines)?;
            now = layout()?;
        }
    }
    Ok((now, complaints))
}

/// What the calling thread's namespace has that no layout holds.
pub fn other_things() -> Vec<&'static str> {
    let has_any = |kind, header_size, is_one: fn(&[u8]) -> bool| {
        let mut has_one = false;
        let request = Request {
            protocol: None,
            kind,
            payload: vec![0; header_size],
        };
        request
            .dump(|it| has_one |= it.len() >= header_size && is_one(it))
            .is_ok()
            && has_one
    };
    let has_a_handle = |qdisc: &[u8]| qdisc[8..12] != [0; 4];
    let all = [
        (has_any(GET_QDISC, 20, has_a_handle), "traffic control"),
        (
            neighbours::all().iter().any(|it| it.is_permanent()),
            "a fixed neighbour",
        ),
        (has_any(GET_NEXT_HOP, 8, |_| true), "a next-hop object"),
        (HostNetwork::default().has_ipsec(), "an IPsec policy"),
    ];
    let found = all.into_iter().filter(|(is_there, _)| *is_there);
    found.map(|(_, what)| what).collect()
}
