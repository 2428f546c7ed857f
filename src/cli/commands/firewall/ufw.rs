//! `handrail firewall ufw`

use anyhow::{Result, bail};
use clap::{ArgMatches, Args};

use crate::cli::global::Forced;
use crate::cli::request::Request;
use crate::cli::ui::Render;
use crate::core::api::firewall::{UfwStatus, ufw_status};
use crate::core::base::problem::Problem;
use crate::core::base::shell;
use crate::core::ops::firewall;

/// Run a ufw command, with the same checks and an exact undo
#[derive(Args)]
#[command(
    after_help = "Examples:\n  sudo handrail firewall ufw allow 22/tcp\n  \
        sudo handrail firewall ufw enable"
)]
pub struct Ufw {
    /// status, allow, deny, reject, limit, delete, insert, prepend, route, default, logging, enable,
    /// disable or reload, and the rest as ufw takes it
    #[arg(required = true)]
    words: Vec<String>,
}

impl Ufw {
    pub fn request(self) -> Result<Request> {
        if self.words[0].eq_ignore_ascii_case("status") {
            return Ok(Request::call(move |context| {
                ufw_status(context, &self.words[1..])
            }));
        }
        Ok(Request::change(firewall::Ufw::new(self.words)?))
    }
}

impl Render for UfwStatus {
    fn text(&self) -> String {
        self.status.clone()
    }
}

/// To ufw, `ufw --force …` means "don't ask"; to handrail, "go ahead even if it locks me out".
pub fn refuse_ufws_own_force(whole: &ArgMatches) -> Result<()> {
    let firewall = whole.subcommand().filter(|(name, _)| *name == "firewall");
    let Some(("ufw", ufw)) = firewall.and_then(|(_, firewall)| firewall.subcommand()) else {
        return Ok(());
    };
    let values = ufw.get_many::<Forced>("force").into_iter().flatten();
    let places = ufw.indices_of("force").into_iter().flatten();
    let is_ufws =
        |(value, place): (&Forced, usize)| value.0.is_none() && Some(place) < ufw.index_of("words");
    if values.zip(places).any(is_ufws) {
        let words = shell::join(ufw.get_many::<String>("words").into_iter().flatten());
        let message = "ufw's --force only skips its question, but handrail's goes past a lockout";
        bail!(Problem::invalid(message).hint(format!(
            "to skip the prompt: handrail --yes firewall ufw {words}; \
             handrail's own --force goes before `firewall`"
        )));
    }
    Ok(())
}
