//! Installs a git pre-commit hook that runs the check, and keeps any existing hook working.

use std::path::Path;

use tenure_core::text::pattern;

use super::managers::{add_to_manager, runs_check};
use super::{InitOutcome, InitStep};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::git::Git;

/// The hook's command. Git runs it at the repository's root, without `node_modules/.bin` on PATH.
fn check_command(top: &Path) -> String {
    let here = std::env::current_dir().and_then(|folder| folder.real_path()).unwrap_or_default();
    let local = super::installed_package(&here, top);
    let program = local.map_or("tenure".to_owned(), |program| files::relative(&program, top));
    format!("{} check --staged", shlex::try_quote(&program).unwrap_or("tenure".into()))
}

/// An existing hook is renamed to this if the check cannot be inserted into it.
const EARLIER: &str = "pre-commit.before-tenure";

pub fn install(git: &Git) -> Result<InitStep> {
    let hooks = git.hooks_dir()?;
    let check = check_command(&git.root);
    // Husky keeps its own stubs in `.husky/_`, and the user's scripts beside that.
    let is_husky = hooks.ends_with(".husky/_")
        || git.root.join(".husky").is_dir() && !hooks.join("pre-commit").exists();
    let husky = if hooks.ends_with("_") {
        hooks.with_file_name("pre-commit")
    } else {
        git.root.join(".husky/pre-commit")
    };
    let file = if is_husky { husky } else { hooks.join("pre-commit") };
    let old = std::fs::read(&file).ok();
    let text = old.as_deref().map(String::from_utf8_lossy);
    if text.as_deref().is_some_and(runs_check) {
        return Ok(InitStep::new(&file, InitOutcome::Unchanged));
    }
    if !is_husky && let Some(step) = add_to_manager(&git.root, text.as_deref(), &check)? {
        return Ok(step);
    }
    if !is_husky && !git.owns(&hooks)? {
        let note = format!(
            "Other repositories share this folder of hooks. To check them all, add `{check}` to it."
        );
        return Ok(InitStep::manual(&file, note));
    }
    if file.is_symlink() {
        return wrap_existing_hook(&file, &check);
    }
    let Some(old) = old else {
        write_script(&file, &format!("#!/bin/sh\n{check}\n"))?;
        return Ok(InitStep::new(&file, InitOutcome::Created));
    };
    // Git ignores a hook that is not executable, and adding the check must not enable it.
    let is_enabled = is_husky || !cfg!(unix) || which::which(&file).is_ok();
    if is_enabled && let Some(new) = insert_check(&old, &check) {
        files::write_preserving_encoding(&file, &new)?;
        return Ok(InitStep::new(&file, InitOutcome::Updated));
    }
    wrap_existing_hook(&file, &check)
}

/// Inserts the check at the top of a shell script: its end may not run, and sets the exit code.
fn insert_check(script: &[u8], check: &str) -> Option<Vec<u8>> {
    let shebang = script.split_inclusive(|byte| *byte == b'\n').next();
    let shebang = shebang.filter(|line| line.starts_with(b"#!")).unwrap_or_default();
    let is_shell = shebang.is_empty()
        || pattern!(r"[/ ](ba|da|z|k)?sh( .*)?\n$").is_match(&String::from_utf8_lossy(shebang));
    let is_text = !script.contains(&0) && !script.starts_with("\u{feff}".as_bytes());
    (is_shell && is_text).then(|| {
        [shebang, format!("{check} || exit\n").as_bytes(), &script[shebang.len()..]].concat()
    })
}

fn wrap_existing_hook(file: &Path, check: &str) -> Result<InitStep> {
    let earlier = file.with_file_name(EARLIER);
    if earlier.symlink_metadata().is_ok() {
        return Ok(InitStep::manual(file, format!("Make it run `{check}`.")));
    }
    std::fs::rename(file, &earlier).map_err(Error::file("move", file))?;
    let script = format!(
        "#!/bin/sh\n{check} || exit\nearlier=\"$(dirname \"$0\")/{EARLIER}\"\nif [ -x \"$earlier\" ]; then exec \"$earlier\" \"$@\"; fi\n"
    );
    if let Err(error) = write_script(file, &script) {
        let _ = std::fs::rename(&earlier, file);
        return Err(error);
    }
    let note = format!("The hook that was there is now {EARLIER}, and is called after the check.");
    Ok(InitStep::new(file, InitOutcome::Updated).with_note(note))
}

fn write_script(file: &Path, script: &str) -> Result<()> {
    files::write(file, script)?;
    #[cfg(unix)]
    std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::file("write", file))?;
    Ok(())
}
