//! Why a graph cannot be compiled or run.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The application broke a rule of SPIR-V, TOSA or Vulkan.
    #[error("invalid graph: {0}")]
    Invalid(String),
    /// The graph may be valid, but needs something that Softtensor lacks or passes a stated limit.
    #[error("unsupported graph: {0}")]
    Unsupported(String),
    #[error("out of memory: a graph needs {0} bytes")]
    OutOfMemory(usize),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<softtensor_spirv::Error> for Error {
    fn from(error: softtensor_spirv::Error) -> Self {
        match error {
            softtensor_spirv::Error::Invalid(message) => Self::Invalid(message),
            softtensor_spirv::Error::Unsupported(message) => Self::Unsupported(message),
        }
    }
}

impl Error {
    /// Says where the error arose.
    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Invalid(message) => Self::Invalid(format!("{place}: {message}")),
            Self::Unsupported(message) => Self::Unsupported(format!("{place}: {message}")),
            other => other,
        }
    }
}

macro_rules! invalid {
    ($($format:tt)*) => { $crate::Error::Invalid(format!($($format)*)) };
}

/// Returns [`Error::Invalid`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($format:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Invalid(format!($($format)*))),
        }
    };
}

/// Returns [`Error::Unsupported`] unless the condition holds.
macro_rules! limit {
    ($condition:expr, $($format:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Unsupported(format!($($format)*))),
        }
    };
}

pub(crate) use {ensure, invalid, limit};
