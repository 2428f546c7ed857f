//! libpam's modules.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::core::pam::Setup;
use crate::core::tree::Tree;

/// The configuration in `tree`, with this host's modules.
pub fn setup(tree: &dyn Tree) -> Setup<'_> {
    Setup::usual(tree, has_module)
}

/// `module` is a name in libpam's own folder, or a path.
pub fn has_module(module: &str) -> bool {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let multiarch = Path::new("/lib")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let native = multiarch.filter(|path| {
            path.to_string_lossy()
                .contains(&format!("{}-linux", std::env::consts::ARCH))
        });
        let others = [
            "/lib64",
            "/usr/lib64",
            "/lib/arm-linux-gnueabihf",
            "/lib/i386-linux-gnu",
            "/lib",
            "/usr/lib",
        ]
        .map(PathBuf::from);
        native
            .chain(others)
            .map(|folder| folder.join("security"))
            .find(|folder| folder.join("pam_permit.so").exists())
    });
    FOLDER.as_ref().is_some_and(|folder| {
        folder
            .join(module.rsplit("$ISA/").next().unwrap_or(module))
            .is_file()
    })
}
