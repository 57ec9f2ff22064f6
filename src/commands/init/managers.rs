//! Adds the check to a hook manager's config, since the manager would overwrite a plain hook.

use std::path::Path;

use tenure_core::text::pattern;

use super::{InitOutcome, InitStep};
use crate::sys::error::Result;
use crate::sys::files;

struct HookManager {
    name: &'static str,
    config_files: &'static [&'static str],
    /// A text that identifies the hook that this manager installs.
    signature: &'static str,
    /// Returns the config with the check added, or `None` if its layout is unexpected.
    add_check: fn(&str, &str) -> Option<String>,
}

const MANAGERS: [HookManager; 2] = [
    HookManager {
        name: "pre-commit",
        config_files: &[".pre-commit-config.yaml"],
        signature: "hook-impl",
        add_check: add_to_pre_commit,
    },
    HookManager {
        name: "lefthook",
        config_files: &["lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"],
        signature: "lefthook",
        add_check: add_to_lefthook,
    },
];

/// `hook` is the text of the current git hook. Returns `None` if no manager controls it.
pub fn add_to_manager(top: &Path, hook: Option<&str>, check: &str) -> Result<Option<InitStep>> {
    for manager in MANAGERS.iter().filter(|it| hook.is_none_or(|hook| hook.contains(it.signature)))
    {
        let mut configs = manager.config_files.iter().map(|name| top.join(name));
        let Some(file) = configs.find(|file| file.is_file()) else { continue };
        let mut step = manager.edit_config(&file, check)?;
        if hook.is_none() {
            step.note.get_or_insert(format!("Run `{} install` to switch it on.", manager.name));
        }
        return Ok(Some(step));
    }
    Ok(None)
}

pub fn runs_check(script: &str) -> bool {
    pattern!(r"(?m)^[^#\n]*\btenure'?[ -]check\b").is_match(script)
}

impl HookManager {
    fn edit_config(&self, file: &Path, check: &str) -> Result<InitStep> {
        if runs_check(&files::read_text(file)?) {
            return Ok(InitStep::new(file, InitOutcome::Unchanged));
        }
        let Some(new) = (self.add_check)(&files::read_raw_text(file)?, check) else {
            let note =
                format!("Make it run `{check}`; docs/check.md has a recipe for {}.", self.name);
            return Ok(InitStep::manual(file, note));
        };
        files::write_preserving_encoding(file, new.as_bytes())?;
        Ok(InitStep::new(file, InitOutcome::Updated))
    }
}

fn add_to_pre_commit(config: &str, check: &str) -> Option<String> {
    let entry = format!(
        "- repo: local\n  hooks:\n    - id: tenure-check\n      name: tenure check\n      entry: {check}\n      language: system\n      pass_filenames: false\n      always_run: true\n"
    );
    let empty = pattern!(r"(?mR)^(repos:) *\[ *\] *$").replace(config, "$1");
    insert_under(&empty, &["repos"], &entry)
}

fn add_to_lefthook(config: &str, check: &str) -> Option<String> {
    let command = format!("tenure:\n  run: {check}\n");
    let commands = format!("commands:\n  tenure:\n    run: {check}\n");
    let hook = format!("pre-commit:\n  commands:\n    tenure:\n      run: {check}\n");
    match find_key(config, None, "pre-commit") {
        None if config.contains("pre-commit\"") || config.contains("pre-commit'") => None,
        None => Some(insert_at(config, config.len(), "", &hook)),
        Some(start) if find_key(config, Some(start), "commands").is_some() => {
            insert_under(config, &["pre-commit", "commands"], &command)
        }
        Some(_) => insert_under(config, &["pre-commit"], &commands),
    }
}

/// The lines from `start` on, except blanks and comments, as offset, indentation and content.
fn content_lines(config: &str, start: usize) -> impl Iterator<Item = (usize, &str, &str)> {
    let each = config[start..]
        .split_inclusive('\n')
        .scan(start, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
    each.filter_map(|(at, line)| {
        let line = line.trim_start_matches('\u{feff}');
        let content = line.trim();
        (!content.is_empty() && !content.starts_with('#'))
            .then(|| (at, &line[..line.len() - line.trim_start().len()], content))
    })
}

/// The offset of the line with `key`, among the direct children of the line at `parent`.
fn find_key(config: &str, parent: Option<usize>, key: &str) -> Option<usize> {
    let mut block = content_lines(config, parent.unwrap_or_default()).peekable();
    let outer = block.next_if(|_| parent.is_some()).map(|(_, indent, _)| indent.len());
    let level = Some(block.peek()?.1).filter(|level| Some(level.len()) > outer)?;
    let mut own = block
        .take_while(|(_, indent, _)| indent.len() >= level.len())
        .filter(|(_, indent, _)| *indent == level);
    own.find(|(_, _, content)| content.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
        .map(|(at, ..)| at)
}

/// Inserts `entry` at the start of the block at this path of keys.
fn insert_under(config: &str, path: &[&str], entry: &str) -> Option<String> {
    let start =
        path.iter().try_fold(None, |parent, key| find_key(config, parent, key).map(Some))??;
    let mut all = content_lines(config, start);
    let (_, own, content) = all.next()?;
    content.split(" #").next()?.trim_end().ends_with(':').then_some(())?;
    let first = all
        .next()
        .filter(|(_, indent, content)| indent.len() > own.len() || content.starts_with("- "));
    let indent = first.map_or(format!("{own}  "), |(_, indent, _)| indent.to_owned());
    let end = config[start..].find('\n').map_or(config.len(), |end| start + end + 1);
    Some(insert_at(config, end, &indent, entry))
}

fn insert_at(config: &str, at: usize, indent: &str, entry: &str) -> String {
    let line_end = if config.contains("\r\n") { "\r\n" } else { "\n" };
    let opening = if at == 0 || config[..at].ends_with('\n') { "" } else { line_end };
    let added: String = entry.lines().map(|line| format!("{indent}{line}{line_end}")).collect();
    format!("{}{opening}{added}{}", &config[..at], &config[at..])
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHECK: &str = "tenure check --staged";

    #[test]
    fn the_check_is_added_in_the_configs_own_layout() {
        let added =
            add_to_pre_commit("\u{feff}repos: # all\r\n-   repo: x\r\nci: {}", CHECK).unwrap();
        assert!(added.starts_with("\u{feff}repos: # all\r\n- repo: local\r\n  hooks:\r\n"));
        assert!(added.ends_with("always_run: true\r\n-   repo: x\r\nci: {}"), "{added}");
        let added = add_to_pre_commit("repos: []", CHECK).unwrap();
        assert!(added.starts_with("repos:\n  - repo: local\n"), "{added}");
        assert_eq!(add_to_pre_commit("repos: [{ repo: x }]\n", CHECK), None);

        let lefthook = |config: &str| add_to_lefthook(config, CHECK).unwrap();
        let push = "pre-push:\n    commands:\n        a:\n            run: a\n";
        let added = lefthook(&format!("pre-commit:\n    jobs:\n    - run: b\n{push}"));
        assert!(added.starts_with("pre-commit:\n    commands:\n      tenure:\n"), "{added}");
        assert!(added.ends_with(push), "{added}");
        let hook = format!("pre-commit:\n  commands:\n    tenure:\n      run: {CHECK}\n");
        assert_eq!(lefthook(push), format!("{push}{hook}"));
        let command = format!("commands:\n        tenure:\n          run: {CHECK}\n        a:");
        assert!(lefthook(&push.replace("push", "commit")).contains(&command));
    }
}
