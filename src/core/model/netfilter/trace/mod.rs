//! Follows a connection through a firewall as the kernel would: packet by packet, hook by hook.
//!
//! A match that can't be decided is a *doubt*, and is followed both ways. One [`Tracer`] shares its
//! doubts between traces, so it can tell that a change makes no difference even where it can't
//! tell what happens.

mod connection;
mod journey;
mod logic;
mod network;
mod outcome;
mod packet;
mod read;
#[cfg(test)]
mod tests;
mod walk;

use std::net::SocketAddr;

use indexmap::IndexMap;

pub use self::connection::{Connection, Phase, solicited_node};
use self::logic::{Condition, Logic};
pub use self::network::{AssumedNetwork, Network, Route};
pub use self::outcome::{Effect, Fate, Hit, Impact, Trace, Verdict};
pub use self::packet::{Tracked, Tuple};

const TOO_COMPLEX: &str = "the rules loop, or branch more than handrail will follow";

/// Traces connections on one host's network, and numbers the doubts that the traces share.
pub struct Tracer<'n> {
    network: &'n dyn Network,
    logic: Logic,
    /// Each doubt's description, by what it is about. Its position is its number.
    doubts: IndexMap<u64, String>,
    /// Whether the elements of sets that have a timeout count as gone.
    pub is_later: bool,
    /// Whether a packet has matched such an element.
    pub has_met_an_expiry: bool,
    /// Whether the connection is made this instant, so that the `recent` lists count as they are.
    pub is_now: bool,
    /// The MAC address that the client's packets come from, if that is known.
    pub clients_mac: Option<u128>,
}

impl<'n> Tracer<'n> {
    pub fn new(network: &'n dyn Network) -> Self {
        Self {
            network,
            logic: Logic::default(),
            doubts: IndexMap::new(),
            is_later: false,
            has_met_an_expiry: false,
            is_now: false,
            clients_mac: None,
        }
    }

    /// Has the traces that follow take the host's network to be so.
    pub fn move_to(&mut self, network: &'n dyn Network) {
        self.network = network;
    }

    /// The verdict on a connection that was meant for `server`, and for `Unknown`, what it hangs
    /// on.
    pub fn verdict(&mut self, trace: &Trace, server: SocketAddr) -> (Verdict, Vec<String>) {
        let works = self.works(trace, |reached| reached == server);
        let works_elsewhere = self.works(trace, |reached| reached != server);
        let lost_elsewhere = trace
            .losses
            .iter()
            .filter(|loss| loss.was_diverted)
            .map(|loss| loss.hit.when);
        let diverted = self.logic.any(lost_elsewhere.chain([works_elsewhere]));
        let is_rejected = trace
            .losses
            .iter()
            .all(|loss| loss.hit.effect == Effect::Lost(Fate::Reject));
        let verdict = match (works, works_elsewhere) {
            _ if self.logic.is_exhausted() => return (Verdict::Unknown, vec![TOO_COMPLEX.into()]),
            (Condition::ALWAYS, _) => Verdict::Accept,
            (Condition::NEVER, Condition::NEVER) if is_rejected => Verdict::Reject,
            (Condition::NEVER, Condition::NEVER) => Verdict::Drop,
            _ if diverted == Condition::ALWAYS => Verdict::Diverted,
            (Condition::NEVER, _) => return (Verdict::Unknown, self.doubts_in(diverted)),
            _ => return (Verdict::Unknown, self.doubts_in(works)),
        };
        (verdict, Vec::new())
    }

    /// Whether the connection surely works, with whichever server; `None` if that can't be told.
    pub fn is_working(&mut self, trace: &Trace) -> Option<bool> {
        self.is_served(trace, |_| true)
    }

    /// The same, with a server that `is_right`.
    pub fn is_served(
        &mut self,
        trace: &Trace,
        is_right: impl Fn(SocketAddr) -> bool,
    ) -> Option<bool> {
        let works = self.works(trace, is_right);
        [false, true]
            .into_iter()
            .find(|&sure| works == sure.into() && !self.logic.is_exhausted())
    }

    /// What going from `before` to `after` does to a connection with a server that `is_right`.
    pub fn impact<'f>(
        &mut self,
        before: &Trace,
        after: &Trace<'f>,
        is_right: impl Fn(SocketAddr) -> bool,
    ) -> Impact<'f> {
        let worked = self.works(before, &is_right);
        let works = self.works(after, &is_right);
        let harm = self.logic.unless(worked, works);
        if self.logic.is_exhausted() {
            return Impact::MayCut(vec![TOO_COMPLEX.into()]);
        }
        if !harm.is_possible() {
            return Impact::Harmless;
        }
        if harm != worked {
            // Name the doubts that the change brings into play, if it brings any.
            let old = self.doubts_in(worked);
            let mut all = self.doubts_in(harm);
            if all.iter().any(|doubt| !old.contains(doubt)) {
                all.retain(|doubt| !old.contains(doubt));
            }
            return Impact::MayCut(all);
        }
        // If it isn't lost, it is sent to the wrong server.
        let diversions = after
            .path
            .iter()
            .filter(|hit| matches!(hit.effect, Effect::Nat(_)));
        let mut suspects = after.losses.iter().map(|loss| &loss.hit).chain(diversions);
        let cause = suspects.find(|hit| self.logic.and(hit.when, harm).is_possible());
        Impact::Cut(cause.copied().unwrap_or(Hit {
            packet: "request",
            from_client: true,
            at: None,
            effect: Effect::Astray("no NAT rule sends it on to the server any more"),
            when: harm,
        }))
    }

    fn works(&mut self, trace: &Trace, is_right: impl Fn(SocketAddr) -> bool) -> Condition {
        self.logic.any(
            trace
                .served_by
                .iter()
                .filter(|&&(server, _)| is_right(server))
                .map(|&(_, when)| when),
        )
    }

    fn doubt(&mut self, about: u64, describe: impl FnOnce() -> String) -> Condition {
        let entry = self.doubts.entry(about);
        let number = entry.index();
        entry.or_insert_with(describe);
        self.logic.doubt(number)
    }

    fn doubts_in(&self, condition: Condition) -> Vec<String> {
        let described: indexmap::IndexSet<_> = self
            .logic
            .doubts_in(condition)
            .into_iter()
            .map(|number| self.doubts[number].clone())
            .collect();
        described.into_iter().collect()
    }
}
