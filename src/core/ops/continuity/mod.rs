//! Keeps a purple-team lab running: lifts the bans that shut the attack machine out altogether.

mod blankets;
mod bridge;
mod events;
mod lift;
mod owners;
mod planner;
mod report;
mod response;
mod survey;
mod targets;
mod way;
mod whitelist;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;

pub use self::events::{Action, Event, Reachability, Wedge};
use self::planner::{LiftBans, Site};
pub use self::report::Report;
pub use self::response::{Request, Response};
use self::targets::{Seen, read_targets};
pub use self::whitelist::Whitelist;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::Host;
pub use crate::core::host::net::docker::Absence;
use crate::core::host::net::target::TargetName;
use crate::core::journal::Status;
use crate::core::pipeline::{Operator, Pipeline};

pub const NAME: &str = "continuity-audit";

/// A request to search some targets for bans on whitelisted addresses, and to lift them.
pub struct Audit {
    pub whitelist: Whitelist,
    pub targets: Vec<TargetName>,
    /// The lab's containers that nobody can reach.
    pub absent: Vec<(TargetName, Absence)>,
    pub deep: bool,
    pub run_folder: Option<PathBuf>,
    /// What the round before has found standing. That is not written again.
    pub known: Vec<Event>,
}

impl Audit {
    /// `progress` is told how many targets have been looked at.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        operator: &mut dyn Operator,
        progress: impl Fn(u64),
    ) -> Result<Report> {
        let mut report = Report::empty(pipeline);
        let mut all = self.look(&self.targets, pipeline, &mut report, &progress);
        drop(progress);
        for seen in &all {
            for table in &seen.unread {
                report.unreadable(
                    &seen.host.name(),
                    Problem::failed(ErrorCode::UnreadTable, table),
                );
            }
        }
        let sites = self.sites(&all);
        if !sites.is_empty() {
            self.lift(&sites, &mut all, pipeline, operator, &mut report)?;
        }
        report.conclude(&all, self);
        let may_write = !pipeline.dry_run && report.operation.status != Status::Declined;
        if let Some(folder) = self.run_folder.as_ref().filter(|_| may_write) {
            let is_new = |event: &&Event| !self.known.iter().any(|it| it.is_like(event));
            let standing = report.standing.iter().filter(is_new);
            let events = Vec::from_iter(report.events.iter().chain(standing).cloned());
            if !events.is_empty() {
                report.errors.extend(events::append(&events, folder).err());
            }
        }
        Ok(report)
    }

    fn look(
        &self,
        targets: &[TargetName],
        pipeline: &Pipeline,
        report: &mut Report,
        progress: &dyn Fn(u64),
    ) -> Vec<Seen> {
        let mut namespaces = HashSet::new();
        let mut all = Vec::new();
        for (name, seen) in targets.iter().zip(read_targets(
            &pipeline.host,
            targets,
            &self.whitelist,
            progress,
        )) {
            match seen {
                Err(problem) => report.unreadable(name, problem),
                // Containers can share a network.
                Ok(seen) => all.extend(namespaces.insert(seen.host.namespace()).then_some(seen)),
            }
        }
        way::follow_gateways(&pipeline.host, &mut all);
        all
    }

    /// The targets and gateways that have something to lift.
    fn sites(&self, all: &[Seen]) -> Vec<Site> {
        let site = |host: &Host, is_a_target| Site {
            place: host.clone(),
            is_a_target,
            passages: Vec::new(),
        };
        let targets = all.iter().map(|seen| {
            (
                seen.host.namespace(),
                (site(&seen.host, true), seen.has_blankets),
            )
        });
        let mut sites = IndexMap::<_, _>::from_iter(targets);
        let stops = all
            .iter()
            .flat_map(|seen| &seen.ways)
            .flat_map(|way| &way.stops);
        for stop in stops.filter(|stop| !stop.barriers.is_empty()) {
            let (site, has_work) = sites
                .entry(stop.host.namespace())
                .or_insert_with(|| (site(&stop.host, false), false));
            site.passages.push(stop.passage.clone());
            *has_work |= self.deep && stop.is_liftable;
        }
        sites
            .into_values()
            .filter_map(|(site, has_work)| has_work.then_some(site))
            .collect()
    }

    /// Brings `all` up to date.
    fn lift(
        &self,
        sites: &[Site],
        all: &mut Vec<Seen>,
        pipeline: &Pipeline,
        operator: &mut dyn Operator,
        report: &mut Report,
    ) -> Result<()> {
        let planner = LiftBans {
            pipeline,
            sites,
            whitelist: &self.whitelist,
            deep: self.deep,
            planned: Default::default(),
        };
        report.operation = pipeline.run(&planner, operator)?;
        report.has_planned = true;
        let planned = planner.planned.take();
        for (name, problem) in planned.unreadable {
            report.unreadable(&name, problem);
        }
        if report.operation.status == Status::Previewed {
            let stops = all
                .iter_mut()
                .flat_map(|seen| &mut seen.ways)
                .flat_map(|way| &mut way.stops);
            for stop in stops {
                let mut foreseen = planned.remaining.iter();
                if let Some((.., left)) = foreseen.find(|(name, passage, _)| {
                    *name == stop.host.name() && *passage == stop.passage
                }) {
                    stop.barriers.clone_from(left);
                }
            }
        } else {
            // What remains is read from the kernel, not foreseen.
            let names = Vec::from_iter(all.iter().map(|seen| seen.host.name()));
            *all = self.look(&names, pipeline, report, &|_| ());
        }
        for lift in planned.lifts {
            report.lifted(lift, all);
        }
        Ok(())
    }
}
