//! Paths into a variant, such as `$.user["first.name"][0]`.

use super::Stored;
use crate::error::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step<'a> {
    Field(&'a str),
    Element(usize),
}

/// Reads `$`, followed by any number of `.name`, `["name"]` and `[index]`. Nothing is escaped.
pub(crate) fn parse_path(path: &str) -> Result<Vec<Step<'_>>> {
    fn step(rest: &str) -> Option<(Step<'_>, &str)> {
        if let Some(quoted) = rest.strip_prefix("[\"") {
            quoted.split_once("\"]").map(|(name, rest)| (Step::Field(name), rest))
        } else if let Some(bracketed) = rest.strip_prefix('[') {
            let (index, rest) = bracketed.split_once(']')?;
            Some((Step::Element(index.parse().ok()?), rest))
        } else {
            let dotted = rest.strip_prefix('.')?;
            let (name, rest) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
            (!name.is_empty()).then_some((Step::Field(name), rest))
        }
    }
    let malformed =
        || error!(InvalidArgument, "{path:?} is not a path into a variant, such as $.a[0]");
    let (mut steps, mut rest) = (Vec::new(), path.strip_prefix('$').ok_or_else(malformed)?);
    while !rest.is_empty() {
        let (next, after) = step(rest).ok_or_else(malformed)?;
        steps.push(next);
        rest = after;
    }
    Ok(steps)
}

impl Stored<'_> {
    /// The value that `steps` lead to, if there is one.
    pub(crate) fn follow(mut self, steps: &[Step]) -> Result<Option<Self>> {
        for step in steps {
            let next = match (*step, self.is_object()) {
                (Step::Field(name), true) => self.field(name.as_bytes())?,
                (Step::Element(index), false) => {
                    let elements = self.members()?.filter(|elements| index < elements.len);
                    elements.map(|elements| elements.value(index)).transpose()?
                }
                _ => None,
            };
            let Some(next) = next else { return Ok(None) };
            self = next;
        }
        Ok(Some(self))
    }
}
