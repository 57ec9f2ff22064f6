//! Adds the check to the config of a hook manager, which would overwrite a hook of ours.

use std::path::Path;

use tenure_core::text::pattern;

use super::hook::{command, runs_the_check};
use super::{Outcome, Step};
use crate::sys::error::Result;
use crate::sys::files;

struct Manager {
    name: &'static str,
    configs: &'static [&'static str],
    /// In the hook that it installs.
    signature: &'static str,
    /// The config with the check, unless it is not laid out as expected.
    add: fn(&str, &str) -> Option<String>,
}

const MANAGERS: [Manager; 2] = [
    Manager {
        name: "pre-commit",
        configs: &[".pre-commit-config.yaml"],
        signature: "hook-impl",
        add: for_pre_commit,
    },
    Manager {
        name: "lefthook",
        configs: &["lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"],
        signature: "lefthook",
        add: for_lefthook,
    },
];

/// `None` if no manager is in charge of `hook`, the text of the hook that git has now.
pub fn add(top: &Path, hook: Option<&str>) -> Option<Result<Step>> {
    MANAGERS
        .iter()
        .filter(|manager| hook.is_none_or(|hook| hook.contains(manager.signature)))
        .find_map(|manager| {
            let file =
                manager.configs.iter().map(|name| top.join(name)).find(|file| file.is_file())?;
            Some(manager.edit(&file, &command(top)).map(|step| match hook {
                None if step.note.is_none() => {
                    step.noting(format!("Run `{} install` to switch it on.", manager.name))
                }
                _ => step,
            }))
        })
}

impl Manager {
    fn edit(&self, file: &Path, check: &str) -> Result<Step> {
        if runs_the_check(&files::read_text(file)?) {
            return Ok(Step::new(file, Outcome::Unchanged));
        }
        match files::editable(file)
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .and_then(|old| (self.add)(&old, check))
        {
            Some(new) => {
                files::rewrite(file, new.as_bytes()).map(|()| Step::new(file, Outcome::Updated))
            }
            None => Ok(Step::new(file, Outcome::Manual).noting(format!(
                "Make it run `{check}`; docs/check.md has a recipe for {}.",
                self.name
            ))),
        }
    }
}

fn for_pre_commit(config: &str, check: &str) -> Option<String> {
    let entry = format!(
        "- repo: local\n  hooks:\n    - id: tenure-check\n      name: tenure check\n      entry: {check}\n      language: system\n      pass_filenames: false\n      always_run: true\n"
    );
    let empty = pattern!(r"(?mR)^(repos:) *\[ *\] *$").replace(config, "$1");
    under(&empty, &["repos"], &entry)
}

fn for_lefthook(config: &str, check: &str) -> Option<String> {
    let command = format!("tenure:\n  run: {check}\n");
    let commands = format!("commands:\n  tenure:\n    run: {check}\n");
    match key_in(config, None, "pre-commit") {
        None if config.contains("pre-commit\"") || config.contains("pre-commit'") => None,
        None => Some(inserted(
            config,
            config.len(),
            "",
            &format!("pre-commit:\n  commands:\n    tenure:\n      run: {check}\n"),
        )),
        Some(hook) if key_in(config, Some(hook), "commands").is_some() => {
            under(config, &["pre-commit", "commands"], &command)
        }
        Some(_) => under(config, &["pre-commit"], &commands),
    }
}

/// The lines with content from `start` on, each with its offset and its indentation.
fn lines(config: &str, start: usize) -> impl Iterator<Item = (usize, &str, &str)> {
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

/// Where the line of a key starts, among the keys of the block after the line at `parent`.
fn key_in(config: &str, parent: Option<usize>, key: &str) -> Option<usize> {
    let mut block = lines(config, parent.unwrap_or_default()).peekable();
    let outer = block.next_if(|_| parent.is_some()).map(|(_, indent, _)| indent.len());
    let level = Some(block.peek()?.1).filter(|level| Some(level.len()) > outer)?;
    let mut own = block
        .take_while(|(_, indent, _)| indent.len() >= level.len())
        .filter(|(_, indent, _)| *indent == level);
    own.find(|(_, _, content)| content.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
        .map(|(at, ..)| at)
}

/// With `entry` first in the block at this path of keys.
fn under(config: &str, path: &[&str], entry: &str) -> Option<String> {
    let start =
        path.iter().try_fold(None, |parent, key| key_in(config, parent, key).map(Some))??;
    let mut all = lines(config, start);
    let (_, own, content) = all.next()?;
    content.split(" #").next()?.trim_end().ends_with(':').then_some(())?;
    let first = all
        .next()
        .filter(|(_, indent, content)| indent.len() > own.len() || content.starts_with("- "));
    let indent = first.map_or(format!("{own}  "), |(_, indent, _)| indent.to_owned());
    let end = config[start..].find('\n').map_or(config.len(), |end| start + end + 1);
    Some(inserted(config, end, &indent, entry))
}

fn inserted(config: &str, at: usize, indent: &str, entry: &str) -> String {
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
        let added = for_pre_commit("\u{feff}repos: # all\r\n-   repo: x\r\nci: {}", CHECK).unwrap();
        assert!(
            added.starts_with("\u{feff}repos: # all\r\n- repo: local\r\n  hooks:\r\n"),
            "{added}"
        );
        assert!(added.ends_with("always_run: true\r\n-   repo: x\r\nci: {}"), "{added}");
        assert!(
            for_pre_commit("repos: []", CHECK).unwrap().starts_with("repos:\n  - repo: local\n")
        );
        assert_eq!(for_pre_commit("repos: [{ repo: x }]\n", CHECK), None);

        let push = "pre-push:\n    commands:\n        a:\n            run: a\n";
        let added =
            for_lefthook(&format!("pre-commit:\n    jobs:\n    - run: b\n{push}"), CHECK).unwrap();
        assert!(
            added.starts_with("pre-commit:\n    commands:\n      tenure:\n")
                && added.ends_with(push),
            "{added}"
        );
        assert!(for_lefthook(push, CHECK).unwrap().ends_with(
            "a\npre-commit:\n  commands:\n    tenure:\n      run: tenure check --staged\n"
        ));
        let added = for_lefthook(&push.replace("push", "commit"), CHECK).unwrap();
        assert!(
            added.contains(
                "commands:\n        tenure:\n          run: tenure check --staged\n        a:"
            ),
            "{added}"
        );
    }
}
