//! Writers and scans under the process's budget. That budget is global, so this is a program of its own.

use std::sync::Arc;

use gyre::column::{Data, Struct};
use gyre::write::{WriteOptions, Writer};
use gyre::{Buffer, Bytes, Column, DType, ErrorKind, Field, File, Memory, OpenOptions, PType};

/// The tests take turns at the process's budget.
static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

#[test]
fn the_idle_blocks_of_one_budget_give_way_to_another() {
    const MIB: usize = 1 << 20;
    let _turn = TURN.lock();
    Memory::set_process_limit(16 * MIB);
    let (idle, busy) = (Memory::unlimited(), Memory::unlimited());
    Buffer::new(&idle).grow::<u8>(8 * MIB).unwrap();
    assert_eq!(idle.used(), 8 * MIB, "the dropped block is kept");
    let _held = busy.reserve(15 * MIB).unwrap();
    assert_eq!(idle.used(), 0);
    assert_eq!(busy.reserve(2 * MIB).unwrap_err().kind(), ErrorKind::OverBudget);
}

#[test]
fn open_writers_flush_early_to_share_the_budget_of_the_process() {
    const WRITERS: usize = 40;
    const COLUMNS: usize = 20;
    const BATCH_ROWS: usize = 512;
    const BATCHES: usize = 10;
    const BUDGET: usize = 16 << 20;
    const { assert!(WRITERS * COLUMNS * BATCH_ROWS * BATCHES * 8 > BUDGET * 3 / 2) };

    let _turn = TURN.lock();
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
