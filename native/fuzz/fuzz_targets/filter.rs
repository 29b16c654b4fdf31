//! Any bytes as the filter and the projection that Java sends, run on a fixture.

#![no_main]

#[allow(dead_code, reason = "the JNI library uses the rest")]
#[path = "../../jni/src/request.rs"]
mod request;

/// What `request` needs of the JNI library, without a JVM.
mod guard {
    pub type Result<T> = std::result::Result<T, Failure>;

    pub enum Failure {
        Internal(#[allow(dead_code, reason = "only Java reads it")] String),
        Argument,
    }

    impl Failure {
        pub fn argument(_: impl Into<String>) -> Self {
            Self::Argument
        }
    }

    impl From<gyre::Error> for Failure {
        fn from(_: gyre::Error) -> Self {
            Self::Argument
        }
    }
}

/// No object has been made here, so every handle is stale.
mod handles {
    use crate::guard::{Failure, Result};

    pub fn get<T>(_: i64) -> Result<std::sync::Arc<T>> {
        Err(Failure::Argument)
    }
}

use gyre::{ErrorKind, FloatRules, ScanOptions};
use gyre_fuzz::{fixtures, limit_memory};

libfuzzer_sys::fuzz_target!(init: limit_memory(), |input: &[u8]| {
    let Some((fixture, message)) = fixtures::chosen(input) else { return };
    let (mut request, mut options) = (request::Request::new(message), ScanOptions::default());
    let (Ok(filter), Ok(projection)) = (request.filter(), request.projection()) else { return };
    (options.filter, options.projection, options.rows) = (Some(filter), projection, 0..300);
    if message.len() % 2 == 0 {
        options.float_rules = FloatRules::Sql;
    }
    match fixture.file.scan(&options) {
        // The file is sound, so a filter that binds must run.
        Ok(mut scan) => while scan.next_batch().unwrap().is_some() {},
        Err(error) => {
            assert!(matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::Unsupported));
        }
    }
});
