//! A trial: a step acts on a reworded element while its requests are held. They are released only
//! if they agree with the effect that the baseline recorded.

use std::collections::BTreeSet;

use super::effect::{Effect, plain_signature};
use super::signature::{Sent, Signature, TestValues};

/// What to do with the requests that are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Release,
    /// Nothing among them says yet whether the element is the right one.
    Wait,
    Abort,
}

#[derive(Clone, Debug, Default)]
pub struct Trial {
    effect: Effect,
    step: u64,
    values: TestValues,
    idle: BTreeSet<String>,
    /// Any read is allowed, and nothing else.
    is_exploring: bool,
    has_sent_main: bool,
    has_sent_later: bool,
    has_revealed: bool,
    /// It has changed the view, whose reads are no part of the effect.
    has_changed_view: bool,
    has_left_page: bool,
    is_step_over: bool,
    /// How it differs from the recorded effect: "sends another request (POST /publish)".
    pub failure: Option<String>,
}

impl Trial {
    /// `idle` has what the page has been seen to send by itself.
    pub fn new(effect: Effect, step: u64, values: TestValues, idle: BTreeSet<String>) -> Self {
        Self { effect, step, values, idle, ..Self::default() }
    }

    /// For a click that is no step of the test, and may only bring something onto the page.
    pub fn exploring(idle: BTreeSet<String>) -> Self {
        Self { idle, is_exploring: true, ..Self::default() }
    }

    /// Whether the step has sent the request that it is known by, if there is one.
    pub fn has_sent_main(&self) -> bool {
        self.has_sent_main || self.effect.sends.is_empty()
    }

    pub fn has_passed(&self) -> bool {
        self.failure.is_none()
            && self.has_sent_main()
            && (self.has_sent_later || self.effect.later.is_empty())
            && (self.has_revealed || self.effect.reveals.is_none())
            && (self.is_step_over || self.has_left_page)
    }

    /// Call once the page has settled after the step.
    pub fn end_step(&mut self) {
        self.is_step_over = true;
        if !self.has_sent_main() {
            let route = Signature::parse(&self.effect.sends[0]).route;
            self.failure.get_or_insert(format!("does not send {route}"));
        }
    }

    /// For an opener, call with whether the next step's element is new on the page.
    pub fn set_revealed(&mut self, is_revealed: bool) {
        self.has_revealed = is_revealed;
        if !is_revealed {
            self.failure.get_or_insert("does not reveal what the next step needs".to_owned());
        }
    }

    /// Requests that were sent together are released together, or not at all.
    pub fn judge(&mut self, held: &[Sent]) -> Ruling {
        let mut has_agreed = false;
        for sent in held {
            if self.failure.is_none() && !self.has_passed() {
                match self.check(sent) {
                    Ok(agrees) => has_agreed |= agrees,
                    Err(failure) => self.failure = Some(failure),
                }
            }
        }
        match self.failure {
            Some(_) => Ruling::Abort,
            None if has_agreed || self.has_sent_main || self.is_step_over => Ruling::Release,
            None => Ruling::Wait,
        }
    }

    /// Whether the baseline has this request. `false` for one that is no part of any effect.
    fn check(&mut self, sent: &Sent) -> Result<bool, String> {
        let signature = Signature::of(sent, &self.values);
        let text = signature.to_string();
        if sent.method == "CONNECT" {
            return Err("uses a new socket or a worker, whose requests cannot be held".to_owned());
        }
        if self.is_exploring {
            let is_harmless =
                sent.only_reads() && !sent.is_page || self.idle.contains(&plain_signature(sent));
            return if is_harmless { Ok(true) } else { Err(format!("sends {text}")) };
        }
        let is_own_step = sent.step == self.step;
        if is_own_step && self.effect.sends.contains(&text) {
            self.has_sent_main |= self.effect.sends[0] == text;
        } else if !is_own_step && let Some(index) = self.later_index(&signature) {
            self.has_sent_later |= index == 0;
        } else {
            let is_idle = !sent.is_telling() || self.idle.contains(&plain_signature(sent));
            // A later step is known to be right, and so is this one once it has sent its request.
            let is_known_read = sent.only_reads()
                && (!is_own_step
                    || self.has_changed_view
                    || self.has_sent_main && self.is_known_by_a_write());
            let leaks_value = signature.has_entered_value() && !self.has_sent_main;
            return match (is_idle || is_known_read) && !leaks_value {
                true => Ok(false),
                false => Err(format!("sends another request ({text})")),
            };
        }
        self.has_changed_view |= sent.method == "VIEW";
        self.has_left_page |= sent.is_page;
        Ok(true)
    }

    fn is_known_by_a_write(&self) -> bool {
        self.effect
            .sends
            .first()
            .is_some_and(|it| !it.starts_with("GET ") && !it.starts_with("VIEW "))
    }

    /// Which of the later steps' requests it is. The one that decides must hold the field's value.
    fn later_index(&self, signature: &Signature) -> Option<usize> {
        let value = self.effect.value.as_deref().map(Signature::parse);
        let is_it = |(index, recorded): &(usize, &String)| {
            let holds_value = match value.as_ref().filter(|_| *index == 0) {
                Some(value) => signature.has_exactly(&value.parts),
                None => !signature.has_entered_value(),
            };
            holds_value && Signature::parse(recorded).is_compatible_with(signature)
        };
        self.effect.later.iter().enumerate().find(is_it).map(|(index, _)| index)
    }
}

#[cfg(test)]
mod tests {
    use Ruling::{Abort, Release, Wait};

    use super::*;
    use crate::page::effect::{RecordedStep, Revealed, effects, idle_requests};

    /// `STEP METHOD URL BODY`. Step 0 is the navigation, and `PAGE` submits a form.
    fn sent(lines: &[&str]) -> Vec<Sent> {
        let parse = |line: &&str| {
            let words: Vec<&str> = line.split(' ').collect();
            let origin = if words[2].starts_with('/') { "https://app.test" } else { "" };
            Sent {
                method: words[1].replace("PAGE", "POST"),
                url: format!("{origin}{}", words[2]),
                is_page: words[1] == "PAGE",
                body: Some(words.get(3).copied().unwrap_or_default().into()),
                site: "https://app.test/".into(),
                step: words[0].parse().unwrap(),
                is_loading: words[0] == "0",
                ..Sent::default()
            }
        };
        lines.iter().map(parse).collect()
    }

    fn click() -> RecordedStep {
        RecordedStep { number: 1, ..RecordedStep::default() }
    }

    fn fill() -> RecordedStep {
        let values = TestValues { entered: vec!["Oslo".into()], typed: Vec::new() };
        RecordedStep { values, is_field: true, ..click() }
    }

    fn trial(step: RecordedStep, recorded: &[&str]) -> Option<Trial> {
        let (steps, recorded) = ([step], sent(recorded));
        let effect = effects(&steps, &recorded).remove(0)?;
        Some(Trial::new(effect, 1, steps[0].values.clone(), idle_requests(&recorded, &steps)))
    }

    #[test]
    fn a_click_passes_on_its_write_whatever_else_the_page_sends() {
        let recorded = [
            "0 GET /inbox",
            "1 POST https://stats.test/hit",
            "1 GET /token",
            "1 POST /trips/7/book",
            "1 GET /trips",
        ];
        let mut trial = trial(click(), &recorded).unwrap();
        assert_eq!(trial.judge(&sent(&["1 GET /inbox", "1 POST https://ads.test/x"])), Wait);
        assert_eq!(trial.judge(&sent(&["1 GET /token"])), Release);
        assert_eq!(trial.judge(&sent(&["1 POST /trips/8/book"])), Release);
        assert_eq!(trial.judge(&sent(&["1 GET /v2/trips"])), Release);
        trial.end_step();
        assert!(trial.has_passed());
    }

    #[test]
    fn another_request_is_aborted_with_those_beside_it_and_all_later_ones() {
        for held in [
            &["1 POST /trips state=closed"][..],
            &["1 DELETE /trips state=open"],
            &["1 POST /trips state=open&notify=all"],
            &["1 GET /trips/close"],
            &["1 POST /trips state=open", "1 POST /mail"],
            &["1 CONNECT /live"],
        ] {
            let mut trial = trial(click(), &["1 POST /trips state=open"]).unwrap();
            assert_eq!(trial.judge(&sent(held)), Abort, "{held:?}");
            assert_eq!(trial.judge(&sent(&["1 POST /trips state=open"])), Abort);
        }
    }

    #[test]
    fn sending_nothing_fails() {
        let mut trial = trial(click(), &["1 POST /trips"]).unwrap();
        trial.end_step();
        assert_eq!(trial.failure.as_deref(), Some("does not send POST /trips"));
    }

    #[test]
    fn a_fields_value_must_travel_under_the_same_key() {
        for (body, ruling) in
            [("to=Oslo&from=&new=1", Release), ("to=&from=Oslo", Abort), ("to=&from=", Abort)]
        {
            let mut trial =
                trial(fill(), &["2 GET /hints", "3 PAGE /trips to=Oslo&from=", "3 GET /next"])
                    .unwrap();
            trial.end_step();
            assert!(!trial.has_passed());
            assert_eq!(trial.judge(&sent(&["2 GET /other-hints"])), Release);
            assert_eq!(trial.judge(&sent(&[&format!("3 PAGE /trips {body}")])), ruling);
            assert_eq!(trial.has_passed(), ruling == Release);
        }
    }

    #[test]
    fn an_opener_must_reveal_the_next_element_and_lead_to_the_same_request() {
        let opener = || RecordedStep { reveals: Some(Revealed::Control), ..click() };
        for (reveals, body, passes) in
            [(true, "do=keep", true), (true, "do=drop", false), (false, "do=keep", false)]
        {
            let mut trial = trial(opener(), &["2 POST /trips do=keep"]).unwrap();
            trial.end_step();
            trial.set_revealed(reveals);
            assert_eq!(trial.judge(&sent(&[&format!("2 POST /trips {body}")])) == Release, passes);
            assert_eq!(trial.has_passed(), passes);
        }
    }

    #[test]
    fn a_step_has_no_effect_unless_a_request_depends_on_it() {
        let tick = RecordedStep { is_field: true, field_names: vec!["terms".into()], ..click() };
        assert!(trial(tick.clone(), &["2 POST /trips terms=on"]).is_some());
        assert!(trial(tick, &["2 POST /trips other=on"]).is_none());
        assert!(trial(click(), &["2 POST /trips"]).is_none());
        assert!(trial(click(), &["0 GET /trips", "1 GET /trips"]).is_none());
        assert!(trial(fill(), &["1 POST /typing", "2 POST /trips"]).is_none());
    }
}
