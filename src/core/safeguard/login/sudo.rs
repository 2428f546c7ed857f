//! Whether sudo would still read its files.

use std::io::Write;

use super::Change;
use crate::core::accounts::sudoers::Sudoers;
use crate::core::host::paths;
use crate::core::host::program::Program;
use crate::core::problem::Problem;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::text;
use crate::core::tree::Tree;

pub fn check(change: &Change, safety: &mut Safety) -> Result<(), Problem> {
    for path in Sudoers::read(change.after)?
        .files
        .iter()
        .filter(|path| change.touches(path))
    {
        let Some(content) = change.after.text(path)? else {
            continue;
        };
        let (shown, failed) = (text::shown_path(path), paths::temporary_file_failure);
        let mut copy = tempfile::NamedTempFile::new().map_err(failed)?;
        // Each included file has its own turn, and a relative one wouldn't be found from here.
        let is_include = |line: &str| {
            line.trim_start().starts_with("@include") || line.trim_start().starts_with("#include")
        };
        let own: String = content
            .split_inclusive('\n')
            .map(|line| {
                if is_include(line) && !line.contains(" /") {
                    "\n"
                } else {
                    line
                }
            })
            .collect();
        copy.write_all(&text::encode(&own)).map_err(failed)?;
        let tested = Program::find("visudo")?.run(["-c", "-f", &text::of_path(copy.path())])?;
        if !tested.status.success() {
            let complaint = tested
                .complaint()
                .replace(&text::of_path(copy.path()), &shown);
            safety.block(
                BlockerCode::SYNTAX,
                format!("{shown} would not pass visudo -c: {complaint}"),
                "correct it; --force doesn't go past broken syntax",
            );
        }
        if let Ok(Some(held)) = change.after.file(path).as_deref()
            && (held.attributes.uid != 0 || held.attributes.mode & 0o002 != 0)
        {
            safety.block(
                BlockerCode::LOCKOUT,
                format!(
                    "sudo would refuse {shown}, which would have {}",
                    held.attributes
                ),
                "it has to be root's, with mode 440",
            );
        }
    }
    Ok(())
}
