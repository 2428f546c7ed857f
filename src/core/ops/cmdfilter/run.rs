//! Sends a request's commands to their devices, side by side.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;

use super::request::{Entry, MOST_DEVICES};
use super::sending::Sending;
use super::{Inventory, Item, Job, Request, Rules};
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, printable, quoted};
use crate::core::console::Router;
use crate::core::host::Host;
use crate::core::host::system::signals::Stop;
use crate::core::journal::{
    Attempt, Configured, Event, Fate, Journal, Outcome, Status, StepRecord,
};
use crate::core::model::cmdfilter::{Action, DeviceType};
use crate::core::pipeline::{Task, TaskSummary};
use crate::core::step::Step;
use crate::core::step::router::RouterStep;
use crate::core::store::{ContentStore, Listings, StateFolder};
use crate::core::view::View;

const AT_ONCE: usize = 64;

/// The task that sends each device those of its commands that the filter lets through.
pub struct Run {
    pub jobs: Vec<Job>,
    sending: Sending,
    configured: Vec<Configured>,
    steps: Vec<StepRecord>,
}

impl Run {
    pub fn plan(
        request: Request,
        inventory: &Inventory,
        usual_type: Option<DeviceType>,
        rules: Rules,
        timeout: Duration,
        stop: Stop,
    ) -> Result<Self, Problem> {
        let mut jobs = Vec::new();
        for entry in request.device_configs {
            for device_name in inventory.matching(&entry.device_name) {
                let entry = Entry {
                    device_name,
                    ..entry.clone()
                };
                jobs.push(Job::plan(entry, inventory, usual_type, &rules)?);
            }
            if jobs.len() > MOST_DEVICES {
                let message = format!(
                    "with its wildcards, the request is over the limit of {MOST_DEVICES} entries"
                );
                return Err(Problem::invalid(message).hint("split it into several"));
            }
        }
        Ok(Self {
            jobs,
            sending: Sending {
                rules: Mutex::new(rules),
                timeout,
                stop,
            },
            configured: Vec::new(),
            steps: Vec::new(),
        })
    }

    /// Stores each device's configuration, and makes a step of what has changed on an FRR router.
    fn keep_listings(&mut self, content_store: &ContentStore) -> Result<(), Problem> {
        let view = View::of(&Host::local(), content_store);
        for job in &mut self.jobs {
            let (Some([before, after]), Some(address)) = (&job.listings, job.address.clone())
            else {
                continue;
            };
            let has_an_undo = job.has_an_undo();
            let listings = Listings::keep([before, after], [has_an_undo, false], content_store);
            let name = job.device.name.clone().unwrap_or_default();
            job.diff = listings.diff(&name, content_store);
            self.configured.push(Configured {
                device_name: name.clone(),
                listings: listings.clone(),
                is_for_good: job.diff.is_some() && !has_an_undo,
            });
            if has_an_undo && job.diff.is_some() && !job.is_taken_back {
                let step = Step::Router(RouterStep {
                    router: Router { name, address },
                    listings,
                });
                self.steps.push(StepRecord {
                    starts_group: true,
                    ..StepRecord::new(step, Outcome::Applied, &view)
                });
            }
        }
        content_store.start_saving();
        content_store.require_durable()
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.jobs.iter().flat_map(|job| &job.items)
    }

    pub fn has_blocked(&self) -> bool {
        self.items().any(Item::is_blocked)
    }

    fn devices(&self) -> String {
        if self.jobs.len() > 3 {
            text::count(self.jobs.len(), "device")
        } else {
            text::list(self.jobs.iter().map(|job| printable(&job.name)))
        }
    }

    fn summary(&self) -> String {
        let some = |label: &str, is_one: &dyn Fn(&Item) -> bool| {
            let mut found = self.items().filter(|item| is_one(item));
            let first: String = found.next()?.shown.chars().take(40).collect();
            let more = Some(found.count())
                .filter(|&count| count > 0)
                .map(|count| format!(" and {count} more"));
            Some(format!(
                "{label} {}{}",
                quoted(&first),
                more.unwrap_or_default()
            ))
        };
        let devices = self.devices();
        let parts = [
            Some(format!(
                "{devices}: sent {} of {}",
                self.items().filter(|item| item.fate.was_sent()).count(),
                self.items().count()
            )),
            some("blocked", &Item::is_blocked),
            some("warned of", &|item| item.verdict.action == Action::Warn),
            some("timed out on", &|item| item.fate == Fate::TimedOut),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

impl Task for Run {
    fn name(&self) -> &'static str {
        "cmdfilter run"
    }

    fn look(&mut self, _: &Journal, _: &StateFolder) -> Result<TaskSummary> {
        Ok(TaskSummary {
            has_work: self.jobs.iter().any(|job| job.address.is_some()),
            summary: self.summary(),
            warnings: Vec::new(),
        })
    }

    fn work(&mut self, _: &mut Journal, state: &StateFolder) -> Result<()> {
        self.sending.stop.defer_signals();
        // The jobs for one console take turns, in the request's order.
        let mut by_console = IndexMap::<_, Vec<_>>::new();
        self.jobs
            .iter_mut()
            .for_each(|job| by_console.entry(job.address.clone()).or_default().push(job));
        let workers = by_console.len().min(AT_ONCE);
        let queue = Mutex::new(by_console.into_values());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        std::thread::scope(|scope| {
            for _ in 0..workers {
                scope.spawn(|| {
                    std::iter::from_fn(next)
                        .flatten()
                        .for_each(|job| self.sending.send(job))
                });
            }
        });
        Ok(self.keep_listings(&state.content_store())?)
    }

    fn asks(&self) -> bool {
        self.jobs.iter().any(Job::may_change_the_device)
    }

    fn takes_a_turn(&self) -> bool {
        false
    }

    fn announce(&self, attempt: &mut Attempt) {
        let mut to_send = 0;
        for job in &self.jobs {
            for mut typed in job.records() {
                if job.address.is_some() && typed.outcome == Fate::NotSent {
                    typed.outcome = Fate::Unknown;
                    to_send += 1;
                }
                attempt.commands.push(typed);
            }
        }
        let commands = text::count(to_send, "command");
        attempt.notes = vec![format!("{}: send {commands}", self.devices())];
    }

    fn conclude(&self, attempt: &mut Attempt, ending: Event) -> Event {
        attempt.commands = self.jobs.iter().flat_map(Job::records).collect();
        attempt.notes = vec![self.summary()];
        attempt.configured.clone_from(&self.configured);
        attempt.steps.clone_from(&self.steps);
        let failure = self
            .jobs
            .iter()
            .find_map(|job| Some(job.error.clone()?.within(printable(&job.name))));
        let lasting = self.jobs.iter().filter(|job| !job.is_taken_back);
        let has_sent = lasting
            .flat_map(|job| &job.items)
            .any(|item| item.fate.was_sent());
        match ending {
            Event::Ended {
                status: Status::Declined,
                ..
            } => ending,
            _ if failure.is_some() => Event::ended(
                if has_sent {
                    Status::Partial
                } else {
                    Status::Failed
                },
                failure,
            ),
            _ if self.has_blocked() && !has_sent => Event::ended(Status::Blocked, None),
            _ => ending,
        }
    }
}
