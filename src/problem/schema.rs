//! The problem file's JSON Schema.

/// The JSON Schema of a problem file, for editors. The loader checks more: names, formulas and conflicting keys.
pub const SCHEMA: &str = include_str!("schema.json");

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::SCHEMA;
    use crate::problem::definition::{DOMAIN_KEYS, IMPORT_KEYS, SHAPE_KEYS, SYSTEM_KEYS, TABLE_KEYS};

    #[test]
    fn schema_lists_the_keys_that_the_loader_accepts() {
        let schema: serde_json::Value = serde_json::from_str(SCHEMA).unwrap();
        for (pointer, expected_keys) in [
            ("", TABLE_KEYS.to_vec()),
            ("/properties/system", SYSTEM_KEYS.concat()),
            ("/properties/inputs/additionalProperties", [DOMAIN_KEYS, SHAPE_KEYS].concat()),
            ("/properties/parameters/additionalProperties", DOMAIN_KEYS.to_vec()),
            ("/properties/import", IMPORT_KEYS.to_vec()),
        ] {
            let keys = schema.pointer(pointer).unwrap()["properties"].as_object().unwrap().keys();
            assert_eq!(
                keys.map(String::as_str).collect::<BTreeSet<_>>(),
                expected_keys.into_iter().collect()
            );
        }
    }
}
