//! Gives internal types a stored form of their own: version 1.
//!
//! Each form repeats its type's definition for serde's `remote` derive, so a change to the type
//! fails to compile instead of changing users' files. After a rename, keep the stored name with
//! `#[serde(rename)]`. For a new shape, implement [`V1`] by hand. A new field needs a default.

mod flow;
mod locator;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A type that has a stored form. Mark a field of such a type with `#[serde(with = "V1")]`.
pub trait V1: Sized {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error>;
    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error>;
}

/// A value that serde reads and writes in its stored form.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stored<T: V1>(#[serde(with = "V1")] pub T);

/// The same for a borrowed value, which can only be written.
pub struct StoredRef<'a, T>(pub &'a T);

impl<T: V1> Serialize for StoredRef<'_, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        V1::serialize(self.0, to)
    }
}

/// Implements [`V1`] for each type, by the form that is derived for it.
macro_rules! stored_as {
    ($($internal:ty => $form:ident),* $(,)?) => {$(
        impl $crate::store::v1::V1 for $internal {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                $form::serialize(self, to)
            }

            fn deserialize<'de, D: serde::Deserializer<'de>>(
                from: D,
            ) -> std::result::Result<Self, D::Error> {
                $form::deserialize(from)
            }
        }
    )*};
}
pub(crate) use stored_as;

impl<T: V1> V1 for Vec<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter().map(StoredRef))
    }

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let items: Vec<Stored<T>> = Deserialize::deserialize(from)?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }
}

/// A field that may be absent also needs `#[serde(default)]`.
impl<T: V1> V1 for Option<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Serialize::serialize(&self.as_ref().map(StoredRef), to)
    }

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value: Option<Stored<T>> = Deserialize::deserialize(from)?;
        Ok(value.map(|value| value.0))
    }
}

impl<T: V1> V1 for Box<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, to)
    }

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from).map(Box::new)
    }
}

impl<T: V1> V1 for (String, T) {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (&self.0, StoredRef(&self.1)).serialize(to)
    }

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(from).map(|(name, Stored(value))| (name, value))
    }
}
