//! Many writers under the process's budget. That budget is global, so this is a program of its own.

use std::sync::Arc;

use gyre::column::{Data, Struct};
use gyre::write::{WriteOptions, Writer};
use gyre::{Bytes, Column, DType, Field, File, Memory, OpenOptions, PType};

#[test]
fn open_writers_flush_early_to_share_the_budget_of_the_process() {
    const WRITERS: usize = 40;
    const COLUMNS: usize = 20;
    const BATCH_ROWS: usize = 512;
    const BATCHES: usize = 10;
    const BUDGET: usize = 16 << 20;
    const { assert!(WRITERS * COLUMNS * BATCH_ROWS * BATCHES * 8 > BUDGET * 3 / 2) };

    let (memory, long) = (Memory::unlimited(), DType::primitive(PType::I64, false));
    let fields = (0..COLUMNS).map(|index| Field::new(index.to_string(), long.clone()));
    let dtype = DType::structure(fields, false);
    let batch = |index: usize| {
        let values: Vec<usize> = (index * BATCH_ROWS..(index + 1) * BATCH_ROWS).collect();
        let mut columns: Vec<_> = (0..COLUMNS).map(|_| Column::new(&long, &memory)).collect();
        columns
            .iter_mut()
            .for_each(|column| column.fixed_mut().unwrap().values.extend(&values).unwrap());
        Column::from_data(dtype.clone(), Data::Struct(Struct::whole(columns)), &memory)
    };

    Memory::set_process_limit(BUDGET);
    let start = |_| (Writer::new(&dtype, &WriteOptions::default()).unwrap(), Vec::new());
    let mut writers: Vec<_> = (0..WRITERS).map(start).collect();
    for batch in (0..BATCHES).map(batch) {
        for (writer, bytes) in &mut writers {
            writer.write(&batch).unwrap();
            writer.drain_to(bytes).unwrap();
        }
    }
    for (mut writer, mut bytes) in writers {
        writer.finish().unwrap();
        writer.drain_to(&mut bytes).unwrap();
        let file =
            File::open(Arc::new(Bytes::from(bytes)), "fanout", &OpenOptions::default()).unwrap();
        let rows = file.read_node(file.layout(), 0..BATCHES * BATCH_ROWS).unwrap();
        let last = rows.structure().fields[COLUMNS - 1].fixed().values.typed::<usize>();
        assert!(last.iter().copied().eq(0..BATCHES * BATCH_ROWS));
    }
    memory.trim();
    assert_eq!(Memory::process_used(), 0);
}
