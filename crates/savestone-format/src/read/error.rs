//! The error type that serde sees during deserialization.
//!
//! It is zero-sized, and the actual [`Error`] is in a thread-local. An error that contained a pointer would
//! overlap the value in every `Result`. The compiler then copies small values through memory in parts, which
//! defeats the processor's store-to-load forwarding.
//!
//! Only the latest error of each thread is kept, so an error must be converted on the thread that created it,
//! before another one is created.

use std::cell::RefCell;
use std::fmt::{self, Display};

use crate::error::Error;
use crate::malformed::MalformedError;
use crate::path::Step;

pub(super) type Result<T> = std::result::Result<T, DeserializeError>;

thread_local! {
    static LATEST_ERROR: RefCell<Option<Error>> = const { RefCell::new(None) };
}

/// Indicates that an error is stored in `LATEST_ERROR`.
#[derive(Debug)]
pub(super) struct DeserializeError;

impl DeserializeError {
    /// Creates an `ErrorKind::Mismatch` error.
    #[cold]
    pub fn from_message(message: impl Display) -> Self {
        Error::from_message(message).into()
    }

    /// Prepends the field `name` to the path.
    #[cold]
    #[inline(never)]
    pub fn in_field(self, name: &str) -> Self {
        self.prepend_step(Step::Field(name.to_owned()))
    }

    /// Prepends the element `index` to the path.
    #[cold]
    #[inline(never)]
    pub fn in_element(self, index: usize) -> Self {
        self.prepend_step(Step::Index(index))
    }

    pub fn prepend_step(self, step: Step) -> Self {
        self.into_error().prepend_step(step).into()
    }

    pub fn into_error(self) -> Error {
        LATEST_ERROR
            .take()
            .unwrap_or_else(|| Error::from_message("a `Deserialize` implementation failed on another thread"))
    }
}

/// Returns the error for a column that was read past its end, or not to its end.
#[cold]
#[inline(never)]
pub(super) fn make_read_count_error() -> DeserializeError {
    DeserializeError::from_message(
        "a `Deserialize` implementation did not read each stored value exactly once",
    )
}

/// Returns the error for a visitor that read only `read_count` of `stored_count` elements.
#[cold]
pub(super) fn make_length_error(stored_count: usize, read_count: usize) -> DeserializeError {
    DeserializeError::from_message(format_args!(
        "{stored_count} stored elements do not fit a type that takes {read_count}"
    ))
}

impl From<Error> for DeserializeError {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        LATEST_ERROR.set(Some(error));
        Self
    }
}

impl From<MalformedError> for DeserializeError {
    #[cold]
    #[inline(never)]
    fn from(cause: MalformedError) -> Self {
        Error::from(cause).into()
    }
}

impl Display for DeserializeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        LATEST_ERROR.with_borrow(|latest| match latest {
            Some(error) => error.fmt(f),
            None => Ok(()),
        })
    }
}

impl std::error::Error for DeserializeError {}

impl serde::de::Error for DeserializeError {
    fn custom<T: Display>(message: T) -> Self {
        Self::from_message(message)
    }
}
