//! Bans an address for Wazuh, or lifts that ban.

use std::net::IpAddr;

use anyhow::Result;
use ipnet::IpNet;
use serde_json::Value;

use super::blankets::input_of;
use super::whitelist::one_address;
use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;
use crate::core::journal::Journal;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::{Rule, Tool};
use crate::core::pipeline::{Plan, Planner, Reach};
use crate::core::step::iptables::{ChainRule, Edit, Position};

/// Tells these bans from an admin's own.
const COMMENT: &str = "handrail-active-response";

/// What a message from Wazuh asks for: to ban an address, or to lift its ban.
#[derive(Debug, PartialEq)]
pub struct Request {
    pub is_add: bool,
    pub address: IpAddr,
}

impl Request {
    pub fn parse(line: &str) -> Result<Self, Problem> {
        let refuse = |cause: String| {
            Problem::invalid(cause).hint(
                "send one line of JSON, with \"command\", and source.ip or \
                    parameters.alert.data.srcip",
            )
        };
        let message: Value = serde_json::from_str(line.trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("the request is not JSON: {error}")))?;
        let is_add = match message["command"]
            .as_str()
            .map(|command| command.trim().to_ascii_lowercase())
            .as_deref()
        {
            Some("add" | "enable") => true,
            Some("delete" | "disable") => false,
            _ => {
                return Err(refuse(
                    "the request's command is not add, delete, enable or disable".into(),
                ));
            }
        };
        // In the order that Wazuh 4's own script looks, and then where Wazuh 5 has it.
        let data = &message["parameters"]["alert"]["data"];
        let places = [
            &data["win"]["eventdata"]["ipAddress"],
            &data["win"]["eventdata"]["destinationIp"],
            &data["srcip"],
            &message["source"]["ip"],
        ];
        let given = places
            .into_iter()
            .find_map(|place| place.as_str())
            .ok_or_else(|| refuse("the request has no srcip or source.ip".into()))?;
        let address = one_address(given.trim()).ok_or_else(|| {
            refuse(format!(
                "{} is not one address",
                quoted(&given.chars().take(80).collect::<String>())
            ))
        })?;
        Ok(Self { is_add, address })
    }
}

/// The planner that answers Wazuh's request, and spares an address on the whitelist.
pub struct Response {
    pub request: Request,
    pub is_whitelisted: bool,
}

impl Planner for Response {
    fn name(&self) -> &'static str {
        "active-response"
    }

    fn reach(&self) -> Reach {
        Reach::AnyTarget
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let Request { is_add, address } = self.request;
        if self.is_whitelisted {
            plan.note(format!("{address} is whitelisted, so its ban is skipped"));
            return Ok(());
        }
        plan.ignores_unsettled_changes = true;
        let rule = Rule::from_iter([
            "-s",
            &IpNet::from(address).to_string(),
            "-m",
            "comment",
            "--comment",
            COMMENT,
            "-j",
            "DROP",
        ]);
        let mut present = Vec::new();
        for at in Tool::all_for(Family::of(address)).map(input_of) {
            let dump = plan.view().iptables_in_use(at.tool)?;
            let entries = dump
                .chain(at.table, at.chain.as_str())
                .into_iter()
                .flat_map(|chain| &chain.entries);
            present.extend(
                entries
                    .filter(|entry| entry.rule == rule)
                    .map(|entry| at.deleting(entry, None)),
            );
        }
        match (is_add, present.is_empty()) {
            (true, false) => plan.note(format!("{address} is already banned")),
            (false, true) => plan.note(format!("no ban of {address} is active-response's")),
            (false, false) => present
                .into_iter()
                .rev()
                .try_for_each(|deletion| plan.push(deletion).map(drop))?,
            (true, true) => {
                let at = input_of(plan.view().default_tool(Family::of(address)));
                plan.push(at.step(Edit::Insert {
                    rule: ChainRule::from(rule),
                    position: Position::First,
                }))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_alert_gives_its_address_in_the_events_data() {
        for field in ["ipAddress", "destinationIp"] {
            let data = serde_json::json!({ "win": { "eventdata": { field: "10.0.0.7" } } });
            let message = serde_json::json!({
                "command": "add",
                "parameters": { "alert": { "data": data } },
            });
            assert_eq!(
                Request::parse(&message.to_string()).map(|request| request.address),
                Ok([10, 0, 0, 7].into())
            );
        }
    }

    #[test]
    fn anything_but_one_literal_address_is_refused() {
        let request = |srcip: Value| {
            let message = serde_json::json!({
                "command": "add",
                "parameters": { "alert": { "data": { "srcip": srcip } } },
            });
            Request::parse(&message.to_string())
        };
        assert_eq!(
            request("::ffff:10.0.0.1".into()),
            Ok(Request {
                is_add: true,
                address: [10, 0, 0, 1].into()
            })
        );
        for bad in [
            "",
            "0.0.0.0",
            "10.0.0.0/8",
            "10.0.0.1/32",
            "10.0.0.1,10.0.0.2",
            "kali",
            "10.0.0.1 -j ACCEPT",
            "-F",
            "fe80::1%eth0",
        ] {
            assert!(request(bad.into()).is_err(), "{bad}");
        }
        assert!(
            request(7.into()).is_err()
                && Request::parse("[]").is_err()
                && Request::parse("").is_err()
        );
    }
}
