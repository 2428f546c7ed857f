//! `handrail firewall save`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::cli::change;
use crate::cli::global::Global;
use crate::cli::output::Output;
use crate::core::netfilter::file::is_named_v6;

use crate::core::netfilter::Family;
use crate::core::ops::firewall::{self, SavedRules};
use crate::core::problem::Exit;

/// Save iptables' live rules to a file, or print them
#[derive(Args)]
#[command(
    after_help = "Examples:\n  sudo handrail firewall save before.v4\n  sudo handrail firewall save -6 before.v6"
)]
pub struct Save {
    /// Where to; replacing a file asks first, and can be undone [default: standard output]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// Save the IPv6 rules; a name that ends in .v6 or ip6tables implies it
    #[arg(short = '6', long)]
    ipv6: bool,
}

impl Save {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let file = self.file.filter(|file| file.as_os_str() != "-");
        let family = Family::v6_if(
            self.ipv6
                || file
                    .as_ref()
                    .is_some_and(|file| is_named_v6(&file.to_string_lossy())),
        );
        if let Some(file) = file {
            return change::run(&firewall::Save { file, family }, global, out);
        }
        let saved = global.look(|view| Ok(SavedRules::of(view, family)?))?;
        saved
            .left_out
            .iter()
            .for_each(|warning| out.warning(warning));
        out.data(
            || json!({ "family": family, "rules": saved.text }),
            &saved.text,
        );
        Ok(Exit::Done)
    }
}
