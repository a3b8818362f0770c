//! Why a graph cannot be compiled or run.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The application broke a rule of SPIR-V, TOSA or Vulkan.
    #[error("invalid graph: {0}")]
    Invalid(String),
    /// The application's constants do not match the module's.
    #[error("invalid graph: {0}")]
    Constant(String),
    /// The application's resources do not match the module's interface.
    #[error("invalid graph: {0}")]
    Resource(String),
    /// An input or an output has no shape in the module. This is only ever a warning.
    #[error("invalid graph: {0}")]
    UnshapedInterface(String),
    /// A graph constant has no shape in the module. This is only ever a warning.
    #[error("invalid graph: {0}")]
    UnshapedConstant(String),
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
            Self::Constant(message) => Self::Constant(format!("{place}: {message}")),
            Self::Resource(message) => Self::Resource(format!("{place}: {message}")),
            Self::Unsupported(message) => Self::Unsupported(format!("{place}: {message}")),
            Self::UnshapedInterface(_) | Self::UnshapedConstant(_) | Self::OutOfMemory(_) => self,
        }
    }
}

/// Fails unless `bytes` more can be allocated. It comes before many small allocations, which would abort instead.
pub(crate) fn ensure_room(bytes: usize) -> Result<()> {
    /// Less than this is not worth asking the system for.
    const NEGLIGIBLE: usize = 1 << 20;
    let is_free = bytes < NEGLIGIBLE || softtensor_tensor::os::can_map(bytes);
    if is_free { Ok(()) } else { Err(Error::OutOfMemory(bytes)) }
}

/// Words such as "A, B or C".
pub(crate) fn one_of(choices: impl Iterator<Item = String>) -> String {
    let mut choices = Vec::from_iter(choices);
    let last = choices.pop().unwrap_or_default();
    if choices.is_empty() { last } else { format!("{} or {last}", choices.join(", ")) }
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
