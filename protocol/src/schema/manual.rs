//! The OpenRPC document as Markdown.

use serde_json::Value;

use super::{FAILURES, fields, openrpc};

/// `docs/rpc.md`.
pub fn manual() -> String {
    let (document, mut page) = (openrpc(), String::from(include_str!("guide.md")));
    page += &table(["Code", "Meaning"], FAILURES.map(|(kind, meaning)| [(kind as i32).to_string(), meaning.into()]));
    let methods = || list(&document["methods"]);
    let links = methods().map(|method| format!("[`{0}`](#method-{0})", text(&method["name"])));
    page += &format!("\n## Methods\n\n{}\n", Vec::from_iter(links).join(" ·\n"));
    for method in methods() {
        page += &format!("\n### Method `{}`\n{}", text(&method["name"]), paragraph(method));
        if method["paramStructure"] == "by-position" {
            page += "\nGive the parameter as the only element of `params`.\n";
        }
        let row = |param: &Value| field(text(&param["name"]), param["required"] == true, &param["schema"], param);
        page += &table(["Parameter", "Type", "Meaning"], list(&method["params"]).map(row));
        if let Some(result) = method.get("result") {
            page += &format!("\nResult: {}\n", kind(&result["schema"]));
        }
    }
    page += "\n## Types\n";
    for (name, schema) in document["components"]["schemas"].as_object().into_iter().flatten() {
        page += &format!("\n### {name}\n{}", paragraph(schema));
        let rows = fields(schema).into_iter().map(|(name, required, schema)| field(name, required, schema, schema));
        page += &table(["Field", "Type", "Meaning"], rows);
        let variants = list(&schema["oneOf"]).chain(list(&schema["anyOf"])).chain(schema.get("enum").map(|_| schema));
        page += &table(
            ["Value", "Meaning"],
            variants.map(|one| [kind(one), if one == schema { String::new() } else { cell(one) }]),
        );
    }
    page
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn paragraph(described: &Value) -> String {
    described.get("description").map(|description| format!("\n{}\n", text(description))).unwrap_or_default()
}

fn cell(described: &Value) -> String {
    text(&described["description"]).replace('\n', " ").replace('|', "\\|")
}

fn field(name: &str, required: bool, schema: &Value, described: &Value) -> [String; 3] {
    [format!("`{name}`{}", if required { "" } else { "?" }), kind(schema), cell(described)]
}

fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("\n| {} |\n{}|\n{rows}", heads.join(" | "), "|---".repeat(N)) }
}

/// A type in a few words. That it may be null is left to the question mark after its field's name.
fn kind(schema: &Value) -> String {
    let either = |kinds: Vec<String>| Vec::from_iter(kinds.into_iter().filter(|kind| kind != "null")).join(" or ");
    if let Some((_, name)) = text(&schema["$ref"]).rsplit_once('/') {
        return format!("[{name}](#{})", name.to_lowercase());
    }
    if let Some(values) = schema.get("enum").or(schema.get("const")) {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        return Vec::from_iter(values.iter().map(|value| format!("`{value}`"))).join(", ");
    }
    if let Some(parts) = ["anyOf", "oneOf", "allOf"].into_iter().find_map(|key| schema.get(key)) {
        return either(list(parts).map(kind).collect());
    }
    let named = |name: &Value| match text(name) {
        "array" => format!("array of {}", kind(&schema["items"])),
        "object" if schema.get("properties").is_some() => {
            let field = |(name, _, field): (&str, bool, &Value)| format!("`{name}`: {}", kind(field));
            format!("{{ {} }}", Vec::from_iter(fields(schema).into_iter().map(field)).join(", "))
        }
        "string" if schema["format"] == "date-time" => "time".into(),
        "" => "any JSON".into(),
        name => name.into(),
    };
    schema["type"].as_array().map_or_else(|| named(&schema["type"]), |names| either(names.iter().map(named).collect()))
}
