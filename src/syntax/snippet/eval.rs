//! Evaluates the expressions whose value is known without running anything: literals, constants
//! and locators. `None` always means "not known", which keeps the statement verbatim.

use std::collections::BTreeMap;

use swc_ecma_ast::{BinaryOp, Expr, ExprOrSpread, Lit, MemberProp, Prop, PropName, UnaryOp};
use tenure_core::locator::call::{Value, extend};
use tenure_core::locator::{Locator, Pattern};
use tenure_core::secrets;

use super::syntax::{self, bare};

/// Constants can double a string's length with every line.
const LONGEST_STRING: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Scope(BTreeMap<String, Value>);

impl Scope {
    pub fn new(page: &str) -> Self {
        Self(BTreeMap::from([(page.to_owned(), Value::Locator(Locator::default()))]))
    }

    pub fn bind(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_owned(), value);
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn locator(&self, expression: &Expr) -> Option<Locator> {
        if let Value::Locator(locator) = self.eval(expression)? { Some(locator) } else { None }
    }

    pub fn arguments(&self, arguments: &[ExprOrSpread]) -> Option<Vec<Value>> {
        arguments.iter().map(|a| self.eval(&a.expr).filter(|_| a.spread.is_none())).collect()
    }

    pub fn eval(&self, expression: &Expr) -> Option<Value> {
        let value = match bare(expression) {
            Expr::Ident(name) => self.get(&name.sym)?.clone(),
            Expr::Lit(Lit::Str(text)) => Value::Text(text.value.as_str()?.to_owned()),
            Expr::Lit(Lit::Num(number)) => Value::Number(number.value),
            Expr::Lit(Lit::Bool(flag)) => Value::Bool(flag.value),
            Expr::Lit(Lit::Regex(regex)) => Value::Pattern(Pattern {
                source: regex.exp.to_string(),
                flags: regex.flags.to_string(),
            }),
            Expr::Tpl(template) => {
                let mut text = String::new();
                for (index, quasi) in template.quasis.iter().enumerate() {
                    text += quasi.cooked.as_ref()?.as_str()?;
                    if let Some(inserted) = template.exprs.get(index) {
                        text += &self.eval(inserted)?.interpolated()?;
                    }
                }
                Value::Text(text)
            }
            Expr::Unary(unary) if unary.op == UnaryOp::Minus => match self.eval(&unary.arg)? {
                Value::Number(number) => Value::Number(-number),
                _ => return None,
            },
            Expr::Bin(binary) => {
                combine(binary.op, self.eval(&binary.left)?, self.eval(&binary.right)?)?
            }
            Expr::Array(array) => Value::List(
                self.arguments(&array.elems.iter().cloned().collect::<Option<Vec<_>>>()?)?,
            ),
            Expr::Object(object) => Value::Object(
                object.props.iter().map(|p| self.property(p.as_prop()?)).collect::<Option<_>>()?,
            ),
            Expr::Member(member) => {
                let key = match &member.prop {
                    MemberProp::Ident(name) => name.sym.to_string(),
                    MemberProp::Computed(computed) => self.eval(&computed.expr)?.interpolated()?,
                    MemberProp::PrivateName(_) => return None,
                };
                self.member(&member.obj, &key)?
            }
            call @ Expr::Call(_) => {
                let call = syntax::method_call(call)?;
                let base = self.locator(call.receiver)?;
                Value::Locator(extend(base, call.name, &self.arguments(call.arguments)?)?)
            }
            _ => return None,
        };
        (weight(&value) <= LONGEST_STRING).then_some(value)
    }

    fn property(&self, property: &Prop) -> Option<(String, Value)> {
        match property {
            Prop::Shorthand(name) => Some((name.sym.to_string(), self.get(&name.sym)?.clone())),
            Prop::KeyValue(pair) => {
                let key = match &pair.key {
                    PropName::Ident(name) => name.sym.to_string(),
                    PropName::Str(text) => text.value.as_str()?.to_owned(),
                    _ => return None,
                };
                Some((key, self.eval(&pair.value)?))
            }
            _ => None,
        }
    }

    fn member(&self, object: &Expr, key: &str) -> Option<Value> {
        if syntax::member(object)
            .is_some_and(|(owner, name)| syntax::is_name(owner, "process") && name == "env")
        {
            return Some(Value::Text(secrets::mark(&secrets::variable(key))));
        }
        match self.eval(object)? {
            Value::Object(fields) => {
                fields.into_iter().find(|(name, _)| name == key).map(|(_, v)| v)
            }
            Value::List(items) => items.into_iter().nth(key.parse().ok()?),
            _ => None,
        }
    }
}

fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(_, value)| weight(value)).sum(),
        Value::Locator(locator) => 100 * locator.to_string().len(),
        _ => 0,
    }
}

fn combine(operator: BinaryOp, left: Value, right: Value) -> Option<Value> {
    Some(match (operator, left, right) {
        (BinaryOp::Mul, Value::Number(a), Value::Number(b)) => Value::Number(a * b),
        (BinaryOp::Add, Value::Number(a), Value::Number(b)) => Value::Number(a + b),
        (BinaryOp::Add, a, b) => Value::Text(a.interpolated()? + &b.interpolated()?),
        // `process.env.NAME ?? ''`: the variable is required either way.
        (BinaryOp::NullishCoalescing | BinaryOp::LogicalOr, Value::Text(a), _) if !a.is_empty() => {
            Value::Text(a)
        }
        _ => return None,
    })
}
