//! Reads the values that several formats share.

use jiff::Timestamp;
use serde_json::Value;

/// The elements of an array, or an empty slice for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn non_blank(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// The sum of token counts, or `None` if nothing was counted.
pub fn total_tokens<'a>(counts: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    let total = counts.into_iter().filter_map(Value::as_u64).fold(0, u64::saturating_add);
    (total > 0).then_some(total)
}

pub fn from_epoch_ms(milliseconds: f64) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds as i64).ok()
}
