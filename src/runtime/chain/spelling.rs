//! Writes a chain's script. Code and locators are taken over byte for byte; the rest of a tool's
//! call is spelled from what it means.

use std::path::Path;

use tenure_core::flow::calls::Calls;
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::flow::{Action, Check, Flow, Op, State, Target};
use tenure_core::locator::{Match, Part};
use tenure_core::secrets;
use tenure_core::text::{js, pattern};

use super::described::DESCRIBED;
use super::excerpt::Excerpt;
use super::script::{Piece, Script, Step};
use crate::formats::recording::{ChainStep, DRAGGED, DROPPED_ON, Keys, TARGET};
use crate::syntax::snippet;
use crate::sys::error::{Error, Result};

pub struct Speller<'a> {
    pub path: &'a Path,
    pub flow: &'a Flow,
    pub origin: &'a str,
    /// Checks from the command line.
    pub flagged: &'a [Check<Target>],
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Speller<'_> {
    pub fn script(mut self, chain: String, calls: &[ChainStep]) -> Result<Script> {
        let document = Excerpt::of_file(&chain);
        let items = document.member("steps").unwrap_or(document).items();
        let mut steps = Vec::new();
        for (index, (item, call)) in items.iter().zip(calls).enumerate() {
            let arguments =
                ["arguments", "args", "input", "params"].iter().find_map(|key| item.member(key));
            let arguments =
                arguments.map(|given| given.unquoted().unwrap_or(given)).unwrap_or_default();
            let code = call
                .tool
                .starts_with("run_code")
                .then(|| arguments.member("code")?.unquoted())
                .flatten();
            let (start, is_tool) = (self.text.len(), code.is_none());
            self.open_step(index + 1, is_tool);
            let acts = |call: &ChainStep| call.ops.iter().any(|op| matches!(op, Op::Act(_)));
            // A dialog holds up the action that opens it, so its answer must be there first.
            let following = calls[index + 1..].iter().take_while(|next| acts(call) && !acts(next));
            for answer in following
                .flat_map(|next| &next.ops)
                .filter_map(|op| if let Op::Answer(answer) = op { Some(answer) } else { None })
            {
                let text = answer.text.as_deref().map_or("undefined".to_owned(), quote);
                self.text +=
                    &format!("tools.plan({{ accept: {}, text: {text} }});\n", answer.accept);
            }
            match code {
                Some(code) => self.code(code),
                None => self.tool(call, &arguments),
            }
            steps.push(Step {
                number: index + 1,
                anchors: self.flow.anchors.get(index).cloned().unwrap_or_default(),
                file_offset: item.offset(0),
                acts: acts(call),
                waits: pattern!("(?i)timeout").is_match(&self.text[start..]),
                begins_blind: matches!(
                    call.ops.first(),
                    Some(Op::Act(Action::Press(_) | Action::Type(_)))
                ),
                start,
                arguments,
                is_tool,
            });
            self.close_step();
        }
        if let Some(last) = steps.last().filter(|_| !self.flagged.is_empty()) {
            let (number, start, file_offset) = (last.number + 1, self.text.len(), last.file_offset);
            self.open_step(number, true);
            self.text.extend(self.flagged.iter().map(|flag| check(flag, "", None)));
            self.close_step();
            steps.push(Step { number, start, file_offset, is_tool: true, ..Step::default() });
        }
        let unparsable = || {
            Error::input(
                self.path,
                None,
                "its steps do not make one script",
                "Give each step's code as a function of page.",
            )
        };
        Script::assemble(self.path, chain, &self.text, steps, self.pieces).ok_or_else(unparsable)
    }

    fn open_step(&mut self, number: usize, is_tool: bool) {
        self.text += &format!(
            "steps.push({{ number: {number}, isTool: {is_tool}, run: async (page) => {{\n"
        );
    }

    fn close_step(&mut self) {
        self.text += "return page; } });\n";
    }

    fn take_over(&mut self, excerpt: Excerpt, quoted: Option<&str>) {
        let start = self.text.len();
        self.text += &quoted.map_or(excerpt.text.clone(), |text| js::between('"', text));
        self.pieces.push(Piece {
            span: start..self.text.len(),
            excerpt,
            is_quoted: quoted.is_some(),
        });
    }

    fn code(&mut self, code: Excerpt) {
        let mut code = code.part(code.text.trim_end().trim_end_matches(';'));
        let (opening, closing) = if snippet::is_function(&code.text) {
            ("await (\n", "\n)(page);\n")
        } else {
            ("", "\n;\n")
        };
        for literal in snippet::literals(&format!("{opening}{}{closing}", code.text)).iter().rev() {
            if !literal.in_template && secrets::placeholders(&literal.value).next().is_some() {
                let range = literal.range.start - opening.len()..literal.range.end - opening.len();
                code.substitute(range, &format!("({})", quote(&literal.value)));
            }
        }
        for range in self.flow.app_origins(&code.text, self.origin).into_iter().rev() {
            code.substitute(range, self.origin);
        }
        self.text += opening;
        self.take_over(code, None);
        self.text += closing;
    }

    fn tool(&mut self, call: &ChainStep, arguments: &Excerpt) {
        let calls = Calls { quote: &quote };
        let fields = arguments.member("fields").map(|fields| fields.items()).unwrap_or_default();
        // With a text, `time` is how long to wait for it.
        let seconds = arguments
            .member("time")
            .and_then(|time| time.text.trim_matches('"').parse::<f64>().ok());
        let mut declared = Vec::new();
        for (index, op) in call.ops.iter().enumerate() {
            let (targets, keys): (_, &[&Keys]) = match op {
                Op::Act(Action::Drag(from, to)) => (vec![from, to], &[&DRAGGED, &DROPPED_ON]),
                Op::Act(action) => (action.targets(), &[&TARGET]),
                Op::Expect(Check::That(target, _)) if !target.in_any_frame => {
                    (vec![target], &[&TARGET])
                }
                _ => (Vec::new(), &[]),
            };
            if index == 0 || !fields.is_empty() {
                let holder = fields.get(index).unwrap_or(arguments);
                let each = targets.iter().zip(keys).enumerate();
                declared = each
                    .map(|(place, (target, keys))| {
                        self.declare(target, keys, holder, index + place)
                    })
                    .collect();
            }
            let element = |target: &Target| {
                let place = targets.iter().position(|each| std::ptr::eq(*each, target));
                place.and_then(|place| declared.get(place).cloned()).unwrap_or_default()
            };
            let statement = match op {
                Op::Act(Action::Goto(address)) => {
                    let address = url::relative(&url::with_scheme(address.trim()));
                    calls.action(&Action::Goto(address), &element).concat()
                }
                Op::Act(action) => calls.action(action, &element).join("\n"),
                Op::Expect(claim @ Check::That(target, _)) => check(claim, &element(target), None),
                Op::Expect(claim) | Op::Await(claim) => check(claim, "", seconds),
                Op::Sleep(duration) => {
                    format!("await page.waitForTimeout({});", duration.as_millis())
                }
                Op::Answer(_) => "await tools.answered(page);".to_owned(),
                Op::Choose(paths) => format!("await tools.choose(page, {});", calls.files(paths)),
                Op::Prepare { .. } | Op::Unclear { .. } => String::new(),
            };
            self.text += &format!("{statement}\n");
        }
    }

    /// Returns the code for the element. Its constant is named after the chain's own words for it,
    /// which the matcher reads as it reads any variable's name. A selector in a constant stays a
    /// selector when it is repaired, as whatever runs the chain may need.
    fn declare(&mut self, target: &Target, keys: &Keys, holder: &Excerpt, serial: usize) -> String {
        let given = |keys: &[&str]| {
            keys.iter()
                .filter_map(|key| holder.member(key)?.unquoted())
                .find(|text| !text.text.is_empty())
        };
        let description = target.description.as_deref().unwrap_or_default();
        let words = pattern!(r"\p{XID_Continue}+").find_iter(description).map(|word| word.as_str());
        let name = "$".repeat(serial + 1) + &words.take(12).collect::<Vec<_>>().join("_");
        self.text += &format!("const {name} = ");
        let (value, selector) = match (&target.locator, given(&keys.element)) {
            (Some(_), Some(code))
                if snippet::parse_locator(&code.text)
                    .is_some_and(|parsed| !parsed.0.is_empty()) =>
            {
                let calls = code.text.trim().trim_end_matches(';');
                self.text += "page.";
                self.take_over(code.part(calls.strip_prefix("page.").unwrap_or(calls)), None);
                self.text += "\n;\n";
                return name;
            }
            (Some(locator), Some(value)) if let [Part::Selector(selector)] = &locator.0[..] => {
                (value, selector.clone())
            }
            _ => (given(keys.description).unwrap_or_default(), description.to_owned()),
        };
        self.text += &format!("\"{}", if target.locator.is_none() { DESCRIBED } else { "" });
        self.take_over(value, Some(&selector));
        self.text += "\";\n";
        format!("page.locator({name})")
    }
}

/// `element` is empty for a check that seeks a text or a role wherever it is.
fn check(claim: &Check<Target>, element: &str, seconds: Option<f64>) -> String {
    let timeout = seconds
        .filter(|seconds| *seconds > 0.0)
        .map(|seconds| format!(", timeout: {}", seconds * 1000.0));
    match claim {
        Check::That(_, state) if !element.is_empty() => {
            let (matcher, expected) = Calls { quote: &quote }.matcher(state);
            format!("await expect({element}).{matcher}({});\n", expected.unwrap_or_default())
        }
        Check::That(Target { locator, in_any_frame, .. }, state) => {
            let sought = locator
                .iter()
                .map(|locator| locator.calls(&quote, &js::string))
                .collect::<String>();
            let shown = format!("{sought}.filter({{ visible: true }}).first()");
            let root = if *in_any_frame {
                format!("(await tools.frameWith(page, (frame) => frame.{shown}))")
            } else {
                "page".to_owned()
            };
            let state = if *state == State::Hidden { "detached" } else { "visible" };
            format!(
                "await {root}.{shown}.waitFor({{ state: '{state}'{} }});\n",
                timeout.unwrap_or_default()
            )
        }
        Check::Url { url, negated } => {
            let pattern = match url {
                UrlMatch::Pattern(pattern) => Match::Pattern(pattern.clone()).code(&quote),
                UrlMatch::Contains(part) | UrlMatch::Exact(part) | UrlMatch::Path(part) => {
                    format!("/{}/", js::regex_text(part))
                }
            };
            format!("await page.waitForURL((url) => {pattern}.test(url.href) === {});\n", !negated)
        }
        Check::Code(code) => format!("{code}\n"),
        Check::Title(_) | Check::Download(_) => String::new(),
    }
}

/// A placeholder reads its environment variable.
fn quote(text: &str) -> String {
    let pieces = secrets::split_at_placeholders(text).into_iter().map(|piece| match piece {
        Ok(plain) => js::string(plain),
        Err(variable) => format!("process.env['{variable}']"),
    });
    pieces.collect::<Vec<_>>().join(" + ")
}
