//! Finds the strings and environment variables in verbatim code, so that a password or an origin
//! can be replaced without changing anything else.

use std::ops::Range;

use swc_ecma_ast::{MemberExpr, PropName, Str, Tpl};
use swc_ecma_visit::{Visit, VisitWith};
use tenure_core::locator::call::ArgValue;
use tenure_core::secrets;

use super::ast;
use super::eval::EvalScope;

const WRAPPER_PREFIX: &str = "async (page) => {";

#[derive(Debug, PartialEq, Eq)]
pub struct CodeLiteral {
    /// With its quotes. For `process.env.NAME`, the whole expression.
    pub range: Range<usize>,
    /// `process.env.NAME` has the value `<secret>NAME</secret>`.
    pub value: String,
    /// A literal part of a template with substitutions, so it has no quotes of its own.
    pub in_template: bool,
}

/// In source order. `code` is a list of statements.
pub fn literals(code: &str) -> Vec<CodeLiteral> {
    let mut collector = LiteralCollector(Vec::new());
    if let Ok(function) = ast::parse_expression(&format!("{WRAPPER_PREFIX}{code}\n}}")) {
        function.visit_with(&mut collector);
    }
    collector.0.sort_by_key(|literal| literal.range.start);
    collector.0
}

/// Whether indenting `code` would change a string in it.
pub fn has_multiline_literal(code: &str) -> bool {
    literals(code).into_iter().any(|literal| code[literal.range].contains('\n'))
}

/// Replaces each literal in `code` for which `replacement` returns a text.
pub fn replace_literals(
    code: &str,
    replacement: impl Fn(&CodeLiteral) -> Option<String>,
) -> String {
    let mut replaced = code.to_owned();
    for literal in literals(code).iter().rev() {
        if let Some(text) = replacement(literal) {
            replaced.replace_range(literal.range.clone(), &text);
        }
    }
    replaced
}

/// Upper-cases the names in `process.env` reads, to match the variables that placeholders read.
pub fn uppercase_env_variables(code: &str) -> String {
    replace_literals(code, |literal| {
        let variable = secrets::placeholders(&literal.value).next()?;
        (literal.value == secrets::to_placeholder(&variable) && !literal.in_template)
            .then(|| format!("process.env['{variable}']"))
    })
}

struct LiteralCollector(Vec<CodeLiteral>);

impl LiteralCollector {
    fn add(&mut self, range: Range<usize>, value: Option<&str>, in_template: bool) {
        let range = range.start - WRAPPER_PREFIX.len()..range.end - WRAPPER_PREFIX.len();
        self.0.extend(value.map(|value| CodeLiteral {
            range,
            value: value.to_owned(),
            in_template,
        }));
    }
}

impl Visit for LiteralCollector {
    fn visit_str(&mut self, text: &Str) {
        self.add(ast::range(text), text.value.as_str(), false);
    }

    fn visit_prop_name(&mut self, _: &PropName) {}

    fn visit_tpl(&mut self, template: &Tpl) {
        for quasi in &template.quasis {
            let is_whole = template.exprs.is_empty();
            let range = if is_whole { ast::range(template) } else { ast::range(quasi) };
            self.add(range, quasi.cooked.as_ref().and_then(|text| text.as_str()), !is_whole);
        }
        template.exprs.visit_with(self);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        let is_variable = ast::member(&member.obj).is_some_and(|(_, name)| name == "env");
        match is_variable.then(|| EvalScope::new("page").eval(&member.clone().into())).flatten() {
            Some(ArgValue::Text(mark)) => self.add(ast::range(member), Some(&mark), false),
            _ => member.visit_children_with(self),
        }
    }
}
