//! The library's audit, in a network namespace of the test's own.

use std::process::Command;

use handrail::continuity::{Action, Options, audit};

#[test]
#[ignore = "needs root: tests/run"]
fn an_orchestrator_lifts_a_ban_with_one_call() {
    use nix::mount::{MsFlags, mount};
    use nix::sched::{CloneFlags, unshare};

    let none = None::<&str>;
    unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS).unwrap();
    mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none).unwrap();
    mount(
        Some("run"),
        "/run",
        Some("tmpfs"),
        MsFlags::empty(),
        Some("mode=755"),
    )
    .unwrap();
    assert!(
        Command::new("iptables")
            .args(["-A", "INPUT", "-s", "10.0.0.9", "-j", "DROP"])
            .status()
            .unwrap()
            .success()
    );
    std::fs::write("/run/red", "10.0.0.9").unwrap();

    let mut options = Options::default();
    (options.whitelist, options.targets, options.state_dir) = (
        "/run/red".into(),
        vec!["local".into(), "netns:none".into()],
        Some("/run/state".into()),
    );
    let actions = || {
        Vec::from_iter(
            audit(&options)
                .unwrap()
                .events
                .iter()
                .map(|event| event.action),
        )
    };
    assert_eq!(actions(), [Action::AuditFailed, Action::Reverted]);
    assert_eq!(actions(), [Action::AuditFailed]);
}
