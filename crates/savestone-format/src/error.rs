//! The error type of encoding and decoding: a cause, and the path of the value at which it occurred.
//!
//! Steps are added to the path as an error propagates out of nested values. A *document* is the bytes of one
//! encoded value.

use std::fmt::{self, Display};

use crate::malformed::MalformedError;
use crate::path::{Path, Printable, Step};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A value could not be encoded or decoded. It is displayed as `walls[31].health: 300 does not fit u8`.
///
/// ```
/// use savestone_format::{ErrorKind, Limits, decode, encode};
///
/// let bytes = encode(&vec![1, 300], &Limits::DEFAULT)?.pieces.concat();
/// let error = decode::<Vec<u8>>(&bytes, &Limits::DEFAULT.budget(bytes.len())).unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::Mismatch(_)));
/// assert_eq!(error.path().to_string(), "[1]");
///
/// let error = error.offset_element_index(100).in_field("health");
/// assert_eq!(error.to_string(), "health[101]: 300 does not fit u8");
/// # Ok::<(), savestone_format::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    /// The path in reverse order, because steps are pushed while the error propagates outwards.
    steps: Vec<Step>,
}

/// The cause of an [`Error`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The stored value does not convert to the target type, or a `Serialize` or `Deserialize` implementation
    /// failed. Contains the message.
    #[error("{}", Printable(.0))]
    Mismatch(String),
    /// The bytes do not follow the format.
    #[error("the data is malformed: {0}")]
    Malformed(MalformedError),
    /// The value is nested more deeply than [`Limits::depth`](crate::Limits::depth).
    #[error("the data is nested more than {limit} levels deep")]
    TooDeep {
        /// The maximum nesting depth.
        limit: u16,
    },
    /// The value would exceed the memory that [`Limits`](crate::Limits) allow for its file.
    #[error("the data would take more than the {budget} bytes of memory allowed for a file of its size")]
    OverBudget {
        /// The total budget, in bytes.
        budget: u64,
    },
}

impl Error {
    /// Returns the cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Returns the path of the value at which the error occurred.
    pub fn path(&self) -> Path {
        self.0.steps.iter().rev().cloned().collect()
    }

    /// Prepends the field `name` to the path, for a document that is one field of a larger value.
    #[cold]
    pub fn in_field(self, name: &str) -> Self {
        self.prepend_step(Step::Field(name.to_owned()))
    }

    /// Prepends the element `index` to the path.
    #[cold]
    pub(crate) fn in_element(self, index: usize) -> Self {
        self.prepend_step(Step::Index(index))
    }

    /// Adds `offset` to the first step of the path if that is an index, for a document that is a slice of a
    /// longer sequence and starts at element `offset`.
    pub fn offset_element_index(mut self, offset: usize) -> Self {
        if let Some(Step::Index(index)) = self.0.steps.last_mut() {
            *index += offset;
        }
        self
    }

    #[cold]
    pub(crate) fn prepend_step(mut self, step: Step) -> Self {
        // The path to a value that is too deep would be thousands of steps long.
        if !matches!(self.0.kind, ErrorKind::TooDeep { .. }) {
            self.0.steps.push(step);
        }
        self
    }

    /// Creates an [`ErrorKind::Mismatch`] error.
    #[cold]
    pub(crate) fn from_message(message: impl Display) -> Self {
        ErrorKind::Mismatch(message.to_string()).into()
    }
}

impl From<MalformedError> for Error {
    #[cold]
    #[inline(never)]
    fn from(cause: MalformedError) -> Self {
        ErrorKind::Malformed(cause).into()
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, steps: Vec::new() }))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.steps.is_empty() {
            write!(f, "{}: ", self.path())?;
        }
        self.0.kind.fmt(f)
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::from_message(message)
    }
}
