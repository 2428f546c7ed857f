//! `handrail approve`

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::mcp::Call;
use crate::cli::request::Request;
use crate::cli::ui::{Output, prompt};
use crate::core::api::Context;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::host::system::user;
use crate::core::store::Waiting;

/// See a change that an agent has previewed, and apply it
#[derive(Args)]
#[command(
    after_help = "It always asks. A preview waits for 15 minutes.\n\nExample:\n  sudo handrail approve 3f2a9c1e"
)]
pub struct Approve {
    /// The id that the agent was given, or the start of it
    id: String,
}

impl Approve {
    pub fn request(self) -> Request {
        Request::custom(move |context, out| self.run(context, out))
    }

    fn run(&self, context: &Context, out: &Output) -> Result<Exit> {
        let options = context.options();
        if options.yes {
            bail!(
                Problem::invalid("approve is for a person, and takes no --yes")
                    .hint("leave it out, and answer the question")
            );
        }
        context.require_no_change_options("approve")?;
        let state = context.state_folder()?;
        let waiting = match Waiting::find(&self.id, &state) {
            Err(_) if state.unreadable_root_folder().is_some() => {
                bail!(user::needs_root("approving root's previews"))
            }
            found => found?,
        };
        let call = Call::read(&waiting)?;
        out.show_to_the_terminal(&call.account);
        if options.dry_run {
            out.json_if_asked(
                &serde_json::json!({"operation_id": waiting.id(), "shown": call.account}),
            );
            return Ok(Exit::Done);
        }
        if !prompt::has_terminal() {
            bail!(
                Problem::new(
                    Exit::NotConfirmed,
                    ErrorCode::NoTerminal,
                    "there is no terminal to ask on, so nothing was changed"
                )
                .hint("run it in a terminal; over SSH, that takes ssh -t")
            );
        }
        let answer = context.caller().confirm(call.question());
        // A no ends the wait too, so that the agent can't ask again.
        let taken = waiting.take();
        answer?;
        call.run_at_a_terminal(&taken?, context, out)
    }
}
