//! The protocol's description of itself: an OpenRPC document, and a manual that is made from that document.

mod manual;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

pub use self::manual::manual;
use crate::FailureKind::{self, *};

const FAILURES: [(FailureKind, &str); 6] = [
    (NotEnrolled, "The folder is not enrolled"),
    (NotFound, "No such file, line, step, session or object"),
    (Ambiguous, "An id's prefix fits several things"),
    (NotRecorded, "The file has no lines on record: it is ignored, binary, too large or unreadable"),
    (Refused, "The request is understood, and will not be carried out"),
    (Storage, "The store or the disk failed"),
];

/// The methods that have been described so far, and the types that they name.
pub(crate) struct Methods {
    methods: Vec<Value>,
    doc: Vec<&'static str>,
    types: SchemaGenerator,
}

impl Methods {
    /// A line of the next method's doc comment.
    pub fn doc(&mut self, line: &'static str) {
        self.doc.push(line.trim());
    }

    pub fn method(&mut self, name: &str) {
        let description = std::mem::take(&mut self.doc).join("\n");
        self.methods.push(json!({"name": name, "description": description, "paramStructure": "by-name", "params": []}));
    }

    /// Gives the last method the fields of `T` as its parameters, or else all of `T` as its only one.
    pub fn takes<T: JsonSchema>(&mut self, name: &str) {
        let mut schema = T::json_schema(&mut self.types);
        for transform in self.types.transforms_mut() {
            transform.transform(&mut schema);
        }
        let schema = schema.to_value();
        // An object that may be left out.
        let inner = schema.pointer("/anyOf/0/$ref").and_then(|link| link.as_str()?.rsplit('/').next());
        let inner = inner.and_then(|name| self.types.definitions_mut().remove(name));
        let schema = inner.unwrap_or(schema);
        if schema.get("properties").is_none() {
            self.set("paramStructure", json!("by-position"));
            return self.set("params", json!([{"name": name, "required": true, "schema": schema}]));
        }
        let param = |(name, required, field): (&str, bool, &Value)| {
            let mut param = json!({"name": name, "required": required, "schema": field});
            if let Some(description) = param["schema"].as_object_mut().and_then(|field| field.remove("description")) {
                param["description"] = description;
            }
            param
        };
        self.set("params", fields(&schema).into_iter().map(param).collect());
    }

    pub fn gives<T: JsonSchema>(&mut self) {
        let schema = self.types.subschema_for::<T>();
        self.set("result", json!({"name": "result", "schema": schema}));
    }

    fn set(&mut self, key: &str, value: Value) {
        self.methods.last_mut().expect("a method comes before its parts")[key] = value;
    }
}

/// An object's fields, with whether each is required. Those that are come first, as they were declared.
fn fields(object: &Value) -> Vec<(&str, bool, &Value)> {
    let place = |name: &str| object["required"].as_array()?.iter().position(|required| required == name);
    let properties = object["properties"].as_object().into_iter().flatten();
    let mut fields = Vec::from_iter(properties.map(|(name, field)| (name.as_str(), place(name).is_some(), field)));
    fields.sort_by_key(|(name, ..)| place(name).unwrap_or(usize::MAX));
    fields
}

/// `docs/openrpc.json`.
pub fn openrpc() -> Value {
    let types = SchemaSettings::draft07().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut all = Methods { methods: Vec::new(), doc: Vec::new(), types: types.into_generator() };
    crate::api::list(&mut all);
    // jsonrpsee makes these two of the subscription.
    all.doc("Ends a subscription, and says whether there was one with this id.");
    all.method("unsubscribe");
    all.takes::<u64>("subscription");
    all.gives::<bool>();
    all.doc("The notification that the daemon sends to a subscriber. It cannot be called.");
    all.method("notice");
    all.takes::<Delivery>("");
    let error =
        |(kind, message): (FailureKind, &str)| (format!("{kind:?}"), json!({"code": kind as i32, "message": message}));
    json!({
        "openrpc": "1.3.2",
        "info": {
            "title": "regent",
            "version": crate::VERSION,
            "description": "JSON-RPC 2.0 on a Unix socket, one JSON value a line. `rgt daemon start --json` gives its path.",
        },
        "methods": all.methods,
        "components": {"schemas": all.types.take_definitions(true), "errors": Value::from_iter(FAILURES.map(error))},
    })
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "jsonrpsee writes this envelope")]
struct Delivery {
    /// What `subscribe` answered.
    subscription: u64,
    result: crate::Notice,
}
