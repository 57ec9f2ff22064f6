//! Secrets that come from environment variables.

use tenure_core::secrets::{Secret, SecretOrigin, is_public_variable};

use super::error::{Error, Result};

/// The value of a placeholder's variable.
pub fn read_placeholder(key: &str) -> Result<Secret> {
    let value = std::env::var(key).ok().filter(|value| !value.is_empty());
    let value = value.ok_or_else(|| Error::UnsetVariable(key.to_owned()))?;
    let is_public = is_public_variable(key);
    Ok(Secret { key: key.to_owned(), value, origin: SecretOrigin::Placeholder, is_public })
}
