//! Classifies code as read-only or as having effects. Any call that is not known to be harmless
//! counts as an action.

use std::collections::BTreeSet;

use swc_ecma_ast::{
    ArrowExpr, AssignExpr, BindingIdent, CallExpr, Callee, Expr, FnDecl, Function, Ident, Lit,
    NewExpr, OptCall, ReturnStmt, ThrowStmt, UnaryExpr, UnaryOp, UpdateExpr,
};
use swc_ecma_visit::{Visit, VisitWith};
use tenure_core::text::pattern;

use super::ast::{self, strip_wrappers};

#[derive(Clone, Debug, Default)]
pub struct CodeEffects {
    pub acts: bool,
    pub asserts: bool,
    pub waits: bool,
    pub scrolls: bool,
    pub(super) used: BTreeSet<String>,
    pub(super) declared: BTreeSet<String>,
    pub(super) assigned: BTreeSet<String>,
    /// It can return from its enclosing function.
    pub(super) returns: bool,
    function_depth: usize,
}

impl CodeEffects {
    pub(super) fn analyze(node: &(impl VisitWith<CodeEffects> + ?Sized)) -> Self {
        let mut effects = Self::default();
        node.visit_with(&mut effects);
        effects
    }

    pub fn is_read_only(&self) -> bool {
        !(self.acts || self.asserts || self.waits || self.scrolls)
    }

    fn record_call(&mut self, callee: &Expr, first_argument: Option<&Expr>) {
        let name = match strip_wrappers(callee) {
            Expr::Ident(name) => &*name.sym,
            Expr::OptChain(chain) => {
                chain.base.as_member().and_then(|m| m.prop.as_ident()).map_or("", |n| &n.sym)
            }
            other if ast::function(other).is_some() => return,
            other => ast::member(other).map_or("", |(_, name)| name),
        };
        match (name, first_argument) {
            ("expect", _) => self.asserts = true,
            ("evaluate", Some(Expr::Lit(Lit::Str(script)))) => {
                match script.value.as_str().map(ast::parse_expression) {
                    Some(Ok(script)) => script.visit_with(self),
                    _ => self.acts = true,
                }
            }
            ("evaluate" | "evaluateAll", Some(script)) if ast::function(script).is_none() => {
                self.acts = true
            }
            // `push` is harmless only on a local array, since a router has `push` too.
            ("push", _) => {
                self.acts |= !ast::member(callee).is_some_and(|(list, _)| {
                    self.declared.iter().any(|name| ast::is_name(list, name))
                })
            }
            ("waitForTimeout" | "waitForLoadState", _) => {}
            // `location.replace(url)`, unlike a string's, has one argument and navigates.
            ("replace", _) if ast::member(callee).is_some_and(|(owner, _)| is_location(owner)) => {
                self.acts = true
            }
            _ if name.starts_with("waitFor") => self.waits = true,
            _ if name.starts_with("scroll") || name == "wheel" => self.scrolls = true,
            _ => self.acts |= !is_read_only_method(name),
        }
    }

    fn in_function(&mut self, visit: impl FnOnce(&mut Self)) {
        self.function_depth += 1;
        visit(self);
        self.function_depth -= 1;
    }
}

fn is_location(expression: &Expr) -> bool {
    ast::is_name(expression, "location")
        || ast::member(expression).is_some_and(|(_, name)| name == "location")
}

fn is_read_only_method(name: &str) -> bool {
    let families = pattern!(r"^(get|is|has|to|query|inner|all|find|index|trim|pad)([A-Z]\w*)?$");
    let others = pattern!(
        r"(?x)^(\$\$?(eval)? | ariaSnapshot | and | at | boundingBox | Boolean | checkVisibility | closest
        | concat | contains | content | contentFrame | context | cookies | count | dir | endsWith | entries
        | error | evaluate | evaluateAll | every | filter | first | flat | flatMap | floor | forEach | frame
        | frameLocator | frames | from | fromEntries | includes | info | inputValue | item | join | keys
        | last | locator | log | mainFrame | map | match | matchAll | matches | max | min | normalize | now | nth
        | Number | or | parse | parseFloat | parseInt | poll | reduce | replace | replaceAll | reverse
        | round | screenshot | slice | soft | some | sort | split | startsWith | String | stringify
        | substring | table | test | textContent | title | url | values | viewportSize | warn | catch | then)$"
    );
    families.is_match(name) || others.is_match(name)
}

impl Visit for CodeEffects {
    fn visit_call_expr(&mut self, call: &CallExpr) {
        match &call.callee {
            Callee::Expr(callee) => self.record_call(callee, call.args.first().map(|a| &*a.expr)),
            _ => self.acts = true,
        }
        call.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &OptCall) {
        self.record_call(&call.callee, None);
        call.visit_children_with(self);
    }

    fn visit_new_expr(&mut self, new: &NewExpr) {
        let plain = ["Error", "Date", "RegExp", "URL", "URLSearchParams", "Set", "Map", "FormData"];
        self.acts |= !plain.iter().any(|name| ast::is_name(&new.callee, name));
        new.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        match assignment.left.as_ident() {
            Some(name) if self.declared.contains(&*name.id.sym) => {}
            _ => self.acts = true,
        }
        let target = CodeEffects::analyze(&assignment.left);
        self.assigned.extend(target.used.iter().cloned());
        self.used.extend(target.used);
        assignment.right.visit_with(self);
    }

    fn visit_update_expr(&mut self, update: &UpdateExpr) {
        self.acts |= !update.arg.is_ident();
        self.assigned.extend(CodeEffects::analyze(&*update.arg).used);
        update.visit_children_with(self);
    }

    fn visit_unary_expr(&mut self, unary: &UnaryExpr) {
        self.acts |= unary.op == UnaryOp::Delete;
        unary.visit_children_with(self);
    }

    fn visit_throw_stmt(&mut self, statement: &ThrowStmt) {
        self.asserts = true;
        statement.visit_children_with(self);
    }

    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        self.returns |= self.function_depth == 0;
        statement.visit_children_with(self);
    }

    fn visit_ident(&mut self, name: &Ident) {
        self.used.insert(name.sym.to_string());
    }

    fn visit_binding_ident(&mut self, name: &BindingIdent) {
        self.declared.insert(name.id.sym.to_string());
        self.visit_ident(&name.id);
    }

    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.declared.insert(declaration.ident.sym.to_string());
        declaration.visit_children_with(self);
    }

    fn visit_function(&mut self, function: &Function) {
        self.in_function(|effects| function.visit_children_with(effects));
    }

    fn visit_arrow_expr(&mut self, function: &ArrowExpr) {
        self.in_function(|effects| function.visit_children_with(effects));
    }
}
