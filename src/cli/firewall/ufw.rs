//! `handrail firewall ufw`

use anyhow::{Result, bail};
use clap::Args;

use crate::core::ops::firewall;
use crate::core::problem::Problem;

/// Run a ufw command, with the same checks and an exact undo
#[derive(Args)]
#[command(
    after_help = "Examples:\n  sudo handrail firewall ufw allow 22/tcp\n  sudo handrail firewall ufw enable"
)]
pub struct Ufw {
    /// allow, deny, reject, limit, delete, insert, prepend, route, default, enable or disable, and the rest as ufw takes it
    #[arg(required = true)]
    words: Vec<String>,
}

impl Ufw {
    pub fn change(self) -> Result<firewall::Ufw> {
        // To ufw it means "don't ask"; to handrail, "go ahead even if it locks me out".
        let after_ufw = std::env::args_os()
            .skip_while(|word| word != "firewall")
            .skip_while(|word| word != "ufw");
        if after_ufw
            .take_while(|word| *word != *self.words[0])
            .any(|word| word == "--force")
        {
            bail!(Problem::invalid("ufw's --force only skips its question, but handrail's goes past a lockout")
                .hint(format!("to skip the prompt: handrail --yes firewall ufw {}; handrail's own --force goes before `firewall`", crate::core::shell::join(&self.words))));
        }
        firewall::Ufw::new(self.words)
    }
}
