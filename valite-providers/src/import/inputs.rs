//! Finds the files that an input names, and opens them.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use walkdir::WalkDir;

const STDIN: &str = "-";

/// The files of one input.
pub(super) struct Input {
    pub(super) name: String,
    pub(super) files: Vec<PathBuf>,
    /// Whether the user named this very file, rather than a folder or a glob.
    pub(super) named: bool,
}

impl Input {
    pub(super) fn expand(path: &Path, may_be_empty: bool) -> Result<Self, String> {
        let name = name_of(path);
        let mut files = Vec::new();
        match path.metadata() {
            _ if path == STDIN => return Ok(Self { name, files: vec![path.into()], named: true }),
            Ok(found) if found.is_dir() => walk(path, &mut files)?,
            Ok(_) => return Ok(Self { name, files: vec![path.into()], named: true }),
            Err(_) if name.contains(['*', '?', '[']) => {
                let matches = glob::glob(&name).map_err(|error| format!("{name}: {error}"))?;
                for found in matches {
                    walk(&found.map_err(|error| error.to_string())?, &mut files)?;
                }
                if files.is_empty() && !may_be_empty {
                    return Err(format!("no file matches {name}"));
                }
            }
            Err(error) => return Err(format!("cannot read {name}: {error}")),
        }
        Ok(Self { name, files, named: false })
    }
}

/// Hidden entries are left out: they are version control, editors' copies and valite's own state.
fn walk(root: &Path, files: &mut Vec<PathBuf>) -> Result<(), String> {
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    for entry in entries {
        let path = entry.map_err(|error| error.to_string())?.into_path();
        if path.is_file() {
            files.push(path);
        }
    }
    Ok(())
}

pub(super) fn name_of(path: &Path) -> String {
    if path == STDIN { "stdin".into() } else { path.display().to_string() }
}

/// Copies of stdin and other pipes, which can be read only once.
///
/// Each is in an unlinked file, so the system removes it however the process ends.
#[derive(Debug, Default)]
pub(super) struct Pipes(Mutex<HashMap<PathBuf, Arc<Mutex<File>>>>);

impl Pipes {
    pub(super) fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        if path != STDIN && path.metadata()?.is_file() {
            return Ok(Box::new(File::open(path)?));
        }
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = copies.get(path) {
            return Ok(Box::new(PipeCopy { file: Arc::clone(file), at: 0 }));
        }
        let mut file = tempfile::tempfile()?;
        if path == STDIN {
            io::copy(&mut io::stdin(), &mut file)?;
        } else {
            io::copy(&mut File::open(path)?, &mut file)?;
        }
        let file = Arc::new(Mutex::new(file));
        copies.insert(path.into(), Arc::clone(&file));
        Ok(Box::new(PipeCopy { file, at: 0 }))
    }
}

/// One reader's place in a shared copy.
struct PipeCopy {
    file: Arc<Mutex<File>>,
    at: u64,
}

impl Read for PipeCopy {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.at))?;
        let read = file.read(buffer)?;
        self.at += read as u64;
        Ok(read)
    }
}
