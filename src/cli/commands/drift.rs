//! `handrail drift`

use clap::Args;

use crate::cli::request::Request;
use crate::cli::ui::words::local_time;
use crate::cli::ui::{Output, Render};
use crate::core::api::drift;
use crate::core::base::text::{self, printable};

const MOST_LINES: usize = 10;

/// Say which kept changes no longer hold
#[derive(Args)]
#[command(
    after_help = "Exits 3 if any doesn't.\n\nExamples:\n  sudo handrail drift\n  \
        sudo handrail schedule create drift --every daily -- drift"
)]
pub struct Drift;

impl Drift {
    pub fn request(self) -> Request {
        Request::call(drift::find)
    }
}

impl Render for drift::Drift {
    fn remarks_before(&self, out: &Output) {
        out.advice(&[], &self.unchecked);
    }

    fn text(&self) -> String {
        let kept = text::count(self.checked, "kept change");
        if self.drifted.is_empty() {
            let extent = if self.unchecked.is_empty() {
                ""
            } else {
                ", as far as could be seen"
            };
            return format!("No drift in {kept}{extent}.");
        }
        let each = self.drifted.iter().map(|it| {
            let id = it.operation_id.split('-').next().unwrap_or_default();
            let reboot = if it.rebooted {
                ", before the last boot"
            } else {
                ""
            };
            let lost = Vec::from_iter(it.lost.iter().map(|loss| printable(loss))).join("\n");
            let lost = text::first_lines(&lost, MOST_LINES).replace('\n', "\n  ");
            format!(
                "{id}  {} ({}, {}{reboot})\n  {lost}\n",
                printable(&it.asked),
                it.user,
                local_time(it.timestamp)
            )
        });
        format!(
            "{}\nDrift in {} of {kept}. Make a change again, or let it go with: handrail rollback operation ID",
            String::from_iter(each),
            self.drifted.len()
        )
    }
}
