//! The first releases kept a message's parts in the message. This gives such a message the later shape.

use serde_json::{Map, Value, json};

/// None if it has no parts of its own.
pub fn split(message: &Value) -> Option<Value> {
    let (parts, metadata) = (message["parts"].as_array()?, &message["metadata"]);
    // At first, all but the id and the role was under `metadata`.
    let layers = [&metadata["assistant"], metadata, message].into_iter().filter_map(Value::as_object).flatten();
    let own = layers.filter(|(key, _)| !["parts", "metadata", "assistant", "tool"].contains(&key.as_str()));
    let info = Value::from_iter(own.map(|(key, value)| (key.clone(), value.clone())));
    let usage = (info["tokens"].is_object() && parts.iter().all(|part| part["type"] != "step-finish"))
        .then(|| json!({"type": "step-finish", "tokens": info["tokens"]}));
    let named = parts.iter().chain(&usage).enumerate().filter_map(|(at, part)| {
        let mut part = fields(part, &metadata["tool"])?;
        part.insert("id".into(), format!("prt_{}_{at}", message["id"].as_str()?).into());
        Some(part)
    });
    Some(json!({"parts": Vec::from_iter(named), "info": info}))
}

/// `results` has the metadata of each call, by its id.
fn fields(part: &Value, results: &Value) -> Option<Map<String, Value>> {
    let call = &part["toolInvocation"];
    let part = match call["toolCallId"].as_str() {
        Some(id) => {
            let status = match call["state"] == "result" {
                true if results[id]["error"] == true => "error",
                true => "completed",
                false => "running",
            };
            let state = json!({
                "status": status, "input": call["args"], "output": call["result"], "metadata": results[id],
                "time": results[id]["time"],
            });
            &json!({"type": "tool", "tool": call["toolName"], "callID": id, "state": state})
        }
        None => part,
    };
    let mut fields = part.as_object()?.clone();
    if part["type"] == "tool" {
        fields.entry("callID").or_insert_with(|| part["id"].clone());
    }
    Some(fields)
}
