//! What a checkpoint of a stock host costs, beside an archive of the same files.

use crate::{HANDRAIL, medians_of, report, time};

pub fn measure() -> bool {
    crate::in_a_host("--inside-checkpoint", |_| ())
}

/// Each is the first in its store, and so has to write every file.
pub fn measure_inside() -> bool {
    let [archive, checkpoint] = medians_of(21, || {
        time("rm -rf /srv/disk/state /srv/disk/etc.tar");
        time(&format!("{HANDRAIL} -n harden banner --text a"));
        time("sync");
        [
            "tar -C / -cf /srv/disk/etc.tar etc",
            &format!("{HANDRAIL} checkpoint create a"),
        ]
        .map(|command| time(command) + time("sync"))
    });
    let what = format!("checkpoint create ({checkpoint:.0?}) ÷ {archive:.0?}");
    report(&what, checkpoint.div_duration_f64(archive), 3.0, "×")
}
