//! Tests that run the command.

#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../../core/tests/common/mod.rs"]
mod common;

mod convert;
mod csv;
mod damage;
mod folder;
mod json;
mod look;
mod many_files;
mod other_writers;
