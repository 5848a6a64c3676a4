//! What the targets share.

use std::{path::Path, sync::LazyLock};

use tempfile::NamedTempFile;
use tokio::runtime::{Builder, Runtime};

/// Runs a future to its end.
pub fn finish<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());
    RUNTIME.block_on(future)
}

/// Gives `read` a file that holds these bytes.
pub fn in_file<T>(bytes: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path())
}
