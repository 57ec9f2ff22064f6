//! Runs recorded code that could not be converted to steps, using the project's Playwright.

use std::time::Duration;

use tenure_core::secrets::SecretOrigin;
use tenure_core::text::{self, js, pattern};

use super::{Replay, ReplayContext};
use crate::runtime::cdp::BrowserError::Rejected;
use crate::runtime::cdp::BrowserResult;
use crate::runtime::playwright::VerbatimRunner;
use crate::syntax::snippet;

impl Replay<'_> {
    /// Returns the passwords that the code typed.
    pub(super) async fn run_code(
        &mut self,
        source: &str,
        timeout: Duration,
    ) -> BrowserResult<Vec<String>> {
        if pattern!(r#"\.(on|once|waitForEvent)\(\s*['"`]dialog"#).is_match(source) {
            self.page.disable_auto_dismiss();
        }
        let source = self.pass_secrets_as_arguments(source);
        let verbatim = match &mut self.verbatim {
            Some(verbatim) => verbatim,
            absent => {
                let ReplayContext { runner, browser, base_url, secrets, .. } = self.context;
                let secrets = secrets.borrow();
                let named =
                    secrets.iter().filter(|secret| secret.origin == SecretOrigin::Placeholder);
                let variables: Vec<_> =
                    named.map(|secret| (secret.key.clone(), secret.value.clone())).collect();
                let test_id = &self.page.test_id_attribute;
                absent
                    .insert(VerbatimRunner::attach(runner, browser, test_id, base_url, &variables)?)
            }
        };
        let mut runnable = snippet::uppercase_env_variables(&source);
        // The attached Playwright does not know where the replay has left the mouse.
        if source.contains(".mouse.") {
            let (x, y) = self.page.pointer();
            runnable.insert_str(0, &format!("await page.mouse.move({x}, {y});"));
        }
        let ran = verbatim.run(&self.page, &runnable, timeout).await?;

        // When a password is typed key by key, each of its prefixes is reported too.
        let literals = snippet::literals(&source);
        let is_whole = |value: &&String| {
            literals.iter().any(|literal| literal.value == **value)
                || !ran.passwords.iter().any(|other| other != *value && other.starts_with(*value))
        };
        let passwords: Vec<String> = ran.passwords.iter().filter(is_whole).cloned().collect();
        for password in &passwords {
            self.register_password(password);
        }
        match ran.error.as_deref().map(text::strip_ansi) {
            Some(error) => Err(Rejected(error.lines().take(4).collect::<Vec<_>>().join(" "))),
            None => Ok(passwords),
        }
    }

    pub(super) fn pass_secrets_as_arguments(&self, code: &str) -> String {
        snippet::pass_as_arguments(code, |literal| self.secrets().appear_in(&literal.value))
    }

    /// Handles passwords too common to search for, by replacing only the last literal with that
    /// value. An earlier one may be the user name, which can be the same word.
    pub(super) fn redact_passwords_in_code(&self, source: &str, passwords: &[String]) -> String {
        let mut marked = source.to_owned();
        for password in passwords.iter().filter(|each| !self.secrets().appear_in(each)) {
            let mut literals = snippet::literals(&marked).into_iter();
            if let Some(last) = literals.rfind(|each| each.value == *password && !each.in_template)
            {
                marked.replace_range(last.range, &js::string(&self.register_password(password)));
            }
        }
        marked
    }
}
