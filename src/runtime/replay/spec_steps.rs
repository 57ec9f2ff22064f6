//! Runs a spec's actions. Nothing here is healed or generalized: a sentence identifies exactly one
//! element, or the replay stops.

use std::time::Instant;

use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::flow::{
    Action, Click, ElementAction, OptionChoice, Step, StepFailure, TabAction, Target, UpcomingSteps,
};
use tenure_core::matcher::attributes::is_submit_button;
use tenure_core::matcher::identify::{self, MentionAction, MentionResolver};
use tenure_core::mention::{ElementMention, MentionKind};
use tenure_core::text::lexicon::SIGN_IN;
use tenure_core::text::{self, pattern};

use super::locate::element_handle;
use super::{Replay, ReplayError, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected, Stale};
use crate::runtime::cdp::BrowserResult;

const MAX_LISTED_MATCHES: usize = 5;
const MAX_INSPECTED_MATCHES: usize = 20;
const NAME_NOT_FOUND: &str = "nothing on the page has that name";

impl Replay<'_> {
    pub(super) fn find_mention(
        &self,
        page: &Snapshot,
        mention: &ElementMention,
        purpose: MentionAction,
    ) -> Vec<NodeId> {
        let strict = MentionResolver { is_lenient: false, ..self.mention_finder(page) };
        Some(strict.find(mention, purpose))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| self.mention_finder(page).find(mention, purpose))
    }

    pub(super) fn mention_finder<'p>(&'p self, page: &'p Snapshot) -> MentionResolver<'p> {
        MentionResolver { page, test_id_attribute: &self.page.test_id_attribute, is_lenient: true }
    }

    /// If several elements match, the error describes each in words that a sentence could use.
    pub(super) async fn resolve_mention(
        &self,
        mention: &ElementMention,
        page: &Snapshot,
        purpose: MentionAction,
    ) -> BrowserResult<NodeId> {
        let mut found = MentionResolver { is_lenient: false, ..self.mention_finder(page) }
            .find(mention, purpose);
        let is_named = !found.is_empty();
        if found.len() != 1 && !self.page.is_busy().await {
            found = Some(self.mention_finder(page).find(mention, purpose))
                .filter(|it| !is_named || it.len() == 1)
                .unwrap_or(found);
        }
        if found.len() > 1 {
            let mut in_front = Vec::new();
            for id in found.iter().take(MAX_INSPECTED_MATCHES) {
                in_front.extend(
                    (!self.page.inspect(element_handle(page, *id)?).await?.is_behind_dialog)
                        .then_some(*id),
                );
            }
            found = Some(in_front)
                .filter(|it| !it.is_empty() && found.len() <= MAX_INSPECTED_MATCHES)
                .unwrap_or(found);
        }
        let submitter = self
            .submit_button_among(page, &found)
            .filter(|_| found.len() > 1 && purpose == MentionAction::Click);
        let is_named = is_named && submitter.is_none();
        match &submitter.map_or(found, |id| vec![id])[..] {
            [only] if !is_named => {
                let label = Some(text::excerpt(&page.label(*only), 60)).filter(|it| !it.is_empty());
                let element = format!(
                    "{} {}",
                    label.map_or("unnamed".to_owned(), |it| text::quoted(&it)),
                    page[*only].role
                );
                self.loose_readings.borrow_mut().insert(format!(
                    "{} is taken to be the {}",
                    mention.words,
                    element.trim_end()
                ));
                Ok(*only)
            }
            [only] => Ok(*only),
            [] => Err(NotReady(NAME_NOT_FOUND.to_owned())),
            _ if self.page.is_busy().await => Err(NotReady("several elements fit".to_owned())),
            several => {
                let mut phrases = Vec::new();
                for id in several.iter().take(MAX_LISTED_MATCHES) {
                    phrases.push(self.locate(page, *id).await?.located.describe());
                }
                let (count, phrases) = (several.len(), phrases.join("; "));
                Err(Rejected(format!("it is ambiguous, since {count} elements fit: {phrases}")))
            }
        }
    }

    /// Right after a form was filled in, "Sign in" is that form's button, and not the link in the menu.
    fn submit_button_among(&self, page: &Snapshot, found: &[NodeId]) -> Option<NodeId> {
        let last = self.steps.last().filter(
            |last| matches!(&last.action, Action::On(_, gesture) if gesture.sets_value()),
        )?;
        let field = page.find_handle(last.effect.before[last.effect.element?].handle?)?;
        let form = page.ancestors(field).find(|above| page[*above].tag == "form")?;
        let submits =
            |id: &&NodeId| page.subtree(form).contains(id) && is_submit_button(&page[**id]);
        identify::only(found.iter().filter(submits).copied())
    }

    pub(super) async fn run_spec_action(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: UpcomingSteps<'_>,
    ) -> ReplayResult<()> {
        if self.answered_native_dialog(step, action).await? {
            return Ok(());
        }
        if let Action::Tab(TabAction::Return(_)) = action {
            return self.wait_for_tab_close(step.call, action).await;
        }
        self.open_sign_in_form(step, action).await?;
        for action in &self.expand_choice(step.call, action).await? {
            let Err(error) = self.act(step, action, upcoming).await else { continue };
            self.register_untyped_password(action);
            let has_model = self.context.project_data.model.is_some();
            match (error, action) {
                (ReplayError::StepFailed(failure), Action::On(_, gesture))
                    if has_model && failure.problem == NAME_NOT_FOUND =>
                {
                    let values = Vec::from_iter(gesture.typed_text().map(str::to_owned));
                    self.resolve_unclear(step, &failure.step, &values, false, upcoming).await?;
                }
                (error, _) => return Err(error),
            }
        }
        Ok(())
    }

    /// "Log in as ada" starts with the page's link to its form, if the form is not there.
    async fn open_sign_in_form(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> ReplayResult<()> {
        let Action::On(Target { mention: Some(mention), .. }, _) = action else { return Ok(()) };
        if mention.subject().kind != MentionKind::Account {
            return Ok(());
        }
        self.finish_step(None).await?;
        let page = self.snapshot().await?;
        let is_opener = |id: &NodeId| {
            roles::is_clickable(&page[*id].role)
                && pattern!(&format!("(?i)^{SIGN_IN}$")).is_match(&page.label(*id))
        };
        let has_form = page.nodes.iter().any(|node| node.attribute("type") == Some("password"));
        if let Some(opener) = page.ids().find(is_opener).filter(|_| {
            !has_form && self.find_mention(&page, mention, MentionAction::Fill).is_empty()
        }) {
            let click = Action::On(
                self.locator(&page, opener).await?.into(),
                ElementAction::Click(Click::default()),
            );
            let later = [step.clone()];
            self.act(
                step,
                &click,
                UpcomingSteps {
                    steps: &[&later[..], &self.context.flow.steps[self.position + 1..]].concat(),
                    flag_checks: &[],
                },
            )
            .await?;
        }
        Ok(())
    }

    /// Picking an option takes one step in a `<select>` or a radio group, and two in a custom list.
    async fn expand_choice(
        &mut self,
        line: usize,
        action: &Action<Target>,
    ) -> ReplayResult<Vec<Action<Target>>> {
        let unchanged = Ok(vec![action.clone()]);
        let Action::On(target, gesture) = action else { return unchanged };
        let Target { mention: Some(mention), locator: None, .. } = target else { return unchanged };
        let depends_on_kind = matches!(
            gesture,
            ElementAction::Select(_) | ElementAction::SetChecked(_) | ElementAction::Fill(_)
        );
        if !depends_on_kind && mention.subject().kind != MentionKind::Choice {
            return unchanged;
        }
        self.finish_step(None).await?;
        let started = Instant::now();
        let (page, id) = loop {
            let page = self.snapshot().await?;
            match self.resolve(target, &page, Some(gesture)).await {
                Ok(id) => break (page, id),
                // "Set Status to Paid" may mean a list that the page draws.
                Err(_) if let ElementAction::Fill(value) = gesture => {
                    let choose =
                        ElementAction::Select(vec![OptionChoice::ValueOrLabel(value.clone())]);
                    let is_list = |id: &NodeId| {
                        matches!(&*page[*id].role, "button" | "radiogroup")
                            && page[*id].attribute("type") != Some("submit")
                    };
                    return match self.find_mention(&page, mention, MentionAction::Select)[..] {
                        [only]
                            if is_list(&only)
                                && !value.is_empty()
                                && !value.contains("<secret>") =>
                        {
                            Box::pin(self.expand_choice(line, &Action::On(target.clone(), choose)))
                                .await
                        }
                        _ => unchanged,
                    };
                }
                Err(NotReady(_) | Stale) if self.wait_to_retry(started).await => {}
                Err(NotReady(problem) | Rejected(problem)) => {
                    return Err(StepFailure::of_action(line, action).because(problem).into());
                }
                Err(error) => return Err(error.into()),
            }
        };
        match (page.self_and_ancestors(id).find(|above| page[*above].tag == "select"), gesture) {
            (Some(select), ElementAction::Click(_)) => {
                let choose = ElementAction::Select(vec![OptionChoice::Label(page.label(id))]);
                Ok(vec![Action::On(self.locator(&page, select).await?.into(), choose)])
            }
            // A prompt such as "Choose…" is not one of the options.
            (Some(select), ElementAction::Select(choices))
                if let [OptionChoice::Index(index)] = choices[..] =>
            {
                let is_prompt = |id: &NodeId| {
                    page[*id].attribute("value").is_none()
                        && page.subtree(select).any(|it| page[it].attribute("value").is_some())
                };
                let options =
                    Vec::from_iter(page.subtree(select).filter(|id| page[*id].tag == "option"));
                let prompts = options.iter().take_while(|id| is_prompt(id)).count() as u32;
                let index = if index as i32 == -1 {
                    options.len().saturating_sub(1) as u32
                } else {
                    index + prompts
                };
                Ok(vec![Action::On(
                    target.clone(),
                    ElementAction::Select(vec![OptionChoice::Index(index)]),
                )])
            }
            (None, ElementAction::Fill(text))
                if page[id].attribute("type") == Some("date")
                    && let Some(date) = text::written_date(text) =>
            {
                Ok(vec![Action::On(target.clone(), ElementAction::Fill(date))])
            }
            // People do not keep to an option's case.
            (Some(select), ElementAction::Select(choices)) => {
                let labels = Vec::from_iter(
                    page.subtree(select)
                        .filter(|id| page[*id].tag == "option")
                        .map(|id| page.label(id)),
                );
                let as_listed = |choice: &OptionChoice| {
                    let own = identify::only(labels.iter().filter(|label| {
                        choice.text().is_some_and(|it| it.eq_ignore_ascii_case(label))
                    }));
                    own.map_or(choice.clone(), |label| OptionChoice::ValueOrLabel(label.clone()))
                };
                Ok(vec![Action::On(
                    target.clone(),
                    ElementAction::Select(choices.iter().map(as_listed).collect()),
                )])
            }
            // A styled box is ticked through its label.
            (None, ElementAction::SetChecked(_)) if let Some(label) = label_in_front(&page, id) => {
                Ok(vec![Action::On(self.locator(&page, label).await?.into(), gesture.clone())])
            }
            (None, ElementAction::Select(choices)) => {
                let click = |target| Action::On(target, ElementAction::Click(Click::default()));
                let mut near = page.self_and_ancestors(id).take(2);
                let is_caption = !roles::is_control(&page[id].role)
                    && near.all(|id| page[id].attribute("onclick").is_none());
                let is_open = is_caption || page.subtree(id).any(|id| page[id].role == "option");
                let mut clicks = Vec::from_iter((!is_open).then(|| click(target.clone())));
                for choice in choices {
                    let mut option = ElementMention::new(MentionKind::Choice, choice.text());
                    if let OptionChoice::Index(index) = choice {
                        option.segments[0].kind = MentionKind::Role("option".to_owned());
                        (option.segments[0].position, option.words) =
                            (Some((*index as i32).into()), "the option".to_owned());
                    }
                    if is_open {
                        option.segments.splice(0..0, mention.segments.clone());
                    }
                    clicks.push(click(option.into()));
                }
                Ok(clicks)
            }
            _ => unchanged,
        }
    }

    /// The replay already follows a tab that closes itself, so this only gives that step the
    /// sentence's line number.
    async fn wait_for_tab_close(
        &mut self,
        line: usize,
        action: &Action<Target>,
    ) -> ReplayResult<()> {
        let started = Instant::now();
        loop {
            self.follow_closed_tab().await?;
            if let Some(last) = self.steps.last_mut()
                && matches!(last.action, Action::Tab(TabAction::Return(_)))
            {
                last.call = line;
                return Ok(());
            }
            if !self.wait_to_retry(started).await {
                return Err(StepFailure::of_action(line, action)
                    .because("the tab did not close")
                    .into());
            }
        }
    }
}

/// The label of a box that is too small to be clicked itself.
fn label_in_front(page: &Snapshot, id: NodeId) -> Option<NodeId> {
    let is_own = |label: &NodeId| {
        let is_for_it =
            page[*label].attribute("for").is_some_and(|own| page[id].attribute("id") == Some(own));
        page[*label].tag == "label"
            && !page[*label].unseen
            && (is_for_it || page.subtree(*label).contains(&id))
    };
    page.ids().find(is_own).filter(|_| page[id].unseen)
}
