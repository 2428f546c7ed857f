//! Runs the README's and the tour's examples in order, as an admin over SSH.

use crate::support::TestHost;

/// These find something on a fresh host, and say so by their exit code.
const FINDERS: [&str; 4] = [
    "usermod -G",
    "policy INPUT DROP\n",
    "compliance check",
    "cmdfilter test",
];

#[test]
#[ignore = "needs root: tests/run"]
fn the_readmes_examples_do_what_it_says() {
    follow(include_str!("../../README.md"));
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_tour_does_what_it_says() {
    follow(&include_str!("../../docs/tour.md").replace(
        "sudo handrail edit /etc/ssh/sshd_config",
        "sed '$aMaxAuthTries 5' /etc/ssh/sshd_config | sudo handrail edit /etc/ssh/sshd_config --from -",
    ));
}

/// Each `…` in what an example prints stands for more, and so does the end of its last line.
fn follow(page: &str) {
    let host = TestHost::new().with_sshd();
    host.setup("sed -i s/alice/%sudo/ /etc/sudoers.d/alice; usermod -aG sudo alice");
    let admin = host.ssh_from_client();
    admin
        .run(concat!(
            r"echo 10.0.0.7 >red.txt; ",
            r#"echo '{"mcpServers": {"notes": "#,
            r#"{"command": "npx", "args": ["notes@1.0.0"]}}}' >.mcp.json"#,
        ))
        .succeeds();
    let before = host.state("/etc");

    let blocks = page
        .split("```console")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let examples: Vec<_> = blocks
        .flat_map(|block| block.split("\n$ ").skip(1))
        .filter(|example| example.trim() != "tests/run")
        .collect();
    assert!(examples.len() > 5);
    for example in examples {
        let (typed, printed) = example.split_once('\n').unwrap_or((example, ""));
        let command = typed
            .replace("cargo run -q --", "handrail")
            .replace("handrail ", "handrail --yes --session readme ");
        let ran =
            admin
                .run(&command)
                .exits(if FINDERS.iter().any(|finder| example.contains(finder)) {
                    3
                } else {
                    0
                });
        printed
            .split("…\n")
            .fold(ran, |ran, part| ran.says(part.trim_end()));
    }
    assert_eq!(host.state("/etc"), before);
}

#[test]
#[ignore = "needs root: tests/run"]
fn the_manuals_query_undoes_an_operation_without_handrail() {
    let host = TestHost::new();
    let before = host.state("/etc");
    host.setup(
        "printf '%s\n' 'harden umask 027' 'harden permissions --baseline' 'firewall policy \
         FORWARD DROP' | handrail -y apply -; rm /usr/local/bin/handrail",
    );
    host.write(
        "query",
        include_str!("../../docs/by-hand.md")
            .split('"')
            .nth(1)
            .unwrap(),
    );
    host.setup(concat!(
        r"python3 -c 'import sqlite3; [print(*row) for row in ",
        r#"sqlite3.connect("/var/lib/handrail/journal.db")"#,
        r#".execute(open("query").read())]' | bash -e"#,
    ));
    assert_eq!(host.state("/etc"), before);
}
