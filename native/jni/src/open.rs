//! Opening a file from a path, from bytes, or from ranges that Java reads.

use std::ops::Range;
use std::sync::Arc;

use gyre::{
    DType, ErrorKind, File, Kind, Meaning, Memory, OpenOptions, Opener, Opening, ReadPolicy,
};
use jni::Env;
use jni::objects::JByteArray;

use crate::arrays::file_bytes;
use crate::guard::{Result, entry_points};
use crate::handles::{self, Exclusive};
use crate::request::Request;

/// What `OpenOptions.encode` says.
struct Settings {
    name: String,
    options: OpenOptions,
    /// The only unknown extension types that the file may use, where the core allows them all.
    registered: Option<Vec<String>>,
}

pub struct OpenerState {
    pub opener: Opener,
    pub wanted: Vec<Range<u64>>,
    settings: Settings,
}

impl Settings {
    /// `policy` is the one whose sizes the caller may override.
    fn read(env: &Env, message: &JByteArray, policy: ReadPolicy) -> Result<Self> {
        let message = env.convert_byte_array(message)?;
        let mut request = Request::new(&message);
        let (name, mut options) = (request.text()?.to_owned(), OpenOptions::default());
        let allow_unknown = request.flag()?;
        options.verify_checksums = request.flag()?;
        options.memory_map = request.flag()?;
        let max_gap = request.count()? as u64;
        let exact = ReadPolicy { cheap_gap: max_gap, max_gap, ..policy };
        options.read_policy =
            request.setting()?.map(|max| ReadPolicy { max_request: max as u64, ..exact });
        let ids = request.list(|request| request.text().map(String::from))?;
        options.allow_unknown = allow_unknown || !ids.is_empty();
        options.dtype = request.optional(Request::dtype)?;
        let registered = (options.allow_unknown != allow_unknown).then_some(ids);
        Ok(Self { name, options, registered })
    }

    fn accept(&self, file: File) -> Result<i64> {
        if let Some(id) = self.registered.as_ref().and_then(|ids| unregistered(file.dtype(), ids)) {
            let message = format!("{}: the extension type {id:?} is not registered", self.name);
            return Err(gyre::Error::new(ErrorKind::Unsupported, message).into());
        }
        Ok(handles::insert(file))
    }
}

fn unregistered(dtype: &DType, ids: &[String]) -> Option<Arc<str>> {
    match dtype.kind() {
        Kind::Extension(extension) => {
            let unknown = matches!(extension.meaning(), Ok(Meaning::Unknown));
            let refused = unknown && !ids.iter().any(|id| **id == *extension.id);
            refused.then(|| extension.id.clone()).or_else(|| unregistered(&extension.storage, ids))
        }
        Kind::Struct(fields) | Kind::Union { variants: fields, .. } => {
            fields.iter().find_map(|field| unregistered(&field.dtype, ids))
        }
        _ => unregistered(&dtype.element()?, ids),
    }
}

entry_points!(
    fn openPath(env: Env, options: JByteArray<'local>) -> i64 {
        let settings = Settings::read(env, &options, ReadPolicy::DISK)?;
        settings.accept(File::open_path(&settings.name, &settings.options)?)
    }

    fn openBytes(env: Env, options: JByteArray<'local>, content: JByteArray<'local>) -> i64 {
        let settings = Settings::read(env, &options, ReadPolicy::MEMORY)?;
        let content = file_bytes(env, &content, 0..content.len(env)?, &Memory::unlimited())?;
        settings.accept(File::open(Arc::new(content), &settings.name, &settings.options)?)
    }

    fn openingBytes(_env: Env, file: i64) -> i64 {
        Ok(handles::get::<File>(file)?.opening_bytes() as i64)
    }

    fn beginOpening(
        env: Env,
        options: JByteArray<'local>,
        length: i64,
        concurrent: bool,
        largest_request: i64,
        block_size: i32,
    ) -> i64 {
        let mut policy = if concurrent { ReadPolicy::REMOTE } else { ReadPolicy::DISK };
        policy.max_request = policy.max_request.min(largest_request as u64);
        policy.cheap_gap = policy.cheap_gap.max(block_size.max(0) as u64);
        let mut settings = Settings::read(env, &options, policy)?;
        settings.options.read_policy.get_or_insert(policy);
        let opener = Opener::new(length as u64, &settings.name, &settings.options);
        Ok(handles::insert(Exclusive::new(OpenerState { opener, wanted: Vec::new(), settings })))
    }

    fn finishOpen(_env: Env, opener: i64) -> i64 {
        handles::get::<Exclusive<OpenerState>>(opener)?.with(|state| match state.opener.poll()? {
            Opening::Ready(file) => state.settings.accept(file),
            Opening::Need(ranges) => {
                state.wanted = ranges;
                Ok(0)
            }
        })
    }
);
