//! Moves strings out of functions that run in the page, where a test's variables do not exist.

use swc_ecma_ast::Expr;

use super::literals::{CodeLiteral, WRAPPER_PREFIX, literals};
use super::{parse_expression, range};
use crate::syntax::ast;
use crate::syntax::parser::Span;
use crate::syntax::walk::{Node, Tree};

/// Passes each string that `is_chosen` to its page function as an argument.
pub fn pass_as_arguments(code: &str, is_chosen: impl Fn(&CodeLiteral) -> bool) -> String {
    let mut code = code.to_owned();
    for number in 1.. {
        let name = if number == 1 { "secret".to_owned() } else { format!("secret{number}") };
        if tenure_core::text::contains_word(&code, &name) {
            continue;
        }
        let mut chosen = literals(&code).into_iter().filter(|it| !it.in_template && is_chosen(it));
        match chosen.find_map(|literal| pass_as_argument(&code, literal.range, &name)) {
            Some(edited) => code = edited,
            None => break,
        }
    }
    code
}

fn place(node: &impl swc_common::Spanned) -> Span {
    let span = range(node);
    span.start.saturating_sub(WRAPPER_PREFIX.len())..span.end.saturating_sub(WRAPPER_PREFIX.len())
}

/// `None` if the literal is in no page function.
fn pass_as_argument(code: &str, literal: Span, name: &str) -> Option<String> {
    let mut edited = None;
    parse_expression(&format!("{WRAPPER_PREFIX}{code}\n}}")).ok()?.walk(|node| {
        if let (None, Node::Expr(expression)) = (&edited, node) {
            edited = edit_call(code, expression, &literal, name);
        }
        edited.is_none()
    });
    edited
}

fn edit_call(code: &str, expression: &Expr, literal: &Span, name: &str) -> Option<String> {
    let call = ast::method_call(expression)?;
    // Where the function stands among the arguments, and whether it is first given an element.
    let (index, takes_element) = match call.name {
        "evaluate" | "evaluateHandle" => (0, !ast::is_name(call.receiver, "page")),
        "evaluateAll" => (0, true),
        "waitForFunction" | "addInitScript" => (0, false),
        "$eval" | "$$eval" => (1, true),
        _ => return None,
    };
    let function = &*call.arguments.get(index)?.expr;
    let (is_async, parameters, body): (_, Vec<Span>, _) = match function {
        Expr::Arrow(arrow) => {
            (arrow.is_async, arrow.params.iter().map(place).collect(), place(&*arrow.body))
        }
        Expr::Fn(declared) => {
            let own = &declared.function;
            (own.is_async, own.params.iter().map(place).collect(), place(own.body.as_ref()?))
        }
        _ => return None,
    };
    if !body.contains(&literal.start) {
        return None;
    }
    let mut parameters: Vec<String> = parameters.into_iter().map(|it| code[it].into()).collect();
    let slot = usize::from(takes_element);
    parameters.resize(parameters.len().max(slot), "_".to_owned());
    let given = call.arguments.get(index + 1).map(|given| place(&*given.expr));
    let mut argument = code[literal.clone()].to_owned();
    match (parameters.get_mut(slot), &given) {
        (Some(parameter), Some(given)) => {
            *parameter = format!("[{parameter}, {name}]");
            argument = format!("[{}, {argument}]", &code[given.clone()]);
        }
        _ => parameters.insert(slot, name.to_owned()),
    }
    let whole = place(function);
    Some(format!(
        "{}{}({}) => {}{name}{}, {argument}{}",
        &code[..whole.start],
        if is_async { "async " } else { "" },
        parameters.join(", "),
        &code[body.start..literal.start],
        &code[literal.end..body.end],
        &code[given.map_or(whole.end, |given| given.end)..],
    ))
}

#[test]
fn a_string_leaves_its_page_function_and_no_other_code_changes() {
    for (code, expected) in [
        (
            "await page.evaluate(() => { pw.value = 'x7'; });",
            "await page.evaluate((secret) => { pw.value = secret; }, 'x7');",
        ),
        (
            "await field.evaluate(async function (it, id) { set(it, id, 'x7') }, 3);",
            "await field.evaluate(async (it, [id, secret]) => { set(it, id, secret) }, [3, 'x7']);",
        ),
        (
            "await page.$eval('#pw', () => set('x7', 'x7'));",
            "await page.$eval('#pw', (_, [secret, secret2]) => set(secret, secret2), ['x7', 'x7']);",
        ),
        ("await page.fill('#pw', 'x7');", "await page.fill('#pw', 'x7');"),
    ] {
        let pass = |code| pass_as_arguments(code, |literal| literal.value == "x7");
        assert_eq!(pass(code), expected);
        assert_eq!(pass(expected), expected);
    }
}
