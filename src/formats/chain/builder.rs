//! Builds a chain's script. Code and locators are copied byte for byte; the rest of each tool
//! call is generated from its parsed operations.

use std::path::Path;
use std::rc::Rc;

use tenure_core::flow::calls::CallFormatter;
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::flow::{Action, Check, Flow, Op, State, Target};
use tenure_core::locator::{LocatorPart, TextMatch};
use tenure_core::secrets;
use tenure_core::text::{js, pattern};

use super::{ChainScript, DESCRIPTION_PREFIX, JsonSlice, MappedSpan, ScriptStep};
use crate::formats::recording::{
    ChainStep, DRAG_SOURCE_KEYS, DROP_TARGET_KEYS, ElementKeys, TARGET_KEYS,
};
use crate::syntax::snippet;
use crate::syntax::source::SourceFile;
use crate::sys::error::{Error, Result};

const FORMATTER: CallFormatter = CallFormatter { quote: &quote };

impl ChainScript {
    /// `checks` run after the last step.
    pub fn build(
        path: &Path,
        chain_text: String,
        flow: &Flow,
        calls: &[ChainStep],
        origin: &str,
        checks: &[Check<Target>],
    ) -> Result<Self> {
        let mut builder = Builder::default();
        let document = JsonSlice::from_file(&chain_text);
        let items = document.member("steps").unwrap_or(document).items();
        for (index, item) in items.iter().enumerate().take(calls.len()) {
            builder.push_step(item, &calls[index..], flow, origin);
        }
        if let Some(last) = builder.steps.last()
            && !checks.is_empty()
        {
            let step =
                ScriptStep { file_offset: last.file_offset, is_tool: true, ..Default::default() };
            let start = builder.open_step(true);
            builder.text.extend(checks.iter().map(|check| check_to_code(check, "", None)));
            builder.close_step(start, step);
        }
        let Builder { text, steps, mapped_spans } = builder;
        let editable = mapped_spans.iter().map(|piece| piece.span.clone()).collect();
        let Some(source) = SourceFile::from_script(path, &text, editable) else {
            let problem = "its steps cannot be combined into a valid script";
            let fix = "Give each step's code as a function of page.";
            return Err(Error::input(path, None, problem, fix));
        };
        Ok(Self { path: path.to_owned(), chain_text, source: Rc::new(source), steps, mapped_spans })
    }
}

#[derive(Default)]
struct Builder {
    text: String,
    steps: Vec<ScriptStep>,
    mapped_spans: Vec<MappedSpan>,
}

impl Builder {
    /// Returns where the step starts.
    fn open_step(&mut self, is_tool: bool) -> usize {
        let start = self.text.len();
        self.text += &format!("steps.push({{ isTool: {is_tool}, run: async (page) => {{\n");
        start
    }

    fn close_step(&mut self, start: usize, step: ScriptStep) {
        self.text += "return page; } });\n";
        let span = start..self.text.len();
        self.steps.push(ScriptStep { number: self.steps.len() + 1, span, ..step });
    }

    /// `calls` are this step and the later ones.
    fn push_step(&mut self, item: &JsonSlice, calls: &[ChainStep], flow: &Flow, origin: &str) {
        let call = &calls[0];
        let keys = ["arguments", "args", "input", "params"];
        let arguments = keys.iter().find_map(|key| item.member(key)).unwrap_or_default();
        let arguments = arguments.unquoted().unwrap_or(arguments);
        let code = arguments.member("code").filter(|_| call.tool.starts_with("run_code"));
        let code = code.and_then(|code| code.unquoted());
        let is_tool = code.is_none();
        let start = self.open_step(is_tool);
        let acts = |call: &ChainStep| call.ops.iter().any(|op| matches!(op, Op::Act(_)));
        // A dialog blocks the action that opens it, so its answer is registered first.
        let following = calls[1..].iter().take_while(|next| acts(call) && !acts(next));
        for op in following.flat_map(|next| &next.ops) {
            let Op::Answer(answer) = op else { continue };
            let text = answer.text.as_deref().map_or("undefined".to_owned(), quote);
            self.text += &format!("tools.queueDialogAnswer({}, {text});\n", answer.accept);
        }
        match code {
            Some(code) => self.push_code(code, flow, origin),
            None => self.push_tool_call(call, &arguments, flow),
        }
        let is_keyboard = |op: &Op| matches!(op, Op::Act(Action::Press(_) | Action::Type(_)));
        let step = ScriptStep {
            anchors: flow.anchors.get(self.steps.len()).cloned().unwrap_or_default(),
            file_offset: item.file_offset(0),
            has_action: acts(call),
            has_own_wait: pattern!("(?i)timeout").is_match(&self.text[start..]),
            starts_with_keyboard: call.ops.first().is_some_and(is_keyboard),
            arguments,
            is_tool,
            ..ScriptStep::default()
        };
        self.close_step(start, step);
    }

    fn push_mapped(&mut self, json: JsonSlice, quoted: Option<&str>) {
        let start = self.text.len();
        self.text += &quoted.map_or(json.text.clone(), |text| js::escape_for_quote('"', text));
        let span = start..self.text.len();
        self.mapped_spans.push(MappedSpan { span, json, is_quoted: quoted.is_some() });
    }

    fn push_code(&mut self, code: JsonSlice, flow: &Flow, origin: &str) {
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
        for range in flow.app_origins(&code.text, origin).into_iter().rev() {
            code.substitute(range, origin);
        }
        self.text += opening;
        self.push_mapped(code, None);
        self.text += closing;
    }

    fn push_tool_call(&mut self, call: &ChainStep, arguments: &JsonSlice, flow: &Flow) {
        let fields = arguments.member("fields").map(|fields| fields.items()).unwrap_or_default();
        // With a text, `time` is how long to wait for it.
        let time = arguments.member("time").unwrap_or_default();
        let seconds = time.text.trim_matches('"').parse().ok();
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
                declared.clear();
                for ((target, keys), serial) in targets.iter().zip(keys).zip(index..) {
                    declared.push(self.declare_element(target, keys, holder, serial));
                }
            }
            let element = |target: &Target| {
                let place = targets.iter().position(|each| std::ptr::eq(*each, target));
                place.and_then(|place| declared.get(place).cloned()).unwrap_or_default()
            };
            let statement = match op {
                Op::Act(Action::Goto(address)) => {
                    let mut address = url::with_scheme(address.trim());
                    if !url::origin(&address).is_some_and(|origin| flow.allows(&origin)) {
                        address = url::relative(&address);
                    }
                    FORMATTER.format_action(&Action::Goto(address), &element).concat()
                }
                Op::Act(action) => FORMATTER.format_action(action, &element).join("\n"),
                Op::Expect(check @ Check::That(target, _)) => {
                    check_to_code(check, &element(target), None)
                }
                Op::Expect(check) | Op::Await(check) => check_to_code(check, "", seconds),
                Op::Sleep(time) => format!("await page.waitForTimeout({});", time.as_millis()),
                Op::Answer(_) => "await tools.waitForDialog(page);".to_owned(),
                Op::Choose(paths) => {
                    format!("await tools.chooseFiles(page, {});", FORMATTER.format_files(paths))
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
            let mut values = keys.iter().filter_map(|key| holder.member(key)?.unquoted());
            values.find(|value| !value.text.is_empty())
        };
        let description = target.description.as_deref().unwrap_or_default();
        let words = pattern!(r"\p{XID_Continue}+").find_iter(description).map(|word| word.as_str());
        let name = "$".repeat(serial + 1) + &words.take(12).collect::<Vec<_>>().join("_");
        self.text += &format!("const {name} = ");
        let element = given(&keys.element).filter(|_| target.locator.is_some());
        if let Some(code) = &element
            && snippet::parse_locator(&code.text).is_some_and(|parsed| !parsed.0.is_empty())
        {
            let calls = code.text.trim().trim_end_matches(';');
            self.text += "page.";
            self.push_mapped(code.subslice(calls.strip_prefix("page.").unwrap_or(calls)), None);
            self.text += "\n;\n";
            return name;
        }
        let (value, selector) = match (element, target.locator.as_ref().map(|each| &each.0[..])) {
            (Some(value), Some([LocatorPart::Selector(selector)])) => (value, selector.as_str()),
            _ => (given(keys.description).unwrap_or_default(), description),
        };
        self.text += "\"";
        self.text += if target.locator.is_none() { DESCRIPTION_PREFIX } else { "" };
        self.push_mapped(value, Some(selector));
        self.text += "\";\n";
        format!("page.locator({name})")
    }
}

/// `element` is empty for a check that looks for a text or a role anywhere on the page.
fn check_to_code(check: &Check<Target>, element: &str, seconds: Option<f64>) -> String {
    match check {
        Check::That(_, state) if !element.is_empty() => {
            let (matcher, expected) = FORMATTER.matcher(state);
            format!("await expect({element}).{matcher}({});\n", expected.unwrap_or_default())
        }
        Check::That(Target { locator, in_any_frame, .. }, state) => {
            let calls = locator.as_ref().map(|locator| locator.to_call_chain(&quote, &js::string));
            let shown = calls.unwrap_or_default() + ".filter({ visible: true }).first()";
            let frame = format!("(await tools.frameWith(page, (frame) => frame.{shown}))");
            let root = if *in_any_frame { frame.as_str() } else { "page" };
            let state = if *state == State::Hidden { "detached" } else { "visible" };
            let timeout = seconds.filter(|seconds| *seconds > 0.0).map(|seconds| seconds * 1000.0);
            let timeout = timeout.map(|ms| format!(", timeout: {ms}")).unwrap_or_default();
            format!("await {root}.{shown}.waitFor({{ state: '{state}'{timeout} }});\n")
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
        Check::Title(_) | Check::Download(_) | Check::Page(_) => String::new(),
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
