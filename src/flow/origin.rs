//! Moves a flow from the origin it was recorded on to the one it is replayed on.

use super::{Action, Check, Flow, Note, Op, url};
use crate::text::pattern;

impl Flow {
    /// The origin of the first page that the flow opens.
    pub fn recorded_origin(&self) -> Option<String> {
        self.steps.iter().find_map(|step| match &step.op {
            Op::Act(Action::Goto(address)) => url::origin(&with_scheme(address)),
            _ => None,
        })
    }

    /// Makes every URL relative. The error is a call that opens a page somewhere else.
    pub fn rebase(&mut self, origin: &str) -> Result<(), Note> {
        let recorded = self.recorded_origin();
        let is_app = |other: &str| {
            recorded.iter().map(String::as_str).chain([origin]).any(|app| url::same_app(app, other))
        };
        for step in &mut self.steps {
            match &mut step.op {
                Op::Act(Action::Goto(address)) => {
                    let whole = with_scheme(address.trim());
                    let is_relative =
                        ::url::Url::parse(&whole).is_err() && !whole.starts_with("//");
                    if !is_relative && !url::origin(&whole).is_some_and(|other| is_app(&other)) {
                        let place = url::origin(&whole)
                            .unwrap_or_else(|| "an address that is not http or https".to_owned());
                        return Err(Note { call: step.call, text: place });
                    }
                    *address = url::relative(&whole);
                }
                Op::Act(Action::Code(code))
                | Op::Expect(Check::Code(code))
                | Op::Await(Check::Code(code)) => {
                    let moved = |found: &regex::Captures| {
                        if is_app(&found[0]) { origin } else { &found[0] }.to_owned()
                    };
                    *code =
                        pattern!(r"https?://[\w.\[\]:-]+").replace_all(code, moved).into_owned();
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn with_scheme(address: &str) -> String {
    let is_bare_host = pattern!(r"^(localhost|127\.0\.0\.1)(:\d+)?(/|$)").is_match(address);
    if is_bare_host { format!("http://{address}") } else { address.to_owned() }
}
