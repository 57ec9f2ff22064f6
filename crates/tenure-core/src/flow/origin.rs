//! Moves a flow from the origin it was recorded on to the one it is replayed on.

use std::ops::Range;

use super::url::with_scheme;
use super::{Action, Check, Flow, Op, url};
use crate::refusal::Refusal;
use crate::text::pattern;

impl Flow {
    /// The origin of the first page that the flow opens.
    pub fn recorded_origin(&self) -> Option<String> {
        self.steps.iter().find_map(|step| match &step.op {
            Op::Act(Action::Goto(address)) => url::origin(&with_scheme(address)),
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

    /// Makes every URL relative, and refuses a call that opens a page somewhere else.
    pub fn rebase(&mut self, origin: &str) -> Result<(), Refusal> {
        let is_app = self.app_origin_predicate(origin);
        for step in &mut self.steps {
            match &mut step.op {
                Op::Act(Action::Goto(address)) => {
                    let whole = with_scheme(address.trim());
                    let is_relative =
                        ::url::Url::parse(&whole).is_err() && !whole.starts_with("//");
                    if !is_relative && !url::origin(&whole).is_some_and(|other| is_app(&other)) {
                        let place = url::origin(&whole)
                            .unwrap_or_else(|| "an address that is not http or https".to_owned());
                        return Err(other_origin_refusal(step.call, &place, self.source.is_spec()));
                    }
                    *address = url::relative(&whole);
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

fn other_origin_refusal(call: usize, place: &str, is_spec: bool) -> Refusal {
    let step = if is_spec { "the step".to_owned() } else { format!("call {call}") };
    let reason = format!("{step} opens {place}, and a flow acts on one origin only");
    let next_step = "Record the flow on the app alone. If signing in leaves the app, \
                     start signed in with --storage-state.";
    Refusal { line: Some(call), ..Refusal::new("other-origin", reason, next_step) }
}
