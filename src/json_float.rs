//! For `#[serde(with)]`: an `f64` that may be infinite, which JSON holds as the string `"inf"` or `"-inf"`.

use serde::{Deserialize, Deserializer, Serializer, de};
use serde_json::Value;

pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_finite() { serializer.serialize_f64(*value) } else { serializer.collect_str(value) }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let value = Value::deserialize(deserializer)?;
    value
        .as_f64()
        .or_else(|| value.as_str()?.parse().ok())
        .ok_or_else(|| de::Error::custom(format!("expected a number, got {value}")))
}
