//! Every file that a user hands to handrail, as people really save it.

use base64::Engine;

use crate::support::TestHost;

/// The file's path, its clean text, the command, and something that only a right reading gives.
const FILES: &[(&str, &str, &str, &str)] = &[
    (
        "/etc/handrail/config.toml",
        "# Careful.\ndry_run = true\n",
        "harden cron --allow root",
        "[DRY-RUN]",
    ),
    (
        "f",
        "# Mine.\nfirewall add INPUT -p tcp --dport 9 -j DROP\nfirewall policy FORWARD DROP\n",
        "-n apply f",
        "-P FORWARD DROP",
    ),
    (
        "f",
        "*filter\n:INPUT ACCEPT [0:0]\n-A INPUT -p tcp --dport 9 -j DROP\nCOMMIT\n",
        "-n firewall restore f",
        "+-A INPUT -p tcp -m tcp --dport 9 -j DROP",
    ),
    (
        "f",
        "-P INPUT ACCEPT\n-A INPUT -p tcp --dport 9 -j DROP\n",
        "firewall trace --ruleset f --src 10.0.0.2 --dst 10.0.0.1 --dport 9",
        "DROP",
    ),
    (
        "f",
        "table inet t {\nchain c {\ntcp dport 9 drop\n}\n}\n",
        "-n firewall nft f",
        "tcp dport 9 drop",
    ),
    (
        "f",
        "# Red.\n10.0.0.7\n10.0.0.2\n",
        "-n continuity-audit --whitelist f local",
        "-D INPUT -s 10.0.0.2",
    ),
    (
        "f",
        "read\nmkdir\n",
        "-nv container seccomp p --with-startup --allow-from f",
        "\"mkdir\"",
    ),
    (
        "f",
        "{\n\"mcpServers\": {\"a\": {\"command\": \"npx\", \"args\": [\"notes\"]}}\n}\n",
        "addon audit f",
        "unpinned",
    ),
    (
        "f.toml",
        "[mcp_servers.a]\ncommand = \"npx\"\nargs = [\"notes\"]\n",
        "addon audit f.toml",
        "unpinned",
    ),
    (
        "f",
        "show version\ndebug all\n",
        "cmdfilter test --file f",
        "debug all",
    ),
    (
        "f",
        "# Ours.\nshow clock\n",
        "cmdfilter test --list f 'show clock'",
        "block",
    ),
    (
        "f",
        "[[rule]]\nprefix = \"show clock\"\nreason = \"no time\"\n",
        "cmdfilter test --policy f 'show clock'",
        "no time",
    ),
    (
        "f",
        "{\n\"device_configs\": [{\"device_name\": \"R1\", \"commands\": [\"debug all\"]}]\n}\n",
        "-n cmdfilter run f --console R1=127.0.0.1:9",
        "debug all",
    ),
    (
        "f.gns3",
        "{\n\"name\": \"lab\", \"project_id\": \"p\",\n\"topology\": {\"nodes\": [{\"name\": \
         \"R1\", \"node_type\": \"dynamips\", \"console\": 9, \"console_type\": \"telnet\", \
         \"compute_id\": \"local\"}]}\n}\n",
        "-n cmdfilter run request --project f.gns3",
        "show clock",
    ),
    (
        "f",
        "{\"version\": 1,\n\"entries\": [{\"id\": \"1\", \"tool\": \"t\", \"action\": \"a\", \
         \"target\": \"x\"}]}\n",
        "-n import defense-mcp --changelog f",
        "1 ",
    ),
];

fn variants(clean: &str) -> [(&'static str, Vec<u8>); 7] {
    let marked = format!("\u{feff}{clean}");
    let windows = clean.replace('\n', "\r\n");
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    [
        ("BOM", marked.clone().into()),
        ("CRLF", windows.clone().into()),
        (
            "UTF-16 LE",
            utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes),
        ),
        ("UTF-16 BE", utf16(&marked, u16::to_be_bytes)),
        ("no last newline", clean.trim_end().into()),
        (
            "stray spaces",
            format!("\n  {}", clean.replace('\n', " \t\n  ")).into(),
        ),
        ("UTF-16 with no mark", utf16(clean, u16::to_le_bytes)),
    ]
}

#[test]
#[ignore = "needs root: tests/run"]
fn each_reads_like_the_clean_one_or_is_refused_by_name() {
    let host = TestHost::new();
    host.setup(
        r#"mkdir /etc/handrail; iptables -A INPUT -s 10.0.0.2 -j DROP
        echo '{"device_configs": [{"device_name": "R1", "commands": ["show clock"]}]}' >request"#,
    );
    let mut wrong = Vec::new();
    for &(path, clean, command, sign) in FILES {
        let read = |bytes: &[u8]| {
            host.run(&format!(
                "base64 -d <<<{} >{path}; handrail {command}; code=$?; rm {path}; exit $code",
                base64::prelude::BASE64_STANDARD.encode(bytes)
            ))
        };
        let expected = read(clean.as_bytes());
        wrong.extend(
            (!expected.transcript().contains(sign))
                .then(|| format!("{command}, clean: {}", expected.transcript())),
        );
        for (name, bytes) in variants(clean) {
            let ran = read(&bytes);
            let is_right = match name {
                "UTF-16 with no mark" => ran.code == Some(2) && ran.transcript().contains("UTF-16"),
                _ => ran.code == expected.code && ran.transcript().contains(sign),
            };
            wrong.extend((!is_right).then(|| format!("{command}, {name}: {}", ran.transcript())));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_pam_file_that_libpam_would_misread_is_refused_by_name() {
    let host = TestHost::new();
    for (convert, cause) in [
        (r"sed '1s/^/\xef\xbb\xbf/'", "byte-order mark"),
        (r"sed 's/$/\r/'", "carriage return"),
        ("iconv -t utf-16", "UTF-16"),
    ] {
        let ran = host
            .run(&format!(
                "grep '^auth' /etc/pam.d/common-auth | {convert} >f; handrail -y pam edit \
                 common-auth --from f"
            ))
            .says(cause);
        assert_ne!(ran.code, Some(0));
    }
}

#[test]
#[ignore = "needs root: tests/run"]
fn a_file_with_no_end_is_refused_at_its_limit() {
    let host = TestHost::new();
    for command in [
        "apply",
        "firewall restore",
        "firewall nft",
        "harden banner --file",
        "container seccomp p --allow-from",
        "continuity-audit local --whitelist",
        "addon audit",
        "cmdfilter test --file",
        "cmdfilter test ls --policy",
        "cmdfilter run",
        "pam edit sshd --from",
    ] {
        host.run(&format!("truncate -s 1T huge; handrail -n {command} huge"))
            .exits(2)
            .says("over the limit of");
    }
}
