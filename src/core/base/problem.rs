//! Errors as a user meets them: a stable code, the cause, and the way out.

use std::fmt;

use serde::{Deserialize, Serialize};

pub use crate::core::base::error_code::ErrorCode;

/// The exit codes that scripts rely on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    #[default]
    Failed = 1,
    BadInput = 2,
    Blocked = 3,
    NotConfirmed = 4,
    /// Only with `--detailed-exitcode`.
    WouldChange = 5,
}

/// An error as it is shown to the user, with the exit status that it leads to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub code: ErrorCode,
    pub message: String,
    pub hint: Option<String>,
    #[serde(skip)]
    pub exit: Exit,
    /// Only for showing, since a diff's contents stay out of the journal.
    #[serde(skip)]
    pub diff: Option<String>,
}

impl Problem {
    pub fn new(exit: Exit, code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: None,
            diff: None,
            exit,
        }
    }

    pub fn failed(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, code, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Exit::BadInput, ErrorCode::InvalidInput, message)
    }

    pub fn missing_package(message: impl Into<String>, package: &str) -> Self {
        Self::failed(ErrorCode::MissingProgram, message).hint(format!(
            "install the {package} package, as in: apt install {package}"
        ))
    }

    /// For a host that keeps something in a way that handrail has not been tried on.
    pub fn unknown_layout(message: impl Into<String>) -> Self {
        Self::failed(ErrorCode::UnknownLayout, message)
    }

    pub fn with_diff(&self) -> String {
        self.diff
            .iter()
            .fold(self.message.clone(), |message, diff| {
                format!("{message}\n{diff}")
            })
    }

    /// Says which file, or what else, the problem is in.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self {
            message: format!("{place}: {}", self.message),
            ..self
        }
    }

    /// Says which line of a plan file the problem is on.
    pub fn on_line(self, number: usize) -> Self {
        self.within(format!("line {number}"))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl From<&anyhow::Error> for Problem {
    /// Keeps the code and hint of a problem inside `error`, and all the context around it.
    fn from(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast_ref::<Self>() {
            Some(problem) => Self {
                message,
                ..problem.clone()
            },
            None => Self::failed(ErrorCode::Failed, message),
        }
    }
}

impl AsRef<Self> for Problem {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
