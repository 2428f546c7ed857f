//! The firewall commands that only read: `list`, `save` without a file, and `trace`.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Context, Response, exit_of_check};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text;
use crate::core::host::fs::files;
use crate::core::inspect::trace::{Answer, Question};
use crate::core::model::netfilter::iptables::{Backend, Chain, ChainName, Policy, Table};
use crate::core::model::netfilter::snapshot::{TableKey, TableState};
use crate::core::model::netfilter::trace::{Connection, Verdict};
use crate::core::model::netfilter::{Family, numbers, ports};
use crate::core::ops::firewall::SavedRules;
use crate::core::step::iptables::ChainPath;
use crate::core::view::FirewallManager;

/// Which rules to list.
pub struct ListRequest {
    pub family: Family,
    pub table: Table,
    /// `None` is every chain.
    pub chain: Option<ChainName>,
}

/// The chains of one table.
#[derive(Serialize)]
pub struct Listing {
    pub family: Family,
    /// The back end that this host's `iptables` uses.
    pub backend: Backend,
    pub table: Table,
    pub chains: Vec<ListedChain>,
    /// The tools that filter what comes in. `firewall open` uses the first.
    pub managers: Vec<&'static str>,
    /// All else that filters, unless a chain or a table was asked for.
    pub other_tables: Vec<ListedTable>,
    /// Why `chains` is empty, if nft has written to that table. It is among the others then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

/// One table, whole.
#[derive(Serialize)]
pub struct ListedTable {
    /// With its family, as in `inet firewalld`.
    pub name: String,
    /// The daemon or the program that has made it.
    pub manager: &'static str,
    /// As that program lists it.
    pub rules: String,
}

/// One chain, with its rules in their order.
#[derive(Serialize)]
pub struct ListedChain {
    pub name: String,
    /// Only a built-in chain has one.
    pub policy: Option<Policy>,
    pub rules: Vec<ListedRule>,
}

/// One rule.
#[derive(Serialize)]
pub struct ListedRule {
    /// Its place in the chain, from 1.
    pub number: usize,
    /// Its flags, as iptables writes them.
    pub rule: String,
    /// Only with `--verbose`: what it has matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

impl Response for Listing {
    fn exit(&self) -> Exit {
        self.error.as_ref().map_or(Exit::Done, |error| error.exit)
    }
}

/// Reads one table of the host's own back end, and by default all the others.
pub fn list(context: &Context, request: &ListRequest) -> Result<Listing> {
    let table = request.table;
    context.look(|view| {
        let tool = view.host.default_tool(request.family);
        let is_whole = request.chain.is_none() && table == Table::Filter;
        let own = TableKey::of_iptables(tool, table);
        // Without the rights, iptables' own error says more.
        let mut others = view
            .snapshot()
            .ok()
            .filter(|_| is_whole)
            .unwrap_or_default()
            .0;
        others.retain(|key, state| {
            let is_asked_for = request.family == Family::V4 || key.concerns(Family::V6);
            is_asked_for
                && (*key != own || state.is_native())
                && !state.is_like(&TableState::Absent)
        });
        let (dump, error) = match view.iptables_with(tool, table) {
            Err(_) if !others.is_empty() && !view.has_iptables(tool) => (None, None),
            Err(foreign) if others.contains_key(&own) => (None, Some(foreign)),
            dump => (Some(dump?), None),
        };
        let mut chains = dump
            .as_ref()
            .map(|dump| dump.chains(table))
            .unwrap_or_default();
        if let Some((wanted, dump)) = request.chain.as_ref().zip(dump.as_ref()) {
            chains.retain(|(name, _)| *name == wanted.as_str());
            if chains.is_empty() {
                let chain = wanted.clone();
                let path = ChainPath { tool, table, chain };
                bail!(path.no_such_chain(dump, wanted.as_str(), false));
            }
        }
        let is_counted = context.options.verbose && dump.is_some();
        let counters = is_counted
            .then(|| view.host.read_counters(tool, table))
            .transpose()?
            .unwrap_or_default();
        Ok(Listing {
            family: tool.family,
            backend: tool.backend,
            error,
            table,
            chains: chains
                .into_iter()
                .map(|(name, chain)| listed(name, chain, counters.get(name)))
                .collect(),
            managers: view
                .firewall_tools()
                .into_iter()
                .flatten()
                .map(FirewallManager::name)
                .collect(),
            other_tables: others
                .iter()
                .map(|(key, state)| listed_table(key, state))
                .collect(),
        })
    })
}

fn listed_table(key: &TableKey, state: &TableState) -> ListedTable {
    let program = if state.is_native() {
        "nftables"
    } else {
        "iptables"
    };
    ListedTable {
        name: key.to_string(),
        manager: key.name.daemon().unwrap_or(program),
        rules: state.text().into(),
    }
}

fn listed(name: &str, chain: &Chain, counters: Option<&Vec<(u64, u64)>>) -> ListedChain {
    // They were read apart, so the chain may have changed in between.
    let counters = counters.filter(|all| all.len() == chain.entries.len());
    let rules = chain
        .entries
        .iter()
        .enumerate()
        .map(|(index, entry)| ListedRule {
            number: index + 1,
            rule: entry.rule.to_string(),
            packets: counters.map(|all| all[index].0),
            bytes: counters.map(|all| all[index].1),
        });
    ListedChain {
        name: name.into(),
        policy: chain.policy,
        rules: rules.collect(),
    }
}

/// What `ufw status` prints.
#[derive(Serialize)]
pub struct UfwStatus {
    pub status: String,
}

impl Response for UfwStatus {}

/// `form` is `verbose`, `numbered` or nothing.
pub fn ufw_status(context: &Context, form: &[String]) -> Result<UfwStatus> {
    let form = form.join(" ").to_lowercase();
    if !["", "verbose", "numbered"].contains(&form.as_str()) {
        bail!(
            Problem::invalid(format!("ufw has no status {}", text::quoted(&form)))
                .hint("add verbose, numbered or nothing")
        );
    }
    context.look_here("firewall ufw", |view| {
        view.require_root("reading ufw's status")?;
        let said = view
            .host
            .program("ufw")?
            .output(["status"].into_iter().chain(form.split_whitespace()))?;
        Ok(UfwStatus {
            status: said.trim_end().into(),
        })
    })
}

/// The live rules of one IP version.
#[derive(Serialize)]
pub struct Saved {
    pub family: Family,
    /// In the form that `firewall restore` and `iptables-restore` take.
    pub rules: String,
}

impl Response for Saved {}

/// Reads the live rules. To write them to a file is a change.
pub fn save(context: &Context, family: Family) -> Result<Saved> {
    let saved = context.look(|view| Ok(SavedRules::of(view, family)?))?;
    if let Some(warning) = &saved.left_out {
        context.caller.warning(warning);
    }
    Ok(Saved {
        family,
        rules: saved.text,
    })
}

/// A new connection to follow through the rules. Each port is a number or a service's name.
pub struct TraceRequest {
    /// TCP's or UDP's number.
    pub protocol: u8,
    pub client: IpAddr,
    pub client_port: Option<String>,
    /// `None` is this host, as the client sees it.
    pub server: Option<IpAddr>,
    pub port: String,
    /// Where it comes in. `None` goes by the route to the client.
    pub interface: Option<String>,
    /// A file of rules to use in place of the live ones.
    pub ruleset: Option<PathBuf>,
}

/// What becomes of a connection.
#[derive(Serialize)]
pub struct Traced {
    #[serde(skip)]
    pub question: Question,
    #[serde(flatten)]
    pub answer: Answer,
}

impl Response for Traced {
    fn exit(&self) -> Exit {
        exit_of_check(self.answer.verdict != Verdict::Accept)
    }
}

/// Says whether a connection works, and which rules it meets.
pub fn trace(context: &Context, request: TraceRequest) -> Result<Traced> {
    let services = files::services();
    let transport = numbers::transport_name(request.protocol);
    let client_port = match &request.client_port {
        Some(port) => ports::single(port, transport, &services)?,
        None => Connection::CLIENT_PORT,
    };
    let question = Question {
        protocol: request.protocol,
        client: (request.client, client_port).into(),
        server: request.server,
        port: ports::single(&request.port, transport, &services)?,
        interface: request.interface,
        ruleset: request.ruleset,
    };
    let answer = context.look(|view| question.answer(view))?;
    Ok(Traced { question, answer })
}
