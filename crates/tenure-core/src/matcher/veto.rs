//! Vetoes: the checks that rule out a candidate despite the evidence for it.

use super::attributes::{attribute_words, is_identifier, split_attribute};
use super::baseline_entry::{BaselineEntry, page_path};
use super::candidate::Candidate;
use super::evidence::EvidenceKind;
use super::fingerprint::{ElementFeatures, Fingerprint};
use super::intent::{ActionKind, ElementFamily, LocatorIntent, constraint_words};
use super::similarity::{self, TextMode};
use super::words::Words;
use crate::dom::roles;
use crate::locator::structure::Constraint;
use crate::text::lexicon::{BUTTON, DIALOG, WRAPPER};
use crate::text::{pattern, quoted, volatile};

type Veto = Option<String>;

fn veto_unless(is_fine: bool, reason: impl Into<String>) -> Veto {
    (!is_fine).then(|| reason.into())
}

impl Candidate<'_> {
    /// The first veto that applies. `kind` is the kind of its strongest evidence.
    pub fn veto(&self, kind: EvidenceKind) -> Veto {
        let recorded = |entry: &BaselineEntry| {
            self.veto_known_lookalike(entry)
                .or_else(|| self.veto_different_row(entry, kind))
                .or_else(|| self.veto_different_form(entry, kind))
                .or_else(|| self.veto_different_text(entry, kind))
                .or_else(|| self.veto_lost_attribute(entry, kind))
                .or_else(|| self.veto_different_section(entry, kind))
        };
        self.veto_avoided()
            .or_else(|| self.case.baseline_entry.and_then(recorded))
            .or_else(|| self.veto_different_family(kind))
            .or_else(|| self.veto_not_clickable(kind))
            .or_else(|| self.veto_risky_action(kind))
            .or_else(|| self.veto_different_state())
            .or_else(|| self.veto_list_container())
            .or_else(|| self.veto_outside_scope(kind))
            .or_else(|| self.veto_claimed(kind))
    }

    /// The vetoes that need no evidence, for an element that a repair matches at another locator
    /// call.
    pub fn veto_without_evidence(&self) -> Veto {
        // A label that reads "DELETE" in one row and "GET" in another is no control.
        let risk = self.veto_risky_action(EvidenceKind::Relaxed).filter(|_| {
            self.case.baseline_entry.is_some() || roles::is_control(&self.features.role)
        });
        self.veto_avoided()
            .or(risk)
            .or_else(|| self.veto_known_lookalike(self.case.baseline_entry?))
            .or_else(|| {
                let entry = self.case.baseline_entry?;
                let all_evidence = self.collect_evidence();
                self.veto_different_text(
                    entry,
                    all_evidence.first().map_or(EvidenceKind::Relaxed, |evidence| evidence.kind),
                )
            })
    }

    /// The vetoes that ignore its label, for an element that a model or an agent suggests.
    pub fn veto_for_suggestion(&self) -> Veto {
        let kind = EvidenceKind::Synonym;
        let recorded = |entry: &BaselineEntry| {
            self.veto_known_lookalike(entry)
                .or_else(|| self.veto_different_row(entry, EvidenceKind::LocatorWords))
                .or_else(|| self.veto_different_form(entry, kind))
        };
        self.veto_avoided()
            .or_else(|| self.veto_risky_action(kind))
            .or_else(|| self.case.baseline_entry.and_then(recorded))
            .or_else(|| self.veto_different_state())
            .or_else(|| self.veto_claimed(kind))
    }

    fn veto_avoided(&self) -> Veto {
        self.avoided_anchor().map(|anchor| format!("{} is never to be touched", quoted(anchor)))
    }

    fn veto_known_lookalike(&self, entry: &BaselineEntry) -> Veto {
        let text = self.case.intent.action_kind.text_mode();
        let own = similarity::between_fingerprints(&entry.element, self.fingerprint(), text);
        let has_mark_of = |lookalike: &Fingerprint| {
            let mut attributes = lookalike
                .features
                .attributes
                .iter()
                .filter(|mark| matches!(split_attribute(mark).0, "id" | "testid"));
            attributes.any(|mark| {
                self.features.attributes.contains(mark)
                    && !entry.element.features.attributes.contains(mark)
            }) && lookalike.features.title() == self.features.title()
        };
        let is_elsewhere = |lookalike: &Fingerprint| {
            let (page, title) = (self.case.fingerprinter.page, lookalike.features.title());
            let is_it =
                |id: usize| page[id].role == lookalike.features.role && page.label(id) == title;
            self.family() == ElementFamily::Field
                && title != self.features.title()
                && !title.is_empty()
                && page.ids().any(is_it)
        };
        let is_lookalike = entry.lookalikes.iter().any(|lookalike| {
            let theirs = similarity::between_fingerprints(lookalike, self.fingerprint(), text);
            // A lookalike with few features is similar to anything, so its own features must match
            // too.
            let looks_it = similarity::between_features(&lookalike.features, &self.features, text)
                >= similarity::between_features(&entry.element.features, &self.features, text);
            has_mark_of(lookalike)
                || theirs > own
                    && !is_elsewhere(lookalike)
                    && looks_it
                    && lookalike.features.labels(text).is_empty() == self.labels.is_empty()
        });
        veto_unless(!is_lookalike, "it already existed alongside the recorded element")
    }

    fn veto_different_row(&self, entry: &BaselineEntry, kind: EvidenceKind) -> Veto {
        let (fingerprinter, old) = (self.case.fingerprinter, &entry.element);
        if old.row_title.is_empty() || kind == EvidenceKind::Relaxed || self.case.intent.is_list {
            return None;
        }
        // If a working step already selects the row, the row's title may have changed.
        let is_keyed = self.case.intent.steps[..self.case.working_steps]
            .iter()
            .any(|step| step.wording().is_some());
        let has_twin = entry
            .lookalikes
            .iter()
            .any(|lookalike| lookalike.features.title() == old.features.title());
        let is_same = match fingerprinter.enclosing_row(self.id) {
            Some(row_title) => fingerprinter.page.subtree(row_title).take(200).any(|inner| {
                fingerprinter.page[inner].is_text()
                    && fingerprinter.stable_text(&fingerprinter.page[inner].name) == old.row_title
            }),
            None => {
                !has_twin
                    || self.fingerprint().section == old.row_title
                    || self.fingerprint().before == old.row_title
            }
        };
        let is_told_apart = !has_twin
            && (kind == EvidenceKind::Identifier
                || (kind == EvidenceKind::SameText || kind.is_rewording())
                    && Words::from_text(old.features.title()).is_specific());
        veto_unless(
            is_same || is_keyed || is_told_apart,
            format!("it is not in the row of {}", quoted(&old.row_title)),
        )
    }

    fn veto_different_form(&self, entry: &BaselineEntry, kind: EvidenceKind) -> Veto {
        let parts = |features: &ElementFeatures| -> Option<Vec<String>> {
            let form = features.attributes.iter().find_map(|mark| mark.strip_prefix("submits="))?;
            Some(form.split(',').map(str::to_owned).collect())
        };
        let (old, new) = (parts(&entry.element.features)?, parts(&self.features)?);
        // A rebuilt form may rename its fields, so forms only differ if both have an action URL.
        let has_address = |parts: &[String]| parts[0].starts_with('/');
        let is_other =
            has_address(&old) && has_address(&new) && !old.iter().any(|part| new.contains(part));
        veto_unless(!is_other || kind >= EvidenceKind::Identifier, "it submits a different form")
    }

    fn veto_different_text(&self, entry: &BaselineEntry, kind: EvidenceKind) -> Veto {
        let (old, text) = (&entry.element.features, self.case.intent.action_kind.text_mode());
        let (was, is) = (old.labels(text), &self.labels);
        let reads =
            format!("its text is {}, not {}", quoted(self.features.title()), quoted(old.title()));
        if kind == EvidenceKind::Position {
            // Position is the only evidence, so any difference in text rules it out.
            return veto_unless(
                volatile::mask(&old.text) == volatile::mask(&self.features.text),
                reads,
            );
        }
        let (Some(first), Some(title)) = (was.first(), is.first()) else { return None };
        if was.iter().any(|old| is.iter().any(|new| old.matches_text(new)))
            || kind == EvidenceKind::Disclosure
            || self.case.intent.is_list
        {
            return None;
        }
        let is_replaced = |mark: &String| {
            let is_same_kind =
                |other: &&String| split_attribute(other).0 == split_attribute(mark).0;
            let is_same = |other: &String| {
                other == mark || attribute_words(mark).matches_identifier(&attribute_words(other))
            };
            let mut others = self.features.attributes.iter().filter(is_same_kind).peekable();
            others.peek().is_some() && !others.any(is_same)
        };
        let mut identifiers =
            old.attributes.iter().filter(|mark| is_identifier(mark) || mark.starts_with("value="));
        let has_other_identifier = identifiers.any(is_replaced);
        let is_fine = match kind {
            _ if first.is_opposite_of(title) => false,
            // `#send-test` is not a renamed `#send` if its text is "Send test".
            EvidenceKind::Identifier => {
                !self.normalize(title).adds_qualifier_to(&self.normalize(first))
                    || entry
                        .distinct
                        .intersection(&self.features.attributes)
                        .any(|mark| is_identifier(mark))
                    || self.user_confirmation().is_some()
            }
            EvidenceKind::Synonym => true,
            EvidenceKind::ExplainedRewording => {
                !has_other_identifier || self.normalize(first).overlaps(&self.normalize(title))
            }
            EvidenceKind::UniqueAttribute if self.may_be_replacement(entry) => false,
            _ if self.case.intent.action_kind == ActionKind::Presence
                && kind != EvidenceKind::Relaxed =>
            {
                false
            }
            EvidenceKind::Relaxed => !has_other_identifier,
            EvidenceKind::LocatorWords => {
                !has_other_identifier || first.overlaps(title) && !title.extends(first)
            }
            _ => !has_other_identifier && !title.extends(first),
        };
        veto_unless(is_fine, reads)
    }

    /// "Export PDF" inherits the position and classes of "Export CSV", so those do not prove that a
    /// clicked control was only reworded. Being the form's only submit button does.
    fn may_be_replacement(&self, entry: &BaselineEntry) -> bool {
        let mut kept = entry.distinct.intersection(&self.features.attributes);
        self.case.intent.action_kind == ActionKind::Click
            && self.case.recorded_layout().is_some()
            && !kept.any(|mark| split_attribute(mark).0 == "submits")
    }

    /// If an otherwise unchanged element no longer matches `.overdue`, that may be a real bug.
    fn veto_lost_attribute(&self, entry: &BaselineEntry, kind: EvidenceKind) -> Veto {
        let intent = self.case.intent;
        if kind == EvidenceKind::Relaxed || !intent.action_kind.is_assertion() {
            return None;
        }
        let own = self.own_words();
        let attributes = || {
            intent.subject().constraints().filter_map(|constraint| match constraint {
                Constraint::Attribute { attribute, value } => {
                    Some((attribute.as_str(), value.as_str(), constraint))
                }
                _ => None,
            })
        };
        let is_name = |attribute: &str| {
            matches!(attribute, "id" | "name")
                || attribute.contains("test")
                || self.case.fingerprinter.is_test_id(attribute)
        };
        let mut lost = attributes().filter(|(attribute, _, constraint)| {
            !is_name(attribute)
                && constraint_words(constraint).significant().any(|word| !own.contains(word))
        });
        let keeps_its_id = attributes().any(|(attribute, value, _)| {
            is_name(attribute) && self.has_attribute(attribute, value)
        });
        let is_renamed = !self.features.attributes.is_subset(&entry.element.features.attributes)
            && !keeps_its_id;
        let is_there = intent.action_kind == ActionKind::Presence || intent.is_list;
        let has_changed = lost.any(|(attribute, _, _)| match attribute {
            "class" => is_there && !is_renamed,
            _ => self.node().attribute(attribute).is_some() || is_there && !is_renamed,
        });
        veto_unless(!has_changed, "it no longer has the class or attribute that the test asserts")
    }

    fn veto_different_section(&self, entry: &BaselineEntry, kind: EvidenceKind) -> Veto {
        if !matches!(
            kind,
            EvidenceKind::SameText | EvidenceKind::LocatorWords | EvidenceKind::UniqueAttribute
        ) && !kind.is_rewording()
        {
            return None;
        }
        let (old, new) = (&entry.element, self.fingerprint());
        let is_in_dialog =
            |containers: &[String]| containers.iter().any(|mark| mark.ends_with("dialog"));
        let shares_container = old
            .containers
            .iter()
            .any(|mark| new.containers.contains(mark) && !mark.starts_with("role="));
        let is_same_section = old.section == new.section;
        let has_twin = entry.lookalikes.iter().any(|lookalike| {
            lookalike.features.title() == old.features.title()
                && lookalike.row_title == old.row_title
        });
        let has_left_dialog = is_in_dialog(&old.containers)
            && !self.context_words().iter().any(|word| DIALOG.contains(word));
        let is_other_page = entry.page != page_path(self.case.fingerprinter);
        if self.case.intent.action_kind.is_assertion()
            && !self.has_same_context(old)
            && (kind == EvidenceKind::SameText || self.case.intent.asserts_own_text())
        {
            return Some("it is in another part of the page than the recorded element".to_owned());
        }
        let is_elsewhere = !is_same_section
            && (has_left_dialog || !shares_container && (has_twin || is_other_page));
        veto_unless(!is_elsewhere, "it is in another part of the app than the recorded element")
    }

    fn veto_different_family(&self, kind: EvidenceKind) -> Veto {
        let intent = self.case.intent;
        let recorded = self.case.baseline_entry.map(|entry| &entry.element.features);
        let old = recorded
            .map(|old| ElementFamily::from_role_and_tag(&old.role, &old.tag))
            .or(intent.family());
        let new = self.family();
        let is_sure = matches!(kind, EvidenceKind::Relaxed | EvidenceKind::Identifier);
        let old_role = recorded.map(|old| &*old.role).or(intent.role());
        if matches!(
            intent.action_kind,
            ActionKind::Fill | ActionKind::Select | ActionKind::Check | ActionKind::Upload
        ) {
            return None;
        }
        let page = self.case.fingerprinter.page;
        let holds_a_control = || {
            page.subtree(self.id)
                .any(|inner| ElementFamily::from_node(&page[inner]) != ElementFamily::Other)
        };
        let is_fine = match old {
            Some(ElementFamily::Other) if intent.action_kind == ActionKind::Click => true,
            Some(ElementFamily::Other) => {
                is_sure
                    || new == ElementFamily::Other
                        && (intent.role().is_none() || old_role == Some(&self.features.role))
            }
            // A menu link to the same URL does not replace a removed button.
            Some(ElementFamily::Clickable)
                if self.case.baseline_entry.is_none()
                    && self.features.role == "link"
                    && self.is_in_page_chrome() =>
            {
                let seeks_button = intent.subject().constraints().any(|each| match each {
                    Constraint::Role(kind) | Constraint::Tag(kind) => kind == "button",
                    _ => false,
                });
                !seeks_button || self.case.working_steps > 0
            }
            Some(old) if old == new => true,
            // A heading that was clicked to open something has become a real button.
            Some(ElementFamily::Heading)
                if intent.action_kind == ActionKind::Click
                    && new == ElementFamily::Clickable
                    && kind == EvidenceKind::SameText
                    && self.overlaps_recorded_box() =>
            {
                true
            }
            Some(ElementFamily::Clickable) => {
                is_sure && intent.action_kind == ActionKind::Text
                    || kind == EvidenceKind::Identifier
                        && new == ElementFamily::Other
                        && !holds_a_control()
            }
            Some(_) => {
                is_sure && intent.action_kind != ActionKind::Presence
                    || kind == EvidenceKind::Relaxed && intent.subject().wording().is_none()
            }
            None => true,
        };
        veto_unless(is_fine, "it is a different kind of element")
    }

    /// The heading above `#login-btn` and the form around `#search-btn` have the same words as the
    /// button.
    fn veto_not_clickable(&self, kind: EvidenceKind) -> Veto {
        let (intent, page) = (self.case.intent, self.case.fingerprinter.page);
        if intent.action_kind != ActionKind::Click || self.case.baseline_entry.is_some() {
            return None;
        }
        let says_button = |name: &str| pattern!(&format!("(?i){BUTTON}")).is_match(name);
        let seeks_one =
            intent.subject().constraints().any(
                |each| matches!(each, Constraint::Attribute { value, .. } if says_button(value)),
            ) && !self.features.attributes.iter().any(|mark| says_button(mark));
        let is_other = match self.family() {
            ElementFamily::Heading => {
                seeks_one
                    || kind == EvidenceKind::LocatorWords
                        && intent.family() != Some(ElementFamily::Heading)
            }
            ElementFamily::Other => {
                (seeks_one || self.features.tag == "form" && intent.family().is_none())
                    && page.subtree(self.id).any(|inner| roles::is_control(&page[inner].role))
            }
            ElementFamily::Field => seeks_one,
            ElementFamily::Clickable | ElementFamily::Checkable => false,
        };
        veto_unless(!is_other, "it is not a button or a link")
    }

    fn veto_risky_action(&self, kind: EvidenceKind) -> Veto {
        let intent = self.case.intent;
        if !matches!(intent.action_kind, ActionKind::Click | ActionKind::Check | ActionKind::State)
        {
            return None;
        }
        let recorded = self.case.baseline_entry.map(|entry| &entry.element.features);
        let mut meant = recorded.map(|old| old.labels(TextMode::Identifying)).unwrap_or_default();
        if meant.is_empty() {
            meant.extend([intent.subject_words(), intent.variable_words()]);
            if let [.., parent, _] = &intent.steps[..] {
                meant.push(parent.constraints().map(constraint_words).collect());
            }
            if kind == EvidenceKind::Relaxed {
                meant.push(Words::from_text(&intent.test_title));
            }
            if intent.subject_words().is_opposite_of(&self.title()) {
                return Some(format!(
                    "its text {} means the opposite",
                    quoted(self.features.title())
                ));
            }
        }
        let shown = if self.title().is_empty() {
            self.attribute_words().into_iter().collect()
        } else {
            self.title()
        };
        let risk = shown.risk().filter(|_| self.features.text.len() < 60)?;
        veto_unless(
            meant.iter().any(|words| words.risk() == Some(risk)),
            format!("it is a {risk} control, and the test did not target one"),
        )
    }

    fn veto_different_state(&self) -> Veto {
        let intent = self.case.intent;
        let own = self.own_words();
        // A test id is a name, even if it has the word for a state.
        let mut subject = intent.subject().clone();
        subject.atoms.retain(|atom| match &atom.constraint {
            Constraint::Attribute { attribute, .. } => {
                !self.case.fingerprinter.is_test_id(attribute)
            }
            _ => true,
        });
        let mut asked = LocatorIntent::required_states(&[subject]);
        // The state in `#success-message` is asserted too, unless the recorded element had the same
        // text.
        let recorded = self.case.baseline_entry.map(|entry| &entry.element.features);
        let is_same = recorded.is_some_and(|old| old.text == self.features.text);
        if intent.action_kind.is_assertion() && !is_same && intent.subject().wording().is_none() {
            asked.extend(intent.subject_words().states().map(str::to_owned));
        }
        if let Some(state) = asked.iter().find(|state| !own.contains(state)) {
            return Some(format!("the locator asks for {}, and it is not", quoted(state)));
        }
        let recorded = recorded.into_iter().flat_map(|old| &old.attributes);
        let steps = intent.steps.iter().flat_map(|step| step.constraints().map(constraint_words));
        let known: Words = recorded
            .map(|mark| attribute_words(mark))
            .chain(steps)
            .chain([intent.variable_words()])
            .collect();
        let attributes = self.features.attributes.iter().filter(|mark| !mark.starts_with("to="));
        let attributes: Words = attributes.map(|mark| attribute_words(mark)).collect();
        let state = attributes.failure_states().find(|_| {
            known.failure_states().next().is_none() && self.family() == ElementFamily::Other
        });
        state.map(|state| format!("it is marked as {}", quoted(state)))
    }

    /// A relaxation is already validated step by step. Other evidence skips the broken steps, so
    /// they are checked here.
    fn veto_outside_scope(&self, kind: EvidenceKind) -> Veto {
        let intent = self.case.intent;
        let is_specific =
            intent.subject_words().is_specific() || !intent.subject_words().is_significant();
        let scopes = &intent.steps[..intent.steps.len() - 1];
        let mut skipped = scopes.iter().enumerate().skip(self.case.working_steps);
        let is_borrowed = |step: usize| {
            step + 2 == intent.steps.len()
                && !intent.subject_words().is_significant()
                && kind == EvidenceKind::LocatorWords
        };
        let holds = skipped.all(|(index, step)| {
            is_borrowed(index)
                || step.constraints().all(|constraint| {
                    self.can_drop_scope_constraint(constraint, index, is_specific)
                })
        });
        veto_unless(
            kind == EvidenceKind::Relaxed || holds,
            "it is not in the scope that the locator asks for",
        )
    }

    /// The container `.results` still exists when there is no `.result`.
    fn veto_list_container(&self) -> Veto {
        let intent = self.case.intent;
        let is_holder_of = |class: &str| {
            let mut rests = self
                .features
                .attributes
                .iter()
                .filter_map(|mark| split_attribute(mark).1.strip_prefix(class));
            rests.any(|rest| pattern!(&format!("(?i)^(e?s|e?s?[-_]*{WRAPPER})$")).is_match(rest))
        };
        let is_holder = intent.subject().constraints().any(|constraint| match constraint {
            Constraint::Attribute { attribute, value } if attribute == "class" => {
                is_holder_of(value) && !self.features.attributes.contains(&format!("class={value}"))
            }
            _ => false,
        });
        veto_unless(
            !is_holder || intent.action_kind != ActionKind::Presence && !intent.is_list,
            "it is the list's container, not an item",
        )
    }

    fn veto_claimed(&self, kind: EvidenceKind) -> Veto {
        let is_sure = self.case.baseline_entry.is_some() && kind >= EvidenceKind::SameText
            || kind == EvidenceKind::Relaxed && self.case.intent.action_kind.is_assertion();
        veto_unless(
            is_sure || !self.case.claimed.contains(&self.id),
            "another locator in the test already matches it",
        )
    }
}
