//! Datasets. A cursor is a scan to Java, with two more steps, and so is each of its tasks.

use gyre::dataset::{Cursor, Dataset, DatasetFile, OpenFile, Reads, SampleOptions, Shuffle};
use gyre::{DType, File, ReadField};
use jni::objects::{JByteArray, JLongArray};

use crate::arrays::longs;
use crate::guard::{Result, entry_points};
use crate::handles;
use crate::reply::Reply;
use crate::request::{Request, malformed};
use crate::scan::{Batches, ScanState};

fn dataset_file(request: &mut Request) -> Result<DatasetFile> {
    let (rows, bytes) = (request.count()? as u64, request.count()? as u64);
    Ok(DatasetFile { rows, bytes, deleted: request.row_set()? })
}

/// Reads what `SampleOptions.encode` says.
fn sample_options(request: &mut Request) -> Result<SampleOptions> {
    let mut options = SampleOptions::default();
    let SampleOptions { seed, epoch, shard, shards, position, .. } = &mut options;
    for number in [seed, epoch, shard, shards, position] {
        *number = request.signed()? as u64;
    }
    options.shuffle = request.one_of(&[Shuffle::Rows, Shuffle::Blocks, Shuffle::None])?;
    options.block_rows = request.setting()?.map(|rows| rows as u64);
    for count in [&mut options.window_blocks, &mut options.batch_rows] {
        *count = request.setting()?.unwrap_or(*count);
    }
    options.filter = request.filter_unless_true()?;
    Ok(options)
}

fn begin(cursor: Cursor) -> i64 {
    ScanState::of_dataset(Batches::Dataset(cursor.into()))
}

entry_points!(
    fn createDataset(env: Env, description: JByteArray<'local>) -> i64 {
        let description = env.convert_byte_array(description)?;
        let mut request = Request::new(&description);
        let columns = request.read_schema()?.fields;
        let dtype = DType::structure(columns.iter().map(ReadField::field), false);
        let files = request.list(dataset_file)?;
        let open_files = request.setting()?.unwrap_or(gyre::dataset::OPEN_FILES);
        Ok(handles::insert(Dataset::new(dtype, files, open_files)?))
    }

    fn describeDataset(env: Env, dataset: i64) -> JByteArray<'local> {
        let dataset = handles::get::<Dataset>(dataset)?;
        Reply::default().dtype(dataset.dtype()).number(dataset.row_count()).send(env)
    }

    fn admit(env: Env, dataset: i64, number: i32, file: i64, schema: JByteArray<'local>) -> i32 {
        let schema = Request::new(&env.convert_byte_array(schema)?).read_schema()?.into();
        let open = OpenFile { file: File::clone(&*handles::get(file)?), schema };
        let dropped = handles::get::<Dataset>(dataset)?.admit(number as usize, open)?;
        Ok(dropped.map_or(-1, |number| number as i32))
    }

    fn beginDatasetTake(env: Env, dataset: i64, indices: JLongArray<'local>) -> i64 {
        let mut wanted = vec![0; indices.len(env)?];
        indices.get_region(env, 0, &mut wanted)?;
        let cursor = handles::get::<Dataset>(dataset)?.take(bytemuck::cast_slice(&wanted))?;
        Ok(begin(cursor))
    }

    fn beginSample(env: Env, dataset: i64, options: JByteArray<'local>) -> i64 {
        let options = sample_options(&mut Request::new(&env.convert_byte_array(options)?))?;
        Ok(begin(handles::get::<Dataset>(dataset)?.sample(&options)?))
    }

    fn beginSearch(env: Env, dataset: i64, search: JByteArray<'local>) -> i64 {
        let search = env.convert_byte_array(search)?;
        let mut request = Request::new(&search);
        let (nearest, filter) = (request.nearest()?, request.filter_unless_true()?);
        Ok(begin(handles::get::<Dataset>(dataset)?.nearest(&nearest, filter)?))
    }

    fn startedReads(_env: Env, cursor: i64) -> i64 {
        let reads = ScanState::with(cursor, |state| state.started.take().ok_or_else(malformed))?;
        Ok(handles::insert(reads))
    }

    fn filesOfTasks(env: Env, reads: i64) -> JLongArray<'local> {
        let reads = handles::get::<Reads>(reads)?;
        longs(env, &reads.files().map(|file| file as u64).collect::<Vec<_>>())
    }

    fn beginTask(_env: Env, reads: i64, task: i32) -> i64 {
        let scan = handles::get::<Reads>(reads)?.scan(task as usize)?.ok_or_else(malformed)?;
        Ok(ScanState::of_dataset(Batches::File(scan.into())))
    }

    fn cursorState(env: Env, cursor: i64) -> JLongArray<'local> {
        ScanState::with(cursor, |state| {
            let Batches::Dataset(cursor) = &state.batches else { return Err(malformed()) };
            let scores = cursor.scores().iter().map(|score| score.to_bits().into());
            let rest = cursor.indices().iter().copied().chain(scores);
            let head = [cursor.position(), cursor.indices().len() as u64];
            longs(env, &head.into_iter().chain(rest).collect::<Vec<_>>())
        })
    }
);
