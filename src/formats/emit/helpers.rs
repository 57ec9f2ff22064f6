//! Writes what a spec's tests share: the function for a scenario that others reuse, and the
//! declarations that some checks need.

use tenure_core::text::{self, js, pattern};

use super::statements::block;

/// A step that runs another scenario.
#[derive(Clone, Debug)]
pub struct HelperCall {
    pub name: String,
    /// Each parameter's name, and the code of its value.
    pub arguments: Vec<(String, String)>,
}

const PAGE_TYPE: &str = ": import('@playwright/test').Page";

/// The statements that a test with this code starts with.
pub fn declarations(code: &str, is_typescript: bool) -> Vec<String> {
    let typed = |annotation| if is_typescript { annotation } else { "" };
    let mut lines = Vec::new();
    if code.contains("expect(consoleErrors)") {
        lines.extend([
            format!("const consoleErrors{} = [];", typed(": string[]")),
            "page.on('console', (message) => message.type() === 'error' && consoleErrors.push(message.text()));".to_owned(),
            "page.on('pageerror', (error) => consoleErrors.push(error.message));".to_owned(),
        ]);
    }
    if code.contains("() => responses.filter(") {
        lines.extend([
            format!("const responses{} = [];", typed(": { url: string; method: string; status: number }[]")),
            "page.on('response', (it) => responses.push({ url: it.url(), method: it.request().method(), status: it.status() }));".to_owned(),
        ]);
    }
    if code.contains("() => numberIn(") {
        lines.push(format!(r"const numberIn = (text{}) => Number(/-?\d[\d,]*(\.\d+)?/.exec(text)?.[0].replace(/,/g, ''));", typed(": string")));
    }
    lines
}

/// Moves what all the callers of each helper do alike into a function, and returns the functions'
/// lines. `constants` are the names that the tests declare, each with whether a helper can take it
/// as a string.
pub fn extract(
    mut steps: Vec<(&HelperCall, &mut Vec<String>)>,
    constants: &[(String, bool)],
    is_typescript: bool,
) -> Vec<Vec<String>> {
    let mut functions = Vec::new();
    while let Some(name) = steps.first().map(|step| step.0.name.clone()) {
        let mut callers = Vec::from_iter(steps.extract_if(.., |step| step.0.name == name));
        let bodies = Vec::from_iter(callers.iter().map(|(call, statements)| {
            Vec::from_iter(statements.iter().map(|it| with_parameters(it, call)))
        }));
        let is_shared = |index: &usize| {
            let line = &bodies[0][*index];
            bodies.iter().all(|body| body.get(*index) == Some(line))
                && !constants
                    .iter()
                    .any(|(name, is_text)| !is_text && text::contains_word(line, name))
        };
        let shared = (0..bodies[0].len()).take_while(is_shared).count();
        let Some(end) =
            (1..=shared).rev().find(|end| bodies.iter().all(|body| can_be_cut(body, *end)))
        else {
            continue;
        };
        let body = &bodies[0][..end];
        let is_used =
            |name: &str| body.iter().any(|line| text::contains_word(&without_strings(line), name));
        let outer =
            Vec::from_iter(constants.iter().map(|it| it.0.clone()).filter(|name| is_used(name)));
        let arguments = |call: &HelperCall| {
            let own = call
                .arguments
                .iter()
                .filter(|it| is_used(&it.0) && !outer.contains(&it.0))
                .cloned();
            Vec::from_iter(own.chain(outer.iter().map(|name| (name.clone(), name.clone()))))
        };
        let [page, string] = if is_typescript { [PAGE_TYPE, ": string"] } else { ["", ""] };
        let parameters: String =
            arguments(callers[0].0).iter().map(|it| format!(", {}{string}", it.0)).collect();
        functions.push(block(
            &format!("async function {name}(page{page}{parameters}) {{"),
            body,
            "}",
        ));
        for (call, statements) in &mut callers {
            let values: String = arguments(call).iter().map(|it| format!(", {}", it.1)).collect();
            statements.splice(..end, [format!("await {name}(page{values});")]);
        }
    }
    functions
}

fn code_words() -> &'static regex::Regex {
    pattern!(r#"'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\.?\w+:?"#)
}

fn with_parameters(statement: &str, call: &HelperCall) -> String {
    let named = |found: &regex::Captures| {
        call.arguments
            .iter()
            .find(|it| it.1 == found[0])
            .map_or(found[0].to_owned(), |it| it.0.clone())
    };
    // A role is the one string that is never a value.
    let is_role =
        |found: &regex::Captures| statement[..found.get_match().start()].ends_with("getByRole(");
    code_words()
        .replace_all(
            statement,
            |found: &regex::Captures| {
                if is_role(found) { found[0].to_owned() } else { named(found) }
            },
        )
        .into_owned()
}

/// Also without the names of members and keys.
fn without_strings(statement: &str) -> String {
    let is_variable = |word: &&str| !word.starts_with(['\'', '"', '.']) && !word.ends_with(':');
    Vec::from_iter(code_words().find_iter(statement).map(|it| it.as_str()).filter(is_variable))
        .join(" ")
}

/// Whether the lines from `end` on need nothing from those before.
fn can_be_cut(body: &[String], end: usize) -> bool {
    let (first, rest) = (body[..end].join("\n"), body[end..].join("\n"));
    let mut declared = pattern!(r"(?m)^const (\w+)").captures_iter(&first);
    let is_whole = body.get(end).is_none_or(|next| !next.starts_with([' ', '}', ')']));
    is_whole
        && !declared.any(|found| text::contains_word(&rest, &found[1]))
        && !pattern!(r"(?m)^\s*page = ").is_match(&first)
}

/// A JavaScript name for words: "Log in as" becomes `logInAs`.
pub fn identifier(words: &str, fallback: &str) -> String {
    let mut all =
        pattern!(r"\p{L}[\p{L}\d]*").find_iter(words).map(|word| word.as_str().to_lowercase());
    let name = all.next().unwrap_or_default()
        + &all.map(|word| text::capitalize(&word)).collect::<String>();
    if name.is_empty() || js::is_reserved(&name) {
        format!("{fallback}{}", text::capitalize(&name))
    } else {
        name
    }
}
