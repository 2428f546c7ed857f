//! The checks, on a made-up host.

use super::*;
use crate::core::base::findings::Force;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::{Policy, Rule, Table};
use crate::core::step::file::FileStep;
use crate::core::step::iptables::{ChainPath, Edit, Position};
use crate::core::step::sysctl::SysctlStep;
use crate::core::step::{Assessment, Step};
use crate::core::store::ContentStore;
use crate::core::view::Resource;

const ESTABLISHED: &str = "-m conntrack --ctstate ESTABLISHED -j ACCEPT";

/// A plan file in the making, with one step on each line.
struct Lines<'h> {
    before: View<'h>,
    stages: Vec<Stage<'h>>,
    unsettled: Vec<Unsettled>,
    has_timer: bool,
}

impl<'h> Lines<'h> {
    fn on(before: View<'h>) -> Self {
        Self {
            before,
            stages: Vec::new(),
            unsettled: Vec::new(),
            has_timer: false,
        }
    }

    fn over_ssh(content_store: &'h ContentStore) -> Self {
        Self::on(View::in_memory(content_store).with_admin_over_ssh())
    }

    fn view(&self) -> &View<'h> {
        self.stages.last().map_or(&self.before, |last| &last.after)
    }

    fn then(mut self, step: Step) -> Self {
        let Assessment::Needed(step) = step.assess(self.view()) else {
            panic!("{step:?} is not needed");
        };
        let mut after = self.view().clone();
        step.predict(&mut after);
        self.stages.push(Stage {
            step,
            after,
            line: Some(self.stages.len() + 1),
            is_known_safe: false,
        });
        self
    }

    fn edit(self, edit: Edit) -> Self {
        let input = ChainPath {
            tool: self.before.default_tool(Family::V4),
            table: Table::Filter,
            chain: "INPUT".parse().unwrap(),
        };
        self.then(input.step(edit))
    }

    fn append(self, rule: &str) -> Self {
        self.edit(Edit::Insert {
            rule: Rule::from(rule).into(),
            position: Position::Last,
        })
    }

    fn allow(self, port: u16) -> Self {
        self.append(&format!("-p tcp -m tcp --dport {port} -j ACCEPT"))
    }

    fn policy(self, to: Policy) -> Self {
        self.edit(Edit::Policy { from: None, to })
    }

    fn write(self, path: &str, text: &str) -> Self {
        let step = FileStep::writing(path.as_ref(), text.as_bytes(), 0o644, self.view());
        self.then(Step::File(step.unwrap()))
    }

    fn findings(&self) -> Findings {
        let proposal = Proposal {
            trial: super::TrialPolicy::Never,
            name: "apply",
            before: &self.before,
            stages: &self.stages,
            relies_on: &[],
            planners_findings: None,
            obstacle: None,
            unsettled: &self.unsettled,
            user: "admin",
            protect: &[],
            risk: RiskPolicy {
                force: &Force::Nothing,
                has_timer: self.has_timer,
            },
        };
        run(&proposal).unwrap()
    }

    /// Each blocker's code, and the first line of its message.
    fn blockers(&self) -> Vec<String> {
        let shown = |blocker: &Problem| {
            let first_line = blocker.message.lines().next().unwrap();
            format!("{}: {first_line}", blocker.code)
        };
        self.findings().blockers.iter().map(shown).collect()
    }
}

const NONE: [&str; 0] = [];

#[test]
fn a_default_deny_is_blocked_unless_an_earlier_line_lets_the_admin_in() {
    let content_store = ContentStore::unused();
    assert_eq!(
        Lines::over_ssh(&content_store)
            .allow(80)
            .policy(Policy::Drop)
            .blockers(),
        ["lockout: line 2: this would cut your SSH connection (10.0.0.2 → 10.0.0.1:22)"]
    );
    assert_eq!(
        Lines::over_ssh(&content_store)
            .allow(22)
            .policy(Policy::Drop)
            .blockers(),
        NONE
    );
}

#[test]
fn a_state_on_the_way_counts_although_a_later_line_mends_it() {
    let content_store = ContentStore::unused();
    let blockers = Lines::over_ssh(&content_store)
        .policy(Policy::Drop)
        .allow(22)
        .blockers();
    assert!(blockers[0].starts_with("lockout: line 1:"), "{blockers:?}");
}

#[test]
fn at_a_console_nobody_is_locked_out() {
    let content_store = ContentStore::unused();
    assert_eq!(
        Lines::on(View::in_memory(&content_store))
            .policy(Policy::Drop)
            .blockers(),
        NONE
    );
}

#[test]
fn the_way_back_in_is_wherever_sshd_listens_by_then() {
    let content_store = ContentStore::unused();
    let moved = |ports| {
        let view = View::in_memory(&content_store).with_admin_over_ssh();
        Lines::on(view.with_sshd_moved_to(ports)).append(ESTABLISHED)
    };
    let blockers = moved(&[2222]).allow(22).policy(Policy::Drop).blockers();
    assert!(blockers[0].contains("at port 2222"), "{blockers:?}");
    assert_eq!(
        moved(&[2222]).allow(2222).policy(Policy::Drop).blockers(),
        NONE
    );
    assert_eq!(
        moved(&[2222, 2200])
            .allow(2200)
            .policy(Policy::Drop)
            .blockers(),
        NONE
    );
    assert_eq!(
        moved(&[22, 2222])
            .allow(2222)
            .policy(Policy::Drop)
            .blockers()
            .len(),
        1
    );
}

#[test]
fn a_kernel_setting_and_a_rule_are_judged_together_in_either_order() {
    let content_store = ContentStore::unused();
    let strict = || SysctlStep::setting(View::PICKS_UP_CONNECTIONS, "0");
    let invalid = "-m conntrack --ctstate INVALID -j DROP";
    assert_eq!(
        Lines::over_ssh(&content_store).append(invalid).blockers(),
        NONE
    );
    assert_eq!(
        Lines::over_ssh(&content_store).then(strict()).blockers(),
        NONE
    );
    for lines in [
        Lines::over_ssh(&content_store)
            .then(strict())
            .append(invalid),
        Lines::over_ssh(&content_store)
            .append(invalid)
            .then(strict()),
    ] {
        let blockers = lines.blockers();
        assert!(blockers[0].starts_with("lockout: line 2:"), "{blockers:?}");
    }
}

#[test]
fn a_timer_turns_a_doubt_into_a_warning_but_not_a_certain_cut() {
    let content_store = ContentStore::unused();
    let random = "-m statistic --mode random --probability 0.5 -j DROP";
    let mut doubtful = Lines::over_ssh(&content_store).append(random);
    assert!(doubtful.blockers()[0].starts_with("lockout_unknown"));
    doubtful.has_timer = true;
    assert_eq!(doubtful.blockers(), NONE);
    assert!(doubtful.findings().warnings[0].contains("might cut"));

    let mut certain = Lines::over_ssh(&content_store).append("-j DROP");
    certain.has_timer = true;
    assert!(certain.blockers()[0].starts_with("lockout:"));
}

#[test]
fn a_rule_behind_one_that_takes_its_packets_is_warned_of() {
    let content_store = ContentStore::unused();
    let view = View::in_memory(&content_store).with_rules("-A INPUT -p tcp -j DROP");
    let warnings = Lines::on(view).allow(80).findings().warnings;
    assert!(
        warnings[0].contains("can never match, since rule 1"),
        "{warnings:?}"
    );
}

#[test]
fn a_change_waits_only_for_the_pending_ones_that_share_a_resource_with_it() {
    let content_store = ContentStore::unused();
    let pending = |id: &str, resource| Unsettled {
        id: id.into(),
        because: UnsettledBecause::Pending,
        resources: vec![resource],
        undo: Vec::new(),
        command: "handrail".into(),
    };
    let mut lines = Lines::over_ssh(&content_store).allow(80);
    lines.unsettled = vec![
        pending("a", Resource::AuditRules),
        pending("b", Resource::Firewall),
    ];
    assert_eq!(
        lines.blockers(),
        ["pending: operation b is still pending, and it changes the firewall"]
    );
}

#[test]
fn saved_rules_are_read_as_the_plan_leaves_them() {
    let content_store = ContentStore::unused();
    let saved = "/etc/iptables/rules.v4";
    let view = View::in_memory(&content_store).with_file(saved, 0o640, "*filter\nCOMMIT\n");
    let is_unsaved = |lines: &Lines| {
        let warnings = lines.findings().warnings;
        warnings
            .iter()
            .any(|warning| warning.contains("firewall persist"))
    };
    let lines = Lines::on(view).allow(80);
    assert!(is_unsaved(&lines));
    let rules = "*filter\n-A INPUT -p tcp --dport 80 -j ACCEPT\nCOMMIT\n";
    assert!(!is_unsaved(&lines.write(saved, rules)));
}

#[test]
fn taking_the_admin_out_of_the_group_that_may_sudo_is_blocked() {
    let content_store = ContentStore::unused();
    let view = View::in_memory(&content_store)
        .with_admin_over_ssh()
        .with_file(
            "/etc/passwd",
            0o644,
            "admin:x:1000:1000::/home/admin:/bin/sh\n",
        )
        .with_file(
            "/etc/shadow",
            0o600,
            "admin:$6$made-up:20000:0:99999:7:::\n",
        )
        .with_file("/etc/group", 0o644, "sudo:x:27:admin\n")
        .with_file("/etc/sudoers", 0o440, "%sudo ALL=(ALL) ALL\n");
    let with_groups = |groups| {
        Lines::on(view.clone())
            .write("/etc/group", groups)
            .blockers()
    };
    assert_eq!(with_groups("sudo:x:27:admin\nadm:x:4:admin\n"), NONE);
    assert_eq!(
        with_groups("sudo:x:27:\nadm:x:4:admin\n")[0],
        "lockout: line 1: this would lock you out: afterwards, admin can no longer use sudo"
    );
}
