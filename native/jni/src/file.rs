//! What an open file's footer says.

use gyre::layout::LayoutNode;
use gyre::{ErrorKind, File};
use jni::objects::{JByteArray, JLongArray};

use crate::arrays::longs;
use crate::guard::{Result, entry_points};
use crate::handles;
use crate::reply::Reply;

fn write_layout(reply: &mut Reply, name: &str, node: &LayoutNode) -> Result<()> {
    let bytes = node.byte_ranges()?.iter().map(|range| range.end - range.start).sum();
    // A layout that is not known shows as a leaf, so that the rest of the tree can be seen.
    let children = match node.children() {
        Err(error) if error.kind() == ErrorKind::Unsupported => Vec::new(),
        children => children?,
    };
    reply.bytes(name).bytes(&*node.id()?).number(node.rows() as u64).number(bytes);
    reply.number(children.len() as u64);
    children.iter().try_for_each(|(name, child)| write_layout(reply, name, child))
}

fn write_statistics(reply: &mut Reply, file: &File) -> Result<()> {
    let root = file.dtype();
    let dtypes = root
        .fields()
        .map_or(vec![root], |fields| fields.iter().map(|field| &field.dtype).collect());
    reply.number(dtypes.len() as u64);
    for (position, dtype) in dtypes.into_iter().enumerate() {
        reply.statistics(&file.statistics(position)?, dtype);
    }
    Ok(())
}

entry_points!(
    fn rowCount(_env: Env, file: i64) -> i64 {
        Ok(handles::get::<File>(file)?.row_count() as i64)
    }

    fn fileSize(_env: Env, file: i64) -> i64 {
        Ok(handles::get::<File>(file)?.size() as i64)
    }

    fn hasChecksums(_env: Env, file: i64) -> bool {
        Ok(handles::get::<File>(file)?.gyre_version().is_some())
    }

    fn schema(env: Env, file: i64) -> JByteArray<'local> {
        Reply::default().dtype(handles::get::<File>(file)?.dtype()).send(env)
    }

    fn statistics(env: Env, file: i64) -> JByteArray<'local> {
        let mut reply = Reply::default();
        write_statistics(&mut reply, &*handles::get(file)?)?;
        reply.send(env)
    }

    fn layout(env: Env, file: i64) -> JByteArray<'local> {
        let mut reply = Reply::default();
        write_layout(&mut reply, "", handles::get::<File>(file)?.layout())?;
        reply.send(env)
    }

    fn metadata(env: Env, file: i64) -> JByteArray<'local> {
        let file = handles::get::<File>(file)?;
        Reply::default()
            .list(file.metadata(), |reply, (key, value)| reply.bytes(key).bytes(value))
            .send(env)
    }

    fn splits(env: Env, file: i64, target_bytes: i64) -> JLongArray<'local> {
        let splits = handles::get::<File>(file)?.splits(target_bytes as u64);
        longs(env, &splits.iter().flat_map(|rows| [rows.start, rows.end]).collect::<Vec<_>>())
    }

    fn rowAtOffset(_env: Env, file: i64, offset: i64) -> i64 {
        Ok(handles::get::<File>(file)?.row_at_offset(offset as u64) as i64)
    }
);
