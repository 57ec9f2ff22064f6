//! Finds the strings and environment variables in code, so that a password, an origin or a quote
//! can be replaced without changing anything else.

use tenure_core::locator::call::ArgValue;
use tenure_core::secrets;

use super::{parse_expression, range};
use crate::syntax::ast;
use crate::syntax::eval::EvalScope;
use crate::syntax::parser::{self, Language, Span};
use crate::syntax::walk::{Node, Tree};

pub(super) const WRAPPER_PREFIX: &str = "async (page) => {";

#[derive(Debug, PartialEq, Eq)]
pub struct CodeLiteral {
    /// With its quotes. For `process.env.NAME`, the whole expression.
    pub range: Span,
    /// `process.env.NAME` has the value `<secret>NAME</secret>`.
    pub value: String,
    /// A literal part of a template with substitutions, so it has no quotes of its own.
    pub in_template: bool,
}

/// In source order. `code` is a list of statements.
pub fn literals(code: &str) -> Vec<CodeLiteral> {
    let Ok(function) = parse_expression(&format!("{WRAPPER_PREFIX}{code}\n}}")) else {
        return Vec::new();
    };
    let mut all = Vec::new();
    let mut add = |span: Span, value: Option<&str>, in_template: bool| {
        let range = span.start - WRAPPER_PREFIX.len()..span.end - WRAPPER_PREFIX.len();
        all.extend(value.map(|value| CodeLiteral { range, value: value.to_owned(), in_template }));
    };
    function.walk(|node| {
        match node {
            Node::PropName(_) => return false,
            Node::Str(text) => add(range(text), text.value.as_str(), false),
            Node::Tpl(template) => {
                let is_whole = template.exprs.is_empty();
                for quasi in &template.quasis {
                    let span = if is_whole { range(template) } else { range(quasi) };
                    add(span, quasi.cooked.as_ref().and_then(|text| text.as_str()), !is_whole);
                }
            }
            Node::MemberExpr(member) => {
                if let Some((_, "env")) = ast::member(&member.obj)
                    && let Some(ArgValue::Text(value)) =
                        EvalScope::default().eval(&member.clone().into())
                {
                    add(range(member), Some(&value), false);
                    return false;
                }
            }
            _ => {}
        }
        true
    });
    all.sort_by_key(|literal| literal.range.start);
    all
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

/// The strings of a whole test file, so that it can be restyled.
#[derive(Default)]
pub struct StringLayout {
    /// Each string's range, including quotes, and its value, in source order.
    pub strings: Vec<(Span, String)>,
    /// A template literal spans lines.
    pub has_multiline_template: bool,
}

impl StringLayout {
    pub fn parse(typescript: &str) -> Option<Self> {
        let (program, _) = parser::parse(typescript, Language::TypeScript { tsx: false }).ok()?;
        let mut layout = Self::default();
        program.walk(|node| {
            if let Node::Str(text) = node
                && let Some(value) = text.value.as_str()
            {
                layout.strings.push((parser::span(text), value.to_owned()));
            } else if let Node::Tpl(template) = node {
                layout.has_multiline_template |=
                    template.quasis.iter().any(|text| text.raw.contains('\n'));
            }
            true
        });
        layout.strings.sort_by_key(|(span, _)| span.start);
        Some(layout)
    }
}
