//! Finds the steps with which a flow signs in.

use super::executed::ExecutedStep;
use super::url;
use crate::dom::{Node, Snapshot};
use crate::secrets;
use crate::text::lexicon::SIGN_UP;
use crate::text::pattern;

/// A user's name, and perhaps an organization's.
const MAX_OTHER_FIELDS: usize = 2;

pub fn count_password_fields(page: &Snapshot) -> usize {
    page.nodes.iter().filter(|node| node.attribute("type") == Some("password")).count()
}

fn has_purpose(page: &Snapshot, purpose: &str) -> bool {
    let purposes = page.nodes.iter().filter_map(|node| node.attribute("autocomplete"));
    purposes.into_iter().any(|given| given.ends_with(purpose))
}

/// The index of the step that completes the sign-in, if the flow begins with one.
pub fn last_step(steps: &[ExecutedStep]) -> Option<usize> {
    let typed = steps.iter().position(|step| step.effect.typed_password)?;
    let form = &steps[typed].effect.before;
    let app = url::origin(&steps.last()?.effect.after.url);
    // The user's name may have a page of its own, and a link may hand over to another origin.
    let leads_to_form = |step: &ExecutedStep| {
        let is_for_user =
            |node: &Node| node.role == "textbox" && secrets::is_username_label(&node.name);
        step.effect.writes.iter().all(|write| write.after_navigation)
            || step.effect.before.nodes.iter().any(is_for_user)
            || url::origin(&step.effect.after.url) != app
    };
    let is_done = |step: &ExecutedStep| {
        let page = &step.effect.after;
        count_password_fields(page) == 0
            && !has_purpose(page, "one-time-code")
            && url::origin(&page.url) == app
    };
    let last = typed + steps[typed..].iter().position(is_done)?;
    let others = steps[..typed].iter().filter(|step| step.action.typed_text().is_some()).count();
    let says_sign_up = |text: &str| pattern!(&format!("(?i){SIGN_UP}")).is_match(text);
    let signs_up = says_sign_up(&url::path(&form.url))
        || says_sign_up(&steps[last].element_label())
        || has_purpose(form, "new-password");
    (count_password_fields(form) == 1
        && others <= MAX_OTHER_FIELDS
        && !signs_up
        && steps[..typed].iter().all(leads_to_form))
    .then_some(last)
}
