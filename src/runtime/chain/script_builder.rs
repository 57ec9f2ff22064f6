//! Builds a chain's script. Code and locators are copied byte for byte; the rest of each tool
//! call is generated from its parsed operations.

use std::path::Path;

use tenure_core::flow::calls::CallFormatter;
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::flow::{Action, Check, Flow, Op, State, Target};
use tenure_core::locator::{LocatorPart, TextMatch};
use tenure_core::secrets;
use tenure_core::text::{js, pattern};

use super::by_description::DESCRIPTION_PREFIX;
use super::json_slice::JsonSlice;
use super::script::{ChainScript, MappedSpan, ScriptStep};
use crate::formats::recording::{
    ChainStep, DRAG_SOURCE_KEYS, DROP_TARGET_KEYS, ElementKeys, TARGET_KEYS,
};
use crate::syntax::snippet;
use crate::sys::error::{Error, Result};

pub struct ScriptBuilder<'a> {
    pub path: &'a Path,
    pub flow: &'a Flow,
    pub origin: &'a str,
    /// Checks from the command line.
    pub cli_checks: &'a [Check<Target>],
    pub text: String,
    pub mapped_spans: Vec<MappedSpan>,
}

impl ScriptBuilder<'_> {
    pub fn build(mut self, chain: String, calls: &[ChainStep]) -> Result<ChainScript> {
        let document = JsonSlice::from_file(&chain);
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
            // A dialog blocks the action that opens it, so its answer is registered first.
            let following = calls[index + 1..].iter().take_while(|next| acts(call) && !acts(next));
            for answer in following
                .flat_map(|next| &next.ops)
                .filter_map(|op| if let Op::Answer(answer) = op { Some(answer) } else { None })
            {
                let text = answer.text.as_deref().map_or("undefined".to_owned(), quote);
                self.text += &format!(
                    "tools.queueDialogAnswer({{ accept: {}, text: {text} }});\n",
                    answer.accept
                );
            }
            match code {
                Some(code) => self.push_code(code),
                None => self.push_tool_call(call, &arguments),
            }
            steps.push(ScriptStep {
                number: index + 1,
                anchors: self.flow.anchors.get(index).cloned().unwrap_or_default(),
                file_offset: item.file_offset(0),
                has_action: acts(call),
                has_own_wait: pattern!("(?i)timeout").is_match(&self.text[start..]),
                starts_with_keyboard: matches!(
                    call.ops.first(),
                    Some(Op::Act(Action::Press(_) | Action::Type(_)))
                ),
                start,
                arguments,
                is_tool,
            });
            self.close_step();
        }
        if let Some(last) = steps.last().filter(|_| !self.cli_checks.is_empty()) {
            let (number, start, file_offset) = (last.number + 1, self.text.len(), last.file_offset);
            self.open_step(number, true);
            self.text.extend(self.cli_checks.iter().map(|flag| check_to_code(flag, "", None)));
            self.close_step();
            steps.push(ScriptStep {
                number,
                start,
                file_offset,
                is_tool: true,
                ..ScriptStep::default()
            });
        }
        let unparsable = || {
            Error::input(
                self.path,
                None,
                "its steps cannot be combined into a valid script",
                "Give each step's code as a function of page.",
            )
        };
        ChainScript::from_parts(self.path, chain, &self.text, steps, self.mapped_spans)
            .ok_or_else(unparsable)
    }

    fn open_step(&mut self, number: usize, is_tool: bool) {
        self.text += &format!(
            "steps.push({{ number: {number}, isTool: {is_tool}, run: async (page) => {{\n"
        );
    }

    fn close_step(&mut self) {
        self.text += "return page; } });\n";
    }

    fn push_mapped(&mut self, json: JsonSlice, quoted: Option<&str>) {
        let start = self.text.len();
        self.text += &quoted.map_or(json.text.clone(), |text| js::escape_for_quote('"', text));
        self.mapped_spans.push(MappedSpan {
            span: start..self.text.len(),
            json,
            is_quoted: quoted.is_some(),
        });
    }

    fn push_code(&mut self, code: JsonSlice) {
        let mut code = code.subslice(code.text.trim_end().trim_end_matches(';'));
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
        self.push_mapped(code, None);
        self.text += closing;
    }

    fn push_tool_call(&mut self, call: &ChainStep, arguments: &JsonSlice) {
        let calls = CallFormatter { quote: &quote };
        let fields = arguments.member("fields").map(|fields| fields.items()).unwrap_or_default();
        // With a text, `time` is how long to wait for it.
        let seconds = arguments
            .member("time")
            .and_then(|time| time.text.trim_matches('"').parse::<f64>().ok());
        let mut declared = Vec::new();
        for (index, op) in call.ops.iter().enumerate() {
            let (targets, keys): (_, &[&ElementKeys]) = match op {
                Op::Act(Action::Drag(from, to)) => {
                    (vec![from, to], &[&DRAG_SOURCE_KEYS, &DROP_TARGET_KEYS])
                }
                Op::Act(action) => (action.targets(), &[&TARGET_KEYS]),
                Op::Expect(Check::That(target, _)) if !target.in_any_frame => {
                    (vec![target], &[&TARGET_KEYS])
                }
                _ => (Vec::new(), &[]),
            };
            if index == 0 || !fields.is_empty() {
                let holder = fields.get(index).unwrap_or(arguments);
                let each = targets.iter().zip(keys).enumerate();
                declared = each
                    .map(|(place, (target, keys))| {
                        self.declare_element(target, keys, holder, index + place)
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
                    calls.format_action(&Action::Goto(address), &element).concat()
                }
                Op::Act(action) => calls.format_action(action, &element).join("\n"),
                Op::Expect(claim @ Check::That(target, _)) => {
                    check_to_code(claim, &element(target), None)
                }
                Op::Expect(claim) | Op::Await(claim) => check_to_code(claim, "", seconds),
                Op::Sleep(duration) => {
                    format!("await page.waitForTimeout({});", duration.as_millis())
                }
                Op::Answer(_) => "await tools.waitForDialog(page);".to_owned(),
                Op::Choose(paths) => {
                    format!("await tools.chooseFiles(page, {});", calls.format_files(paths))
                }
                Op::Prepare { .. } | Op::Unclear { .. } => String::new(),
            };
            self.text += &format!("{statement}\n");
        }
    }

    /// Declares a constant for the target, and returns the code that locates it. The constant is
    /// named after the step's description, because the matcher takes variable names as hints. A
    /// selector in a constant stays a selector when repaired, which the chain's runner may require.
    fn declare_element(
        &mut self,
        target: &Target,
        keys: &ElementKeys,
        holder: &JsonSlice,
        serial: usize,
    ) -> String {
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
                self.push_mapped(code.subslice(calls.strip_prefix("page.").unwrap_or(calls)), None);
                self.text += "\n;\n";
                return name;
            }
            (Some(locator), Some(value))
                if let [LocatorPart::Selector(selector)] = &locator.0[..] =>
            {
                (value, selector.clone())
            }
            _ => (given(keys.description).unwrap_or_default(), description.to_owned()),
        };
        self.text +=
            &format!("\"{}", if target.locator.is_none() { DESCRIPTION_PREFIX } else { "" });
        self.push_mapped(value, Some(&selector));
        self.text += "\";\n";
        format!("page.locator({name})")
    }
}

/// `element` is empty for a check that looks for a text or a role anywhere on the page.
fn check_to_code(claim: &Check<Target>, element: &str, seconds: Option<f64>) -> String {
    let timeout = seconds
        .filter(|seconds| *seconds > 0.0)
        .map(|seconds| format!(", timeout: {}", seconds * 1000.0));
    match claim {
        Check::That(_, state) if !element.is_empty() => {
            let (matcher, expected) = CallFormatter { quote: &quote }.matcher(state);
            format!("await expect({element}).{matcher}({});\n", expected.unwrap_or_default())
        }
        Check::That(Target { locator, in_any_frame, .. }, state) => {
            let sought = locator
                .iter()
                .map(|locator| locator.to_call_chain(&quote, &js::string))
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
                UrlMatch::Pattern(pattern) => TextMatch::Pattern(pattern.clone()).to_code(&quote),
                UrlMatch::Contains(part) | UrlMatch::Exact(part) | UrlMatch::Path(part) => {
                    format!("/{}/", js::escape_regex(part))
                }
            };
            format!("await page.waitForURL((url) => {pattern}.test(url.href) === {});\n", !negated)
        }
        Check::Code(code) => format!("{code}\n"),
        Check::Title(_) | Check::Download(_) => String::new(),
    }
}

/// Quotes text as JavaScript. A secret placeholder becomes a read of its environment variable.
fn quote(text: &str) -> String {
    let pieces = secrets::split_at_placeholders(text).into_iter().map(|piece| match piece {
        Ok(plain) => js::string(plain),
        Err(variable) => format!("process.env['{variable}']"),
    });
    pieces.collect::<Vec<_>>().join(" + ")
}
