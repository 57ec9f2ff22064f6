//! Redacts secrets from a run before it is stored. There is no live page, so a password is
//! recognized from what the recording says about its field.

use serde_json::Value;
use tenure_core::flow::{Action, Check, ElementAction, Op, Step, Target};
use tenure_core::secrets::{
    self, Secret, SecretOrigin, Secrets, is_username_label, may_be_secret_label,
};
use tenure_core::text::pattern;

use crate::store::v1::{StoredRef, V1};
use crate::sys::secrets::{environment, read_placeholder, values as known_secrets};

#[derive(Default)]
pub struct RunRedactor(Secrets);

fn describe_target(target: &Target) -> String {
    let selectors = target.selectors.iter().flat_map(|each| {
        each.name.iter().cloned().chain(each.locators.iter().take(3).map(ToString::to_string))
    });
    let own = target.locator.iter().map(|locator| {
        locator
            .subject()
            .cloned()
            .map(tenure_core::locator::Locator::from)
            .unwrap_or_default()
            .to_string()
    });
    selectors.chain(own).chain(target.description.clone()).collect::<Vec<_>>().join(" ")
}

/// Whether all that is known of a field is a selector with no word in it, such as `#f2`.
fn is_unnamed(target: &Target) -> bool {
    let markup = pattern!(
        r"(?i)page|locator|getByRole|textbox|input|form|div|span|body|html|xpath|css|nth|first|last|child|of-type"
    );
    target.selectors.is_none()
        && target.recorded_element.is_none()
        && !pattern!(r"[a-zA-Z]{3}|[^\x00-\x7f]")
            .is_match(&markup.replace_all(&describe_target(target), " "))
}

impl RunRedactor {
    /// Replaces each secret in `steps` with a variable's placeholder.
    pub fn from_steps(steps: &mut [Step]) -> Self {
        let (mut own, mut user, mut field) = (Self::default(), None::<String>, String::new());
        let mut may_follow_user = false;
        for step in steps.iter_mut() {
            if let Op::Act(action @ Action::On(target, _)) = &step.op {
                field = describe_target(target);
                let is_user = is_username_label(&field);
                let unnamed =
                    action.typed_text().filter(|it| is_unnamed(target) && !it.contains(' '));
                if unnamed.is_some_and(|value| may_follow_user || !secrets::reads_like_data(value))
                {
                    field = "password".to_owned();
                }
                may_follow_user = is_user || unnamed.is_some();
            }
            match &mut step.op {
                // Tab from a user name or password field is assumed to reach a password field.
                Op::Act(Action::Press(key) | Action::On(_, ElementAction::Press(key)))
                    if key == "Tab" =>
                {
                    field = if is_username_label(&field) || may_be_secret_label(&field) {
                        "password".to_owned()
                    } else {
                        String::new()
                    };
                }
                Op::Act(
                    Action::Type(text)
                    | Action::On(_, ElementAction::Fill(text) | ElementAction::Type(text)),
                ) if !text.is_empty() => match may_be_secret_label(&field) {
                    true if secrets::placeholders(text).next().is_none() => {
                        *text = own.add(text, user.as_deref())
                    }
                    false if is_username_label(&field) => user = Some(text.clone()),
                    _ => {}
                },
                Op::Act(Action::Code(code)) | Op::Expect(Check::Code(code)) => {
                    secrets::password_literals(code)
                        .for_each(|value| drop(own.add(value, user.as_deref())));
                }
                Op::Act(Action::Goto(url)) => {
                    for (_, value) in secrets::secrets_in_url(url) {
                        own.add_as("URL_SECRET", value, false);
                    }
                }
                _ => {}
            }
        }
        for text in steps.iter().flat_map(|step| step.op.texts()) {
            for value in secrets::credentials_in(&text) {
                own.add_as("SECRET", value, false);
            }
        }
        let named = crate::formats::recording::placeholders(steps);
        for (name, value) in environment() {
            if named.contains(&name) {
                read_placeholder(&name).into_iter().for_each(|secret| own.0.add(secret));
            } else if secrets::secrets_in_variable(&name, &value) == [&value]
                && !secrets::is_plain_word(&value)
            {
                own.add_as(&name, &value, false);
            }
        }
        for value in known_secrets() {
            own.add(&value, None);
        }
        for step in steps {
            step.op = own.with_placeholders(&step.op).unwrap_or(Op::Sleep(Default::default()));
        }
        own
    }

    /// Adds a password under the variable name that a graduated test would use.
    fn add(&mut self, value: &str, user: Option<&str>) -> String {
        self.add_as(&secrets::password_variable(user, value), value, user == Some(value))
    }

    fn add_as(&mut self, stem: &str, value: &str, is_public: bool) -> String {
        if let Some(known) = self.0.iter().find(|secret| secret.value == value) {
            return secrets::to_placeholder(&known.key);
        }
        let mut names =
            [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        let key =
            names.find(|name| self.0.iter().all(|secret| secret.key != *name)).unwrap_or_default();
        self.0.add(Secret {
            key: key.clone(),
            value: value.to_owned(),
            origin: SecretOrigin::Placeholder,
            is_public,
        });
        secrets::to_placeholder(&key)
    }

    /// Returns a copy of `item` with each secret in its strings replaced by a placeholder.
    pub fn with_placeholders<T: V1>(&self, item: &T) -> Option<T> {
        let mut value = serde_json::to_value(StoredRef(item)).ok()?;
        self.insert_placeholders(&mut value);
        T::deserialize(value).ok()
    }

    fn insert_placeholders(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                *text = self.0.replace(text, |secret| secrets::to_placeholder(&secret.key))
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.insert_placeholders(item)),
            Value::Object(map) => map.values_mut().for_each(|item| self.insert_placeholders(item)),
            _ => {}
        }
    }

    /// Redacts free text. A prompt may contain a password that the run never typed.
    pub fn redact_text(&self, text: &str) -> String {
        let text = self.0.redact(text);
        let told = secrets::secrets_in_prose(&text);
        told.into_iter().fold(text.clone(), |text, secret| text.replace(secret, "***"))
    }
}

/// Replaces each secret in a chain's JSON with a placeholder. `steps` are that chain's steps.
pub fn redact_chain(chain: &Value, steps: &[Step]) -> Value {
    // A short or common password is not searched for, so it is hidden where it is typed.
    fn hide_typed(value: &mut Value) {
        if let Value::String(text) = value {
            *text = secrets::redact_password_literals(text).into_owned();
        }
        let fields =
            ["element", "name", "target", "ref"].map(|key| value[key].as_str().unwrap_or_default());
        let is_hidden = may_be_secret_label(&fields.join(" "));
        for (key, inner) in value.as_object_mut().into_iter().flatten() {
            let is_plain =
                inner.as_str().is_some_and(|text| secrets::placeholders(text).next().is_none());
            if is_hidden && is_plain && matches!(key.as_str(), "text" | "value") {
                *inner = "***".into();
            }
            hide_typed(inner);
        }
        value.as_array_mut().into_iter().flatten().for_each(hide_typed);
    }
    let mut chain = chain.clone();
    RunRedactor::from_steps(&mut steps.to_vec()).insert_placeholders(&mut chain);
    hide_typed(&mut chain);
    chain
}
