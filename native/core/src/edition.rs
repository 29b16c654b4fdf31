//! Editions: the named sets of ids that a writer may use. Files do not record them.

use std::fmt;

use crate::error::{Error, Result, ensure, error};

/// What an id names. Each kind has ids of its own: `vortex.dict` is an encoding and a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdKind {
    /// An array encoding.
    Encoding,
    /// A layout.
    Layout,
    /// An extension type.
    Extension,
}

impl fmt::Display for IdKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["encoding", "layout", "extension type"][*self as usize])
    }
}

/// A named set of ids, which includes the earlier editions of its family.
#[derive(Debug, PartialEq, Eq)]
pub struct Edition {
    name: &'static str,
    /// The `N` of release 0.N of the reference, the first to read all of it. Drafts promise none.
    first_reader: Option<u32>,
    /// The ids that it adds, separated by spaces, for each [`IdKind`].
    adds: [&'static str; 3],
}

const fn core(name: &'static str, first_reader: u32, adds: [&'static str; 3]) -> Edition {
    Edition { name, first_reader: Some(first_reader), adds }
}

const fn draft(name: &'static str, encodings: &'static str, extensions: &'static str) -> Edition {
    Edition { name, first_reader: None, adds: [encodings, "", extensions] }
}

/// Within a family, oldest first.
static EDITIONS: [Edition; 13] = [
    core(
        "core2025.05.0",
        36,
        [
            "fastlanes.bitpacked fastlanes.for vortex.alp vortex.alprd vortex.bool vortex.bytebool \
             vortex.chunked vortex.constant vortex.datetimeparts vortex.decimal \
             vortex.decimal_byte_parts vortex.dict vortex.ext vortex.fsst vortex.list vortex.null \
             vortex.primitive vortex.runend vortex.sparse vortex.struct vortex.varbin \
             vortex.varbinview vortex.zigzag",
            "vortex.chunked vortex.dict vortex.flat vortex.stats vortex.struct",
            "vortex.date vortex.time vortex.timestamp",
        ],
    ),
    core("core2025.06.0", 42, ["vortex.pco vortex.sequence vortex.zstd", "", ""]),
    core(
        "core2025.10.0",
        54,
        ["fastlanes.rle vortex.fixed_size_list vortex.listview vortex.masked", "", ""],
    ),
    core("core2026.08.0", 84, ["", "vortex.zoned", ""]),
    core("core2026.08.1", 84, ["vortex.onpair", "", ""]),
    core("core2026.08.2", 85, ["vortex.map", "", ""]),
    core("core2026.08.3", 85, ["vortex.parquet.variant vortex.variant", "", "vortex.uuid"]),
    draft("zstd2026.02.0", "vortex.zstd_buffers", ""),
    draft("json2026.08.0", "", "vortex.json"),
    draft(
        "spatial2026.08.0",
        "",
        "vortex.st.box vortex.st.linestring vortex.st.multilinestring vortex.st.multipoint \
         vortex.st.multipolygon vortex.st.point vortex.st.polygon vortex.st.wkb",
    ),
    draft("preview2026.08.0", "fastlanes.delta", ""),
    draft("preview2026.11.0", "vortex.decimal_byte_parts.v2 vortex.widen", ""),
    draft(
        "unstable2026.10.0",
        "vortex.fixed_size_binary vortex.patched.bool vortex.patched.float vortex.patched.integer",
        "vortex.duration vortex.enum",
    ),
];

const DEFAULT_CORE: &str = "core2026.08.3";
const DEFAULT_DRAFT: &str = "json2026.08.0";

impl Edition {
    /// The edition that brought in an id, if one did.
    pub fn introducing(kind: IdKind, id: &str) -> Option<&'static Self> {
        EDITIONS
            .iter()
            .find(|edition| edition.adds[kind as usize].split_whitespace().any(|own| own == id))
    }

    /// The name, such as `core2026.08.3`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The oldest release of the reference that reads it, such as `0.85`. A draft promises none.
    pub fn minimum_reader(&self) -> Option<String> {
        self.first_reader.map(|release| format!("0.{release}"))
    }

    fn family(&self) -> &str {
        self.name.trim_end_matches(|c: char| !c.is_ascii_alphabetic())
    }

    /// Names within a family sort by date.
    fn includes(&self, other: &Self) -> bool {
        self.family() == other.family() && self.name >= other.name
    }
}

/// The editions that a file keeps to: one of the core family and any drafts, or no limit at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Editions(Option<Vec<&'static Edition>>);

impl Default for Editions {
    /// `core2026.08.3` and `json2026.08.0`, as in the reference's wheels.
    fn default() -> Self {
        Self::named([DEFAULT_CORE, DEFAULT_DRAFT]).expect("the default editions are in the table")
    }
}

impl Editions {
    /// No limit: every id is allowed, a program's own included.
    pub const NONE: Self = Self(None);

    /// The editions with these names. Drafts named without a core edition add to the default, and
    /// the one name `none` gives [`Self::NONE`].
    pub fn named(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let names: Vec<_> = names.into_iter().collect();
        let mut names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        if names.contains(&"none") {
            let alone = names.iter().all(|&name| name == "none");
            ensure!(alone, InvalidArgument, "the edition \"none\" cannot be combined with others");
            return Ok(Self::NONE);
        }
        if !names.iter().any(|name| name.starts_with("core")) {
            names.extend([DEFAULT_CORE, DEFAULT_DRAFT]);
        }
        let find = |name: &str| {
            EDITIONS.iter().find(|edition| edition.name == name).ok_or_else(|| {
                let known = EDITIONS.iter().map(Edition::name).collect::<Vec<_>>().join(", ");
                error!(InvalidArgument, "unknown edition {name:?}; use none or one of {known}")
            })
        };
        Ok(Self::covering(&names.into_iter().map(find).collect::<Result<Vec<_>>>()?))
    }

    /// The oldest editions that hold all of `ids`, or [`Self::NONE`] if one is in no edition.
    pub fn oldest_holding<'a>(ids: impl IntoIterator<Item = (IdKind, &'a str)>) -> Self {
        let needed = ids.into_iter().map(|(kind, id)| Edition::introducing(kind, id));
        let needed: Option<Vec<_>> = needed.chain([EDITIONS.first()]).collect();
        needed.map_or(Self::NONE, |needed| Self::covering(&needed))
    }

    /// The newest of `editions` in each family.
    fn covering(editions: &[&Edition]) -> Self {
        let is_newest = |edition: &&Edition| {
            editions.contains(edition)
                && !editions.iter().any(|other| other != edition && other.includes(edition))
        };
        Self(Some(EDITIONS.iter().filter(is_newest).collect()))
    }

    /// The editions, core first. There are none if there is no limit.
    pub fn as_slice(&self) -> &[&'static Edition] {
        self.0.as_deref().unwrap_or_default()
    }

    /// Whether a file may use an id.
    pub fn allows(&self, kind: IdKind, id: &str) -> bool {
        self.0.as_ref().is_none_or(|editions| {
            Edition::introducing(kind, id)
                .is_some_and(|needed| editions.iter().any(|edition| edition.includes(needed)))
        })
    }

    /// Refuses an id that a file may not use, and says which edition has it.
    pub(crate) fn require(&self, kind: IdKind, id: &str) -> Result<()> {
        if self.allows(kind, id) {
            return Ok(());
        }
        let remedy = match Edition::introducing(kind, id) {
            Some(edition) => format!("it needs the edition {}", edition.name),
            None => "it is in no edition, so it needs the edition \"none\"".to_owned(),
        };
        Err(error!(InvalidArgument, "the {kind} {id:?} is not in {self}: {remedy}"))
    }

    /// The `N` of the oldest release 0.N of the reference that must read the file. An edition limits
    /// only ids, so the shapes that came after that release have to be avoided as well.
    pub(crate) fn oldest_reader(&self) -> u32 {
        self.as_slice().iter().find_map(|edition| edition.first_reader).unwrap_or(u32::MAX)
    }
}

impl fmt::Display for Editions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.as_slice().iter().map(|edition| edition.name).collect();
        if names.is_empty() { f.write_str("none") } else { f.write_str(&names.join(" + ")) }
    }
}

/// The error for an id that cannot be read.
pub(crate) fn unknown(kind: IdKind, id: &str) -> Error {
    match Edition::introducing(kind, id) {
        Some(edition) => error!(Unsupported, "unknown {kind} {id:?}, of edition {}", edition.name),
        None => error!(Unsupported, "unknown {kind} {id:?}, which is in no edition"),
    }
}

#[cfg(test)]
mod tests {
    use super::IdKind::{Encoding, Extension, Layout};
    use super::*;

    #[test]
    fn an_edition_includes_only_the_earlier_ones_of_its_family() {
        let editions = Editions::named(["core2025.06.0"]).unwrap();
        assert!(
            editions.allows(Encoding, "vortex.fsst") && editions.allows(Encoding, "vortex.pco")
        );
        assert!(
            editions.allows(Encoding, "vortex.list") && !editions.allows(Layout, "vortex.list")
        );
        assert!(!editions.allows(Layout, "vortex.zoned"));
        assert!(!editions.allows(Extension, "vortex.json"));
        assert_eq!(editions.oldest_reader(), 42);
    }

    #[test]
    fn drafts_add_to_the_default() {
        let editions = Editions::named(["zstd2026.02.0"]).unwrap();
        assert_eq!(editions.to_string(), "core2026.08.3 + zstd2026.02.0 + json2026.08.0");
        assert!(Editions::named(["none"]).unwrap().allows(Encoding, "my.own"));
        assert!(Editions::named(["none", "core2025.05.0"]).is_err());
        assert!(Editions::named(["core2024"]).unwrap_err().to_string().contains("core2025.05.0"));
    }

    #[test]
    fn the_oldest_editions_hold_every_id() {
        let ids = [(Encoding, "vortex.pco"), (Layout, "vortex.zoned"), (Extension, "vortex.json")];
        assert_eq!(Editions::oldest_holding(ids).to_string(), "core2026.08.0 + json2026.08.0");
        assert_eq!(Editions::oldest_holding([]).to_string(), "core2025.05.0");
        assert_eq!(Editions::oldest_holding([(Encoding, "vortex.union")]), Editions::NONE);
    }

    #[test]
    fn an_unknown_id_is_named_with_its_edition() {
        let message = |kind, id| unknown(kind, id).to_string();
        assert!(message(Encoding, "vortex.widen").contains("preview2026.11.0"));
        assert!(message(Layout, "vortex.list").contains("in no edition"));
    }
}
