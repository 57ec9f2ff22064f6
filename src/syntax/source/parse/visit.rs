//! The swc visitor that records each kind of syntax node in the outline.

use std::rc::Rc;

use swc_ecma_ast as ast;
use swc_ecma_visit::{Visit, VisitWith};

use super::expression::{member_name, return_values, unknown};
use super::{OutlineBuilder, ParseMode};
use crate::syntax::ast::{key_of, strip_types};
use crate::syntax::parser::span;
use crate::syntax::source::outline::{Expr, ExprKind, ReferenceRole};

fn exported_name(name: &ast::ModuleExportName) -> &str {
    match name {
        ast::ModuleExportName::Ident(name) => &name.sym,
        ast::ModuleExportName::Str(name) => name.value.as_str().unwrap_or_default(),
    }
}

impl Visit for OutlineBuilder<'_> {
    fn visit_expr(&mut self, expression: &ast::Expr) {
        match expression {
            ast::Expr::Ident(name) => self.add_reference(&name.sym, span(name).start),
            ast::Expr::Member(_) => {
                member_name(expression).inspect(|(_, name, at)| self.add_reference(name, *at));
            }
            ast::Expr::Cond(_) => self.outline.branches.push(span(expression)),
            ast::Expr::Bin(choice) if choice.op.may_short_circuit() => {
                self.outline.branches.push(span(&choice.right));
            }
            ast::Expr::Lit(ast::Lit::Str(_)) | ast::Expr::Tpl(_)
                if self.role != ReferenceRole::Data && self.mode == ParseMode::Editing =>
            {
                self.outline.strings.push(self.lower(expression));
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &ast::CallExpr) {
        match &call.callee {
            ast::Callee::Expr(callee) => self.add_call(span(call), callee, &call.args),
            _ => call.visit_children_with(self),
        }
    }

    fn visit_opt_call(&mut self, call: &ast::OptCall) {
        self.add_call(span(call), &call.callee, &call.args);
    }

    fn visit_new_expr(&mut self, new: &ast::NewExpr) {
        self.add_call(span(new), &new.callee, new.args.as_deref().unwrap_or_default());
    }

    fn visit_stmt(&mut self, statement: &ast::Stmt) {
        use ast::Stmt::{DoWhile, For, ForIn, ForOf, If, Switch, Try, While};
        if let If(_) | Switch(_) | Try(_) | For(_) | ForIn(_) | ForOf(_) | While(_) | DoWhile(_) =
            statement
        {
            self.outline.branches.push(span(statement));
        }
        if let ast::Stmt::Expr(own) = statement
            && own.expr.is_call()
        {
            self.outline.statements.push(span(&*own.expr));
        }
        statement.visit_children_with(self);
    }

    fn visit_ts_type(&mut self, _: &ast::TsType) {}

    fn visit_block_stmt(&mut self, block: &ast::BlockStmt) {
        self.with_scope(span(block), |builder| block.visit_children_with(builder));
    }

    fn visit_for_of_stmt(&mut self, each: &ast::ForOfStmt) {
        self.with_scope(span(each), |builder| each.visit_children_with(builder));
    }

    fn visit_function(&mut self, function: &ast::Function) {
        self.add_function(span(function));
        self.with_scope(span(function), |builder| {
            function.params.iter().for_each(|each| builder.bind_parameter(&each.pat));
            function.visit_children_with(builder);
        });
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        self.add_function(span(arrow));
        self.with_scope(span(arrow), |builder| {
            arrow.params.iter().for_each(|each| builder.bind_parameter(each));
            arrow.visit_children_with(builder);
        });
    }

    fn visit_constructor(&mut self, constructor: &ast::Constructor) {
        self.with_scope(span(constructor), |builder| {
            for parameter in constructor.params.iter().filter_map(|each| each.as_param()) {
                builder.bind_parameter(&parameter.pat);
            }
            builder.visit_under_name(None, constructor);
        });
    }

    fn visit_ts_param_prop(&mut self, property: &ast::TsParamProp) {
        let default = property.param.as_assign();
        let name =
            default.and_then(|default| default.left.as_ident()).or(property.param.as_ident());
        let Some(name) = name.map(|name| name.id.sym.to_string()) else { return };
        let value = default.map_or(unknown(property), |default| self.lower(&default.right));
        self.bind(&name, value.clone());
        self.add_field(name.clone(), value);
        self.visit_under_name(Some(&name), property);
    }

    fn visit_var_declarator(&mut self, declared: &ast::VarDeclarator) {
        let value = declared.init.as_ref().map_or(unknown(declared), |init| self.lower(init));
        self.bind_pattern(&declared.name, value);
        let name = declared.name.as_ident().map(|name| &name.id);
        name.inspect(|name| {
            let start = span(*name).start;
            self.add_named_string(start..start + name.sym.len(), declared.init.as_deref());
        });
        self.visit_under_name(name.map(|name| &*name.sym), declared);
    }

    fn visit_fn_decl(&mut self, declared: &ast::FnDecl) {
        self.bind(&declared.ident.sym, return_values(&declared.function, self.text));
        self.visit_under_name(Some(&declared.ident.sym), declared);
    }

    fn visit_export_default_decl(&mut self, export: &ast::ExportDefaultDecl) {
        let name = match &export.decl {
            ast::DefaultDecl::Class(declared) => {
                let class = Expr { span: span(&declared.class), kind: ExprKind::Class };
                self.outline.exports.push(("default".into(), class.clone()));
                declared.ident.as_ref().inspect(|name| {
                    self.bind(&name.sym, class);
                    self.class_name = name.sym.as_str().into();
                });
                None
            }
            ast::DefaultDecl::Fn(declared) => declared.ident.as_ref().map(|name| &*name.sym),
            ast::DefaultDecl::TsInterfaceDecl(_) => None,
        };
        self.visit_under_name(name, export);
        self.class_name = Rc::default();
    }

    fn visit_ts_enum_decl(&mut self, declared: &ast::TsEnumDecl) {
        let members = declared.members.iter().filter_map(|member| {
            Some((member.id.as_ident()?.sym.to_string(), self.lower(member.init.as_ref()?)))
        });
        let kind = ExprKind::Object(members.collect());
        self.bind(&declared.id.sym, Expr { span: span(declared), kind });
        declared.visit_children_with(self);
    }

    fn visit_class_decl(&mut self, declared: &ast::ClassDecl) {
        self.bind(&declared.ident.sym, Expr { span: span(&declared.class), kind: ExprKind::Class });
        let outer = std::mem::replace(&mut self.class_name, declared.ident.sym.as_str().into());
        declared.visit_children_with(self);
        self.class_name = outer;
    }

    fn visit_class(&mut self, class: &ast::Class) {
        self.outline.classes.push(span(class));
        let outer = std::mem::replace(&mut self.class, span(class));
        class.visit_children_with(self);
        self.class = outer;
    }

    fn visit_class_member(&mut self, member: &ast::ClassMember) {
        let initial =
            |value: &Option<Box<ast::Expr>>| value.as_ref().map(|value| self.lower(value));
        let (name, value) = match member {
            ast::ClassMember::ClassProp(field) => (key_of(&field.key), initial(&field.value)),
            ast::ClassMember::PrivateProp(field) => {
                (Some(field.key.name.to_string()), initial(&field.value))
            }
            ast::ClassMember::Method(method) => {
                (key_of(&method.key), Some(return_values(&method.function, self.text)))
            }
            _ => (None, None),
        };
        if let (Some(name), Some(value)) = (&name, value) {
            self.add_field(name.clone(), value);
        }
        if let ast::ClassMember::ClassProp(field) = member {
            self.add_named_string(span(&field.key), field.value.as_deref());
        }
        self.visit_under_name(name.as_deref(), member);
    }

    fn visit_prop(&mut self, property: &ast::Prop) {
        if let ast::Prop::KeyValue(pair) = property {
            self.add_named_string(span(&pair.key), Some(&pair.value));
        }
        match property {
            ast::Prop::Method(method) => {
                self.visit_under_name(key_of(&method.key).as_deref(), method)
            }
            ast::Prop::Shorthand(name) => self.add_reference(&name.sym, span(name).start),
            // A key in a call's options is not an enclosing name.
            ast::Prop::KeyValue(pair) if self.role == ReferenceRole::Other => {
                self.visit_under_name(key_of(&pair.key).as_deref(), pair);
            }
            _ => property.visit_children_with(self),
        }
    }

    fn visit_assign_expr(&mut self, assigned: &ast::AssignExpr) {
        let target = self.text.get(span(&assigned.left)).unwrap_or_default();
        let (owner, name) = target.rsplit_once('.').unwrap_or(("", target));
        let (name, value) = (name.trim_start_matches('#').to_owned(), self.lower(&assigned.right));
        match (owner, name.as_str()) {
            ("this", _) => self.add_field(name.clone(), value),
            ("", _) => self.outline.reassigned.push(name.clone()),
            ("module", "exports") => self.outline.exports.push(("*".into(), value)),
            ("exports" | "module.exports", _) => self.outline.exports.push((name.clone(), value)),
            _ => {}
        }
        self.visit_under_name(Some(&name), assigned);
    }

    fn visit_try_stmt(&mut self, attempt: &ast::TryStmt) {
        let throws =
            |handler: &ast::CatchClause| handler.body.stmts.iter().any(ast::Stmt::is_throw);
        if attempt.handler.as_ref().is_some_and(|handler| !throws(handler)) {
            self.outline.caught.push(span(&attempt.block));
        }
        attempt.visit_children_with(self);
    }

    fn visit_import_decl(&mut self, import: &ast::ImportDecl) {
        if import.specifiers.is_empty() {
            self.add_import(&import.src, None);
        }
        for specifier in &import.specifiers {
            let key = match specifier {
                ast::ImportSpecifier::Named(named) => {
                    Some(named.imported.as_ref().map_or(&*named.local.sym, exported_name))
                }
                ast::ImportSpecifier::Default(_) => Some("default"),
                ast::ImportSpecifier::Namespace(_) => None,
            };
            let value = self.add_import(&import.src, key);
            self.bind(&specifier.local().sym, value);
        }
    }

    fn visit_named_export(&mut self, export: &ast::NamedExport) {
        for named in export.specifiers.iter().filter_map(|specifier| specifier.as_named()) {
            let original = exported_name(&named.orig);
            let value = match &export.src {
                Some(source) => self.add_import(source, Some(original)),
                None => Expr { span: span(named), kind: ExprKind::Name(original.to_owned()) },
            };
            let name = named.exported.as_ref().map_or(original, exported_name);
            self.outline.exports.push((name.to_owned(), value));
        }
    }

    fn visit_export_all(&mut self, export: &ast::ExportAll) {
        let value = self.add_import(&export.src, None);
        self.outline.exports.push(("*".into(), value));
    }

    fn visit_export_default_expr(&mut self, export: &ast::ExportDefaultExpr) {
        self.outline.exports.push(("default".into(), self.lower(strip_types(&export.expr))));
        export.visit_children_with(self);
    }
}
