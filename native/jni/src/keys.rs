//! Key sets, which filters name by their handles.

use gyre::KeySet;
use jni::objects::{JByteArray, JLongArray};

use crate::guard::entry_points;
use crate::handles;
use crate::request::Request;

entry_points!(
    fn keysOfIntegers(env: Env, dtype: JByteArray<'local>, keys: JLongArray<'local>) -> i64 {
        let dtype = Request::new(&env.convert_byte_array(dtype)?).dtype()?;
        let mut values = vec![0; keys.len(env)?];
        keys.get_region(env, 0, &mut values)?;
        Ok(handles::insert(KeySet::of_integers(&dtype, &values)?))
    }

    fn keysOfBytes(env: Env, keys: JByteArray<'local>) -> i64 {
        let message = env.convert_byte_array(keys)?;
        Ok(handles::insert(KeySet::of_bytes(Request::new(&message).list(Request::bytes)?)?))
    }

    fn keysOfLiterals(env: Env, keys: JByteArray<'local>) -> i64 {
        let literals = Request::new(&env.convert_byte_array(keys)?).list(Request::literal)?;
        Ok(handles::insert(KeySet::of_literals(&literals)?))
    }
);
