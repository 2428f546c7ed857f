//! A command for a device's console, as the journal has it.

use serde::{Deserialize, Serialize};

use crate::core::store::Listings;

/// The record of one command that was meant for a device's console, and of what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Typed {
    pub device_name: String,
    pub device_type: Option<String>,
    /// Without its secrets.
    pub command: String,
    pub outcome: Fate,
    pub warned: bool,
    pub reason: Option<String>,
}

/// How far a console command got, and how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    NotSent,
    Blocked,
    Ran,
    /// The device said that it is not a valid command.
    Rejected,
    TimedOut,
    /// It was broken off at a question.
    Unanswered,
    /// It was sent, and how it ended is not known.
    Lost,
    /// The run has not ended, or was cut off, so it may or may not have been sent.
    Unknown,
}

impl Fate {
    pub fn was_sent(self) -> bool {
        !matches!(self, Self::NotSent | Self::Blocked)
    }
}

/// A device's configuration around a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Configured {
    pub device_name: String,
    #[serde(flatten)]
    pub listings: Listings,
    /// Whether it has changed, with no step to undo that by.
    pub is_for_good: bool,
}
