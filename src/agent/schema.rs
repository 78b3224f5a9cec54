//! JSON schemas that both vendors accept, derived from the types that read the replies.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// Follows OpenAI's strict mode: every property required, no others allowed, no `oneOf`.
pub fn of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07().for_serialize();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let settings = settings.with_transform(RecursiveTransform(tighten));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn tighten(schema: &mut Schema) {
    // The prompts explain the fields; doc comments are for readers of the code.
    for key in ["title", "description", "format", "minimum", "default"] {
        schema.remove(key);
    }
    if let Some(choices) = schema.remove("oneOf") {
        schema.insert("anyOf".into(), choices);
    }
    if schema.get("properties").is_some() {
        schema.insert("additionalProperties".into(), false.into());
    }
}
