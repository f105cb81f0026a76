//! The manual against the tree: its links, and its map of the daemon.

use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files(path: &Path, ending: &str) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path(), ending)).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|it| *it == ending).map(|_| path.to_owned())),
    }
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}

#[test]
fn every_link_leads_somewhere() {
    for page in ["README.md", "CHANGELOG.md", "docs"].iter().flat_map(|name| files(&Path::new(ROOT).join(name), "md")) {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_place = || prose(&target).lines().any(|line| line.starts_with('#') && anchor(line) == place);
            assert!(target.exists() && (place.is_empty() || has_place()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_daemon_imports_only_from_lower_layers() {
    let map = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let map = map.split_once("## The daemon's layers").unwrap().1.split("```").nth(1).unwrap();
    let layers = Vec::from_iter(map.trim().lines().map(|row| row.split("   ").next().unwrap()));
    let depth = |part: &str| layers.iter().position(|layer| layer.split(", ").any(|name| name == part));
    let source = Path::new(ROOT).join("daemon/src");
    for file in files(&source, "rs") {
        let part = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "fuzz"].contains(&part) {
            continue;
        }
        let own = depth(part).unwrap_or_else(|| panic!("docs/architecture.md has no layer for {part}"));
        for path in std::fs::read_to_string(&file).unwrap().split("use crate::").skip(1) {
            let path = path.split(';').next().unwrap();
            let heads = path.strip_prefix('{').map_or(vec![path], |list| list.split([',', '}']).collect());
            for used in heads.iter().map(|head| head.trim().split("::").next().unwrap()).filter(|used| *used != part) {
                assert!(depth(used).is_none_or(|depth| depth > own), "{} imports {used}", file.display());
            }
        }
    }
}
