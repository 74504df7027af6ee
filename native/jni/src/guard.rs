//! The wrapper around every entry point: errors and panics leave as Java exceptions.

use std::any::Any;

use jni::errors::{ErrorPolicy, JniError};
use jni::strings::{JNIStr, JNIString};
use jni::{Env, EnvUnowned, jni_str};
use warpfold::Error;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    Engine(Error),
    Jni(jni::errors::Error),
    /// A handle that was closed or never given out.
    DeadHandle(i64),
}

impl Failure {
    pub fn invalid(message: String) -> Self {
        Self::Engine(Error::InvalidArgument(message))
    }

    fn exception_class(&self) -> &'static JNIStr {
        match self {
            Self::Engine(error) => match error {
                Error::InvalidArgument(_) => jni_str!("java/lang/IllegalArgumentException"),
                Error::InvalidState(_) => jni_str!("java/lang/IllegalStateException"),
                Error::Unsupported(_) => jni_str!("dev/warpfold/CudfException"),
                Error::SizeOverflow(_) => jni_str!("dev/warpfold/CudfColumnSizeOverflowException"),
                Error::Arithmetic(_) => jni_str!("java/lang/ArithmeticException"),
                Error::OutOfMemory { .. } => jni_str!("dev/warpfold/OutOfMemoryException"),
                Error::Spill(_) => jni_str!("dev/warpfold/SpillException"),
                Error::File(_) => jni_str!("dev/warpfold/DataFileException"),
                Error::GpuUnavailable(_) | Error::Cuda(_) => jni_str!("dev/warpfold/CudaException"),
                Error::CudaFatal(_) => jni_str!("dev/warpfold/CudaFatalException"),
                Error::Cancelled => jni_str!("java/util/concurrent/CancellationException"),
                Error::Internal(_) => jni_str!("dev/warpfold/WarpfoldException"),
            },
            Self::Jni(jni::errors::Error::JniCall(JniError::NoMemory)) => {
                jni_str!("java/lang/OutOfMemoryError")
            }
            Self::Jni(_) => jni_str!("dev/warpfold/WarpfoldException"),
            Self::DeadHandle(_) => jni_str!("java/lang/IllegalStateException"),
        }
    }

    fn message(&self) -> String {
        match self {
            Self::Engine(error) => error.to_string(),
            Self::Jni(jni::errors::Error::JniCall(JniError::NoMemory)) => {
                "the Java heap has no room for the result".into()
            }
            Self::Jni(error) => format!("a call into the JVM failed: {error}"),
            Self::DeadHandle(handle) => {
                format!("the column with handle {handle:#x} is closed or never existed")
            }
        }
    }

    fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Self::Engine(Error::Internal(format!(
            "internal error in warpfold: {}",
            text.unwrap_or("a panic with no message")
        )))
    }

    fn throw(&self, env: &mut Env) -> jni::errors::Result<()> {
        if env.exception_check() {
            return Ok(());
        }
        // Unlike a lookup by name, `find_class` asks the class loader of the calling class.
        let class = env.find_class(self.exception_class())?;
        match env.throw_new(&class, JNIString::new(self.message())) {
            // This is how `throw_new` reports success.
            Err(jni::errors::Error::JavaException) => Ok(()),
            other => other,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jni(error)
    }
}

pub fn guarded<'l, T: Default>(
    mut env: EnvUnowned<'l>,
    body: impl FnOnce(&mut Env<'l>) -> Result<T>,
) -> T {
    env.with_env(body).resolve::<ThrowFailure>()
}

struct ThrowFailure;

impl<T: Default> ErrorPolicy<T, Failure> for ThrowFailure {
    type Captures<'l: 'call, 'call> = ();

    fn on_error<'l: 'call, 'call>(
        env: &mut Env<'l>,
        _: &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        if failure.throw(env).is_err() && !env.exception_check() {
            // Loading one of our classes can fail on a full heap. Returning with no exception
            // would pass the default value off as an answer.
            let _ = env.throw_new(jni_str!("java/lang/Error"), JNIString::new(failure.message()));
        }
        Ok(T::default())
    }

    fn on_panic<'l: 'call, 'call>(
        env: &mut Env<'l>,
        captures: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        Self::on_error(env, captures, Failure::from_panic(&*payload))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_warpfold_exception_with_its_message() {
        let payloads: [Box<dyn Any + Send>; 2] = [Box::new("row 7"), Box::new("row 7".to_owned())];
        for payload in payloads {
            let failure = Failure::from_panic(&*payload);
            assert_eq!(failure.exception_class().to_str(), "dev/warpfold/WarpfoldException");
            assert_eq!(failure.message(), "internal error in warpfold: row 7");
        }
    }
}
