//! What `guard` costs, each figure beside what it is compared with.

use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

use crate::support::TestHost;
use crate::{HANDRAIL, RULE, RULES, medians, medians_of, report, time};

const WRITER: &str = "mkdir /srv/disk/many; cd /srv/disk/many
    for n in {1..5000}; do echo \"file number $n\" >$n; done";
const BIG_WRITER: &str = "head -c 500M /dev/urandom >>/srv/disk/big";

pub fn measure() -> bool {
    crate::in_a_host("--inside-guard", |host| _ = host.setup(RULES)) & measure_trial()
}

pub fn measure_inside() -> bool {
    let [bare, empty] = medians(|| {
        let bare = time(&format!("/usr/sbin/iptables -I {RULE}"));
        time(&format!("/usr/sbin/iptables -D {RULE}"));
        [bare, time(&format!("{HANDRAIL} guard -n -- true"))]
    });
    let what = format!("guard -n -- true ({empty:.0?}) ÷ {bare:.1?}");
    let is_quick = report(&what, empty.div_duration_f64(bare), 25.0, "×");

    std::fs::write("/tmp/writer", WRITER).unwrap();
    let writing = |prefix: &str| {
        let taken = time(&format!("{prefix}bash /tmp/writer")) + time("sync");
        time("rm -r /srv/disk/many");
        time("sync");
        taken
    };
    let guard = format!("{HANDRAIL} guard -y -- ");
    let [bare, guarded] = medians_of(11, || ["", &guard].map(writing));
    let what = format!("5,000 files ({guarded:.2?}) ÷ {bare:.0?}");
    let keeps_up = report(&what, guarded.div_duration_f64(bare), 5.0, "×");

    std::fs::write("/tmp/writer", BIG_WRITER).unwrap();
    time("bash /tmp/writer");
    time(&format!("{guard}bash /tmp/writer"));
    time(&format!("{HANDRAIL} -y rollback last"));
    let megabytes = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 * 1024.0 / 1e6;
    report(
        "peak memory, with those and a 1 GB file",
        megabytes,
        60.0,
        " MB",
    ) && is_quick
        && keeps_up
}

/// With sshd and ssh as they come. The guard is timed on the host, without the login that starts it.
fn measure_trial() -> bool {
    let host = TestHost::new().with_sshd();
    host.start(
        "/usr/sbin/sshd -p 2200 -o PidFile=none",
        "ss -Hltn sport = 2200 | grep -q .",
    );
    let admin = host.ssh_from_client();
    let login = "ip netns exec client ssh -q -i /root/key -o StrictHostKeyChecking=no -p 2200 \
        alice@10.0.0.1 sudo true";
    let timed = |script: &str| {
        let started = Instant::now();
        host.setup(script);
        started.elapsed()
    };
    let [real, nothing, guarded] = medians_of(21, || {
        let guard = admin.command("", "sudo handrail guard -n -- touch /etc/x");
        [login, &admin.command("", "sudo true"), &guard].map(timed)
    });
    let guarded = guarded.saturating_sub(nothing);
    let what = format!("with a trial login ({guarded:.0?}) ÷ {real:.0?}");
    report(&what, guarded.div_duration_f64(real), 2.0, "×")
}
