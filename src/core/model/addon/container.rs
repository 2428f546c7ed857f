//! `docker run` and its like: the image, and what the container is given.

use std::sync::LazyLock;

use regex::Regex;

use super::finding::{CONTAINER_ESCAPE, Findings, UNPINNED};
use super::launch::Launch;
use super::wiring::Word;
use super::words::{Options, after};
use super::{inline, is_sha256, pattern, shown};
use crate::core::base::text::is_among;

const DAEMON_OPTIONS: &str =
    "-H --host -c --context --config -l --log-level --connection --url --root --namespace -n";
const COMPOSE_OPTIONS: &str =
    "-f --file -p --project-name --profile --env-file --project-directory";
/// Every other option takes a value.
const SWITCHES: &str = "-i -t -d -P -q --interactive --tty --detach --rm --init --privileged \
    --read-only --publish-all --quiet --no-healthcheck \
    --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --replace --env-host \
        --no-hosts --rmi --tls-verify --help -T --no-TTY --no-deps --build --service-ports \
        --remove-orphans";
const SOCKETS: [&str; 5] = [
    "docker.sock",
    "docker.sock.raw",
    "podman.sock",
    "containerd.sock",
    "docker_engine",
];

/// Many images, such as PostgreSQL's, number their releases in two parts.
static VERSION: LazyLock<Regex> = pattern!(r"^v?\d+\.\d+([-+._][0-9A-Za-z._+-]+)?$");

/// Returns the command that runs inside it.
pub fn check(args: &[Word], launch: &mut Launch, findings: &mut Findings) -> Vec<Word> {
    let args = Options::of(args, DAEMON_OPTIONS).rest;
    let composed = after(args, "compose").map(|args| Options::of(args, COMPOSE_OPTIONS).rest);
    let args = composed.or(after(args, "container")).unwrap_or(args);
    let Some((verb, args)) = args
        .split_first()
        .filter(|(verb, _)| is_among(&verb.text, "run create exec"))
    else {
        return Vec::new();
    };
    let options = Options::read(args, |option| !is_among(option, SWITCHES));
    launch.runs_a_container = true;

    for (option, value) in &options.given {
        let (text, line) = value
            .as_ref()
            .map_or(("", verb.line), |value| (value.text.trim(), value.line));
        let escape = match option.as_str() {
            "--privileged" if text != "false" => Some("is privileged"),
            "--use-api-socket" => Some("is given the Docker socket"),
            "--cap-add"
                if text.to_ascii_uppercase().split(',').any(|name| {
                    is_among(name.trim_start_matches("CAP_"), "ALL SYS_ADMIN SYS_MODULE")
                }) =>
            {
                Some("is given root's own capabilities")
            }
            "--pid" if text == "host" => Some("shares the host's processes"),
            "-v" | "--volume" => mounts(volume_source(text)),
            "--mount" => text
                .split(',')
                .filter_map(|field| field.split_once('='))
                .find(|(key, _)| is_among(key, "source src"))
                .and_then(|(_, source)| mounts(source)),
            "-e" | "--env" => {
                launch.env.extend(text.split_once('=').map(|(name, value)| {
                    (
                        name.into(),
                        Word {
                            text: value.into(),
                            line,
                        },
                    )
                }));
                None
            }
            _ => None,
        };
        escape
            .iter()
            .for_each(|how| findings.add(CONTAINER_ESCAPE, line, format!("the container {how}")));
    }

    let Some((image, command)) = options.rest.split_first() else {
        return Vec::new();
    };
    // Otherwise it is the name of a container or a service.
    if verb.text != "exec" && composed.is_none() && !is_pinned(image.text.trim()) {
        findings.add(
            UNPINNED,
            image.line,
            format!(
                "the image {} has no exact version or digest",
                shown(&image.text)
            ),
        );
    }
    let command: Vec<_> = options
        .values("--entrypoint")
        .into_iter()
        .chain(command)
        .cloned()
        .collect();
    inline::check(&command, findings);
    command
}

/// A Windows drive has a colon of its own.
fn volume_source(volume: &str) -> &str {
    let drive = if volume.get(1..3) == Some(":\\") {
        2
    } else {
        0
    };
    volume[drive..]
        .find(':')
        .map_or("", |end| &volume[..drive + end])
}

fn mounts(source: &str) -> Option<&'static str> {
    let mut parts = Vec::new();
    for part in source
        .split(['/', '\\'])
        .filter(|part| !part.is_empty() && *part != ".")
    {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    match (source.starts_with('/'), &parts[..]) {
        (_, [.., name]) if SOCKETS.contains(name) => Some("is given the Docker socket"),
        (true, ["run"] | ["var", "run"]) => Some("is given the folder of the Docker socket"),
        (true, []) => Some("is given the host's root"),
        (false, [drive]) if drive.len() == 2 && drive.ends_with(':') => {
            Some("is given the host's root")
        }
        _ => None,
    }
}

fn is_pinned(image: &str) -> bool {
    match image.split_once("@sha256:") {
        Some((_, digest)) => is_sha256(digest),
        None => image
            .rsplit('/')
            .next()
            .and_then(|name| name.split_once(':'))
            .is_some_and(|(_, tag)| {
                VERSION.is_match(tag) && !tag.ends_with(".x") || is_a_commit(tag)
            }),
    }
}

fn is_a_commit(tag: &str) -> bool {
    let hash = tag.strip_prefix("sha-").unwrap_or(tag);
    hash.len() >= if hash == tag { 40 } else { 7 }
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}
