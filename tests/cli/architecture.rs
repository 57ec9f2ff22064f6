//! The rules of `docs/architecture.md` that can be read from the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::support::repository;

const CORE: &str = "crates/tenure-core/src";

/// Each may import only those before it.
const LAYERS: [&str; 8] =
    ["sys", "syntax", "formats", "store", "runtime", "lint", "commands", "cli"];

/// Their children are modules in their own right, which must not import each other in a circle.
const GROUPS: [&str; 5] = ["sys", "syntax", "formats", "runtime", "commands"];

/// Each Rust file under `folder`: its module's path, and its code without comments.
fn sources(folder: &str) -> Vec<(Vec<String>, String)> {
    let root = repository().join(folder);
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: &Path| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_string_lossy().into_owned());
        let text = std::fs::read_to_string(file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        (names.filter(|name| name != "mod").collect(), code.collect::<Vec<_>>().join("\n"))
    };
    files
        .filter(|file| file.extension().is_some_and(|it| it == "rs"))
        .map(|file| read(&file))
        .collect()
}

/// For each top-level module, or child of a group, the others that it names.
fn imports(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let unit = |path: &[String]| {
        let depth =
            if path.first().is_some_and(|top| GROUPS.contains(&top.as_str())) { 2 } else { 1 };
        path[..depth.min(path.len())].join("::")
    };
    let import = Regex::new(r"\b(crate::|(?:super::)+)([a-z_:]*)(\{[^;]*)?").unwrap();
    let mut all: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, code) in sources(folder) {
        for found in import.captures_iter(&code) {
            let up = found[1].matches("super").count();
            let base = if up == 0 { &[][..] } else { &module[..module.len().saturating_sub(up)] };
            let listed = found.get(3).map_or("", |list| list.as_str());
            for item in listed.split(',').map(|item| item.trim_matches(['{', '}', ' ', '\n'])) {
                let rest = format!("{}{item}", &found[2]);
                let path: Vec<String> =
                    base.iter().cloned().chain(rest.split("::").map(str::to_owned)).collect();
                all.entry(unit(&module)).or_default().insert(unit(&path));
            }
        }
    }
    all.iter_mut().for_each(|(module, imported)| imported.retain(|other| other != module));
    all
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for folder in ["src", CORE] {
        // Taking away the modules at either end of all imports leaves only circles.
        let mut left = imports(folder);
        assert!(left.len() > 8, "{left:?}");
        while let Some(end) = left.keys().find(|module| {
            !left[*module].iter().any(|imported| left.contains_key(imported))
                || !left.values().any(|imported| imported.contains(*module))
        }) {
            left.remove(&end.clone());
        }
        assert!(left.is_empty(), "there is a circle in {folder}: {left:#?}");
    }
}

#[test]
fn a_layer_imports_only_lower_ones() {
    let layer =
        |module: &str| LAYERS.iter().position(|layer| module.split("::").next() == Some(layer));
    for (module, imported) in imports("src").into_iter().filter(|(module, _)| module != "lib") {
        let own = layer(&module).unwrap_or_else(|| panic!("{module} is in no layer"));
        for other in imported {
            assert!(layer(&other).is_none_or(|other| other <= own), "{module} imports {other}");
        }
    }
}

#[test]
fn the_core_reaches_no_file_clock_process_or_network() {
    let outside = Regex::new(
        r"\bstd::(\{[^}]*)?\b(fs|io|net|env|process|thread)\b|\b(Instant|SystemTime)\b|::now\(|\.(exists|is_file|is_dir|metadata|canonicalize|read_dir)\(|\be?println!",
    );
    let outside = outside.unwrap();
    for (module, code) in sources(CORE) {
        let found = outside.find(&code).map(|found| found.as_str());
        assert_eq!(found, None, "in {}", module.join("::"));
    }
}
