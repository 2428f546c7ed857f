//! Plans loading an nftables file.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::rehearsed;
use crate::core::host::files;
use crate::core::host::program::Program;
use crate::core::pipeline::{Plan, Planner, Reach};
use crate::core::problem::Problem;
use crate::core::step::command::CommandStep;
use crate::core::store::Journal;

pub struct LoadNft {
    file: PathBuf,
    text: String,
}

impl LoadNft {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_named(path)?.replace("\r\n", "\n") + "\n";
        if text.lines().any(|line| line.trim() == "COMMIT") {
            bail!(
                Problem::invalid(format!("{} holds iptables rules", path.display()))
                    .hint("load it with: handrail firewall restore FILE")
            );
        }
        Ok(Self {
            file: std::path::absolute(path)?,
            text,
        })
    }
}

impl Planner for LoadNft {
    fn name(&self) -> &'static str {
        "firewall nft"
    }

    fn reach(&self) -> Reach {
        Reach::AnyTarget
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let view = plan.view().clone();
        // A copy, so that what is loaded is what was checked.
        let copy = view
            .stash
            .path(&view.stash.put_text(&self.text))
            .to_string_lossy()
            .into_owned();
        let (file, folder) = (
            self.file.to_string_lossy(),
            self.file.parent().unwrap_or(&self.file).to_string_lossy(),
        );
        let options = match self.text.trim_start().starts_with('{') {
            true => vec!["-j"],
            false if self.text.contains("include") => vec!["-I", &folder],
            false => Vec::new(),
        };
        let words: Vec<String> = ["nft"]
            .into_iter()
            .chain(options)
            .chain(["-f", &copy])
            .map(Into::into)
            .collect();

        let rehearsal = Program::find("nft").and_then(|nft| {
            view.host.require_network_rights()?;
            view.stash.require_durable()?;
            view.rehearse(|| match nft.run(&words[1..])? {
                finished if finished.status.success() => Ok(Vec::new()),
                finished => Err(Problem::invalid(format!(
                    "nft refuses this file:\n{}",
                    finished
                        .stderr
                        .trim_end()
                        .replace(&copy, &file)
                        .replace('\t', " ")
                ))
                .hint("correct the file; nothing was changed")),
            })
        });
        rehearsed::push(
            plan,
            CommandStep {
                summary: format!("load {file}"),
                words,
                effects: Vec::new(),
            },
            rehearsal,
        )?;
        if plan.has_steps() {
            super::warn_if_managed(plan);
        }
        Ok(())
    }
}
