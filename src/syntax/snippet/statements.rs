//! Converts a snippet to flow steps statement by statement, keeping as little verbatim code as
//! possible.

use std::collections::BTreeSet;
use std::ops::Range;

use swc_common::Spanned;
use swc_ecma_ast::{BlockStmt, Decl, ForHead, ReturnStmt, Stmt};
use tenure_core::flow::{Action, Check, Op};
use tenure_core::locator::call::ArgValue;

use super::effects::CodeEffects;
use super::lower::lower;
use super::{SyntaxError, parse_expression, range};
use crate::syntax::ast::{self, Body};
use crate::syntax::eval::EvalScope;

/// A loop that would unroll to more steps stays a loop.
const MAX_UNROLLED_STEPS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub enum LoweredStep {
    Op(Op),
    /// Code that does nothing but scroll, which Playwright does by itself where it is needed.
    Scroll(String),
}

/// `source` is a function of `page`, a call of one, or bare statements.
pub fn lower_code(source: &str) -> Result<Vec<LoweredStep>, SyntaxError> {
    let source = if super::is_function(source) {
        source.to_owned()
    } else {
        format!("async (page) => {{{source}\n}}")
    };
    let expression = parse_expression(&source)?;
    let Some(mut function) = ast::function(&expression) else {
        return Ok(vec![LoweredStep::Op(Op::Act(Action::Code(source)))]);
    };
    // `await (async (page) => { … })(page)`
    let called = function.sole_expression().and_then(ast::call);
    if let Some(inner) = called.and_then(|(callee, _)| ast::function(callee)) {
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
    effects: Vec<CodeEffects>,
    /// Names that are reassigned, and so cannot be treated as constants.
    variables: BTreeSet<String>,
    is_expression: bool,
}

impl<'a> Snippet<'a> {
    fn new(source: &'a str, page: &'a str, statements: &'a [Stmt]) -> Self {
        let effects: Vec<CodeEffects> = statements.iter().map(CodeEffects::analyze).collect();
        let variables = effects.iter().flat_map(|each| each.assigned.iter().cloned()).collect();
        Self { source, page, statements, effects, variables, is_expression: false }
    }

    fn lower(&self) -> Vec<LoweredStep> {
        let mut scope = EvalScope::new(self.page);
        let mut lowered = Vec::new();
        let mut constants = Vec::new();
        let mut index = 0;
        while let Some(statement) = self.statements.get(index) {
            let mut extended = scope.clone();
            let end = match self.lower_statement(statement, &mut extended) {
                Some(ops) => {
                    lowered.extend(ops.into_iter().map(LoweredStep::Op));
                    constants.extend(statement.is_decl().then_some(index));
                    scope = extended;
                    index + 1
                }
                None => {
                    let run = self.dependent_range(index, &scope);
                    lowered.extend(self.keep_verbatim(run.clone(), &constants));
                    run.end
                }
            };
            index = if statement.is_return_stmt() { self.statements.len() } else { end };
        }
        lowered
    }

    fn lower_statement(&self, statement: &Stmt, scope: &mut EvalScope) -> Option<Vec<Op>> {
        match statement {
            Stmt::Empty(_) => Some(Vec::new()),
            Stmt::Expr(statement) => lower(&statement.expr, scope),
            Stmt::Return(statement) => lower(statement.arg.as_deref()?, scope),
            Stmt::Decl(Decl::Var(declaration)) => {
                for declarator in &declaration.decls {
                    let name = ast::bound_name(&declarator.name)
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
                let name = ast::bound_name(&head.decls.first()?.name)?;
                let ArgValue::List(items) = scope.eval(&each.right)? else { return None };
                let is_flat =
                    |block: &BlockStmt| !block.stmts.iter().any(|s| s.is_for_of() || s.is_block());
                let can_unroll = each.body.is_expr() || each.body.as_block().is_some_and(is_flat);
                let mut ops = Vec::new();
                for item in items {
                    let mut inner = scope.clone();
                    inner.bind(name, item);
                    ops.extend(
                        self.lower_statement(can_unroll.then_some(&each.body)?, &mut inner)?,
                    );
                }
                (ops.len() <= MAX_UNROLLED_STEPS).then_some(ops)
            }
            _ => None,
        }
    }

    /// The statements from `start` that must stay together, because of shared variables or an early
    /// return.
    fn dependent_range(&self, start: usize, scope: &EvalScope) -> Range<usize> {
        let is_mutable = |name: &&String| {
            matches!(scope.get(name), Some(ArgValue::List(_) | ArgValue::Object(_)))
        };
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

    /// The code of `run`, preceded by the constants that it uses. `None` if it is read-only.
    fn keep_verbatim(&self, run: Range<usize>, constants: &[usize]) -> Option<LoweredStep> {
        let effects = CodeEffects::analyze(&self.statements[run.clone()]);
        let mut needed = effects.used.clone();
        let mut lines = vec![self.dedented_text(run)];
        for &index in constants.iter().rev() {
            if !self.effects[index].declared.is_disjoint(&needed) {
                needed.extend(self.effects[index].used.iter().cloned());
                lines.insert(0, self.dedented_text(index..index + 1));
            }
        }
        if self.page != "page" {
            lines.insert(0, format!("const {} = page;", self.page));
        }
        let code = lines.join("\n");
        Some(LoweredStep::Op(match effects {
            CodeEffects { acts: true, .. } => Op::Act(Action::Code(code)),
            CodeEffects { asserts: true, .. } => Op::Expect(Check::Code(code)),
            CodeEffects { waits: true, .. } => Op::Await(Check::Code(code)),
            CodeEffects { scrolls: true, .. } => return Some(LoweredStep::Scroll(code)),
            _ => return None,
        }))
    }

    /// The statements as written, with their indentation removed.
    fn dedented_text(&self, run: Range<usize>) -> String {
        let span =
            range(&self.statements[run.start]).start..range(&self.statements[run.end - 1]).end;
        let code = &self.source[span.clone()];
        if self.is_expression {
            return format!("await {};", code.trim_start_matches("await "));
        }
        let margin = self.source[..span.start].rsplit('\n').next().unwrap_or_default();
        if margin.trim().is_empty() && !super::literals::has_multiline_literal(code) {
            return code.replace(&format!("\n{margin}"), "\n");
        }
        code.to_owned()
    }
}
