//! What big hosts cost: each kind of work beside its baseline, at a usual size and at ten times that.

use std::time::Duration;

use crate::{HANDRAIL, in_a_host, medians_of, report, shell, time};

/// A name to choose it by, and what measures it in a host of its own.
type Work = (&'static str, fn() -> bool);

const ALL: [Work; 6] = [
    ("listeners", listeners),
    ("kubernetes", kubernetes),
    ("sources", sources),
    ("accounts", accounts),
    ("backups", backups),
    ("permissions", permissions),
];

/// All of them, or those that the command line names.
pub fn measure() -> bool {
    let is_named = |(name, _): &&Work| std::env::args().any(|word| word == *name);
    let chosen = ALL
        .iter()
        .filter(|work| is_named(work) || !ALL.iter().any(|other| is_named(&other)));
    let results = Vec::from_iter(
        chosen.map(|(name, _)| in_a_host(&format!("--inside-scale {name}"), |_| ())),
    );
    !results.contains(&false)
}

pub fn measure_inside() -> bool {
    let is_named = |(name, _): &&Work| std::env::args().any(|word| word == *name);
    ALL.iter().filter(is_named).all(|(_, measure)| measure())
}

/// The bar is for the larger size. At the smaller one, starting up counts for more.
fn at_both_sizes(
    what: &str,
    larger: u32,
    bar: f64,
    mut times: impl FnMut(u32) -> [Duration; 2],
) -> bool {
    let [_, held] = [(larger / 10, f64::INFINITY), (larger, bar)].map(|(size, bar)| {
        let [baseline, own] = times(size);
        report(
            &format!("{size} {what} ({own:.0?} ÷ {baseline:.0?})"),
            own.div_duration_f64(baseline),
            bar,
            "×",
        )
    });
    held
}

fn address(first: u32, number: u32) -> String {
    format!("{first}.18.{}.{}", number / 250, number % 250)
}

fn restore(table: &str, rules: String) {
    std::fs::write("/tmp/rules", format!("*{table}\n{rules}COMMIT\n")).unwrap();
    time("/usr/sbin/iptables-restore /tmp/rules");
}

fn listeners() -> bool {
    at_both_sizes("rules, a listener for every 40", 20_000, 4.0, |count| {
        restore(
            "filter",
            (0..count)
                .map(|n| format!("-A INPUT -s {} -j DROP\n", address(198, n)))
                .collect(),
        );
        let listen = |port| std::net::TcpListener::bind(("::", port as u16)).unwrap();
        let _kept = Vec::from_iter((5000..5000 + count / 40).map(listen));
        let change = format!("{HANDRAIL} -n firewall add INPUT -p tcp --dport 5000 -j DROP");
        medians_of(11, || [time("/usr/sbin/iptables-save"), time(&change)])
    })
}

/// Each service is as kube-proxy writes it, with two endpoints: eight rules in three chains.
fn kubernetes() -> bool {
    let service = |n| {
        let name = format!("-m comment --comment \"default/app-{n}:http\"");
        let own = format!("-d {}/32 -p tcp {name} -m tcp --dport 80", address(10, n));
        let mut rules = format!(
            "-N KUBE-SVC-{n}\n-A KUBE-SERVICES {own} -j KUBE-SVC-{n}\n\
             -A KUBE-SVC-{n} ! -s 100.0.0.0/8 {own} -j KUBE-MARK-MASQ\n"
        );
        for (first, choice) in [
            (100, "-m statistic --mode random --probability 0.5"),
            (101, ""),
        ] {
            let chain = format!("KUBE-SEP-{n}-{first}");
            let pod = address(first, n);
            rules += &format!(
                "-N {chain}\n-A KUBE-SVC-{n} {name} {choice} -j {chain}\n\
                 -A {chain} -s {pod}/32 {name} -j KUBE-MARK-MASQ\n\
                 -A {chain} -p tcp {name} -m tcp -j DNAT --to-destination {pod}:8080\n"
            );
        }
        rules
    };
    let _kept = std::net::TcpListener::bind("0.0.0.0:10250").unwrap();
    at_both_sizes("Kubernetes rules", 20_000, 2.5, |count| {
        let start = "-N KUBE-SERVICES\n-N KUBE-MARK-MASQ\n-A KUBE-MARK-MASQ -j MARK --or-mark 0x4000\n\
            -A PREROUTING -j KUBE-SERVICES\n-A OUTPUT -j KUBE-SERVICES\n";
        restore(
            "nat",
            [start.into()]
                .into_iter()
                .chain((0..count / 8).map(service))
                .collect(),
        );
        let rule = "INPUT -p tcp --dport 8080 -j ACCEPT";
        medians_of(11, || {
            let times = [
                "/usr/sbin/iptables-save",
                &format!("{HANDRAIL} -y firewall add {rule}"),
            ]
            .map(time);
            time(&format!("/usr/sbin/iptables -D {rule}"));
            times
        })
    })
}

/// The smaller goes first, since only the peak of all children so far can be asked for.
fn sources() -> bool {
    let [_, held] = [300, 3_000].map(|count| {
        let list = Vec::from_iter((0..count).map(|n| address(198, n))).join(",");
        let taken = time(&format!(
            "{HANDRAIL} -n --protect 10.0.0.2:22 firewall add INPUT -s {list} -j DROP"
        ));
        report(
            &format!("a list of {count} sources ({taken:.2?})"),
            crate::peak_megabytes(),
            60.0,
            " MB",
        )
    });
    held
}

fn accounts() -> bool {
    shell("cp -a /etc/passwd /etc/group /etc/shadow /tmp");
    let taken = |count: u32| {
        shell(&format!(
            "cp -a /tmp/passwd /tmp/group /tmp/shadow /etc; cd /etc; for n in $(seq 20001 {}); do
                 echo u$n:x:$n:$n::/:/bin/sh >&3; echo u$n:x:$n: >&4; echo u$n:made-up:20000:0:99999:7::: >&5
             done 3>>passwd 4>>group 5>>shadow",
            20_000 + count
        ));
        medians_of(5, || [time(&format!("{HANDRAIL} -n access shell u20001"))])[0]
    };
    at_both_sizes(
        "accounts, against a quarter of them",
        20_000,
        4.5,
        |count| [count / 4, count].map(taken),
    )
}

fn files(folder: &str, count: u32) -> Vec<String> {
    shell(&format!("rm -rf {folder}; mkdir {folder}"));
    let paths = Vec::from_iter((0..count).map(|n| format!("{folder}/{n}")));
    paths
        .iter()
        .for_each(|path| std::fs::write(path, path.repeat(50)).unwrap());
    paths
}

fn backups() -> bool {
    at_both_sizes("files backed up", 10_000, 4.0, |count| {
        files("/srv/disk/files", count);
        medians_of(5, || {
            shell("rm -rf /srv/disk/copy /srv/disk/state; sync");
            [
                "cp -a /srv/disk/files /srv/disk/copy",
                &format!("{HANDRAIL} backup create /srv/disk/files"),
            ]
            .map(|command| time(command) + time("sync"))
        })
    })
}

fn permissions() -> bool {
    at_both_sizes("lines of harden permissions", 500, 3.0, |count| {
        let paths = files("/srv/disk/files", count);
        let lines = paths
            .iter()
            .map(|path| format!("harden permissions {path} --mode 600\n"));
        std::fs::write("/tmp/plan", String::from_iter(lines)).unwrap();
        medians_of(5, || {
            let by_hand = shell("for file in /srv/disk/files/*; do chmod 644 $file; done");
            [by_hand, time(&format!("{HANDRAIL} -y apply /tmp/plan"))]
        })
    })
}
