//! `--help` that fits a screen. The man pages have the whole.

use clap::Command;

const GROUPS: [(&str, &str); 4] = [
    (
        "Change this host",
        "guard edit firewall harden access pam network container",
    ),
    (
        "Check it, and fix it all at once",
        "compliance apply schedule safeguard doctor",
    ),
    (
        "Keep it, or take it back",
        "status keep rollback recover checkpoint history drift backup import",
    ),
    (
        "Run a lab, and work with AI agents",
        "continuity-audit active-response cmdfilter mcp approve addon",
    ),
];

const GLOBAL_OPTIONS: &str = "Global options, anywhere on the line; man handrail explains them all:
  -n, --dry-run   -y, --yes   -v, --verbose   -q, --quiet   --json   --strict
  --revert-after DURATION   --force[=CODE]   --reason TEXT   --protect   --on
  --detailed-exitcode --no-dry-run --session --state-dir --show-private";

/// `whole`, with its commands grouped by job and its global options only named.
pub fn compact(whole: Command) -> Command {
    let mut listing = String::new();
    for (job, names) in GROUPS {
        listing += &format!("\n{job}:");
        for command in names
            .split(' ')
            .filter_map(|name| whole.find_subcommand(name))
        {
            listing += &format!(
                "\n  {:<17} {}",
                command.get_name(),
                command.get_about().unwrap_or_default()
            );
        }
    }
    let own = whole.get_after_help().unwrap_or_default().to_string();
    with_footer(whole)
        .mut_args(|flag| flag.hide(true))
        .help_template(format!(
            "{{about}}\n{{usage-heading}} handrail [OPTIONS] <COMMAND>{listing}\n{GLOBAL_OPTIONS}\n{own}"
        ))
}

fn with_footer(command: Command) -> Command {
    let own = command.get_after_help().unwrap_or_default().to_string();
    command
        .after_help(format!("{GLOBAL_OPTIONS}\n\n{own}"))
        .mut_subcommands(with_footer)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_listed_and_every_help_fits_a_screen() {
        fn visit(command: &mut Command) {
            let help = command.render_help().to_string();
            assert!(
                help.lines().count() <= 40 && help.lines().all(|line| line.chars().count() <= 100),
                "{help}"
            );
            command.get_subcommands_mut().for_each(visit);
        }
        let mut top = compact(Cli::command());
        let help = top.render_help().to_string();
        assert!(
            help.lines().all(|line| line.chars().count() <= 80),
            "{help}"
        );
        for command in top
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
        {
            assert!(
                help.contains(&format!("\n  {} ", command.get_name())),
                "{}",
                command.get_name()
            );
        }
        for flag in Cli::command()
            .get_arguments()
            .filter_map(|flag| flag.get_long())
        {
            assert!(GLOBAL_OPTIONS.contains(flag), "{flag}");
        }
        top.build();
        visit(&mut top);
    }
}
