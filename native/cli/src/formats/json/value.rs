//! JSON, one level at a time, so that numbers keep all their digits and keys their order.

use std::borrow::Cow;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    Text(Cow<'a, str>),
    List(Vec<&'a RawValue>),
    Object(Entries<'a>),
}

impl<'a> Value<'a> {
    /// `json` has no spaces around it. Only a list or an object is checked.
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        Ok(match json.as_bytes() {
            b"null" => Self::Null,
            b"true" | b"false" => Self::Bool(json == "true"),
            [b'{', ..] => Self::Object(serde_json::from_str(json)?),
            [b'[', ..] => Self::List(serde_json::from_str(json)?),
            [b'"', ..] => Self::Text(text(json)?),
            _ => Self::Number(json),
        })
    }
}

fn text(json: &str) -> serde_json::Result<Cow<'_, str>> {
    if json.contains('\\') {
        serde_json::from_str(json).map(Cow::Owned)
    } else {
        serde_json::from_str(json).map(Cow::Borrowed)
    }
}

/// An object's keys, with the JSON of their values.
#[derive(Default)]
pub struct Entries<'a>(pub Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.0.push((text(key.get()).map_err(serde::de::Error::custom)?, value.get()));
        }
        Ok(self)
    }
}
