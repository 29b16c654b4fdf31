//! The one guard around every entry point: errors and panics become typed Java exceptions.

use std::any::Any;
use std::error::Error as _;
use std::io;

use gyre::ErrorKind;
use jni::errors::JniError;
use jni::strings::{JNIStr, JNIString};
use jni::{Env, EnvUnowned, Outcome, jni_str};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug)]
pub enum Failure {
    Core(gyre::Error),
    Closed(&'static str),
    Internal(String),
    Jni(jni::errors::Error),
}

impl Failure {
    pub fn argument(message: impl Into<String>) -> Self {
        gyre::Error::new(ErrorKind::InvalidArgument, message).into()
    }

    fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Self::Internal(format!("the native library panicked: {}", text.unwrap_or("no message")))
    }

    /// The class and the message of the exception.
    fn exception(&self) -> (&'static JNIStr, String) {
        let internal = jni_str!("dev/gyre/InternalException");
        match self {
            Self::Core(error) => (core_class(error).unwrap_or(internal), error.to_string()),
            Self::Closed(message) => (jni_str!("dev/gyre/ClosedException"), (*message).into()),
            Self::Internal(message) => (internal, message.clone()),
            Self::Jni(jni::errors::Error::JniCall(JniError::NoMemory)) => {
                (jni_str!("java/lang/OutOfMemoryError"), "no Java heap space for a batch".into())
            }
            Self::Jni(error) => (internal, error.to_string()),
        }
    }

    fn throw(&self, env: &mut Env) -> jni::errors::Result<()> {
        let (class, message) = self.exception();
        // FindClass asks the loader of the calling class, so each loader gets its own exceptions.
        let class = env.find_class(class)?;
        env.throw_new(class, JNIString::new(message))
    }
}

fn core_class(error: &gyre::Error) -> Option<&'static JNIStr> {
    let io_kind = || error.source()?.downcast_ref::<io::Error>().map(io::Error::kind);
    Some(match error.kind() {
        ErrorKind::Corrupt => jni_str!("dev/gyre/CorruptFileException"),
        ErrorKind::Unsupported => jni_str!("dev/gyre/UnsupportedFeatureException"),
        ErrorKind::InvalidArgument => jni_str!("java/lang/IllegalArgumentException"),
        ErrorKind::OverBudget | ErrorKind::TooLarge => jni_str!("dev/gyre/MemoryBudgetException"),
        ErrorKind::Arithmetic => jni_str!("java/lang/ArithmeticException"),
        ErrorKind::Cancelled => jni_str!("dev/gyre/ClosedException"),
        ErrorKind::Io if io_kind() == Some(io::ErrorKind::NotFound) => {
            jni_str!("java/io/FileNotFoundException")
        }
        ErrorKind::Io => jni_str!("java/io/IOException"),
        _ => return None,
    })
}

impl From<gyre::Error> for Failure {
    fn from(error: gyre::Error) -> Self {
        Self::Core(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jni(error)
    }
}

/// Runs `body`. If it fails or panics, throws and returns a value that Java never sees.
pub fn guard<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    let failure = match env.with_env(body).into_outcome() {
        Outcome::Ok(value) => return value,
        Outcome::Err(failure) => failure,
        Outcome::Panic(payload) => Failure::from_panic(&*payload),
    };
    // The outcome is always an error, since `jni` reports a pending exception as one. An exception
    // that was pending already is left as it is.
    drop(
        env.with_env(|env| if env.exception_check() { Ok(()) } else { failure.throw(env) })
            .into_outcome(),
    );
    T::default()
}

/// Defines native methods of `dev.gyre.Native`, each behind the guard. Invoke it with parentheses,
/// so that rustfmt looks inside.
macro_rules! entry_points {
    ($(
        fn $name:ident($env:ident: Env $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty
        $body:block
    )*) => {$(
        #[allow(unsafe_code, non_snake_case, reason = "the JVM finds a method by its symbol")]
        #[unsafe(export_name = concat!("Java_dev_gyre_Native_", stringify!($name)))]
        extern "system" fn $name<'local>(
            env: jni::EnvUnowned<'local>,
            _class: jni::objects::JClass<'local>,
            $($argument: $type),*
        ) -> $result {
            $crate::guard::guard(env, |$env| $body)
        }
    )*};
}

pub(crate) use entry_points;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_exception_with_its_message() {
        let payload = std::panic::catch_unwind(|| panic!("row {}", String::from("7"))).unwrap_err();
        let (class, message) = Failure::from_panic(&*payload).exception();
        assert_eq!(class.to_str(), "dev/gyre/InternalException");
        assert!(message.ends_with("row 7"), "{message}");
    }
}
