//! Progress bars. indicatif draws them only on a terminal.

use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::core::store::Meter;
use crate::core::text;

pub fn bar(file: &Path, size: u64) -> Meter {
    let style =
        ProgressStyle::with_template("{msg:30!} {wide_bar} {bytes}/{total_bytes}, {eta} left")
            .expect("the template is valid");
    let name = text::printable(&file.file_name().unwrap_or_default().to_string_lossy());
    let bar = ProgressBar::new(size)
        .with_style(style)
        .with_message(name)
        .with_finish(ProgressFinish::AndClear);
    Box::new(move |done| bar.set_position(done))
}

pub fn targets(count: usize) -> Meter {
    let style = ProgressStyle::with_template("Auditing {wide_bar} {pos}/{len}")
        .expect("the template is valid");
    let bar = if count > 1 {
        ProgressBar::new(count as u64)
    } else {
        ProgressBar::hidden()
    }
    .with_style(style)
    .with_finish(ProgressFinish::AndClear);
    bar.tick();
    Box::new(move |done| bar.set_position(done))
}
