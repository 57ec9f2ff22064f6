//! Makes git run the check before each commit, together with whatever it ran before.

use std::path::Path;

use tenure_core::text::pattern;

use super::{Outcome, Step, managers};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::git::Git;

/// Git runs a hook at the top of the repository, and without a package's programs on its PATH.
pub fn command(top: &Path) -> String {
    let here = std::env::current_dir().and_then(|folder| folder.real()).unwrap_or_default();
    let mut programs = here
        .ancestors()
        .take_while(|above| above.starts_with(top))
        .map(|above| above.join("node_modules/.bin/tenure"));
    let own =
        programs.find(|program| program.exists()).map(|program| files::relative(&program, top));
    format!(
        "{} check --staged",
        own.as_deref().and_then(|path| shlex::try_quote(path).ok()).unwrap_or("tenure".into())
    )
}

/// The name that an earlier hook gets, if the check cannot be put inside it.
const EARLIER: &str = "pre-commit.before-tenure";

pub fn install(git: &Git) -> Result<Step> {
    let (hooks, check) = (git.hooks()?, command(&git.top));
    // Husky keeps its own stubs in `.husky/_`, and the user's scripts beside that.
    let is_husky = hooks.ends_with(".husky/_")
        || git.top.join(".husky").is_dir() && !hooks.join("pre-commit").exists();
    let husky = if hooks.ends_with("_") {
        hooks.with_file_name("pre-commit")
    } else {
        git.top.join(".husky/pre-commit")
    };
    let file = if is_husky { husky } else { hooks.join("pre-commit") };
    let old = std::fs::read(&file).ok();
    let text = old.as_deref().map(String::from_utf8_lossy);
    if text.as_deref().is_some_and(runs_the_check) {
        return Ok(Step::new(&file, Outcome::Unchanged));
    }
    if let Some(step) =
        managers::add(&git.top, text.as_deref()).filter(|_| !is_husky).transpose()?
    {
        return Ok(step);
    }
    if !is_husky && !git.owns(&hooks)? {
        let note = format!(
            "Other repositories share this folder of hooks. To check them all, add `{check}` to it."
        );
        return Ok(Step::new(&file, Outcome::Manual).noting(note));
    }
    let is_link = file.is_symlink();
    match old {
        None if !is_link => write_script(&file, &format!("#!/bin/sh\n{check}\n"))
            .map(|()| Step::new(&file, Outcome::Created)),
        // Git passes over a hook that is not executable, and the check must not switch it on.
        Some(old)
            if !is_link
                && (is_husky || is_executable(&file))
                && let Some(new) = with_check(&old, &check) =>
        {
            files::rewrite(&file, &new).map(|()| Step::new(&file, Outcome::Updated))
        }
        _ => wrap(&file, &check),
    }
}

pub fn runs_the_check(script: &str) -> bool {
    pattern!(r"(?m)^[^#\n]*\btenure'?[ -]check\b").is_match(script)
}

/// At the top of a shell script, since its end may never be reached and gives its exit code.
fn with_check(script: &[u8], check: &str) -> Option<Vec<u8>> {
    let first = script
        .split_inclusive(|byte| *byte == b'\n')
        .next()
        .filter(|line| line.starts_with(b"#!"))
        .unwrap_or_default();
    let is_shell = first.is_empty()
        || pattern!(r"[/ ](ba|da|z|k)?sh( .*)?\n$").is_match(&String::from_utf8_lossy(first));
    let is_text = !script.contains(&0) && !script.starts_with("\u{feff}".as_bytes());
    (is_shell && is_text)
        .then(|| [first, format!("{check} || exit\n").as_bytes(), &script[first.len()..]].concat())
}

fn wrap(file: &Path, check: &str) -> Result<Step> {
    let earlier = file.with_file_name(EARLIER);
    if earlier.symlink_metadata().is_ok() {
        return Ok(Step::new(file, Outcome::Manual).noting(format!("Make it run `{check}`.")));
    }
    std::fs::rename(file, &earlier).map_err(Error::file("move", file))?;
    let script = format!(
        "#!/bin/sh\n{check} || exit\nearlier=\"$(dirname \"$0\")/{EARLIER}\"\nif [ -x \"$earlier\" ]; then exec \"$earlier\" \"$@\"; fi\n"
    );
    if let Err(error) = write_script(file, &script) {
        let _ = std::fs::rename(&earlier, file);
        return Err(error);
    }
    Ok(Step::new(file, Outcome::Updated).noting(format!(
        "The hook that was there is now {EARLIER}, and is called after the check."
    )))
}

fn write_script(file: &Path, script: &str) -> Result<()> {
    files::write(file, script)?;
    #[cfg(unix)]
    std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::file("write", file))?;
    Ok(())
}

fn is_executable(file: &Path) -> bool {
    !cfg!(unix) || which::which(file).is_ok()
}
