//! Handles a spec sentence that the grammar cannot parse or that matches no element. Without a
//! model the replay stops. With one, the model picks from the page's possible actions or messages.

use tenure_core::dom::{NodeId, Snapshot, changes, roles};
use tenure_core::flow::{Action, Check, Click, ElementAction, OptionChoice, Step, Target};
use tenure_core::matcher::{self, Fingerprinter};
use tenure_core::text::{self, quoted};

use super::act::UpcomingSteps;
use super::{Replay, ReplayError, StepFailure};
use crate::runtime::llm::{Model, ModelQuestion};

/// The most actions that a model may take for one sentence.
const MAX_ACTIONS: usize = 6;

impl Replay<'_> {
    pub(super) async fn resolve_unclear_sentence(
        &mut self,
        step: &Step,
        sentence: &str,
        values: &[String],
        is_check: bool,
        upcoming: UpcomingSteps<'_>,
    ) -> Result<(), ReplayError> {
        self.finish_step(None).await?;
        let (project_data, mut problem) =
            (self.context.project_data, "the sentence is unclear".to_owned());
        // Skip a sentence with a secret: its rewording would be stored for review, secret included.
        let has_secret = self
            .context
            .secrets
            .borrow()
            .searchable()
            .any(|secret| sentence.contains(&secret.value));
        if let Some(model) = project_data.model.as_deref().filter(|_| !has_secret) {
            let is_settled = match is_check {
                true => self.ask_for_check(model, step.call, sentence).await?,
                false => self.ask_for_actions(model, step, sentence, values, upcoming).await?,
            };
            if is_settled {
                self.model_resolved_lines.insert(step.call);
                return Ok(());
            }
            problem += &format!(", and {}", model.last_refusal());
        }
        Err(StepFailure {
            call: Some(step.call),
            step: sentence.to_owned(),
            problem,
            is_check,
            role: None,
            is_unclear: true,
        }
        .into())
    }

    async fn ask_model(
        &self,
        model: &Model,
        page: &Snapshot,
        task: String,
        options: Vec<String>,
    ) -> Option<usize> {
        model.choose(ModelQuestion { task, page, options }).await
    }

    async fn ask_for_actions(
        &mut self,
        model: &Model,
        step: &Step,
        sentence: &str,
        values: &[String],
        upcoming: UpcomingSteps<'_>,
    ) -> Result<bool, ReplayError> {
        let mut done: Vec<String> = Vec::new();
        for _ in 0..=MAX_ACTIONS {
            let page = self.snapshot().await?;
            let mut offers = self.candidate_actions(step.call, &page, sentence, values);
            offers.retain(|offer| !done.contains(&offer.2));
            let so_far = if done.is_empty() {
                String::new()
            } else {
                format!(" Done for it so far: {}.", done.join("; "))
            };
            let finish =
                (!done.is_empty()).then(|| "Nothing more: the step is complete".to_owned());
            let options =
                finish.into_iter().chain(offers.iter().map(|offer| offer.2.clone())).collect();
            let task = format!(
                "A step of a test reads: {sentence}\n{so_far} Which action comes next to carry out that step?"
            );
            let Some(chosen) = self.ask_model(model, &page, task, options).await else {
                return Ok(false);
            };
            let Some(index) = chosen.checked_sub(usize::from(!done.is_empty())) else {
                return Ok(true);
            };
            let (id, gesture, words) = offers.swap_remove(index);
            let target = self.locate(&page, id).await?.located.locator.into();
            self.act(step, &Action::On(target, gesture), upcoming).await?;
            self.finish_step(None).await?;
            done.push(words);
        }
        Ok(false)
    }

    /// The actions that the model may pick from. Excludes destructive or payment controls that the
    /// sentence does not ask for, and values that are not in the sentence.
    fn candidate_actions(
        &self,
        call: usize,
        page: &Snapshot,
        sentence: &str,
        values: &[String],
    ) -> Vec<(NodeId, ElementAction, String)> {
        let fingerprinter = Fingerprinter {
            page,
            test_id_attribute: &self.page.test_id_attribute,
            dynamic_values: &[],
            locator: "",
        };
        let is_open = |id: &NodeId| {
            let node = &page[*id];
            roles::is_control(&node.role)
                && !node.unseen
                && node.tag != "option"
                && matcher::is_risk_requested(&page.label(*id), sentence)
                && self.check_anchors(call, page, *id).is_ok()
        };
        let each = page.ids().filter(is_open).flat_map(|id| {
            let (role, element) = (&page[id].role, fingerprinter.describe_in_context(id));
            let with = |make: &dyn Fn(&String) -> (ElementAction, String)| {
                values.iter().map(make).collect()
            };
            let gestures: Vec<(ElementAction, String)> = match () {
                () if page[id].tag == "select" => with(&|value| {
                    (
                        ElementAction::Select(vec![OptionChoice::ValueOrLabel(value.clone())]),
                        format!("Select {} in {element}", quoted(value)),
                    )
                }),
                () if roles::takes_input(role) && !roles::is_checkable(role) => with(&|value| {
                    (
                        ElementAction::Fill(value.clone()),
                        format!("Fill {element} with {}", quoted(value)),
                    )
                }),
                () => vec![(ElementAction::Click(Click::default()), format!("Click {element}"))],
            };
            gestures.into_iter().map(move |(gesture, words)| (id, gesture, words))
        });
        let (mut all, said): (Vec<_>, _) = (each.collect(), text::words(sentence));
        all.sort_by_cached_key(|offer| {
            std::cmp::Reverse(text::words(&offer.2).intersection(&said).count())
        });
        all
    }

    /// Offers only messages that appeared after the last action, since no others can confirm it.
    async fn ask_for_check(
        &mut self,
        model: &Model,
        line: usize,
        sentence: &str,
    ) -> Result<bool, ReplayError> {
        let page = self.snapshot().await?;
        let Some(last) = self.executed_steps.last() else { return Ok(false) };
        let mut news = changes::new_messages(&last.effect.before, &page);
        news.retain(|message| self.stable_text_match(&message.text, |_| false).is_some());
        let options = news.iter().map(|message| {
            format!("The page shows {}", quoted(&text::excerpt(&message.text, 100)))
        });
        let task = format!(
            "A test expects: {sentence}\nWhich observation shows that this is true? Decline if none does."
        );
        let Some(chosen) = self.ask_model(model, &page, task, options.collect()).await else {
            return Ok(false);
        };
        let Some(wording) = self.stable_text_match(&news[chosen].text, |token| {
            token.kind != text::volatile::VolatileKind::Amount
        }) else {
            return Ok(false);
        };
        let Some(check) = self.visibility_check(&page, &news[chosen], wording).await? else {
            return Ok(false);
        };
        let check: Check<Target> = check.map(|located| located.locator.clone().into());
        self.run_spec_check(line, &check).await.map(|()| true)
    }
}
