//! Names the environment variable of each secret, in order of first use in the test.

use std::cell::RefCell;

use serde::Serialize;
use tenure_core::flow::Parameter;
use tenure_core::secrets::{self, Origin, Piece, Secret, Secrets};
use tenure_core::text::{self, js};

pub struct Variables {
    parameters: Vec<Parameter>,
    secrets: Secrets,
    used: RefCell<Vec<Declaration>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Declaration {
    /// `ADMIN_PASSWORD`
    pub name: String,
    /// `adminPassword`
    pub constant: String,
    /// `process.env.ADMIN_PASSWORD`
    lookup: String,
    /// For a parameter, the code of its value where the variable is not set.
    pub default: Option<String>,
    #[serde(skip)]
    key: String,
    #[serde(skip)]
    pub value: String,
    /// The part of a parameter's value that each run makes up anew.
    #[serde(skip)]
    pub serial: Option<String>,
}

impl Variables {
    pub fn new(secrets: &Secrets, parameters: &[Parameter]) -> Self {
        let mut secrets = secrets.clone();
        for each in parameters {
            let origin = Origin::Parameter { default: default_of(each) };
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
        let own =
            self.secrets.iter().filter(|secret| !matches!(secret.origin, Origin::Parameter { .. }));
        own.cloned().for_each(|secret| secrets.add(secret));
        Self::new(&secrets, &[])
    }

    /// Code that can stand without the test's constants.
    pub fn spelled_out(&self, code: &str) -> String {
        let used = self.used.borrow();
        let spell = |word: &regex::Captures| match used.iter().find(|each| each.constant == word[0])
        {
            Some(Declaration { default: Some(_), value, .. }) => js::string(value),
            Some(secret) => secret.lookup.clone(),
            None => word[0].to_owned(),
        };
        text::pattern!(r"\w+").replace_all(code, spell).into_owned()
    }

    /// Those that must be set.
    pub fn declarations(&self) -> Vec<Declaration> {
        self.used.borrow().iter().filter(|each| each.default.is_none()).cloned().collect()
    }

    pub fn parameters(&self) -> Vec<Declaration> {
        self.used.borrow().iter().filter(|each| each.default.is_some()).cloned().collect()
    }

    pub fn appear_in(&self, text: &str) -> bool {
        self.secrets.appear_in(text)
    }

    pub fn scrub(&self, text: &str) -> String {
        self.secrets.scrub(text)
    }

    /// A JavaScript expression for `text`: a string, a constant, or a template of both.
    pub fn expression(&self, text: &str) -> String {
        match self.secrets.pieces(text)[..] {
            [] | [Piece::Plain(_)] => js::string(text),
            [Piece::Secret(secret)] => self.declare(secret).constant,
            _ => format!("`{}`", self.template_text(text)),
        }
    }

    pub fn template_text(&self, text: &str) -> String {
        let spell = |piece: &Piece| match piece {
            Piece::Plain(plain) => js::template_text(plain),
            Piece::Secret(secret) => format!("${{{}}}", self.declare(secret).constant),
            Piece::Encoded(secret) => {
                format!("${{encodeURIComponent({})}}", self.declare(secret).constant)
            }
        };
        self.secrets.pieces(text).iter().map(spell).collect()
    }

    /// `text` with `$NAME` for each secret that the test uses, and `***` for any other.
    pub fn prose(&self, text: &str) -> String {
        let used = self.used.borrow();
        let named = self.secrets.replace(text, |secret| {
            let declared = used.iter().find(|declared| declared.key == secret.key);
            declared.map_or_else(|| "***".to_owned(), |declared| format!("${}", declared.name))
        });
        let unquoted = used.iter().fold(named, |text, declared| {
            text.replace(&format!("\"${}\"", declared.name), &format!("${}", declared.name))
        });
        self.secrets.scrub(&unquoted)
    }

    fn declare(&self, secret: &Secret) -> Declaration {
        let mut used = self.used.borrow_mut();
        if let Some(declared) = used.iter().find(|declared| declared.key == secret.key) {
            return declared.clone();
        }
        let is_taken = |name: &String| {
            used.iter().any(|declared| declared.name == *name)
                || self.secrets.iter().any(|other| other.key == *name)
        };
        let name = match &secret.origin {
            Origin::Placeholder | Origin::Parameter { .. } => secret.key.clone(),
            Origin::Typed { user } => {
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
        let mut constant = constant(&name);
        while used.iter().any(|declared| declared.constant == constant) {
            constant.push('_');
        }
        let parameter = self.parameters.iter().find(|each| each.name == secret.key);
        let declared = Declaration {
            serial: parameter.and_then(|each| Some(each.value[each.serial.clone()?].to_owned())),
            constant,
            lookup,
            name,
            default: if let Origin::Parameter { default } = &secret.origin {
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

fn default_of(parameter: &Parameter) -> String {
    let Parameter { value, serial, .. } = parameter;
    serial.as_ref().map_or_else(
        || js::string(value),
        |range| {
            format!(
                "`{}${{String(Date.now()).slice(-{})}}{}`",
                js::template_text(&value[..range.start]),
                range.len(),
                js::template_text(&value[range.end..])
            )
        },
    )
}

/// Camel case. A single word gets a suffix, since it could be a keyword or `page`.
fn constant(name: &str) -> String {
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
