//! Looks at all targets side by side, and waits for none longer than its time.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::mpsc;
use std::time::Instant;

use indexmap::IndexSet;

use super::way::Way;
use super::{Whitelist, blankets};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::Host;
use crate::core::host::net::target::TargetName;
use crate::core::host::system::program::TARGETS_TIME_LIMIT;
use crate::core::store::ContentStore;
use crate::core::view::View;

const AT_ONCE: usize = 16;

/// What a look at one target found, before anything is planned for it.
pub struct Seen {
    pub host: Host,
    pub addresses: Vec<IpAddr>,
    pub has_blankets: bool,
    /// One for each source.
    pub ways: Vec<Way>,
    /// The tables that could not be read, and so may hold more.
    pub unread: IndexSet<String>,
}

impl Seen {
    fn of(view: &View, whitelist: &Whitelist) -> Result<Self, Problem> {
        let mut unread = IndexSet::new();
        for family in whitelist.families() {
            unread.extend(view.firewall(family)?.iter().filter_map(|table| {
                Some(format!(
                    "the table {} can't be read: {}",
                    table.label,
                    table.why_unread()?
                ))
            }));
        }
        let ways = whitelist
            .addresses
            .iter()
            .map(|&source| Way::into_target(source, view));
        let network = (!view.is_behind_exec()).then(|| view.network());
        Ok(Self {
            host: view.host.clone(),
            has_blankets: !blankets::blankets(view, whitelist)?.is_empty(),
            ways: ways.collect::<Result<_, _>>()?,
            addresses: network
                .iter()
                .flat_map(|it| it.addresses())
                .map(|own| own.net.addr())
                .collect(),
            unread,
        })
    }
}

/// In the order of `targets`. `progress` is told how many are done.
pub fn read_targets(
    local: &Host,
    targets: &[TargetName],
    whitelist: &Whitelist,
    progress: &dyn Fn(u64),
) -> Vec<Result<Seen, Problem>> {
    let (sender, finished) = mpsc::channel();
    let mut waiting = targets.iter().enumerate();
    let mut deadlines = BTreeMap::new();
    let mut results = BTreeMap::new();
    loop {
        for (index, name) in waiting.by_ref().take(AT_ONCE - deadlines.len()) {
            let local = local.clone();
            let name = name.clone();
            let whitelist = whitelist.clone();
            let sender = sender.clone();
            // Not scoped: one that hangs has to be left behind. One that can't start counts as
            // hung.
            let _ = std::thread::Builder::new().spawn(move || {
                let seen = local.reach(&name).and_then(|host| {
                    host.within(|| Seen::of(&View::of(&host, &ContentStore::unused()), &whitelist))?
                });
                drop(sender.send((index, seen)));
            });
            deadlines.insert(index, Instant::now() + TARGETS_TIME_LIMIT);
        }
        let Some((&oldest, &deadline)) = deadlines.first_key_value() else {
            return results.into_values().collect();
        };
        let (index, result) = finished
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .unwrap_or_else(|_| {
                (
                    oldest,
                    Err(Problem::failed(
                        ErrorCode::TargetHung,
                        format!("it didn't answer within {} s", TARGETS_TIME_LIMIT.as_secs()),
                    )),
                )
            });
        if deadlines.remove(&index).is_some() {
            results.insert(index, result);
            progress(results.len() as u64);
        }
    }
}
