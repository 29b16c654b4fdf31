//! A layout that lives outside the crate: one child whose rows repeat for as long as needed.

use std::sync::Arc;

use gyre::layout::{Layout, LayoutNode, LayoutParts, Rows, Segments};
use gyre::write::{Composer, WriteOptions};
use gyre::{
    Bytes, Column, DType, Editions, Error, ErrorKind, File, Kind, LayoutTree, Memory, OpenOptions,
    Projection, Result,
};

const ID: &str = "example.cycle";

struct Cycle {
    period: LayoutNode,
}

impl Cycle {
    fn parse(parts: &LayoutParts) -> Result<Box<dyn Layout>> {
        parts.expect_children(1)?;
        let period = parts.child(0, parts.dtype().clone(), None)?;
        if period.rows() == 0 {
            return Err(Error::new(ErrorKind::Corrupt, "there are no rows to repeat"));
        }
        Ok(Box::new(Self { period }))
    }

    fn whole_period(&self) -> Rows<'static> {
        Rows::Span(0, self.period.rows())
    }
}

/// Filters work through `read` until `test` and `prune` are overridden.
impl Layout for Cycle {
    fn children(&self) -> Vec<(String, &LayoutNode)> {
        vec![("period".to_owned(), &self.period)]
    }

    fn plan(&self, _: Rows, shape: &Column, segments: &mut Segments) -> Result<bool> {
        self.period.plan(self.whole_period(), shape, segments)
    }

    fn read(&self, rows: Rows, segments: &mut Segments, out: &mut Column) -> Result<()> {
        let mut period = out.empty_like();
        self.period.read(self.whole_period(), segments, &mut period)?;
        out.gather(&period, &rows.iter().map(|row| row % period.len()).collect::<Vec<_>>())
    }
}

fn main() -> Result<()> {
    let dtype = DType::required(Kind::Utf8);
    let mut seasons = Column::new(&dtype, &Memory::unlimited());
    for season in ["spring", "summer", "autumn", "winter"] {
        seasons.strings_mut()?.push(season.as_bytes())?;
    }

    let mut writing = WriteOptions::default();
    writing.editions = Editions::NONE;
    let mut bytes = Vec::new();
    let mut composer = Composer::new(&mut bytes, &dtype, &writing)?;
    let period = composer.write_column(&seasons)?;
    composer.finish(LayoutTree::new(ID, 1_000_000, vec![period]))?;
    let source = Arc::new(Bytes::from(bytes));

    let mut reading = OpenOptions::default();
    let refusal = File::open(source.clone(), "seasons", &reading)?
        .take(&[0], &Projection::All)?
        .poll()
        .unwrap_err();
    assert!(refusal.to_string().contains(ID), "{refusal}");

    reading.layouts.register(ID, Cycle::parse);
    let mut scan =
        File::open(source, "seasons", &reading)?.take(&[999_999, 1], &Projection::All)?;
    let batch = scan.next_batch()?.expect("a take gives one batch");
    assert!(batch.strings().iter().eq([b"winter", b"summer"]));
    Ok(())
}

#[test]
fn round_trips() {
    main().unwrap();
}
