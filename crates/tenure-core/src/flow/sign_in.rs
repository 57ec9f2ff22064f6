//! Finds the steps with which a flow signs in.

use super::executed::ExecutedStep;
use super::{prune, url};
use crate::dom::{Node, Snapshot};
use crate::secrets::{self, Secrets};
use crate::text::lexicon::{SIGN_UP, WRONG};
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

/// What a test types where it means a password to be turned down. It is no secret, whereas the
/// recorded one may be the right one with a slip.
pub const MADE_UP_PASSWORD: &str = "wrong-password";

/// The placeholders of the passwords that were surely wrong: the flow corrected them, or they say
/// so themselves. One that the app merely turned down may be right, and its account locked.
pub fn wrong_passwords<'a>(steps: &'a [ExecutedStep], secrets: &Secrets) -> Vec<&'a str> {
    let typed = |index: usize| {
        steps[index].action.typed_text().filter(|_| steps[index].effect.typed_password)
    };
    let corrected = |submit: usize| {
        let old = (0..submit).rev().find_map(typed)?;
        let next = (submit..steps.len()).find(|index| typed(*index).is_some())?;
        let was_typed =
            |text: &str| steps[..submit].iter().any(|it| it.action.typed_text() == Some(text));
        let is_same_user =
            steps[submit..next].iter().filter_map(|it| it.action.typed_text()).all(was_typed);
        is_same_user.then_some(old)
    };
    let submits = (0..steps.len()).filter(|index| prune::is_corrected_submit(steps, *index));
    let says_so = |typed: &&str| pattern!(&format!("(?i){WRONG}")).is_match(&secrets.reveal(typed));
    let mut wrong = Vec::from_iter(submits.filter_map(corrected));
    wrong.extend((0..steps.len()).filter_map(typed).filter(says_so));
    // The form was gone before another password was typed.
    let was_accepted = |password: &str| {
        (0..steps.len()).filter(|index| typed(*index) == Some(password)).any(|index| {
            let mut until_next =
                (index..steps.len()).take_while(|it| *it == index || typed(*it).is_none());
            until_next.any(|it| {
                let effect = &steps[it].effect;
                count_password_fields(&effect.after) < count_password_fields(&effect.before)
            })
        })
    };
    wrong.retain(|password| !was_accepted(password));
    wrong.dedup();
    wrong
}
