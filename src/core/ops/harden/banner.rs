//! Plans the notice that people see when they log in.

use anyhow::Result;

use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::journal::Journal;
use crate::core::ops::access::Ssh;
use crate::core::pipeline::{Plan, Planner};
use crate::core::view::{Input, View};

const USUAL: &str = "This system is private, and only for those who are authorized to use \
    it.\nUnauthorized access is prohibited. Activity may be monitored, recorded and used as \
    evidence.";
const FOR_THE_NETWORK: &str = "/etc/issue.net";
const LONGEST: usize = 8192;

/// A request to set the login notice: to the usual wording, a given text, or a file's.
pub enum Banner {
    Usual,
    Text(String),
    File(Input),
}

impl Banner {
    fn text(&self, view: &View) -> Result<String, Problem> {
        let given = match self {
            Self::Usual => USUAL.into(),
            Self::Text(text) => text.clone(),
            Self::File(file) => file.text(view)?,
        };
        let lines: Vec<_> = text::numbered_lines(given.trim_end())
            .map(|(_, line)| line.trim_end())
            .collect();
        let banner = lines.join("\n") + "\n";
        let fault = match banner
            .chars()
            .find(|&c| !"\n\t".contains(c) && text::is_unprintable(c))
        {
            Some(c) => format!(
                "holds {}, which is not printable text",
                text::quoted(&c.to_string())
            ),
            None if banner.trim().is_empty() => "is empty".into(),
            None if banner.len() > LONGEST => format!("is over the limit of {LONGEST} bytes"),
            None => return Ok(banner),
        };
        Err(Problem::invalid(format!("the banner {fault}"))
            .hint("give a few lines of plain UTF-8 text"))
    }
}

impl Planner for Banner {
    fn name(&self) -> &'static str {
        "harden banner"
    }

    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()> {
        let banner = self.text(plan.view())?;
        plan.require_root("changing the banner");
        // To agetty, a backslash starts a code.
        plan.write("/etc/issue".as_ref(), &banner.replace('\\', r"\\"))?;
        plan.write(FOR_THE_NETWORK.as_ref(), &banner)?;
        plan.write("/etc/motd".as_ref(), &banner)?;
        if !plan.view().has_program("sshd") {
            return Ok(());
        }
        Ssh {
            baseline: false,
            unset: Vec::new(),
            settings: vec![format!("Banner={FOR_THE_NETWORK}").parse()?],
        }
        .plan(plan, journal)
    }
}
