//! The MCP server: handrail's own commands, as three tools for an agent.
//!
//! The server vets a call and gets a person's approval. A process of its own carries the call out,
//! so that a cancelled change is undone as after Ctrl-C, and nothing but the protocol reaches stdout.

mod answer;
mod approval;
mod call;
mod offers;
mod tools;
mod vet;
mod worker;

use std::time::Duration;

use anyhow::{Result, bail};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use self::answer::Answer;
use self::approval::{Approvals, Decision};
pub use self::call::Call;
use self::call::{Connection, Stage};
pub use self::offers::{Policy, allowable};
use self::tools::Asked;
use self::vet::Vetted;
pub use self::worker::work;
use super::ui::prompt;
use crate::core::api::Context;
use crate::core::base::problem::Problem;
use crate::core::store::{StateFolder, Waiting};

type Client = RequestContext<RoleServer>;

struct Server {
    policy: Policy,
    state: StateFolder,
    connection: Connection,
    approvals: Approvals,
}

/// Serves one client, until it closes standard input.
pub fn serve(policy: Policy, context: &Context) -> Result<()> {
    if prompt::has_terminal() {
        context
            .caller()
            .note("this waits for an MCP client to speak on standard input; Ctrl-C ends it");
    }
    let state = context.state_folder()?;
    let server = Server {
        policy,
        connection: Connection::new(context, &state)?,
        state: state.clone(),
        approvals: Approvals::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.spawn(async move {
        loop {
            Waiting::clear_out(&state);
            tokio::time::sleep(Duration::from_secs(60)).await;
        }
    });
    let ending = runtime.block_on(async {
        let greeted = server.serve(rmcp::transport::stdio()).await.map_err(|_| {
            Problem::invalid("no MCP client has introduced itself on standard input")
                .hint("name this command in your client's config, which then starts it")
        });
        greeted?.waiting().await?;
        Ok(())
    });
    // Its reader of standard input can't be interrupted.
    runtime.shutdown_background();
    ending
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("handrail", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions(&self.policy))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Client,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all(&self.policy)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        client: Client,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(asked) = Asked::read(&request) else {
            return Err(ErrorData::invalid_params(
                "the tools are inspect, preview and apply",
                None,
            ));
        };
        let response = async { self.respond(asked?, &request, &client).await }.await;
        Ok(response.unwrap_or_else(|error| Answer::failure(Problem::from(&error)).into()))
    }
}

impl Server {
    async fn respond(
        &self,
        asked: Asked,
        request: &CallToolRequestParams,
        client: &Client,
    ) -> Result<CallToolResponse> {
        let (waiting, decision) = match (self.approvals.answered(request)?, asked) {
            (Some((id, decision)), _) => (Waiting::find(&id, &self.state)?, Some(decision)),
            (None, Asked::Apply { operation_id }) => {
                let waiting = Waiting::find(&operation_id, &self.state)?;
                if Call::read(&waiting)?.stage == Stage::Preview {
                    bail!(
                        Problem::invalid("that command has not been rehearsed yet")
                            .hint("call preview for it")
                    );
                }
                (waiting, None)
            }
            (None, Asked::Words { stage, args, stdin }) => {
                let request = match vet::command(&args, stdin, stage == Stage::Look, &self.policy)?
                {
                    Vetted::Help(help) => return Ok(Answer::done(json!({"help": help})).into()),
                    Vetted::Command(request) => request,
                };
                let folder = Waiting::new(&self.state)?;
                let call = Call::new(self.connection(client), request, stage, &folder)?;
                if !call.runs_anything {
                    return Ok(worker::run(&call, folder, client).await?.into());
                }
                let id = uuid::Uuid::new_v4().to_string();
                call.write(&folder)?;
                folder.leave(&id)?;
                (Waiting::find(&id, &self.state)?, None)
            }
        };

        // Another server, with other rights, may have made it.
        let mut call = Call::read(&waiting)?;
        call.commands
            .iter()
            .try_for_each(|name| self.policy.offer(name).map(drop))?;
        call.connection = self.connection(client);
        let is_allowed = call.stage == Stage::Apply
            && !call.needs_a_person
            && self.policy.allows(&call.commands);
        let decision = match decision {
            Some(decision) => decision,
            None if is_allowed => {
                call.stage = Stage::ApplyUnasked;
                Decision::Yes
            }
            None => {
                self.approvals
                    .ask(&call, waiting.id(), request, client)
                    .await
            }
        };
        Ok(match decision {
            Decision::Yes => worker::run(&call, waiting.take()?, client).await?.into(),
            Decision::No(why) => Answer::not_approved(why, &waiting.id(), &self.state).into(),
            Decision::Later(question) => question.into(),
        })
    }

    fn connection(&self, client: &Client) -> Connection {
        let agent = client
            .client_info()
            .map(|it| format!("{} {}", it.name, it.version));
        self.connection.of(agent.as_deref())
    }
}
