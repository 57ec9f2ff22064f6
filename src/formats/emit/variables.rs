//! Names the environment variable of each secret, in order of first use in the test.

use std::cell::RefCell;

use serde::Serialize;
use tenure_core::flow::{Parameter, ParameterSource};
use tenure_core::secrets::{Secret, SecretOrigin, Secrets, TextSegment};
use tenure_core::text::{self, js};

pub struct TestVariables {
    parameters: Vec<Parameter>,
    secrets: Secrets,
    used: RefCell<Vec<VariableDeclaration>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VariableDeclaration {
    /// `ADMIN_PASSWORD`
    pub name: String,
    /// `adminPassword`
    pub constant: String,
    /// `process.env.ADMIN_PASSWORD`
    lookup: String,
    /// For a parameter, the expression to use when the variable is not set.
    pub default: Option<String>,
    #[serde(skip)]
    key: String,
    #[serde(skip)]
    pub value: String,
    /// The part of a parameter's value that is generated anew on each run.
    #[serde(skip)]
    pub serial: Option<String>,
    /// A step of the test gives it its value.
    #[serde(skip)]
    pub is_remembered: bool,
}

impl TestVariables {
    pub fn new(secrets: &Secrets, parameters: &[Parameter]) -> Self {
        let mut secrets = secrets.clone();
        for each in parameters {
            let origin = SecretOrigin::Parameter { default: default_expression(each) };
            secrets.add(Secret {
                key: each.name.clone(),
                value: each.value.clone(),
                origin,
                is_public: false,
            });
        }
        Self { secrets, parameters: parameters.to_vec(), used: RefCell::default() }
    }

    pub fn without_parameters(&self) -> Self {
        let mut secrets = Secrets::default();
        for secret in self.secrets.iter() {
            if !matches!(secret.origin, SecretOrigin::Parameter { .. }) {
                secrets.add(secret.clone());
            }
        }
        let needed =
            self.parameters.iter().filter(|each| each.source == ParameterSource::Page).cloned();
        Self::new(&secrets, &Vec::from_iter(needed))
    }

    /// Replaces the test's constants in `code` with their values or `process.env` lookups.
    pub fn inline_constants(&self, code: &str) -> String {
        let used = self.used.borrow();
        let to_code =
            |word: &regex::Captures| match used.iter().find(|each| each.constant == word[0]) {
                Some(VariableDeclaration { default: Some(_), value, .. }) => js::string(value),
                Some(secret) => secret.lookup.clone(),
                None => word[0].to_owned(),
            };
        text::pattern!(r"\w+").replace_all(code, to_code).into_owned()
    }

    /// The variables used so far. Those with no default must be set.
    pub fn declared(&self) -> Vec<VariableDeclaration> {
        self.used.borrow().clone()
    }

    /// The variable for a text that is one secret.
    pub fn name_of(&self, text: &str) -> Option<String> {
        let [TextSegment::Secret(secret)] = self.secrets.segments(text)[..] else { return None };
        Some(self.declare(secret).name)
    }

    pub fn appear_in(&self, text: &str) -> bool {
        self.secrets.appear_in(text)
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    /// A JavaScript expression for `text`: a string, a constant, or a template of both.
    pub fn expression(&self, text: &str) -> String {
        match self.secrets.segments(text)[..] {
            [] | [TextSegment::Plain(_)] => js::string(text),
            [TextSegment::Secret(secret)] => self.declare(secret).constant,
            _ => format!("`{}`", self.template_text(text)),
        }
    }

    pub fn template_text(&self, text: &str) -> String {
        let to_code = |piece: &TextSegment| match piece {
            TextSegment::Plain(plain) => js::escape_template(plain),
            TextSegment::Secret(secret) => format!("${{{}}}", self.declare(secret).constant),
            TextSegment::Encoded(secret) => {
                format!("${{encodeURIComponent({})}}", self.declare(secret).constant)
            }
        };
        self.secrets.segments(text).iter().map(to_code).collect()
    }

    /// `text` with `$NAME` for each secret that the test uses, and `***` for any other.
    pub fn to_prose(&self, text: &str) -> String {
        let used = self.used.borrow();
        let named = self.secrets.replace(text, |secret| {
            let declared = used.iter().find(|declared| declared.key == secret.key);
            declared.map_or_else(|| "***".to_owned(), |declared| format!("${}", declared.name))
        });
        let unquoted = used.iter().fold(named, |text, declared| {
            text.replace(&format!("\"${}\"", declared.name), &format!("${}", declared.name))
        });
        self.secrets.redact(&unquoted)
    }

    fn declare(&self, secret: &Secret) -> VariableDeclaration {
        let mut used = self.used.borrow_mut();
        if let Some(declared) = used.iter().find(|declared| declared.key == secret.key) {
            return declared.clone();
        }
        let is_taken = |name: &String| {
            used.iter().any(|declared| declared.name == *name)
                || self.secrets.iter().any(|other| other.key == *name)
        };
        let name = match &secret.origin {
            SecretOrigin::Placeholder | SecretOrigin::Parameter { .. } => secret.key.clone(),
            SecretOrigin::Literal { variable: stem } => {
                let numbered = (2..).map(|number| format!("{stem}_{number}"));
                let mut names = std::iter::once(stem.clone()).chain(numbered);
                names.find(|name| !is_taken(name)).unwrap_or_default()
            }
        };
        let lookup = if name.starts_with(|c: char| c.is_ascii_digit()) {
            format!("process.env['{name}']")
        } else {
            format!("process.env.{name}")
        };
        let mut constant = constant_name(&name);
        while used.iter().any(|declared| declared.constant == constant) {
            constant.push('_');
        }
        let parameter = self.parameters.iter().find(|each| each.name == secret.key);
        let declared = VariableDeclaration {
            serial: parameter.and_then(|each| Some(each.value[each.serial.clone()?].to_owned())),
            is_remembered: parameter.is_some_and(|each| each.source == ParameterSource::Page),
            constant,
            lookup,
            name,
            default: match &secret.origin {
                SecretOrigin::Parameter { default } => Some(default.clone()),
                _ => None,
            },
            key: secret.key.clone(),
            value: secret.value.clone(),
        };
        used.push(declared.clone());
        declared
    }
}

fn default_expression(parameter: &Parameter) -> String {
    let Parameter { value, serial, source, .. } = parameter;
    if let ParameterSource::Date(code) = source {
        return code.clone();
    }
    let Some(range) = serial else { return js::string(value) };
    let before = js::escape_template(&value[..range.start]);
    let after = js::escape_template(&value[range.end..]);
    format!("`{before}${{String(Date.now()).slice(-{})}}{after}`", range.len())
}

/// Camel case. A single word gets a suffix, since it could be a keyword or `page`.
fn constant_name(name: &str) -> String {
    let mut words = name.split('_').filter(|word| !word.is_empty()).map(str::to_lowercase);
    let first = words.next().unwrap_or_default();
    let rest: String = words.map(|word| text::capitalize(&word)).collect();
    if !first.starts_with(char::is_alphabetic) {
        format!("secret{first}{rest}")
    } else if rest.is_empty() {
        first + "Value"
    } else {
        first + &rest
    }
}
