//! Runs recorded code that could not be lowered.

use std::time::Duration;

use tenure_core::secrets::Origin;
use tenure_core::text::{self, js, pattern};

use super::Replay;
use crate::runtime::cdp::{Fault, Outcome};
use crate::runtime::project::Verbatim;
use crate::syntax::snippet;

impl Replay<'_> {
    /// Returns the passwords that the code typed.
    pub(super) async fn run_code(
        &mut self,
        source: &str,
        timeout: Duration,
    ) -> Outcome<Vec<String>> {
        if pattern!(r#"\.(on|once|waitForEvent)\(\s*['"`]dialog"#).is_match(source) {
            self.page.leave_dialogs_to_others();
        }
        let verbatim = match &mut self.verbatim {
            Some(verbatim) => verbatim,
            absent => {
                let secrets = self.stage.secrets.borrow();
                let named = secrets.iter().filter(|secret| secret.origin == Origin::Placeholder);
                let variables: Vec<_> =
                    named.map(|secret| (secret.key.clone(), secret.value.clone())).collect();
                absent.insert(Verbatim::attach(
                    self.stage.runner,
                    self.stage.browser,
                    &self.page.test_id_attribute,
                    self.stage.base_url,
                    &variables,
                )?)
            }
        };
        let runnable = snippet::with_variables_upper_cased(source);
        let ran = verbatim.run(&self.page, &runnable, timeout).await?;

        // Typed key by key, a password is also reported for each of its beginnings.
        let literals = snippet::literals(source);
        let is_whole = |value: &&String| {
            literals.iter().any(|literal| literal.value == **value)
                || !ran.passwords.iter().any(|other| other != *value && other.starts_with(*value))
        };
        let passwords: Vec<String> = ran.passwords.iter().filter(is_whole).cloned().collect();
        for password in &passwords {
            self.register_password(password);
        }
        match ran.error.as_deref().map(text::strip_ansi) {
            Some(error) => {
                Err(Fault::Rejected(error.lines().take(4).collect::<Vec<_>>().join(" ")))
            }
            None => Ok(passwords),
        }
    }

    /// A password too common to be searched for is marked where the code spells it last: after
    /// the user name, which may be the same word.
    pub(super) fn with_passwords_marked(&self, source: &str, passwords: &[String]) -> String {
        let mut marked = source.to_owned();
        for password in
            passwords.iter().filter(|password| !self.stage.secrets.borrow().appear_in(password))
        {
            let literals = snippet::literals(&marked);
            if let Some(last) =
                literals.into_iter().rfind(|each| each.value == *password && !each.in_template)
            {
                marked.replace_range(last.range, &js::string(&self.register_password(password)));
            }
        }
        marked
    }
}
