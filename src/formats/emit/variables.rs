//! Names the environment variable of each secret, in order of first use in the test.

use std::cell::RefCell;

use serde::Serialize;
use tenure_core::flow::Parameter;
use tenure_core::secrets::{self, Secret, SecretOrigin, Secrets, TextSegment};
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
        let own = self
            .secrets
            .iter()
            .filter(|secret| !matches!(secret.origin, SecretOrigin::Parameter { .. }));
        own.cloned().for_each(|secret| secrets.add(secret));
        Self::new(&secrets, &[])
    }

    /// Replaces the test's constants in `code` with their values or `process.env` lookups.
    pub fn inline_constants(&self, code: &str) -> String {
        let used = self.used.borrow();
        let spell = |word: &regex::Captures| match used.iter().find(|each| each.constant == word[0])
        {
            Some(VariableDeclaration { default: Some(_), value, .. }) => js::string(value),
            Some(secret) => secret.lookup.clone(),
            None => word[0].to_owned(),
        };
        text::pattern!(r"\w+").replace_all(code, spell).into_owned()
    }

    /// The variables that have no default and must be set.
    pub fn declarations(&self) -> Vec<VariableDeclaration> {
        self.used.borrow().iter().filter(|each| each.default.is_none()).cloned().collect()
    }

    pub fn parameters(&self) -> Vec<VariableDeclaration> {
        self.used.borrow().iter().filter(|each| each.default.is_some()).cloned().collect()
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
        let spell = |piece: &TextSegment| match piece {
            TextSegment::Plain(plain) => js::escape_template(plain),
            TextSegment::Secret(secret) => format!("${{{}}}", self.declare(secret).constant),
            TextSegment::Encoded(secret) => {
                format!("${{encodeURIComponent({})}}", self.declare(secret).constant)
            }
        };
        self.secrets.segments(text).iter().map(spell).collect()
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
            SecretOrigin::Typed { user } => {
                let stem = secrets::password_variable(user.as_deref(), &secret.value);
                let numbered = (2..).map(|number| format!("{stem}_{number}"));
                std::iter::once(stem.clone())
                    .chain(numbered)
                    .find(|name| !is_taken(name))
                    .unwrap_or_default()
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
            constant,
            lookup,
            name,
            default: if let SecretOrigin::Parameter { default } = &secret.origin {
                Some(default.clone())
            } else {
                None
            },
            key: secret.key.clone(),
            value: secret.value.clone(),
        };
        used.push(declared.clone());
        declared
    }
}

fn default_expression(parameter: &Parameter) -> String {
    let Parameter { value, serial, .. } = parameter;
    serial.as_ref().map_or_else(
        || js::string(value),
        |range| {
            format!(
                "`{}${{String(Date.now()).slice(-{})}}{}`",
                js::escape_template(&value[..range.start]),
                range.len(),
                js::escape_template(&value[range.end..])
            )
        },
    )
}

/// Camel case. A single word gets a suffix, since it could be a keyword or `page`.
fn constant_name(name: &str) -> String {
    let words: Vec<String> =
        name.split('_').filter(|word| !word.is_empty()).map(str::to_lowercase).collect();
    let camel: String = words
        .iter()
        .enumerate()
        .map(|(index, word)| if index == 0 { word.clone() } else { text::capitalize(word) })
        .collect();
    match &words[..] {
        _ if !camel.starts_with(char::is_alphabetic) => format!("secret{camel}"),
        [_] => camel + "Value",
        _ => camel,
    }
}
