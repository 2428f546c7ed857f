//! `active-response`: stands in for Wazuh's firewall-drop, and spares a whitelist.

use std::net::IpAddr;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use super::continuity::whitelist_path;
use super::{Change, Context};
use crate::core::base::findings::Force;
use crate::core::base::problem::{Exit, Problem};
use crate::core::ops::continuity::{Request, Response, Whitelist};
use crate::core::pipeline::Silent;

/// One call from Wazuh.
pub struct Call<'c> {
    /// Its request: one line of JSON.
    pub message: &'c str,
    /// The name that it ran handrail by.
    pub program: &'c str,
    /// The addresses that are never banned. `None` is the config's file, else Wazuh's.
    pub whitelist: Option<&'c Path>,
}

/// Wazuh's `check_keys` message, from which it learns what to send a `delete` for later.
#[derive(Serialize)]
pub struct CheckKeys<'c> {
    version: u32,
    origin: Origin<'c>,
    command: &'static str,
    parameters: Keys,
}

#[derive(Serialize)]
struct Origin<'c> {
    name: &'c str,
    module: &'static str,
}

#[derive(Serialize)]
struct Keys {
    keys: [IpAddr; 1],
}

/// How the ban, or its removal, ended.
#[derive(Serialize)]
pub struct Responded(pub Change);

impl super::Response for Responded {
    fn exit(&self) -> Exit {
        super::change::exit_for(self.0.status)
    }
}

/// Bans an address or lifts its ban, and never prompts. `None` if Wazuh calls it off.
///
/// `ask_wazuh` sends a message, and gives the line that comes back, or nothing.
pub fn respond(
    context: &Context,
    call: &Call,
    ask_wazuh: impl FnOnce(&CheckKeys) -> String,
) -> Result<Option<Responded>> {
    let request = Request::parse(call.message)?;
    let address = request.address;
    let mut is_whitelisted = false;
    if request.is_add {
        let whitelist = Whitelist::read(&whitelist_path(context, call.whitelist)?)?;
        is_whitelisted = whitelist.addresses.contains(&address);
        if !is_whitelisted && !may_go_on(&ask_wazuh(&check_keys(call.program, address)))? {
            let note = format!("Wazuh already has a ban of {address} running");
            context.caller.note(&note);
            return Ok(None);
        }
    }

    let mut pipeline = context.pipeline()?;
    pipeline.yes = true;
    if !request.is_add {
        pipeline.force = Force::Everything;
    }
    let planner = Response {
        request,
        is_whitelisted,
    };
    let operation = pipeline.run(&planner, &mut Silent)?;
    Ok(Some(Responded(Change(operation))))
}

fn check_keys(program: &str, address: IpAddr) -> CheckKeys<'_> {
    CheckKeys {
        version: 1,
        origin: Origin {
            name: program,
            module: "active-response",
        },
        command: "check_keys",
        parameters: Keys { keys: [address] },
    }
}

fn may_go_on(answer: &str) -> Result<bool> {
    match serde_json::from_str::<Value>(answer).unwrap_or_default()["command"].as_str() {
        Some("abort") => Ok(false),
        Some("continue") => Ok(true),
        _ if answer.trim().is_empty() => Ok(true),
        _ => bail!(
            Problem::invalid("the answer to check_keys is neither continue nor abort")
                .hint("send one request for each run")
        ),
    }
}
