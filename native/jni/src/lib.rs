//! The native half of `dev.gyre`: the methods of `dev.gyre.Native`.
//!
//! Nothing here starts a thread, keeps a Java reference beyond a call, or hands Java an address
//! other than through the Arrow C Data Interface.

mod arrays;
mod guard;
mod handles;
mod heap;
mod read_schema;
mod reply;
mod request;
mod transfer;

mod file;
mod keys;
mod open;
mod ranges;
mod scan;
mod write;

mod aggregate;
mod arrow;
mod dataset;

use gyre::Memory;
use jni::objects::JString;

guard::entry_points!(
    fn version(env: Env) -> JString<'local> {
        Ok(env.new_string(concat!("gyre-jni ", env!("CARGO_PKG_VERSION")))?)
    }

    fn close(_env: Env, handle: i64) -> () {
        handles::close(handle);
        heap::shrink_after_a_fall();
        Ok(())
    }

    fn liveHandles(_env: Env) -> i64 {
        Ok(handles::live() as i64)
    }

    fn nativeBytes(_env: Env) -> i64 {
        Ok(Memory::process_used() as i64)
    }

    fn memoryBudget(_env: Env) -> i64 {
        Ok(Memory::process_limit().try_into().unwrap_or(i64::MAX))
    }

    fn memoryTarget(_env: Env) -> i64 {
        Ok(Memory::process_target().try_into().unwrap_or(i64::MAX))
    }

    fn setMemoryTarget(_env: Env, bytes: i64) -> () {
        Memory::set_process_target(bytes as usize);
        Ok(())
    }

    fn memoryExcess(_env: Env) -> i64 {
        Ok(Memory::process_excess() as i64)
    }

    fn setMemoryBudget(_env: Env, bytes: i64) -> () {
        Memory::set_process_limit(bytes as usize);
        Ok(())
    }
);
