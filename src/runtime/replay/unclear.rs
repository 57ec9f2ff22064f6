//! A sentence that fits no form, or names nothing. Without a model the replay stops there. With
//! one, the model picks among the things that can be done or seen on the page.

use tenure_core::dom::{NodeId, Snapshot, changes, roles};
use tenure_core::flow::{Action, Check, Choice, Click, Gesture, Step, Target};
use tenure_core::matcher::{self, Painter};
use tenure_core::text::{self, quoted};

use super::act::Upcoming;
use super::{Replay, Stop, Stumble};
use crate::runtime::llm::{Model, Question};

/// For one sentence.
const MOST_ACTIONS: usize = 6;

impl Replay<'_> {
    pub(super) async fn clarify(
        &mut self,
        step: &Step,
        sentence: &str,
        values: &[String],
        is_check: bool,
        upcoming: Upcoming<'_>,
    ) -> Result<(), Stop> {
        self.close_move(None).await?;
        let (lore, mut problem) = (self.stage.lore, "the sentence is unclear".to_owned());
        // Its rewording would be kept for review with the password in it.
        let has_secret =
            self.stage.secrets.borrow().searched().any(|secret| sentence.contains(&secret.value));
        if let Some(model) = lore.model.as_deref().filter(|_| !has_secret) {
            let is_settled = match is_check {
                true => self.ask_for_check(model, step.call, sentence).await?,
                false => self.ask_for_actions(model, step, sentence, values, upcoming).await?,
            };
            if is_settled {
                self.advised.insert(step.call);
                return Ok(());
            }
            problem += &format!(", and {}", model.last_refusal());
        }
        Err(Stumble {
            call: Some(step.call),
            step: sentence.to_owned(),
            problem,
            is_check,
            role: None,
            is_unclear: true,
        }
        .into())
    }

    async fn ask(
        &self,
        model: &Model,
        page: &Snapshot,
        task: String,
        options: Vec<String>,
    ) -> Option<usize> {
        let secrets = self.stage.secrets.borrow().clone();
        model.choose(Question { task, page, options }, &|text| secrets.scrub(text)).await
    }

    async fn ask_for_actions(
        &mut self,
        model: &Model,
        step: &Step,
        sentence: &str,
        values: &[String],
        upcoming: Upcoming<'_>,
    ) -> Result<bool, Stop> {
        let mut done: Vec<String> = Vec::new();
        for _ in 0..=MOST_ACTIONS {
            let page = self.look().await?;
            let mut offers = self.offers(step.call, &page, sentence, values);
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
            let Some(chosen) = self.ask(model, &page, task, options).await else {
                return Ok(false);
            };
            let Some(index) = chosen.checked_sub(usize::from(!done.is_empty())) else {
                return Ok(true);
            };
            let (id, gesture, words) = offers.swap_remove(index);
            let target = self.locate(&page, id).await?.located.locator.into();
            self.act(step, &Action::On(target, gesture), upcoming).await?;
            self.close_move(None).await?;
            done.push(words);
        }
        Ok(false)
    }

    /// Never a destructive or paying control that the sentence does not ask for, nor a value that it lacks.
    fn offers(
        &self,
        call: usize,
        page: &Snapshot,
        sentence: &str,
        values: &[String],
    ) -> Vec<(NodeId, Gesture, String)> {
        let painter = Painter {
            page,
            test_id_attribute: &self.page.test_id_attribute,
            blanks: &[],
            locator: "",
        };
        let is_open = |id: &NodeId| {
            let node = &page[*id];
            roles::is_control(&node.role)
                && !node.unseen
                && node.tag != "option"
                && matcher::is_asked_for(&page.label(*id), sentence)
                && self.check_anchors(call, page, *id).is_ok()
        };
        let each = page.ids().filter(is_open).flat_map(|id| {
            let (role, element) = (&page[id].role, painter.place(id));
            let with =
                |make: &dyn Fn(&String) -> (Gesture, String)| values.iter().map(make).collect();
            let gestures: Vec<(Gesture, String)> = match () {
                () if page[id].tag == "select" => with(&|value| {
                    (
                        Gesture::Select(vec![Choice::ValueOrLabel(value.clone())]),
                        format!("Select {} in {element}", quoted(value)),
                    )
                }),
                () if roles::takes_input(role) && !roles::is_tickable(role) => with(&|value| {
                    (Gesture::Fill(value.clone()), format!("Fill {element} with {}", quoted(value)))
                }),
                () => vec![(Gesture::Click(Click::default()), format!("Click {element}"))],
            };
            gestures.into_iter().map(move |(gesture, words)| (id, gesture, words))
        });
        let (mut all, said): (Vec<_>, _) = (each.collect(), text::words(sentence));
        all.sort_by_cached_key(|offer| {
            std::cmp::Reverse(text::words(&offer.2).intersection(&said).count())
        });
        all
    }

    /// Only what the last action brought can bear a step out.
    async fn ask_for_check(
        &mut self,
        model: &Model,
        line: usize,
        sentence: &str,
    ) -> Result<bool, Stop> {
        let page = self.look().await?;
        let Some(last) = self.moves.last() else { return Ok(false) };
        let mut news = changes::appeared(&last.effect.before, &page);
        news.retain(|message| self.wording(&message.text, |_| false).is_some());
        let options = news.iter().map(|message| {
            format!("The page shows {}", quoted(&text::excerpt(&message.text, 100)))
        });
        let task = format!(
            "A test expects: {sentence}\nWhich observation shows that this is true? Decline if none does."
        );
        let Some(chosen) = self.ask(model, &page, task, options.collect()).await else {
            return Ok(false);
        };
        let Some(wording) =
            self.wording(&news[chosen].text, |token| token.kind != text::volatile::Kind::Amount)
        else {
            return Ok(false);
        };
        let Some(check) = self.shown_check(&page, &news[chosen], wording).await? else {
            return Ok(false);
        };
        let check: Check<Target> = check.map(|located| located.locator.clone().into());
        self.expect_as_said(line, &check).await.map(|()| true)
    }
}
