//! `handrail firewall trace`

use std::net::IpAddr;
use std::path::PathBuf;

use clap::Args;

use crate::cli::input;
use crate::cli::request::Request;
use crate::cli::ui::{Detail, Output, Render};
use crate::core::api::firewall::{self, TraceRequest, Traced};
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, quoted};
use crate::core::inspect::trace::Met;
use crate::core::model::netfilter::numbers;
use crate::core::model::netfilter::trace::Verdict;

/// Say whether a new connection works, and show the rules that it meets
#[derive(Args)]
#[command(after_help = "Exits 0 if the connection is accepted, and 3 otherwise.

Examples:
  sudo handrail firewall trace --src 192.0.2.7 --dport 22
  handrail firewall trace --ruleset rules.v4 --src 192.0.2.7 --dport https --in-interface eth0")]
pub struct Trace {
    /// The client's address
    #[arg(short, long, alias = "source", value_name = "IP", value_parser = address)]
    src: IpAddr,
    /// The address that it connects to [default: this host's, as the client sees it]
    #[arg(short, long, alias = "destination", value_name = "IP", value_parser = address)]
    dst: Option<IpAddr>,
    /// tcp or udp
    #[arg(short, long, alias = "protocol", default_value = "tcp", value_parser = transport)]
    proto: u8,
    /// The port that it connects to, by number or name
    #[arg(long, value_name = "PORT")]
    dport: String,
    /// The client's port [default: 54321]
    #[arg(long, value_name = "PORT")]
    sport: Option<String>,
    /// Where it comes in [default: by the route to the client]
    #[arg(short, long, value_name = "NAME", value_parser = interface)]
    in_interface: Option<String>,
    /// Read saved iptables rules, an nftables.conf or a listing of nft's instead; needs no root
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    ruleset: Option<PathBuf>,
}

fn address(text: &str) -> Result<IpAddr, Problem> {
    let parsed = text
        .trim()
        .parse::<IpAddr>()
        .ok()
        .filter(|address| !address.is_unspecified());
    parsed.map(|address| address.to_canonical()).ok_or_else(|| {
        Problem::invalid(format!("{} is not one address", quoted(text)))
            .hint("give one IPv4 or IPv6 address, with no mask")
    })
}

fn transport(text: &str) -> Result<u8, Problem> {
    numbers::transport_named(text).ok_or_else(|| {
        Problem::invalid(format!("{} can't be traced", quoted(text))).hint("give tcp or udp")
    })
}

fn interface(text: &str) -> Result<String, Problem> {
    let is_name = (1..16).contains(&text.len())
        && !text.contains(|c: char| c.is_whitespace() || c == '/' || text::is_unprintable(c));
    is_name.then(|| text.into()).ok_or_else(|| {
        Problem::invalid(format!("{} is not an interface", quoted(text)))
            .hint("`ip link` lists them")
    })
}

impl Trace {
    pub fn request(self) -> Request {
        let request = TraceRequest {
            protocol: self.proto,
            client: self.src,
            client_port: self.sport,
            server: self.dst,
            port: self.dport,
            interface: self.in_interface,
            ruleset: self.ruleset.as_deref().map(input::path),
        };
        Request::call(|context| firewall::trace(context, request))
    }
}

impl Render for Traced {
    fn remarks_before(&self, out: &Output) {
        self.answer.notes.iter().for_each(|note| out.note(note));
    }

    fn text(&self) -> String {
        self.text_in(Detail::Usual)
    }

    fn text_in(&self, detail: Detail) -> String {
        match detail {
            Detail::Quiet if self.answer.verdict == Verdict::Accept => String::new(),
            _ => format!(
                "{}\n\n{}",
                path_text(&self.answer.path, detail),
                verdict_text(self)
            ),
        }
    }
}

/// Without the jumps that the packet comes back from with nothing done, and what it meets there.
fn deciding(packet: &[Met]) -> Vec<&Met> {
    let mut kept = Vec::new();
    // The jumps that it is under, each with its place in `kept` and whether anything has come of it.
    let mut jumps = Vec::<(&Met, usize, bool)>::new();
    let leave = |jumps: &mut Vec<(&Met, usize, bool)>, kept: &mut Vec<_>| {
        if let Some((_, place, false)) = jumps.pop() {
            kept.truncate(place);
        }
    };
    for met in packet {
        let is_under = |jump: &Met| {
            jump.table == met.table && jump.effect.strip_prefix("jump ") == met.chain.as_deref()
        };
        while jumps.last().is_some_and(|(jump, ..)| !is_under(jump)) {
            leave(&mut jumps, &mut kept);
        }
        if met.effect.starts_with("jump ") {
            jumps.push((met, kept.len(), false));
        }
        if !met.certain || !met.effect.starts_with("jump ") && met.effect != "return" {
            jumps
                .iter_mut()
                .for_each(|(.., has_mattered)| *has_mattered = true);
        }
        kept.push(met);
    }
    while !jumps.is_empty() {
        leave(&mut jumps, &mut kept);
    }
    kept
}

/// Packets that meet the same rules are shown together.
fn path_text(path: &[Met], detail: Detail) -> String {
    let mut groups = indexmap::IndexMap::<String, Vec<&str>>::new();
    for packet in path.chunk_by(|a, b| a.packet == b.packet) {
        let shown = if detail == Detail::Verbose {
            packet.iter().collect()
        } else {
            deciding(packet)
        };
        if !shown.is_empty() {
            groups
                .entry(shown.into_iter().map(line).collect())
                .or_default()
                .push(packet[0].packet);
        }
    }
    let shown: Vec<_> = groups
        .iter()
        .map(|(lines, packets)| format!("The {}:{lines}", text::list(packets)))
        .collect();
    if shown.is_empty() {
        "It meets no rule that decides anything.".into()
    } else {
        shown.join("\n")
    }
}

fn line(met: &Met) -> String {
    let effect = if met.certain {
        met.effect.clone()
    } else {
        format!("{}?", met.effect)
    };
    let verb = effect
        .split(' ')
        .next()
        .filter(|verb| *verb == "jump" && met.certain)
        .unwrap_or(&effect);
    format!(
        "\n  {verb:<9} {}{}",
        met.line,
        met.assumption
            .map_or(String::new(), |assumption| format!(" ({assumption})"))
    )
}

fn verdict_text(Traced { question, answer }: &Traced) -> String {
    let server = if answer.server.ip().is_unspecified() {
        format!("port {}", answer.server.port())
    } else {
        answer.server.to_string()
    };
    let connection = format!(
        "{} from {} to {server}",
        numbers::transport_name(question.protocol),
        question.client.ip()
    );
    match answer.verdict {
        Verdict::Accept if answer.has_a_proviso => {
            format!("accept: the rules let {connection} through, but see the notes")
        }
        Verdict::Accept => format!("accept: {connection} works"),
        Verdict::Drop => format!("drop: {connection} gets no answer"),
        Verdict::Reject => format!("reject: {connection} is refused"),
        Verdict::Diverted => format!(
            "diverted: {connection} goes to {}",
            text::list(answer.diverted_to.iter().map(ToString::to_string))
        ),
        Verdict::Unknown => format!(
            "unknown: {connection} depends on what handrail can't decide:\n  {}",
            answer.undecided.join("\n  ")
        ),
    }
}
