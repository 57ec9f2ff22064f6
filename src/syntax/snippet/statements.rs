//! Lowers a snippet statement by statement, and keeps verbatim no more than it must.

use std::collections::BTreeSet;
use std::ops::Range;

use swc_common::Spanned;
use swc_ecma_ast::{Decl, ForHead, ReturnStmt, Stmt};
use tenure_core::flow::{Action, Check, Op};
use tenure_core::locator::call::Value;

use super::effects::Effects;
use super::eval::Scope;
use super::lower::lower;
use super::syntax::{self, Body, SyntaxError};

/// A loop that would unroll to more steps stays a loop.
const LONGEST_UNROLLED: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub enum Lowered {
    Op(Op),
    /// Code that does nothing but scroll, which Playwright does by itself where it is needed.
    Scroll(String),
}

/// `source` is a function of `page`, a call of one, or bare statements.
pub fn lower_code(source: &str) -> Result<Vec<Lowered>, SyntaxError> {
    let source = if super::is_function(source) {
        source.to_owned()
    } else {
        format!("async (page) => {{{source}\n}}")
    };
    let expression = syntax::parse_expression(&source)?;
    let Some(mut function) = syntax::function(&expression) else {
        return Ok(vec![Lowered::Op(Op::Act(Action::Code(source)))]);
    };
    // `await (async (page) => { … })(page)`
    let called = function.sole_expression().and_then(syntax::call);
    if let Some(inner) = called.and_then(|(callee, _)| syntax::function(callee)) {
        function = inner;
    }
    let page = function.parameter.unwrap_or("page");
    Ok(match function.body {
        Body::Statements(statements) => Snippet::new(&source, page, statements).lower(),
        Body::Expression(body) => {
            let statement =
                Stmt::Return(ReturnStmt { span: body.span(), arg: Some(Box::new(body.clone())) });
            let mut snippet = Snippet::new(&source, page, std::slice::from_ref(&statement));
            snippet.is_expression = true;
            snippet.lower()
        }
    })
}

struct Snippet<'a> {
    source: &'a str,
    page: &'a str,
    statements: &'a [Stmt],
    effects: Vec<Effects>,
    /// Names whose value changes, so that no single value can stand for them.
    variables: BTreeSet<String>,
    is_expression: bool,
}

impl<'a> Snippet<'a> {
    fn new(source: &'a str, page: &'a str, statements: &'a [Stmt]) -> Self {
        let effects: Vec<Effects> = statements.iter().map(Effects::of).collect();
        let variables = effects.iter().flat_map(|each| each.assigned.iter().cloned()).collect();
        Self { source, page, statements, effects, variables, is_expression: false }
    }

    fn lower(&self) -> Vec<Lowered> {
        let mut scope = Scope::new(self.page);
        let (mut lowered, mut constants, mut index) = (Vec::new(), Vec::new(), 0);
        while let Some(statement) = self.statements.get(index) {
            let mut extended = scope.clone();
            let end = match self.lower_statement(statement, &mut extended) {
                Some(ops) => {
                    lowered.extend(ops.into_iter().map(Lowered::Op));
                    constants.extend(statement.is_decl().then_some(index));
                    scope = extended;
                    index + 1
                }
                None => {
                    let run = self.inseparable(index, &scope);
                    lowered.extend(self.verbatim(run.clone(), &constants));
                    run.end
                }
            };
            index = if statement.is_return_stmt() { self.statements.len() } else { end };
        }
        lowered
    }

    fn lower_statement(&self, statement: &Stmt, scope: &mut Scope) -> Option<Vec<Op>> {
        match statement {
            Stmt::Empty(_) => Some(Vec::new()),
            Stmt::Expr(statement) => lower(&statement.expr, scope),
            Stmt::Return(statement) => lower(statement.arg.as_deref()?, scope),
            Stmt::Decl(Decl::Var(declaration)) => {
                for declarator in &declaration.decls {
                    let name = syntax::bound_name(&declarator.name)
                        .filter(|n| !self.variables.contains(*n))?;
                    let value = scope.eval(declarator.init.as_deref()?)?;
                    scope.bind(name, value);
                }
                Some(Vec::new())
            }
            Stmt::Block(block) => {
                let mut inner = scope.clone();
                let lower_inner = |statement: &Stmt| {
                    self.lower_statement(statement, &mut inner)
                        .filter(|_| !statement.is_return_stmt())
                };
                Some(block.stmts.iter().map(lower_inner).collect::<Option<Vec<_>>>()?.concat())
            }
            Stmt::ForOf(each) => {
                let ForHead::VarDecl(head) = &each.left else { return None };
                let name = syntax::bound_name(&head.decls.first()?.name)?;
                let Value::List(items) = scope.eval(&each.right)? else { return None };
                let has_inner_loop = each
                    .body
                    .as_block()
                    .is_none_or(|b| b.stmts.iter().any(|s| s.is_for_of() || s.is_block()));
                let mut ops = Vec::new();
                for item in items {
                    let mut inner = scope.clone();
                    inner.bind(name, item);
                    let body =
                        Some(&*each.body).filter(|body| body.is_expr() || !has_inner_loop)?;
                    ops.extend(self.lower_statement(body, &mut inner)?);
                }
                (ops.len() <= LONGEST_UNROLLED).then_some(ops)
            }
            _ => None,
        }
    }

    /// The statements from `start` on that share variables, or an early return, with it.
    fn inseparable(&self, start: usize, scope: &Scope) -> Range<usize> {
        let is_mutable =
            |name: &&String| matches!(scope.get(name), Some(Value::List(_) | Value::Object(_)));
        let (mut end, mut index) = (start + 1, start);
        while index < end {
            let effects = &self.effects[index];
            let declared = effects.declared.iter().filter(|_| self.statements[index].is_decl());
            let shared: BTreeSet<String> =
                declared.chain(effects.used.iter().filter(is_mutable)).cloned().collect();
            let is_hoisted = |later: &usize| {
                self.statements[*later].as_decl().is_some_and(Decl::is_fn_decl)
                    && !self.effects[*later].declared.is_disjoint(&effects.used)
            };
            let last = (end..self.statements.len()).rfind(|later| {
                effects.returns
                    || !self.effects[*later].used.is_disjoint(&shared)
                    || is_hoisted(later)
            });
            end = last.map_or(end, |last| last + 1);
            index += 1;
        }
        start..end
    }

    /// The text of `run` after the constants it uses; `None` if it only looks.
    fn verbatim(&self, run: Range<usize>, constants: &[usize]) -> Option<Lowered> {
        let effects = Effects::of(&self.statements[run.clone()]);
        let mut needed = effects.used.clone();
        let mut lines = vec![self.text(run)];
        for &index in constants.iter().rev() {
            if !self.effects[index].declared.is_disjoint(&needed) {
                needed.extend(self.effects[index].used.iter().cloned());
                lines.insert(0, self.text(index..index + 1));
            }
        }
        if self.page != "page" {
            lines.insert(0, format!("const {} = page;", self.page));
        }
        let code = lines.join("\n");
        match effects {
            Effects { acts: true, .. } => Some(Lowered::Op(Op::Act(Action::Code(code)))),
            Effects { asserts: true, .. } => Some(Lowered::Op(Op::Expect(Check::Code(code)))),
            Effects { waits: true, .. } => Some(Lowered::Op(Op::Await(Check::Code(code)))),
            Effects { scrolls: true, .. } => Some(Lowered::Scroll(code)),
            _ => None,
        }
    }

    /// The statements as written, moved to the left margin.
    fn text(&self, run: Range<usize>) -> String {
        let span = syntax::range(&self.statements[run.start]).start
            ..syntax::range(&self.statements[run.end - 1]).end;
        let code = &self.source[span.clone()];
        if self.is_expression {
            return format!("await {};", code.trim_start_matches("await "));
        }
        let margin = self.source[..span.start].rsplit('\n').next().unwrap_or_default();
        if margin.trim().is_empty() && !super::literals::spans_lines(code) {
            return code.replace(&format!("\n{margin}"), "\n");
        }
        code.to_owned()
    }
}
