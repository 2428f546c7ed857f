//! A source's whole way to a target: the target itself, and the gateways that can be seen from here.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, SocketAddr};

use super::survey::{Hop, Passage, Survey};
use super::targets::Seen;
use crate::core::base::problem::Problem;
use crate::core::host::Host;
use crate::core::model::netfilter::numbers::{TCP, UDP};
use crate::core::model::netfilter::trace::{Network, Route};
use crate::core::model::netfilter::wedge::Reach;
use crate::core::store::ContentStore;
use crate::core::view::View;

/// What one host on the way does to the source.
pub struct Stop {
    pub host: Host,
    pub passage: Passage,
    /// Its part of a wedge.
    pub barriers: Vec<String>,
    pub is_liftable: bool,
    pub doubts: Vec<String>,
}

/// One source's way to one target.
pub struct Way {
    pub source: IpAddr,
    /// The target's address, as the source sees it.
    address: IpAddr,
    next: Option<Hop>,
    /// The target first.
    pub stops: Vec<Stop>,
    /// By protocol and address.
    pub services: BTreeMap<(u8, SocketAddr), Reach>,
}

impl Stop {
    fn of(survey: &Survey, view: &View) -> Self {
        Self {
            host: view.host.clone(),
            passage: survey.passage.clone(),
            barriers: survey.barriers.iter().map(|it| survey.text(it)).collect(),
            is_liftable: survey.barriers.iter().any(|it| survey.is_liftable(it)),
            doubts: survey.doubts(),
        }
    }

    /// Says which gateway `text` is about.
    pub fn placed(&self, text: &str) -> String {
        match self.passage.onward {
            Some(_) => format!("on {}, {text}", self.host.name()),
            None => text.into(),
        }
    }
}

impl Way {
    pub fn into_target(source: IpAddr, view: &View) -> Result<Self, Problem> {
        let survey = Survey::of(
            view,
            &Passage {
                source,
                onward: None,
                bridge: None,
            },
        )?;
        let is_here = view.network().route(source, None, 0) == Route::Local;
        let mut services = BTreeMap::new();
        for protocol in [TCP, UDP].into_iter().filter(|_| !is_here) {
            for socket in view.listeners(protocol).unwrap_or_default() {
                let bound = socket.local.ip();
                let address = if socket.serves(survey.own) {
                    survey.own
                } else {
                    bound
                };
                let is_for_others = !bound.is_loopback()
                    && !bound.is_multicast()
                    && address.is_ipv4() == source.is_ipv4();
                let service = SocketAddr::new(address, socket.local.port());
                if is_for_others {
                    let reach = || {
                        survey
                            .reach(protocol, service)
                            .and(|| survey.welcome(&socket, view))
                    };
                    services.entry((protocol, service)).or_insert_with(reach);
                }
            }
        }
        Ok(Self {
            source,
            address: survey.own,
            next: survey.hop,
            stops: vec![Stop::of(&survey, view)],
            services,
        })
    }

    /// Adds the gateway that `view` shows, unless the source is that host itself.
    fn pass(&mut self, view: &View, bridge: Option<String>) -> Result<(), Problem> {
        if view.network().route(self.source, None, 0) == Route::Local {
            return Ok(());
        }
        let passage = Passage {
            source: self.source,
            onward: Some(self.address),
            bridge,
        };
        let survey = Survey::of(view, &passage)?;
        let stop = Stop::of(&survey, view);
        for (&(protocol, service), reach) in &mut self.services {
            *reach = reach.clone().and(|| match survey.reach(protocol, service) {
                Reach::Yes => Reach::Yes,
                Reach::Unknown(why) => Reach::Unknown(stop.placed(&why)),
                Reach::No(why) => Reach::No(stop.placed(&why)),
            });
        }
        self.next = survey.hop;
        self.stops.push(stop);
        Ok(())
    }

    fn doubt(&mut self, doubt: String) {
        for reach in self.services.values_mut() {
            *reach = reach.clone().and(|| Reach::Unknown(doubt.clone()));
        }
        self.stops[0].doubts.push(doubt);
    }
}

/// Follows each way back towards its source, for as long as it leads through `local` or a target.
pub fn follow_gateways(local: &Host, all: &mut [Seen]) {
    let content_store = ContentStore::unused();
    let here = View::of(local, &content_store);
    let mut owners = HashMap::<_, Vec<_>>::new();
    for own in here.network().addresses() {
        owners.entry(own.net.addr()).or_default().push(here.clone());
    }
    for seen in all.iter().filter(|seen| seen.host.target().is_some()) {
        let view = View::of(&seen.host, &content_store);
        for &address in &seen.addresses {
            owners.entry(address).or_default().push(view.clone());
        }
    }
    for way in all.iter_mut().flat_map(|seen| &mut seen.ways) {
        while let Some(hop) = way.next.take() {
            let is_new = |view: &&View| {
                way.stops
                    .iter()
                    .all(|stop| stop.host.namespace() != view.host.namespace())
            };
            let leads_there = |view: &&View| {
                let route = view.within(|| view.network().route(way.address, None, 0));
                matches!(route, Ok(Route::Via(_)))
            };
            let gateway = match hop {
                Hop::Gateway(address) => owners
                    .get(&address)
                    .into_iter()
                    .flatten()
                    .filter(is_new)
                    .find(leads_there)
                    .map(|view| (view, None)),
                Hop::Cable(cable) => Some(&here)
                    .filter(is_new)
                    .zip(here.network().bridge_at(cable).map(Some)),
            };
            if let Some((view, bridge)) = gateway
                && let Err(problem) = view.within(|| way.pass(view, bridge)).flatten()
            {
                way.doubt(format!("the gateway {}: {problem}", view.target_name()));
            }
        }
    }
}
