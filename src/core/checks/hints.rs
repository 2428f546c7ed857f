//! The command that lets a client in again, and nobody who wasn't let in before.

use indexmap::IndexSet;

use super::vantage;
use crate::core::model::netfilter::numbers::transport_name;
use crate::core::model::netfilter::opening::{network_text, networks_of};
use crate::core::model::netfilter::ruleset::{Field, Rule, Side, Span, address_value};
use crate::core::model::netfilter::trace::{Connection, Phase, Tracer};
use crate::core::view::View;

/// More would make no hint. The client's own comes first.
const MOST_SOURCES: usize = 16;

/// `connection` is how the client gets in to the host of `view`.
pub fn open(port: u16, connection: &Connection, view: &View) -> String {
    let from = sources(connection, view).map(|all| format!(" --from {all}"));
    let protocol = transport_name(connection.protocol);
    format!(
        "handrail firewall open {port}/{protocol}{}",
        from.unwrap_or_default()
    )
}

/// Those that the rules let in as they do `connection`, with commas between. `None` for everyone.
pub fn sources(connection: &Connection, view: &View) -> Option<String> {
    let family = connection.family();
    let firewall = view.firewall(family).ok()?;
    let network = view.network();
    let client = connection.tuple.source.ip();
    let own = Connection {
        phase: Phase::New,
        ..connection.clone()
    };
    let port = Span::only(own.tuple.destination.port());
    let rules = || firewall.iter().flat_map(|table| table.rules());
    let named = Vec::from_iter(rules().filter_map(|rule| rule.sources(family)).flatten());
    let stranger = vantage::far_away(family, &network, &named)?.client;
    let mut tracer = Tracer::new(&network);
    let strangers = Connection::from_client(own.protocol, stranger, own.tuple.destination);
    let trace = tracer.trace(&firewall, &strangers);
    if tracer.is_working(&trace) == Some(true) {
        return None;
    }
    let trace = tracer.trace(&firewall, &own);
    let met = trace
        .deciding_rules()
        .filter_map(|hit| hit.rule()?.sources(family));
    let has_client = |spans: &Vec<Span>| {
        spans
            .iter()
            .any(|it| it.covers(Span::only(address_value(client))))
    };
    let mut spans = IndexSet::<_>::from_iter(met.filter(has_client).last().unwrap_or_default());
    let is_for_the_port = |rule: &&Rule| {
        rule.accepts()
            && rule
                .spans_of(Field::Port(Side::Destination), family)
                .contains(&port)
    };
    spans.extend(
        rules()
            .filter(is_for_the_port)
            .filter_map(|rule| rule.sources(family))
            .flatten(),
    );
    let mut networks = Vec::from_iter(spans.into_iter().flat_map(|span| networks_of(span, family)));
    // It comes in by its interface, or by something else that no source stands for.
    if !networks.iter().any(|net| net.contains(&client)) {
        networks.push(client.into());
    }
    networks.sort_by_key(|net| !net.contains(&client));
    Some(Vec::from_iter(networks.into_iter().take(MOST_SOURCES).map(network_text)).join(","))
}
