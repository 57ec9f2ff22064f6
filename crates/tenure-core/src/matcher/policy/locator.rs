//! Without a baseline, the locator is all that is known. An element is safe if every word in the
//! locator that identifies something is still the element's own, or its scope's.

use super::{Check, Safety, Verdict, doubt_unless, rule_out_unless};
use crate::dom::NodeId;
use crate::locator::TextMatch;
use crate::locator::structure::{Constraint, LocatorStep};
use crate::matcher::attributes::{attribute_words, split_attribute};
use crate::matcher::candidate::Candidate;
use crate::matcher::intent::{ActionKind, ElementFamily, constraint_words, is_identifying};
use crate::matcher::relax::Relaxation;
use crate::matcher::wording::{self, Wording};
use crate::matcher::words::Words;
use crate::text::lexicon::{DIALOG, POPUP};
use crate::text::quoted;

/// Where a name from the locator is found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NameMatch {
    Markup,
    /// `#add-to-cart` is now only the text "Add to cart".
    Text,
}

impl Candidate<'_> {
    pub(super) fn judge_by_locator(&self) -> Result<Verdict, Verdict> {
        let intent = self.case.intent;
        rule_out_unless(self.case.is_in_scope(self.id), "it is outside the locator's scope")?;
        self.check_lost_dialog()?;
        let verdict = match self.user_confirmation() {
            Some(reason) if !intent.is_qualified() => {
                return self
                    .check_scope_wording()
                    .map(|()| Verdict::new(Safety::Equivalent, reason));
            }
            _ if self.keeps_subject() => Verdict::new(Safety::Same, self.describe_relaxation()),
            _ => self.judge_subject()?,
        };
        self.check_scope_wording()?;
        self.check_scope_names()?;
        let is_claimed = self.case.claimed.contains(&self.id) && !intent.action_kind.is_assertion();
        doubt_unless(
            !is_claimed || intent.subject().wording().is_some(),
            "another locator in the test already finds it",
        )?;
        Ok(verdict)
    }

    /// For a locator that now matches `all` of these elements.
    pub(super) fn judge_among_matches(&self, all: &[NodeId]) -> Result<Verdict, Verdict> {
        let (page, count) = (self.page(), all.len());
        let found = |why: &str| format!("the locator now finds {count} elements, and {why}");
        let others = || all.iter().filter(|id| **id != self.id && !page[**id].unseen);
        let address =
            |id: NodeId| page[id].attribute("href").filter(|it| !it.starts_with(['#', 'j']));
        let wanted = self.case.intent.subject().wording().and_then(TextMatch::literal);
        let why = if others().next().is_none() {
            "only this one is visible"
        } else if address(self.id).is_some() && others().all(|id| address(*id) == address(self.id))
        {
            "they all lead to the same address"
        } else if self.is_preferred() {
            "this one has a preferred text"
        } else if wanted.is_some_and(|text| self.compare_wording(text) == Wording::Same) {
            "this one has exactly its text"
        } else {
            return Err(Verdict::doubtful(found("nothing says which was meant")));
        };
        Ok(Verdict::new(Safety::Same, found(why)))
    }

    fn relaxations(&self) -> impl Iterator<Item = &Relaxation> {
        let finds_it = self.case.relaxed.iter().filter(|(_, found)| found.contains(&self.id));
        finds_it.map(|(each, _)| each).filter(|each| each.is_specific(&self.case.intent.steps))
    }

    pub(super) fn is_behind_hidden_copy(&self) -> bool {
        self.relaxations().any(|each| each.changes.iter().any(|it| it.only_skips_hidden()))
    }

    pub(super) fn is_found_by_relaxation(&self) -> bool {
        self.relaxations().next().is_some()
    }

    /// Whether the locator's last step still finds it, as written.
    pub(super) fn keeps_subject(&self) -> bool {
        let last = self.case.intent.steps.len() - 1;
        let is_kept = self
            .relaxations()
            .any(|each| each.changes.iter().all(|it| it.step != last || it.dropped.is_empty()));
        // With its scope loosened, "Delete" may find "Delete all".
        let wanted = self.case.intent.subject().wording().and_then(TextMatch::literal);
        let is_loose = self.family() != ElementFamily::Other
            && !self.case.intent.action_kind.is_assertion()
            && wanted.is_some_and(|text| self.compare_wording(text) != Wording::Same);
        is_kept && !is_loose
    }

    fn describe_relaxation(&self) -> String {
        let changes = self.relaxations().next().into_iter().flat_map(|each| &each.changes);
        let lost: Vec<&str> = changes.map(|change| change.description.as_str()).collect();
        format!("the locator still finds it without {}", lost.join(" and "))
    }

    fn compare_wording(&self, wanted: &str) -> Wording {
        let each = self.features.wordings().map(|own| wording::compare(wanted, own));
        let first = self.features.wordings().next().unwrap_or_default();
        each.filter(|each| each.is_kept()).min().unwrap_or_else(|| wording::compare(wanted, first))
    }

    fn judge_subject(&self) -> Result<Verdict, Verdict> {
        let (intent, subject) = (self.case.intent, self.case.intent.subject());
        let verdict = match subject.wording() {
            Some(wanted) => self.judge_wording(wanted)?,
            None => self.judge_names()?,
        };
        doubt_unless(
            !intent.is_qualified() || self.is_found_by_relaxation(),
            "the locator asks for a state or a position that it may not have",
        )?;
        let is_pinned = intent.action_kind == ActionKind::Text && subject.wording().is_none();
        match intent.family() {
            Some(family) if !is_pinned => {
                self.check_same_sort(family, intent.role().unwrap_or_default())?
            }
            _ => {}
        }
        Ok(verdict)
    }

    fn judge_wording(&self, wanted: &TextMatch) -> Result<Verdict, Verdict> {
        let intent = self.case.intent;
        // A row has more than the text that selects it, and an assertion pins only what it names.
        let may_have_more = self.is_found_by_relaxation()
            && (self.family() == ElementFamily::Other || intent.action_kind.is_assertion());
        let change = match wanted.literal() {
            _ if may_have_more => Wording::Same,
            Some(text) => self.compare_wording(text),
            None if wanted.is_match(&self.page().label(self.id))
                || self.features.wordings().any(|own| wanted.is_match(own)) =>
            {
                Wording::Same
            }
            None => Wording::Changed,
        };
        let changed = format!("{} is now {}", wanted.describe(), quoted(self.features.title()));
        doubt_unless(change.is_kept(), changed.clone())?;
        // For `.cart-item:has-text("Mug")`, the text alone would also match the catalogue's mug.
        let is_name = |each: &&Constraint| matches!(each, Constraint::Attribute { .. });
        self.check_words(
            &intent.subject().constraints().filter(is_name).map(constraint_words).collect(),
        )?;
        Ok(match change {
            Wording::Same => {
                Verdict::new(Safety::Same, format!("it still has the text {}", wanted.describe()))
            }
            _ => Verdict::new(Safety::Equivalent, format!("{changed}, which means the same")),
        })
    }

    /// For a last step that names ids, classes or other attributes.
    fn judge_names(&self) -> Result<Verdict, Verdict> {
        let (intent, page) = (self.case.intent, self.page());
        let is_password = |id: &NodeId| page[*id].attribute("type") == Some("password");
        if intent.subject_words().significant().eq(["password"])
            && page.ids().filter(is_password).eq([self.id])
        {
            return Ok(Verdict::new(Safety::Same, "it is the only password field"));
        }
        let matched =
            intent.subject().constraints().filter_map(|each| Some((each, self.match_name(each)?)));
        let matched: Vec<(&Constraint, NameMatch)> = matched.collect();
        doubt_unless(!matched.is_empty(), "it does not have the names that the locator asks for")?;
        let own: Words = self.own_words();
        let is_split = matched.iter().any(|(_, found)| *found == NameMatch::Text);
        let is_rewritten = self.relaxations().any(Relaxation::only_rewrites);
        if !is_split && !is_rewritten {
            let lost =
                intent.subject_words().significant().find(|it| !own.contains(it)).map(quoted);
            doubt_unless(
                lost.is_none(),
                format!("nothing about it says {}", lost.unwrap_or_default()),
            )?;
        } else if !is_rewritten {
            self.check_words(&intent.subject_words())?;
        }
        doubt_unless(
            intent.action_kind != ActionKind::Presence,
            "nothing says that it still shows what the test checks for",
        )?;
        if matched.iter().all(|(_, found)| *found == NameMatch::Text) {
            self.check_not_in_a_part()?;
        }
        // Many controls may share a class, so its text must say no more than the locator does.
        let is_class = |each: &Constraint| matches!(each, Constraint::Attribute { attribute, .. } if attribute == "class");
        let told: Words = [intent.subject_words(), intent.scope_words(), intent.variable_words()]
            .into_iter()
            .collect();
        let says_more = self.title_words().significant().any(|word| !told.contains(word));
        let is_known_by_class = matched.iter().all(|(each, _)| is_class(each))
            && self.family() == ElementFamily::Clickable
            && !intent.action_kind.is_assertion();
        doubt_unless(!is_known_by_class || !says_more, "it shares only a class with the locator")?;
        let reason = match self.is_found_by_relaxation() {
            true => self.describe_relaxation(),
            false => "it has the words of the locator".to_owned(),
        };
        Ok(Verdict::new(Safety::Same, reason))
    }

    fn match_name(&self, constraint: &Constraint) -> Option<NameMatch> {
        let name = constraint_words(constraint);
        let is_rewritten = |each: &Relaxation| {
            each.changes
                .iter()
                .any(|it| it.is_rewrite && it.step + 1 == self.case.intent.steps.len())
        };
        let Constraint::Attribute { attribute, value } = constraint else {
            // An icon inside it, from another set.
            let is_icon =
                *constraint == Constraint::Content(None) && self.relaxations().any(is_rewritten);
            return is_icon.then_some(NameMatch::Markup);
        };
        if !is_identifying(constraint) || attribute == "type" {
            return None;
        }
        // A number in a name is a position, which another element may have taken.
        let is_respelled = !name.has_number()
            && (self.features.attributes.iter().any(|each| {
                !matches!(split_attribute(each).0, "to" | "type" | "autocomplete")
                    && name.matches_identifier(&attribute_words(each))
            }) || self.relaxations().any(|each| {
                each.changes.iter().any(|it| it.is_rewrite && it.dropped.contains(constraint))
            }));
        let is_column = self.family() == ElementFamily::Other
            && name.matches_identifier(&Words::from_text(&self.features.label));
        if self.has_attribute(attribute, value) || is_respelled || is_column {
            return Some(NameMatch::Markup);
        }
        // The label beside a value has the words of the value's id, and so has a link to a page.
        let is_control = !matches!(self.family(), ElementFamily::Other | ElementFamily::Heading);
        let title = self.title_words();
        // `#orders_next` is the "Next" in something that is named "orders".
        let is_read = name.matches_identifier(&title)
            || name.splits().any(|(_, last)| last.matches_identifier(&title));
        (is_control && is_read && !self.case.intent.action_kind.is_assertion())
            .then_some(NameMatch::Text)
    }

    /// `#email` was named for its page. Under a subheading or in a row, "Email" may be another's.
    fn check_not_in_a_part(&self) -> Check {
        let (fingerprinter, page) = (self.case.fingerprinter, self.page());
        let heading = fingerprinter.governing_heading(self.id);
        // The page's own title has no other heading before it, or of its rank.
        let is_title = |id: NodeId| {
            let mut others = page.ids().filter(|it| *it != id && page[*it].role == "heading");
            page[id].tag == "h1" || !others.any(|it| it < id || page[it].tag == page[id].tag)
        };
        let subheading = heading.filter(|id| !is_title(*id)).map(|id| page.text(id));
        let row = page.row(self.id).map(|_| self.fingerprint().row_title.clone());
        let intent = self.case.intent;
        let told: Words = [intent.subject_words(), intent.scope_words()].into_iter().collect();
        let is_other = |part: &String| {
            let words = Words::from_text(part);
            !words.is_empty() && !words.overlaps(&told)
        };
        match row.into_iter().chain(subheading).find(is_other) {
            Some(part) if self.case.working_steps == 0 && !self.is_preferred() => doubt_unless(
                false,
                format!("it belongs to {}, which the locator does not name", quoted(&part)),
            ),
            _ => Ok(()),
        }
    }

    fn lost_scopes(&self) -> &[LocatorStep] {
        let steps = &self.case.intent.steps;
        &steps[self.case.working_steps..steps.len() - 1]
    }

    fn check_words(&self, wanted: &Words) -> Check {
        if !wanted.is_significant() {
            return Ok(());
        }
        let around: Words = [self.own_words(), self.context_words()].into_iter().collect();
        let lost = wanted.significant().find(|word| !around.contains(word)).map(quoted);
        doubt_unless(lost.is_none(), format!("nothing around it says {}", lost.unwrap_or_default()))
    }

    /// Dropping a scope that names a thing, as `.plan-free` does, is not safe.
    fn check_scope_names(&self) -> Check {
        let working_steps = self.case.working_steps;
        for (index, step) in (working_steps..).zip(self.lost_scopes()) {
            let is_kept =
                |each: &Relaxation| each.changes.iter().all(|it| it.step != index || it.is_rewrite);
            if self.relaxations().any(is_kept) {
                continue;
            }
            for constraint in step.constraints() {
                match constraint {
                    Constraint::Attribute { .. } => {
                        self.check_words(&constraint_words(constraint))?
                    }
                    Constraint::Position | Constraint::Condition | Constraint::Content(None) => {
                        doubt_unless(
                            self.is_found_by_relaxation(),
                            "the locator's scope asks for a position or a state",
                        )?
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// A scope that picks a row or a section by its text must still be around the element.
    pub(super) fn check_scope_wording(&self) -> Check {
        let (page, fingerprinter) = (self.page(), self.case.fingerprinter);
        let is_in_scope = self.case.is_in_scope(self.id);
        let steps = &self.case.intent.steps;
        let scopes = if is_in_scope { self.lost_scopes() } else { &steps[..steps.len() - 1] };
        for wanted in scopes.iter().filter_map(LocatorStep::wording) {
            let row = fingerprinter.enclosing_row(self.id);
            let holders = row.into_iter().chain(fingerprinter.governing_heading(self.id));
            let mut texts = holders
                .map(|id| page.text(id))
                .chain(page.ancestors(self.id).map(|id| page[id].name.clone()));
            let is_around = self.is_found_by_relaxation()
                || texts.any(|text| wanted.is_match(&text))
                || wanted.is_match(&self.fingerprint().before);
            doubt_unless(is_around, format!("nothing around it reads {}", wanted.describe()))?;
        }
        Ok(())
    }

    /// If the dialog never opened, its button is not the one on the page behind.
    fn check_lost_dialog(&self) -> Check {
        let is_overlay =
            |words: Words| words.iter().any(|it| DIALOG.contains(it) || POPUP.contains(it));
        let words = |constraint: &Constraint| match constraint {
            Constraint::Tag(kind) | Constraint::Role(kind) => Words::from_text(kind),
            Constraint::Attribute { .. } => constraint_words(constraint),
            _ => Words::default(),
        };
        let asked =
            self.lost_scopes().iter().flat_map(LocatorStep::constraints).map(words).collect();
        rule_out_unless(
            !is_overlay(asked)
                || is_overlay([self.own_words(), self.context_words()].into_iter().collect()),
            "it is not in a dialog, as the locator asks",
        )
    }
}
