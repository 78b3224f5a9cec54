//! What lets a ledger be rewritten with nothing lost.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// The keys of an object that its type does not know.
pub type Unknown = Map<String, Value>;

/// Tells a key that is null from one that is absent.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    source: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(source).map(Some)
}
