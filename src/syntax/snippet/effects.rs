//! Classifies code as read-only or as having effects. Any call that is not known to be harmless
//! counts as an action.

use std::collections::BTreeSet;

use swc_ecma_ast::{Callee, Decl, Expr, Lit, OptChainBase, Stmt, UnaryOp};
use tenure_core::text::pattern;

use crate::syntax::ast::{self, strip_wrappers};
use crate::syntax::walk::{Node, Tree};

/// Constructing one of these has no effect.
const PLAIN_CLASSES: &[&str] =
    &["Error", "Date", "RegExp", "URL", "URLSearchParams", "Set", "Map", "FormData"];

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
}

impl CodeEffects {
    pub(super) fn analyze(node: &(impl Tree + ?Sized)) -> Self {
        let mut effects = Self::default();
        effects.add(node);
        effects
    }

    pub fn is_read_only(&self) -> bool {
        !(self.acts || self.asserts || self.waits || self.scrolls)
    }

    fn add(&mut self, tree: &(impl Tree + ?Sized)) {
        tree.walk(|node| self.record(node));
    }

    /// A `return` in a function does not leave the code around it.
    fn add_function(&mut self, parameters: &impl Tree, body: &impl Tree) {
        let returns = self.returns;
        self.add(parameters);
        self.add(body);
        self.returns = returns;
    }

    /// Returns whether the node's children remain to be recorded.
    fn record(&mut self, node: Node) -> bool {
        match node {
            Node::Expr(Expr::Arrow(arrow)) => {
                self.add_function(&arrow.params, &arrow.body);
                return false;
            }
            Node::Function(function) => {
                self.add_function(&function.params, &function.body);
                return false;
            }
            Node::Expr(Expr::Assign(assignment)) => {
                let name = assignment.left.as_ident();
                self.acts |= !name.is_some_and(|name| self.declared.contains(&*name.id.sym));
                let target = Self::analyze(&assignment.left);
                self.assigned.extend(target.used.iter().cloned());
                self.used.extend(target.used);
                self.add(&*assignment.right);
                return false;
            }
            Node::Expr(Expr::Update(update)) => {
                self.acts |= !update.arg.is_ident();
                self.assigned.extend(Self::analyze(&*update.arg).used);
            }
            Node::Expr(Expr::Call(call)) => match &call.callee {
                Callee::Expr(callee) => {
                    self.record_call(callee, call.args.first().map(|a| &*a.expr))
                }
                _ => self.acts = true,
            },
            Node::Expr(Expr::OptChain(chain)) => {
                if let OptChainBase::Call(call) = &*chain.base {
                    self.record_call(&call.callee, None);
                }
            }
            Node::Expr(Expr::New(new)) => {
                self.acts |= !PLAIN_CLASSES.iter().any(|name| ast::is_name(&new.callee, name));
            }
            Node::Expr(Expr::Unary(unary)) => self.acts |= unary.op == UnaryOp::Delete,
            Node::Stmt(Stmt::Throw(_)) => self.asserts = true,
            Node::Stmt(Stmt::Return(_)) => self.returns = true,
            Node::Stmt(Stmt::Decl(Decl::Fn(function))) => {
                self.declared.insert(function.ident.sym.to_string());
            }
            Node::BindingIdent(name) => {
                self.declared.insert(name.id.sym.to_string());
            }
            Node::Ident(name) => {
                self.used.insert(name.sym.to_string());
            }
            _ => {}
        }
        true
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
                match script.value.as_str().map(super::parse_expression) {
                    Some(Ok(script)) => self.add(&*script),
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
