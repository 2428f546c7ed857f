//! A finished command, and things to assert of it.

use std::process::{Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct Ran {
    command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.stdin(Stdio::null()).output().unwrap();
        Self {
            command: command
                .get_args()
                .last()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "$ {}\n{}",
            self.command,
            self.transcript()
        );
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.transcript().contains(words),
            "expected {words:?} from\n$ {}\n{}",
            self.command,
            self.transcript()
        );
        self
    }

    #[track_caller]
    pub fn does_not_say(self, words: &str) -> Self {
        assert!(
            !self.transcript().contains(words),
            "didn't expect {words:?} from\n$ {}\n{}",
            self.command,
            self.transcript()
        );
        self
    }

    #[track_caller]
    #[expect(clippy::wrong_self_convention, reason = "it asserts, and chains")]
    pub fn is_blocked_with(self, words: &str) -> Self {
        self.exits(3).says(words)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n$ {}\n{}", self.command, self.transcript()))
    }

    pub fn transcript(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }
}
