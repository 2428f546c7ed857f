//! Has whatever keeps a ban on one address lift it, or make it again.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::iptables::{ChainPath, ChainRule, Edit, Position};
use super::{Assessment, Description, Kind, Step, require_in_effect};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::{Rule, Table};
use crate::core::view::{Keeper, Resource, View};

/// A step for a ban that is not just a rule, such as one of fail2ban's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BanStep {
    keeper: Keeper,
    address: IpAddr,
    bans: bool,
    /// What would lift it without its keeper. They serve only to foresee what the keeper does.
    #[serde(skip)]
    foreseen: Vec<Step>,
}

impl BanStep {
    pub fn lifting(address: IpAddr, keeper: Keeper, foreseen: Vec<Step>) -> Step {
        Step::Ban(Self {
            keeper,
            address,
            bans: false,
            foreseen,
        })
    }

    /// What a keeper will do isn't known, so the checks are shown the worst.
    fn worst_case(&self, view: &View) -> Step {
        let at = ChainPath {
            tool: view.default_tool(Family::of(self.address)),
            table: Table::Raw,
            chain: "PREROUTING".parse().expect("it is a chain's name"),
        };
        let source = IpNet::from(self.address).to_string();
        let comment = format!("stands for {}", self.keeper);
        let rule = Rule::from_iter([
            "-s",
            &source,
            "-m",
            "comment",
            "--comment",
            &comment,
            "-j",
            "DROP",
        ]);
        at.step(Edit::Insert {
            rule: ChainRule::from(rule),
            position: Position::First,
        })
    }
}

impl Kind for BanStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::Firewall]
    }

    fn describe(&self, view: &View) -> Description {
        let Self {
            keeper,
            address,
            bans,
            ..
        } = self;
        let ban = Some(format!("a ban on {address}"));
        Description {
            summary: if *bans {
                format!("ban {address} again in {keeper}")
            } else {
                format!("lift the ban on {address} in {keeper}")
            },
            command: keeper.command(*address, *bans, &view.host),
            target: keeper.to_string(),
            before: ban.clone().filter(|_| !bans),
            after: ban.filter(|_| *bans),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![Step::Ban(Self {
            bans: !self.bans,
            foreseen: Vec::new(),
            ..self.clone()
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        let Self {
            keeper, address, ..
        } = self;
        match view.holds_ban(keeper, *address) {
            Ok(holds) if holds != self.bans => Assessment::Needed(Step::Ban(self.clone())),
            Ok(true) => Assessment::InEffect(format!("{address} is already banned in {keeper}")),
            Ok(false) => Assessment::InEffect(format!("{address} is not banned in {keeper}")),
            Err(problem) if problem.code == ErrorCode::NotFound => Assessment::Gone(problem),
            Err(problem) => Assessment::Unseen(problem),
        }
    }

    fn predict(&self, view: &mut View) {
        view.predict_ban(&self.keeper, self.address, self.bans);
        let ban = self.bans.then(|| self.worst_case(view));
        for step in self.foreseen.iter().chain(&ban) {
            if let Assessment::Needed(step) = step.assess(view) {
                step.predict(view);
            }
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        self.keeper.set(self.address, self.bans, &view.host)
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        require_in_effect(Step::Ban(self.clone()), after)
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let holds = |view: &View| view.holds_ban(&self.keeper, self.address);
        Ok((holds(before)? != holds(after)?).then(|| Step::Ban(self.clone())))
    }

    fn touches_firewall(&self, family: Family) -> bool {
        family == Family::of(self.address)
    }
}
