//! Reads a device's configuration, and brings FRR's to a wanted state.

use serde::{Deserialize, Serialize};

use super::dialect::is_a_heading;
use super::modes::failure;
use super::{Address, Console, Ending};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::secrets::masked;
use crate::core::base::text;
use crate::core::host::system::signals::Stop;
use crate::core::model::cmdfilter::DeviceType;
use crate::core::model::frr::{Configuration, Order};

/// To remove one line may take others with it, which the next round puts back.
const MOST_ROUNDS: usize = 4;

/// An FRR router, and where its console is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Router {
    pub name: String,
    pub address: Address,
}

impl Router {
    pub fn console(&self) -> Result<Console, Problem> {
        Console::open(
            &self.address,
            &self.name,
            Some(DeviceType::Frr),
            &Stop::never(),
        )
        .map_err(|problem| problem.within(text::printable(&self.name)))
    }
}

impl Console {
    /// What is in effect, without the lines that differ from one listing to the next.
    pub fn configuration(&mut self) -> Result<String, Problem> {
        let command = self.dialect.show.unwrap_or_default();
        let reply = self.order(command, None)?;
        if reply.is_truncated {
            return Err(Problem::failed(
                ErrorCode::Failed,
                "it is over the limit of 1 MiB",
            ));
        } else if reply.ending != Ending::Finished || reply.lines.is_empty() {
            return Err(failure(command, "list the configuration", &reply.lines));
        }
        let lines = reply
            .lines
            .iter()
            .filter(|line| !line.is_empty() && !is_a_heading(line));
        Ok(lines.map(|line| format!("{line}\n")).collect())
    }

    /// FRR's answers don't count here: only the configuration that is read back does.
    pub fn restore(&mut self, wanted: &Configuration) -> Result<(), Problem> {
        let mut left = Vec::new();
        for round in 0..=MOST_ROUNDS {
            left = Configuration::parse(&self.configuration()?).orders_for(wanted, round > 0);
            if left.is_empty() {
                return Ok(());
            } else if round < MOST_ROUNDS {
                self.give(&left)?;
            }
        }
        let lines = left
            .iter()
            .map(|order| text::quoted(&masked(&order.to_string())));
        let message = format!("FRR doesn't take {}", text::few(lines, 3));
        Err(Problem::failed(ErrorCode::VerificationFailed, message)
            .hint("finish it at its console"))
    }

    fn give(&mut self, orders: &[Order]) -> Result<(), Problem> {
        let mut place = None;
        for order in orders {
            // FRR tries an unknown line in each outer block, and stays where that worked.
            if place != Some((&order.block, self.terminal.prompt.clone())) {
                self.back_out()?;
                self.enter_configuration()?;
                let mut is_there = true;
                for heading in &order.block {
                    let outer = self.terminal.prompt.clone();
                    self.order(heading, None)?;
                    is_there &= self.terminal.prompt != outer;
                }
                place = is_there.then(|| (&order.block, self.terminal.prompt.clone()));
            }
            for line in order.spellings().filter(|_| place.is_some()) {
                let ending = self.order(&line, None)?.ending;
                if !matches!(ending, Ending::Rejected(why) if why.contains("Unknown command")) {
                    break;
                }
            }
        }
        self.back_out()
    }
}
