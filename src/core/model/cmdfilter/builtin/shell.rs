//! The built-in rules for the programs of a Linux shell.

use super::{
    ALWAYS, Entry, FLOODS, FOLLOWS, LEADS_AWAY, MOST_REPEATS, NO_COUNT, WAITS, is_counted,
};
use crate::core::base::text::is_among;
use crate::core::model::cmdfilter::DeviceType::{CiscoIos, Frr, JuniperJunos, Linux};
use crate::core::model::cmdfilter::call::{Call, seconds};

const REPEATS: &str = "with an interval and no count, it holds the console until it is stopped";
const TAKES_THE_SCREEN: &str = "it takes over the screen until someone quits it";
const PROMPTS: &str = "it asks questions, and would take the later commands for answers";
const SERVES: &str =
    "it serves until it is stopped; run it in the background, with its output redirected";
const SHELLS: &str = "sh bash dash ash zsh ksh fish csh tcsh";

/// Where several match, the last gives the reason.
pub const BLOCKED: &[Entry] = &[
    (
        &[Linux],
        "mtr",
        |call| stays(call) && !call.has("-r -w -j -x -C --report --report-wide --json --xml --csv"),
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "ping, ping4, ping6, arping, hping, hping3",
        |call| {
            writes_on(call)
                && !is_counted(call, "-c --count")
                && !is_counted(call, "-w")
                && !call.has("-h -V")
        },
        NO_COUNT,
    ),
    (
        &[Linux],
        "fping",
        |call| writes_on(call) && call.has("-l --loop"),
        NO_COUNT,
    ),
    (
        &[Linux],
        "tcpdump",
        |call| {
            stays(call) && !is_counted(call, "-c") && !call.has("-r -D -L -h -d --list-interfaces")
        },
        NO_COUNT,
    ),
    (
        &[Linux],
        "tshark, dumpcap",
        |call| stays(call) && !is_counted(call, "-c") && !call.has("-r -a -D -v -h --autostop"),
        NO_COUNT,
    ),
    (
        &[Linux],
        "top",
        |call| stays(call) && !is_counted(call, "-n") && !call.has("-h -v -V"),
        NO_COUNT,
    ),
    (
        &[Linux],
        "tail -f, tail -F, journalctl -f, dmesg -w, dmesg -W, conntrack -E, ss -E, netstat -c, \
         inotifywait -m, logread -f",
        stays,
        FOLLOWS,
    ),
    (
        &[Linux],
        "tail, journalctl, dmesg, conntrack, netstat",
        |call| stays(call) && call.has("--follow --follow-new --event --continuous"),
        FOLLOWS,
    ),
    (
        &[Linux],
        "ip, tc, bridge",
        |call| {
            stays(call)
                && call
                    .operands
                    .iter()
                    .take(2)
                    .any(|word| word.len() > 1 && "monitor".starts_with(word))
        },
        "with 'monitor' it holds the console until it is stopped",
    ),
    (
        &[Linux],
        "tailf, ngrep, nft monitor, udevadm monitor, busctl monitor, nmcli monitor, \
         dbus-monitor, xtables-monitor, docker events, docker attach, strace -p",
        stays,
        FOLLOWS,
    ),
    (
        &[Linux],
        "docker logs, docker compose logs, docker-compose logs, podman logs, kubectl logs",
        |call| stays(call) && call.has("-f --follow"),
        FOLLOWS,
    ),
    (
        &[Linux],
        "kubectl get",
        |call| stays(call) && call.has("-w --watch"),
        FOLLOWS,
    ),
    (
        &[Linux],
        "docker stats, podman stats",
        |call| stays(call) && !call.has("--no-stream"),
        FOLLOWS,
    ),
    (
        &[Linux],
        "vmstat, iostat, mpstat, pidstat, sar, dstat",
        |call| writes_on(call) && has_interval_alone(call),
        REPEATS,
    ),
    (
        &[Linux],
        "free",
        |call| writes_on(call) && call.has("-s --seconds") && !call.has("-c --count"),
        REPEATS,
    ),
    (
        &[Linux],
        "watch, htop, atop, btop, iftop, nload, bmon, nethogs, iptraf, iptraf-ng, glances, ncdu, \
         mc, nmtui, minicom, vi, nano, pico, emacs, sudoedit, crontab -e, systemctl edit",
        stays,
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "visudo",
        |call| stays(call) && !call.has("-c --check"),
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "vim, nvim, view",
        |call| stays(call) && !call.has("-c -e"),
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "iotop",
        |call| stays(call) && !call.has("-n --iter"),
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "less, more, most, man, info",
        |call| {
            stays(call)
                && !call.setting.is_piped
                && !call.setting.is_redirected
                && !call.has("-k -w")
        },
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "screen",
        |call| stays(call) && !call.has("-l -d -X -v"),
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "tmux",
        |call| {
            stays(call)
                && !call.has("-d -V")
                && call
                    .operands
                    .first()
                    .is_none_or(|verb| is_among(verb, "new new-session a at attach attach-session"))
        },
        TAKES_THE_SCREEN,
    ),
    (
        &[Linux],
        "telnet, ftp, sftp",
        |call| stays(call) && !call.setting.has_input,
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "docker, podman",
        |call| {
            stays(call)
                && call.has_operand("run exec")
                && call.has("-i --interactive")
                && !call.has("-d -c")
                && !call.setting.has_input
                && (call.operands.len() < 3 || call.has_operand("sh bash ash /bin/sh /bin/bash"))
        },
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "kubectl",
        |call| {
            let program = call
                .values("--")
                .next()
                .and_then(|path| path.rsplit('/').next());
            stays(call)
                && call.has_operand("run debug attach")
                && call.has("-i --stdin")
                && !call.setting.has_input
                && program.is_none_or(|name| is_among(name, SHELLS) && !call.has("-c"))
        },
        LEADS_AWAY,
    ),
    (&[Linux], "kubectl edit", stays, TAKES_THE_SCREEN),
    (
        &[Linux],
        "kubectl port-forward, kubectl proxy",
        stays,
        SERVES,
    ),
    (
        &[Linux],
        "sh, bash, dash, ash, zsh, ksh, fish, csh, tcsh",
        |call| {
            takes_over(call)
                && (call.has("-s") || matches!(call.operands[..], [] | ["-"]))
                && !call.has("-c")
        },
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "su",
        |call| takes_over(call) && !call.has("-c --command -h -V"),
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "sudo, doas",
        |call| takes_over(call) && call.has("-i -s --login --shell") && call.operands.is_empty(),
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "vtysh",
        |call| {
            takes_over(call)
                && !call
                    .has("-c -f -b -w -C -m -h --command --inputfile --boot --writeconfig --dryrun")
        },
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "ssh-keygen",
        |call| {
            let knows_the_file = call.has("-f") || call.setting.has_input;
            let will_ask = if call.has("-l -y -e -i -B -L") {
                !knows_the_file
            } else {
                !(call.has("-A -F -R -H -r -s -k -Q -Y -M") || knows_the_file && call.has("-N"))
            };
            stays(call) && will_ask
        },
        PROMPTS,
    ),
    (
        &[Linux],
        "ssh-copy-id",
        |call| {
            let is_batch = call
                .values("-o")
                .any(|it| it.eq_ignore_ascii_case("BatchMode=yes"));
            stays(call) && !is_batch && !call.setting.has_a_password && !call.has("-h -n")
        },
        PROMPTS,
    ),
    (
        &[Linux],
        "ssh",
        |call| {
            stays(call)
                && call.operands.len() == 1
                && !call.setting.has_input
                && !call.has("-f -G -O")
        },
        LEADS_AWAY,
    ),
    (
        &[Linux],
        "cat, python, python3, node, perl, bc",
        |call| {
            stays(call)
                && matches!(call.operands[..], [] | ["-"])
                && !call.setting.has_input
                && !call.has("-V -v -c -e -m")
        },
        WAITS,
    ),
    (
        &[Linux],
        "nc, ncat, netcat",
        |call| {
            stays(call)
                && (call.has("-l --listen") || !call.setting.has_input && !call.has("-z -w -h"))
        },
        SERVES,
    ),
    (
        &[Linux],
        "socat",
        |call| {
            stays(call)
                && call
                    .operands
                    .iter()
                    .any(|address| address.to_ascii_lowercase().contains("-listen:"))
        },
        SERVES,
    ),
    (
        &[Linux],
        "iperf, iperf3",
        |call| {
            stays(call)
                && call
                    .number("-t --time")
                    .is_some_and(|time| time == 0.0 || time > MOST_REPEATS)
        },
        "with no end, or a far one, it holds the console",
    ),
    (
        &[Linux],
        "iperf, iperf3",
        |call| stays(call) && call.has("-s --server") && !call.has("-D --daemon"),
        SERVES,
    ),
    (
        &[Linux],
        "python, python3",
        |call| stays(call) && call.has_operand("http.server"),
        SERVES,
    ),
    (
        &[Linux],
        "yes, cat /dev/zero, cat /dev/random, cat /dev/urandom, cat /dev/kmsg, cat /proc/kmsg",
        |call| stays(call) && !call.setting.is_piped,
        "it writes without end",
    ),
    (
        &[Linux],
        "sleep",
        |call| {
            stays(call)
                && !call.setting.is_in_background
                && call
                    .operands
                    .iter()
                    .filter_map(|time| seconds(time))
                    .sum::<f64>()
                    > MOST_REPEATS
        },
        "for more than 1,000 seconds, it holds the console for too long",
    ),
    (
        &[Linux],
        "while true, while :, while [ 1 ], until false, while sleep, for ((;;))",
        stays,
        "it loops until it is stopped",
    ),
    (
        &[CiscoIos, JuniperJunos, Frr, Linux],
        "ping -f",
        ALWAYS,
        FLOODS,
    ),
    (
        &[Linux],
        "ping4 -f, ping6 -f, ping --flood, hping3 --flood",
        ALWAYS,
        FLOODS,
    ),
];

/// Whether nothing around the command takes it off the console.
fn stays(call: &Call) -> bool {
    let is_out_of_sight = call.setting.is_in_background && call.setting.is_redirected;
    !call.setting.is_cut_short && !is_out_of_sight && !call.has("--help --version")
}

/// For one that prints at a steady pace, and so ends when its reader does.
fn writes_on(call: &Call) -> bool {
    stays(call) && !call.setting.is_read_briefly
}

/// For one that reads commands, from the console if it is given no others.
fn takes_over(call: &Call) -> bool {
    stays(call) && !call.setting.has_input
}

fn has_interval_alone(call: &Call) -> bool {
    call.operands
        .iter()
        .rev()
        .take_while(|operand| operand.parse::<f64>().is_ok())
        .count()
        == 1
}
