//! Walks a syntax tree with a callback. Every implementation of swc's `Visit` compiles a copy of
//! the whole traversal, so all analyses share this one. Only the outline, whose speed matters, has
//! its own.

use swc_ecma_ast::{BindingIdent, Expr, Function, Ident, MemberExpr, PropName, Stmt, Str, Tpl};
use swc_ecma_visit::{Visit, VisitWith};

pub struct Walker<'a>(&'a mut dyn FnMut(Node) -> bool);

pub trait Tree: for<'a> VisitWith<Walker<'a>> {
    /// Calls `visit` with each node, parents first. It returns whether to enter that node.
    fn walk(&self, mut visit: impl FnMut(Node) -> bool) {
        self.visit_with(&mut Walker(&mut visit));
    }
}

impl<T: for<'a> VisitWith<Walker<'a>> + ?Sized> Tree for T {}

macro_rules! nodes {
    ($($method:ident: $kind:ident,)*) => {
        #[expect(dead_code, reason = "a `PropName` is only ever skipped")]
        pub enum Node<'a> {
            $($kind(&'a $kind),)*
        }

        impl Visit for Walker<'_> {
            $(fn $method(&mut self, node: &$kind) {
                if (self.0)(Node::$kind(node)) {
                    node.visit_children_with(self);
                }
            })*
        }
    };
}

nodes! {
    visit_binding_ident: BindingIdent,
    visit_expr: Expr,
    visit_function: Function,
    visit_ident: Ident,
    visit_member_expr: MemberExpr,
    visit_prop_name: PropName,
    visit_stmt: Stmt,
    visit_str: Str,
    visit_tpl: Tpl,
}
