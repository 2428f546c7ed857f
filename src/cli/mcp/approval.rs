//! Asks the person behind the client for a yes, by elicitation.

use std::collections::HashMap;
use std::sync::Mutex;

use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult, ProtocolVersion,
};
use serde_json::{Value, json};

use super::Client;
use super::call::Call;
use crate::core::base::problem::Problem;

const FIELD: &str = "approve";
/// A dialog that is longer gets cut or goes unread, and a part of a plan is nothing to approve.
const LONGEST_QUESTION: usize = 16 * 1024;

pub enum Decision {
    Yes,
    No(&'static str),
    /// The client is to ask this, and then to call again.
    Later(InputRequiredResult),
}

/// The questions that clients have taken away, each under a token that can't be guessed.
#[derive(Default)]
pub struct Approvals(Mutex<HashMap<String, Open>>);

struct Open {
    /// The id of the call that waits.
    id: String,
    request: Value,
}

impl Approvals {
    /// Asks about `call`, which waits under `id`.
    pub async fn ask(
        &self,
        call: &Call,
        id: String,
        request: &CallToolRequestParams,
        client: &Client,
    ) -> Decision {
        let elicitation = client
            .client_capabilities()
            .and_then(|all| all.elicitation.clone());
        if !elicitation.is_some_and(|it| it.supports_form()) {
            return Decision::No("this client can't ask a person");
        }
        if call.account.len() > LONGEST_QUESTION {
            return Decision::No("this is too long to be approved in a dialog");
        }
        let schema = ElicitationSchema::builder()
            .required_bool_with(FIELD, |field| field.title(call.question()));
        let question = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: format!("{}\n\n{}", call.account, call.question()),
            requested_schema: schema.build().expect("the required field is there"),
        };
        if client
            .protocol_version()
            .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
        {
            let token = uuid::Uuid::new_v4().to_string();
            self.open().insert(
                token.clone(),
                Open {
                    id,
                    request: identity(request),
                },
            );
            let questions = [(
                FIELD.into(),
                InputRequest::Elicitation(ElicitRequest::new(question)),
            )];
            return Decision::Later(InputRequiredResult::new(
                Some(questions.into()),
                Some(token),
            ));
        }
        tokio::select! {
            biased;
            () = client.ct.cancelled() => decision(None),
            answer = client.peer.create_elicitation(question) => decision(answer.ok()),
        }
    }

    /// If `request` brings back an answer: the id of the call that it is about, and the answer.
    pub fn answered(
        &self,
        request: &CallToolRequestParams,
    ) -> Result<Option<(String, Decision)>, Problem> {
        let Some(token) = &request.request_state else {
            return Ok(None);
        };
        let open = self
            .open()
            .remove(token)
            .filter(|open| open.request == identity(request));
        let open = open.ok_or_else(|| {
            Problem::invalid("this answer is to no question about this call")
                .hint("make the call anew")
        })?;
        let answer = request
            .input_responses
            .as_ref()
            .and_then(|all| all.get(FIELD));
        let answer = answer.and_then(|answer| serde_json::from_value(answer.clone()).ok());
        Ok(Some((open.id, decision(answer))))
    }

    fn open(&self) -> std::sync::MutexGuard<'_, HashMap<String, Open>> {
        self.0.lock().expect("nothing panics while it is held")
    }
}

fn identity(request: &CallToolRequestParams) -> Value {
    json!([request.name, request.arguments])
}

/// Anything but an accepted form that says yes is a no.
fn decision(answer: Option<ElicitResult>) -> Decision {
    match answer {
        Some(ElicitResult {
            action: ElicitationAction::Accept,
            content: Some(form),
            ..
        }) if form[FIELD] == true => Decision::Yes,
        Some(_) => Decision::No("the person, or the client by itself, declined"),
        None => Decision::No("the client brought no answer"),
    }
}
