//! The strings and environment variables in verbatim code, so that a password or an origin in it
//! can be replaced without touching anything else.

use std::ops::Range;

use swc_ecma_ast::{MemberExpr, PropName, Str, Tpl};
use swc_ecma_visit::{Visit, VisitWith};
use tenure_core::locator::call::Value;
use tenure_core::secrets;

use super::eval::Scope;
use super::syntax;

const OPENING: &str = "async (page) => {";

#[derive(Debug, PartialEq, Eq)]
pub struct Literal {
    /// With its quotes. For `process.env.NAME`, the whole expression.
    pub range: Range<usize>,
    /// `process.env.NAME` has the value `<secret>NAME</secret>`.
    pub value: String,
    /// A stretch of a template literal with substitutions, which has no quotes of its own.
    pub in_template: bool,
}

/// In source order. `code` is a list of statements.
pub fn literals(code: &str) -> Vec<Literal> {
    let mut collector = Collector(Vec::new());
    if let Ok(function) = syntax::parse_expression(&format!("{OPENING}{code}\n}}")) {
        function.visit_with(&mut collector);
    }
    collector.0.sort_by_key(|literal| literal.range.start);
    collector.0
}

/// Whether indenting `code` would change a string in it.
pub fn spans_lines(code: &str) -> bool {
    literals(code).into_iter().any(|literal| code[literal.range].contains('\n'))
}

/// `code` with each literal for which `replacement` has one swapped.
pub fn replace_literals(code: &str, replacement: impl Fn(&Literal) -> Option<String>) -> String {
    let mut replaced = code.to_owned();
    for literal in literals(code).iter().rev() {
        if let Some(text) = replacement(literal) {
            replaced.replace_range(literal.range.clone(), &text);
        }
    }
    replaced
}

/// A placeholder reads the variable of its name, upper-cased, in verbatim code too.
pub fn with_variables_upper_cased(code: &str) -> String {
    replace_literals(code, |literal| {
        let variable = secrets::placeholders(&literal.value).next()?;
        (literal.value == secrets::mark(&variable) && !literal.in_template)
            .then(|| format!("process.env['{variable}']"))
    })
}

struct Collector(Vec<Literal>);

impl Collector {
    fn add(&mut self, range: Range<usize>, value: Option<&str>, in_template: bool) {
        let range = range.start - OPENING.len()..range.end - OPENING.len();
        self.0.extend(value.map(|value| Literal { range, value: value.to_owned(), in_template }));
    }
}

impl Visit for Collector {
    fn visit_str(&mut self, text: &Str) {
        self.add(syntax::range(text), text.value.as_str(), false);
    }

    fn visit_prop_name(&mut self, _: &PropName) {}

    fn visit_tpl(&mut self, template: &Tpl) {
        for quasi in &template.quasis {
            let is_whole = template.exprs.is_empty();
            let range = if is_whole { syntax::range(template) } else { syntax::range(quasi) };
            self.add(range, quasi.cooked.as_ref().and_then(|text| text.as_str()), !is_whole);
        }
        template.exprs.visit_with(self);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        let is_variable = syntax::member(&member.obj).is_some_and(|(_, name)| name == "env");
        match is_variable.then(|| Scope::new("page").eval(&member.clone().into())).flatten() {
            Some(Value::Text(mark)) => self.add(syntax::range(member), Some(&mark), false),
            _ => member.visit_children_with(self),
        }
    }
}
