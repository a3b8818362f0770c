//! Why a module was refused.

/// Why a module was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The module breaks a rule of SPIR-V or of Vulkan.
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// The module may be valid, but needs something that Softtensor lacks or passes a stated limit.
    #[error("unsupported SPIR-V: {0}")]
    Unsupported(String),
}

/// The result of reading or compiling a module.
pub type Result<T> = std::result::Result<T, Error>;

/// Builds an [`Error::Invalid`] from a format string.
#[macro_export]
macro_rules! invalid {
    ($($format:tt)*) => { $crate::Error::Invalid(format!($($format)*)) };
}

/// Builds an [`Error::Unsupported`] from a format string.
#[macro_export]
macro_rules! unsupported {
    ($($format:tt)*) => { $crate::Error::Unsupported(format!($($format)*)) };
}
