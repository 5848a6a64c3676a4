//! The files that are kept about one catalog. They only save work, so no failure here is an error.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use valite_core::Digest;

use super::catalog::Catalog;

/// The path of the files without their extension, or `None` when nothing is kept.
#[derive(Clone)]
pub(super) struct Cache(Option<PathBuf>);

impl Cache {
    /// The `source` is hashed, since a URL may hold a token.
    pub(super) fn new(folder: Option<&Path>, source: &str) -> Self {
        Self(folder.map(|folder| folder.join(Digest::of(source).short())))
    }

    /// The last good copy and its age.
    pub(super) fn catalog(&self) -> Option<(Catalog, Duration)> {
        let (bytes, age) = self.read("prices")?;
        Some((Catalog::restore(bytes)?, age))
    }

    /// Why the last download failed, and how long ago.
    pub(super) fn failure(&self) -> Option<(String, Duration)> {
        let (bytes, age) = self.read("failed")?;
        Some((String::from_utf8(bytes).ok()?, age))
    }

    pub(super) fn keep_catalog(&self, catalog: &Catalog) {
        self.write("prices", catalog.bytes());
    }

    pub(super) fn keep_failure(&self, cause: &str) {
        self.write("failed", cause.as_bytes());
    }

    fn read(&self, extension: &str) -> Option<(Vec<u8>, Duration)> {
        let path = self.0.as_ref()?.with_extension(extension);
        let written = fs::metadata(&path).ok()?.modified().ok()?;
        // A wrong clock must not keep a file fresh for ever.
        let age = written.elapsed().unwrap_or_else(|ahead| ahead.duration());
        Some((fs::read(path).ok()?, age))
    }

    fn write(&self, extension: &str, bytes: &[u8]) {
        if let Some(path) = &self.0
            && let Err(error) = replace(&path.with_extension(extension), bytes)
        {
            tracing::warn!(%error, path = %path.display(), "cannot cache prices");
        }
    }
}

/// Another process sees the old file or the new one, never a part.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
