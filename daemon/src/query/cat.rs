//! Any object, as it is stored but for the secrets in a snapshot.

use regent_protocol::{self as wire, FailureKind};
use serde_json::{Value, json};

use super::ids::only;
use super::{Answer, Query};
use crate::model::*;
use crate::store::Result;

impl Query<'_> {
    pub fn cat(&self, id: &str) -> Answer<wire::Object> {
        self.catch_up()?;
        let (hash, kind) = match self.find_step(id) {
            // A step's short id need be unique among steps only.
            Ok(step) => (step.cause.hash, Kind::Cause),
            Err(_) => {
                let found =
                    Prefix::parse(id).map(|prefix| self.objects().find(prefix)).transpose()?.unwrap_or_default();
                let unknown = || {
                    FailureKind::NotFound.because(
                        format!("no object is called {id:.70}"),
                        "`rgt cat @` shows a step and the objects that it names",
                    )
                };
                only(Vec::from_iter(found), id, "object", |(hash, _)| format!("{:.12}", hash.to_string()))?
                    .ok_or_else(unknown)?
            }
        };
        let mut masked = false;
        let (kind, content) = match kind {
            Kind::Blob | Kind::Tombstone | Kind::Update => {
                let stored = self.objects().blob(Id::new(hash))?;
                let bytes = if self.exact { stored[..].into() } else { self.masker()?.blob(&stored) };
                masked = *bytes != **stored;
                let content = str::from_utf8(&bytes).map_or_else(|_| json!(*bytes), Value::from);
                (if kind == Kind::Blob { "blob" } else { "tombstone" }, content)
            }
            Kind::Tree => ("tree", self.fields::<Tree>(hash)?),
            Kind::Blame => ("blame", self.fields::<BlameMap>(hash)?),
            Kind::Transcript => ("transcript", self.fields::<Transcript>(hash)?),
            Kind::Step => ("step", self.fields::<Step>(hash)?),
            Kind::Cause => {
                let mut step = json!(self.index().step(Id::new(hash))?.unwrap_or(Step::blank(Id::new(hash))));
                step["cause"] = self.fields::<Cause>(hash)?;
                ("step", step)
            }
        };
        Ok(wire::Object { id: hash.to_string(), kind: kind.into(), content, masked })
    }

    fn fields<T: Object>(&self, hash: Hash) -> Result<Value> {
        Ok(json!(self.objects().get(Id::<T>::new(hash))?))
    }
}
