//! Moves a flow from the origin it was recorded on to the one it is replayed on.

use std::ops::Range;

use super::url::with_scheme;
use super::{Action, Check, Flow, Op, url};
use crate::refusal::Refusal;
use crate::text::pattern;

impl Flow {
    pub fn allows(&self, origin: &str) -> bool {
        self.allowed_origins.iter().any(|allowed| url::same_app(allowed, origin))
    }

    /// The origin of the first page of the app that the flow opens.
    pub fn recorded_origin(&self) -> Option<String> {
        self.steps.iter().find_map(|step| match &step.op {
            Op::Act(Action::Goto(address)) => {
                url::origin(&with_scheme(address)).filter(|origin| !self.allows(origin))
            }
            _ => None,
        })
    }

    fn app_origin_predicate(&self, origin: &str) -> impl Fn(&str) -> bool + use<> {
        let known: Vec<String> =
            self.recorded_origin().into_iter().chain([origin.to_owned()]).collect();
        move |other| known.iter().any(|app| url::same_app(app, other))
    }

    /// The ranges of `code` that contain the app's origin, either the recorded or the current one.
    pub fn app_origins(&self, code: &str, origin: &str) -> Vec<Range<usize>> {
        origins_in(code, &self.app_origin_predicate(origin))
    }

    /// Makes the app's URLs relative, and refuses a call that opens a page where it may not go.
    pub fn rebase(&mut self, origin: &str) -> Result<(), Refusal> {
        let is_app = self.app_origin_predicate(origin);
        let allowed = &self.allowed_origins;
        for step in &mut self.steps {
            match &mut step.op {
                Op::Act(Action::Goto(address)) => {
                    let whole = with_scheme(address.trim());
                    let is_relative =
                        ::url::Url::parse(&whole).is_err() && !whole.starts_with("//");
                    let other = url::origin(&whole);
                    if is_relative || other.as_deref().is_some_and(&is_app) {
                        *address = url::relative(&whole);
                    } else if allowed
                        .iter()
                        .any(|each| url::same_app(each, other.as_deref().unwrap_or_default()))
                    {
                        *address = whole;
                    } else {
                        return Err(other_origin_refusal(step.call, other, self.source.is_spec()));
                    }
                }
                Op::Act(Action::Code(code))
                | Op::Expect(Check::Code(code))
                | Op::Await(Check::Code(code)) => {
                    for range in origins_in(code, &is_app).into_iter().rev() {
                        code.replace_range(range, origin);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn origins_in(code: &str, is_app: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
    let all = pattern!(r"https?://[\w.\[\]:-]+").find_iter(code);
    all.filter(|found| is_app(found.as_str())).map(|found| found.range()).collect()
}

fn other_origin_refusal(call: usize, origin: Option<String>, is_spec: bool) -> Refusal {
    let step = if is_spec { "the step".to_owned() } else { format!("call {call}") };
    let place = origin.as_deref().unwrap_or("an address that is not http or https");
    let reason = format!("{step} opens {place}, which is not the app's origin");
    let next_step = origin.map_or("Record the flow on the app alone.".into(), other_origin_advice);
    Refusal { line: Some(call), ..Refusal::new("other-origin", reason, next_step) }
}

pub(super) fn other_origin_advice(origin: String) -> String {
    format!("If the flow should go there, as for single sign-on, pass --allow-origin {origin}")
}
