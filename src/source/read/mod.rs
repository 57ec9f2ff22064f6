//! Parses a module with swc and keeps its outline. swc's types go no further.

use swc_common::{BytePos, Spanned};
use swc_ecma_ast as ast;
use swc_ecma_parser::{EsSyntax, Parser, StringInput, Syntax, TsSyntax};
use swc_ecma_visit::{Visit, VisitWith};

use super::outline::{
    Binding, Call, Expr, Kind, Mention, Outline, Purpose, Span, makes_locator, takes_selector,
};
use expression::{bare, key_of, lower, member_name, returned, unknown};

mod expression;

pub fn outline(text: &str, extension: &str) -> Option<Outline> {
    let syntax = match extension {
        "ts" | "mts" | "cts" | "tsx" => Syntax::Typescript(TsSyntax {
            tsx: extension == "tsx",
            decorators: true,
            ..TsSyntax::default()
        }),
        _ => Syntax::Es(EsSyntax {
            jsx: true,
            decorators: true,
            import_attributes: true,
            explicit_resource_management: true,
            ..EsSyntax::default()
        }),
    };
    let input = StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32));
    let mut parser = Parser::new(syntax, input, None);
    let mut reader = Reader { text, scope: 0..text.len(), ..Reader::default() };
    if extension == "json" {
        let value = parser.parse_expr().ok()?;
        value.visit_with(&mut reader);
        reader.outline.exports.push(("*".into(), lower(&value, text)));
    } else {
        parser.parse_program().ok()?.visit_with(&mut reader);
    }
    Some(reader.outline)
}

fn span(node: &impl Spanned) -> Span {
    let offset = |position: BytePos| (position.0 as usize).saturating_sub(1);
    offset(node.span().lo)..offset(node.span().hi)
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    outline: Outline,
    scope: Span,
    class: Span,
    holder: String,
    purpose: Purpose,
    /// Where the receiver of the call being read ends.
    continued_end: usize,
}

impl Reader<'_> {
    fn lower(&self, expression: &ast::Expr) -> Expr {
        lower(expression, self.text)
    }

    fn bind(&mut self, name: &str, value: Expr) {
        let scope = self.scope.clone();
        self.outline.variables.push(Binding { name: name.to_owned(), scope, value });
    }

    fn field(&mut self, name: String, value: Expr) {
        self.outline.fields.push(Binding { name, scope: self.class.clone(), value });
    }

    fn bind_pattern(&mut self, pattern: &ast::Pat, value: Expr) {
        let member = |key: Option<String>| match value.kind {
            Kind::Parameter => value.clone(),
            _ => Expr { span: value.span.clone(), kind: Kind::Member(value.clone().into(), key) },
        };
        match pattern {
            ast::Pat::Ident(name) => self.bind(&name.id.sym, value),
            ast::Pat::Assign(default) => {
                let kind = Kind::Either(vec![value, self.lower(&default.right)]);
                self.bind_pattern(&default.left, Expr { span: span(default), kind });
            }
            ast::Pat::Object(object) => object.props.iter().for_each(|property| match property {
                ast::ObjectPatProp::KeyValue(pair) => {
                    self.bind_pattern(&pair.value, member(key_of(&pair.key)));
                }
                ast::ObjectPatProp::Assign(short) => {
                    self.bind(&short.key.sym, member(Some(short.key.sym.to_string())));
                }
                ast::ObjectPatProp::Rest(_) => {}
            }),
            ast::Pat::Array(array) => {
                array
                    .elems
                    .iter()
                    .flatten()
                    .for_each(|each| self.bind_pattern(each, unknown(each)));
            }
            _ => {}
        }
    }

    fn bind_parameter(&mut self, pattern: &ast::Pat) {
        self.bind_pattern(pattern, Expr { span: span(pattern), kind: Kind::Parameter });
    }

    fn scoped(&mut self, scope: Span, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        read(self);
        self.scope = outer;
    }

    fn held(&mut self, holder: Option<String>, node: &impl VisitWith<Self>) {
        let outer = std::mem::replace(&mut self.holder, holder.unwrap_or_default());
        node.visit_children_with(self);
        self.holder = outer;
    }

    fn mention(&mut self, name: &str, at: usize) {
        self.outline.mentions.push(Mention { name: name.to_owned(), at, purpose: self.purpose });
    }

    fn call(&mut self, whole: Span, callee: &ast::Expr, arguments: &[ast::ExprOrSpread]) {
        let (receiver, name, at) = match member_name(callee) {
            Some((receiver, name, at)) => (Some(receiver), name, at),
            None => (None, self.text.get(span(callee)).unwrap_or_default().to_owned(), whole.start),
        };
        let owner = receiver.and_then(|receiver| self.text.get(span(receiver))).unwrap_or_default();
        match (owner, name.as_str()) {
            (_, "catch") => self.outline.tolerant.extend(receiver.map(span)),
            (_, "then") if arguments.len() == 2 => self.outline.tolerant.extend(receiver.map(span)),
            _ if owner.ends_with(".rejects") => self.outline.tolerant.push(whole.clone()),
            ("Promise", "race" | "any" | "allSettled") => self.outline.tolerant.push(whole.clone()),
            (_, "toPass" | "poll") => self.outline.retrying.push(whole.clone()),
            ("", "test" | "it" | "setup") => self.outline.tests.push(whole.clone()),
            _ => {}
        }
        let lowered: Vec<Expr> = arguments.iter().map(|each| self.lower(&each.expr)).collect();
        if let ("require", [Expr { kind: Kind::Text { text, .. }, .. }]) = (&*name, &*lowered) {
            self.outline.imports.push(text.clone());
        }
        self.outline.calls.push(Call {
            name: name.clone(),
            span: at..whole.end,
            receiver_end: receiver.map_or(at, |receiver| span(receiver).end),
            arguments: lowered,
            is_continued: self.continued_end == whole.end,
            holder: self.holder.clone(),
        });
        self.continued_end = receiver.map_or(0, |receiver| span(receiver).end);
        callee.visit_with(self);
        let is_typing = matches!(&*name, "fill" | "type" | "pressSequentially" | "selectOption");
        let is_matcher =
            name.strip_prefix("to").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        for (index, argument) in arguments.iter().enumerate() {
            let is_selector =
                takes_selector(&name) && index == 0 && (!is_typing || arguments.len() > 1);
            let purpose = match () {
                () if makes_locator(&name) || is_selector => Purpose::Locating,
                () if is_matcher || is_typing || name == "waitForURL" => Purpose::Data,
                () => self.purpose,
            };
            let outer = std::mem::replace(&mut self.purpose, purpose);
            argument.visit_with(self);
            self.purpose = outer;
        }
    }

    fn module(&mut self, specifier: &ast::Str, key: Option<&str>) -> Expr {
        let name = specifier.value.as_str().unwrap_or_default().to_owned();
        self.outline.imports.push(name.clone());
        let module = Expr { span: span(specifier), kind: Kind::Module(name) };
        let member = |key: &str| Kind::Member(module.clone().into(), Some(key.to_owned()));
        Expr { span: span(specifier), kind: key.map_or(module.kind.clone(), member) }
    }
}

fn exported_name(name: &ast::ModuleExportName) -> &str {
    match name {
        ast::ModuleExportName::Ident(name) => &name.sym,
        ast::ModuleExportName::Str(name) => name.value.as_str().unwrap_or_default(),
    }
}

impl Visit for Reader<'_> {
    fn visit_expr(&mut self, expression: &ast::Expr) {
        match expression {
            ast::Expr::Ident(name) => self.mention(&name.sym, span(name).start),
            ast::Expr::Member(_) => {
                member_name(expression).inspect(|(_, name, at)| self.mention(name, *at));
            }
            ast::Expr::Lit(ast::Lit::Str(_)) | ast::Expr::Tpl(_)
                if self.purpose != Purpose::Data =>
            {
                self.outline.strings.push(self.lower(expression));
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &ast::CallExpr) {
        match &call.callee {
            ast::Callee::Expr(callee) => self.call(span(call), callee, &call.args),
            _ => call.visit_children_with(self),
        }
    }

    fn visit_opt_call(&mut self, call: &ast::OptCall) {
        self.call(span(call), &call.callee, &call.args);
    }

    fn visit_new_expr(&mut self, new: &ast::NewExpr) {
        self.call(span(new), &new.callee, new.args.as_deref().unwrap_or_default());
    }

    fn visit_block_stmt(&mut self, block: &ast::BlockStmt) {
        self.scoped(span(block), |reader| block.visit_children_with(reader));
    }

    fn visit_for_of_stmt(&mut self, each: &ast::ForOfStmt) {
        self.scoped(span(each), |reader| each.visit_children_with(reader));
    }

    fn visit_function(&mut self, function: &ast::Function) {
        self.scoped(span(function), |reader| {
            function.params.iter().for_each(|each| reader.bind_parameter(&each.pat));
            function.visit_children_with(reader);
        });
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        self.scoped(span(arrow), |reader| {
            arrow.params.iter().for_each(|each| reader.bind_parameter(each));
            arrow.visit_children_with(reader);
        });
    }

    fn visit_constructor(&mut self, constructor: &ast::Constructor) {
        self.scoped(span(constructor), |reader| {
            for parameter in constructor.params.iter().filter_map(|each| each.as_param()) {
                reader.bind_parameter(&parameter.pat);
            }
            reader.held(None, constructor);
        });
    }

    fn visit_ts_param_prop(&mut self, property: &ast::TsParamProp) {
        let default = property.param.as_assign();
        let name =
            default.and_then(|default| default.left.as_ident()).or(property.param.as_ident());
        let Some(name) = name.map(|name| name.id.sym.to_string()) else { return };
        let value = default.map_or(unknown(property), |default| self.lower(&default.right));
        self.bind(&name, value.clone());
        self.field(name.clone(), value);
        self.held(Some(name), property);
    }

    fn visit_var_declarator(&mut self, declared: &ast::VarDeclarator) {
        let value = declared.init.as_ref().map_or(unknown(declared), |init| self.lower(init));
        self.bind_pattern(&declared.name, value);
        self.held(declared.name.as_ident().map(|name| name.id.sym.to_string()), declared);
    }

    fn visit_fn_decl(&mut self, declared: &ast::FnDecl) {
        self.bind(&declared.ident.sym, returned(&declared.function, self.text));
        self.held(Some(declared.ident.sym.to_string()), declared);
    }

    fn visit_ts_enum_decl(&mut self, declared: &ast::TsEnumDecl) {
        let members = declared.members.iter().filter_map(|member| {
            Some((member.id.as_ident()?.sym.to_string(), self.lower(member.init.as_ref()?)))
        });
        let kind = Kind::Object(members.collect());
        self.bind(&declared.id.sym, Expr { span: span(declared), kind });
        declared.visit_children_with(self);
    }

    fn visit_class_decl(&mut self, declared: &ast::ClassDecl) {
        self.bind(&declared.ident.sym, Expr { span: span(&declared.class), kind: Kind::Class });
        declared.visit_children_with(self);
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
                (key_of(&method.key), Some(returned(&method.function, self.text)))
            }
            _ => (None, None),
        };
        if let (Some(name), Some(value)) = (&name, value) {
            self.field(name.clone(), value);
        }
        self.held(name, member);
    }

    fn visit_prop(&mut self, property: &ast::Prop) {
        match property {
            ast::Prop::Shorthand(name) => self.mention(&name.sym, span(name).start),
            // The options of a call are not what holds it.
            ast::Prop::KeyValue(pair) if self.purpose == Purpose::Other => {
                self.held(key_of(&pair.key), pair);
            }
            _ => property.visit_children_with(self),
        }
    }

    fn visit_assign_expr(&mut self, assigned: &ast::AssignExpr) {
        let target = self.text.get(span(&assigned.left)).unwrap_or_default();
        let (owner, name) = target.rsplit_once('.').unwrap_or(("", target));
        let (name, value) = (name.trim_start_matches('#').to_owned(), self.lower(&assigned.right));
        match (owner, name.as_str()) {
            ("this", _) => self.field(name.clone(), value),
            ("module", "exports") => self.outline.exports.push(("*".into(), value)),
            ("exports" | "module.exports", _) => self.outline.exports.push((name.clone(), value)),
            _ => {}
        }
        self.held(Some(name), assigned);
    }

    fn visit_try_stmt(&mut self, attempt: &ast::TryStmt) {
        let throws =
            |handler: &ast::CatchClause| handler.body.stmts.iter().any(ast::Stmt::is_throw);
        if attempt.handler.as_ref().is_some_and(|handler| !throws(handler)) {
            self.outline.tolerant.push(span(&attempt.block));
        }
        attempt.visit_children_with(self);
    }

    fn visit_import_decl(&mut self, import: &ast::ImportDecl) {
        for specifier in &import.specifiers {
            let key = match specifier {
                ast::ImportSpecifier::Named(named) => {
                    Some(named.imported.as_ref().map_or(&*named.local.sym, exported_name))
                }
                ast::ImportSpecifier::Default(_) => Some("default"),
                ast::ImportSpecifier::Namespace(_) => None,
            };
            let value = self.module(&import.src, key);
            self.bind(&specifier.local().sym, value);
        }
    }

    fn visit_named_export(&mut self, export: &ast::NamedExport) {
        for named in export.specifiers.iter().filter_map(|specifier| specifier.as_named()) {
            let original = exported_name(&named.orig);
            let value = match &export.src {
                Some(source) => self.module(source, Some(original)),
                None => Expr { span: span(named), kind: Kind::Name(original.to_owned()) },
            };
            let name = named.exported.as_ref().map_or(original, exported_name);
            self.outline.exports.push((name.to_owned(), value));
        }
    }

    fn visit_export_all(&mut self, export: &ast::ExportAll) {
        let value = self.module(&export.src, None);
        self.outline.exports.push(("*".into(), value));
    }

    fn visit_export_default_expr(&mut self, export: &ast::ExportDefaultExpr) {
        self.outline.exports.push(("default".into(), self.lower(bare(&export.expr))));
        export.visit_children_with(self);
    }
}
