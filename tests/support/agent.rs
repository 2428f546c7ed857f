//! An agent's MCP client on a throwaway host: the official one, in Python.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::TestHost;

/// One connection to a server. It is closed when this is dropped.
pub struct Agent {
    client: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// The protocol's `revision`, and the server's `tools` and `instructions`.
    pub greeting: Value,
    /// What the person says to each question.
    pub answer: Value,
    /// Those that the last call asked.
    pub questions: Vec<Value>,
}

impl TestHost {
    /// `how` is a revision or `newest`, then `asks` or `mute`, then the server's command.
    pub fn agent(&self, how: &str) -> Agent {
        self.write("/opt/mcp_client.py", include_str!("mcp_client.py"));
        let mut script = self.shell(&format!(
            "PYTHONPATH=/opt/mcp python3 /opt/mcp_client.py {how}"
        ));
        let mut client = script
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut replies = BufReader::new(client.stdout.take().unwrap()).lines();
        Agent {
            greeting: serde_json::from_str(&replies.next().expect("no connection").unwrap())
                .unwrap(),
            client,
            replies,
            answer: json!({"action": "accept", "content": {"approve": true}}),
            questions: Vec::new(),
        }
    }
}

impl Agent {
    /// Gives the structured result, or null if the call was interrupted.
    pub fn send(&mut self, mut call: Value) -> Value {
        call["answer"] = self.answer.clone();
        writeln!(self.client.stdin.as_ref().unwrap(), "{call}").unwrap();
        let reply = self.replies.next().map_or(Value::Null, |line| {
            serde_json::from_str(&line.unwrap()).unwrap()
        });
        self.questions = reply["questions"].as_array().cloned().unwrap_or_default();
        let result = &reply["structuredContent"];
        assert_eq!(
            reply["isError"] == true,
            !result["error"].is_null(),
            "{reply}"
        );
        result.clone()
    }

    pub fn inspect(&mut self, line: &str) -> Value {
        self.send(json!({"tool": "inspect", "arguments": {"args": shlex::split(line)}}))
    }

    pub fn preview(&mut self, line: &str) -> Value {
        self.preview_with(line, None)
    }

    pub fn preview_with(&mut self, line: &str, stdin: Option<&str>) -> Value {
        self.send(
            json!({"tool": "preview", "arguments": {"args": shlex::split(line), "stdin": stdin}}),
        )
    }

    pub fn apply(&mut self, preview: &Value) -> Value {
        assert!(preview["operation_id"].is_string(), "{preview}");
        self.send(json!({"tool": "apply", "arguments": {"operation_id": preview["operation_id"]}}))
    }

    /// Previews, and applies.
    pub fn change(&mut self, line: &str) -> Value {
        let preview = self.preview(line);
        assert_eq!(preview["exit_code"], 0, "{line}: {preview}");
        self.apply(&preview)
    }

    /// The text of the one question that the last call asked.
    pub fn question(&self) -> &str {
        assert_eq!(self.questions.len(), 1);
        self.questions[0]["message"].as_str().unwrap()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        // Waiting closes its stdin.
        let _ = self.client.wait();
    }
}
