//! Evaluates the expressions whose value is known without running anything: literals, constants
//! and locators. `None` always means "not known", which keeps a snippet verbatim.

use std::collections::BTreeMap;

use swc_ecma_ast::{BinaryOp, Expr, ExprOrSpread, Lit, MemberProp, Prop, UnaryOp};
use tenure_core::locator::call::{ArgValue, apply_call};
use tenure_core::locator::{JsRegex, Locator};
use tenure_core::secrets;

use super::ast::{self, strip_wrappers};

/// Constants can double a string's length with every line.
const MAX_VALUE_SIZE: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct EvalScope(BTreeMap<String, ArgValue>);

impl EvalScope {
    pub fn new(page: &str) -> Self {
        Self(BTreeMap::from([(page.to_owned(), ArgValue::Locator(Locator::default()))]))
    }

    pub fn bind(&mut self, name: &str, value: ArgValue) {
        self.0.insert(name.to_owned(), value);
    }

    pub fn get(&self, name: &str) -> Option<&ArgValue> {
        self.0.get(name)
    }

    pub fn locator(&self, expression: &Expr) -> Option<Locator> {
        if let ArgValue::Locator(locator) = self.eval(expression)? { Some(locator) } else { None }
    }

    pub fn arguments(&self, arguments: &[ExprOrSpread]) -> Option<Vec<ArgValue>> {
        arguments.iter().map(|a| self.eval(&a.expr).filter(|_| a.spread.is_none())).collect()
    }

    pub fn eval(&self, expression: &Expr) -> Option<ArgValue> {
        let value = match strip_wrappers(expression) {
            Expr::Ident(name) => self.get(&name.sym)?.clone(),
            Expr::Lit(Lit::Str(text)) => ArgValue::Text(text.value.as_str()?.to_owned()),
            Expr::Lit(Lit::Num(number)) => ArgValue::Number(number.value),
            Expr::Lit(Lit::Bool(flag)) => ArgValue::Bool(flag.value),
            Expr::Lit(Lit::Regex(regex)) => ArgValue::Pattern(JsRegex {
                source: regex.exp.to_string(),
                flags: regex.flags.to_string(),
            }),
            Expr::Tpl(template) => {
                let mut text = String::new();
                for (index, quasi) in template.quasis.iter().enumerate() {
                    text += quasi.cooked.as_ref()?.as_str()?;
                    if let Some(inserted) = template.exprs.get(index) {
                        text += &self.eval(inserted)?.to_template_text()?;
                    }
                }
                ArgValue::Text(text)
            }
            Expr::Unary(unary) if unary.op == UnaryOp::Minus => match self.eval(&unary.arg)? {
                ArgValue::Number(number) => ArgValue::Number(-number),
                _ => return None,
            },
            Expr::Bin(binary) => {
                eval_binary(binary.op, self.eval(&binary.left)?, self.eval(&binary.right)?)?
            }
            Expr::Array(array) => ArgValue::List(
                self.arguments(&array.elems.iter().cloned().collect::<Option<Vec<_>>>()?)?,
            ),
            Expr::Object(object) => ArgValue::Object(
                object.props.iter().map(|p| self.property(p.as_prop()?)).collect::<Option<_>>()?,
            ),
            Expr::Member(member) => {
                let key = match &member.prop {
                    MemberProp::Ident(name) => name.sym.to_string(),
                    MemberProp::Computed(computed) => {
                        self.eval(&computed.expr)?.to_template_text()?
                    }
                    MemberProp::PrivateName(_) => return None,
                };
                self.member(&member.obj, &key)?
            }
            call @ Expr::Call(_) => {
                let call = ast::method_call(call)?;
                let base = self.locator(call.receiver)?;
                ArgValue::Locator(apply_call(base, call.name, &self.arguments(call.arguments)?)?)
            }
            _ => return None,
        };
        (value_size(&value) <= MAX_VALUE_SIZE).then_some(value)
    }

    fn property(&self, property: &Prop) -> Option<(String, ArgValue)> {
        match property {
            Prop::Shorthand(name) => Some((name.sym.to_string(), self.get(&name.sym)?.clone())),
            Prop::KeyValue(pair) => Some((ast::key_of(&pair.key)?, self.eval(&pair.value)?)),
            _ => None,
        }
    }

    fn member(&self, object: &Expr, key: &str) -> Option<ArgValue> {
        if ast::member(object)
            .is_some_and(|(owner, name)| ast::is_name(owner, "process") && name == "env")
        {
            return Some(ArgValue::Text(secrets::to_placeholder(&secrets::variable_name(key))));
        }
        match self.eval(object)? {
            ArgValue::Object(fields) => {
                fields.into_iter().find(|(name, _)| name == key).map(|(_, v)| v)
            }
            ArgValue::List(items) => items.into_iter().nth(key.parse().ok()?),
            _ => None,
        }
    }
}

fn value_size(value: &ArgValue) -> usize {
    1 + match value {
        ArgValue::Text(text) => text.len(),
        ArgValue::List(items) => items.iter().map(value_size).sum(),
        ArgValue::Object(fields) => fields.iter().map(|(_, value)| value_size(value)).sum(),
        ArgValue::Locator(locator) => 100 * locator.to_string().len(),
        _ => 0,
    }
}

fn eval_binary(operator: BinaryOp, left: ArgValue, right: ArgValue) -> Option<ArgValue> {
    Some(match (operator, left, right) {
        (BinaryOp::Mul, ArgValue::Number(a), ArgValue::Number(b)) => ArgValue::Number(a * b),
        (BinaryOp::Add, ArgValue::Number(a), ArgValue::Number(b)) => ArgValue::Number(a + b),
        (BinaryOp::Add, a, b) => ArgValue::Text(a.to_template_text()? + &b.to_template_text()?),
        // `process.env.NAME ?? ''`: the variable is required either way.
        (BinaryOp::NullishCoalescing | BinaryOp::LogicalOr, ArgValue::Text(a), _)
            if !a.is_empty() =>
        {
            ArgValue::Text(a)
        }
        _ => return None,
    })
}
