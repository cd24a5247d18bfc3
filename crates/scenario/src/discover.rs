//! Finds scenario files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::Error;

/// Expands folders into their scenarios, sorted; files are taken as given. No file is listed twice.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    for path in paths {
        if !fs::metadata(path).map_err(|error| Error::unreadable(path, &error))?.is_dir() {
            found.push(path.clone());
            continue;
        }
        let earlier = found.len();
        search(path, &mut HashSet::new(), &mut found)?;
        if found.len() == earlier {
            return Err(Error::NoScenarios { path: path.clone() });
        }
    }
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}

fn search(folder: &Path, visited: &mut HashSet<PathBuf>, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    let unreadable = |error: io::Error| Error::unreadable(folder, &error);
    if !visited.insert(folder.canonicalize().map_err(unreadable)?) {
        return Ok(());
    }
    let entries = fs::read_dir(folder).map_err(unreadable)?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>().map_err(unreadable)?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if name.starts_with('.') || name == "node_modules" || name == "readme.md" {
            continue;
        }
        if path.is_dir() {
            search(&path, visited, found)?;
        } else if name.ends_with(".md") {
            found.push(path);
        }
    }
    Ok(())
}
