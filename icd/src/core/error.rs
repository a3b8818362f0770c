//! Why a call did not succeed, and the macros that state the rules.

use std::any::Any;
use std::borrow::Cow;

use softtensor_sys::vk;

use super::handle::Header;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Any result but `VK_SUCCESS`, with the message that the boundary reports for it.
#[derive(Debug)]
pub struct Error {
    pub code: vk::Result,
    pub message: Option<Box<Message>>,
}

#[derive(Debug)]
pub struct Message {
    /// A VUID, or a word for the kind of trouble.
    pub id: Cow<'static, str>,
    pub text: String,
    pub subjects: Vec<Subject>,
}

/// An object that a message is about.
#[derive(Clone, Debug)]
pub struct Subject {
    pub object_type: vk::ObjectType,
    pub handle: u64,
    pub name: Option<String>,
}

impl Message {
    pub fn new(id: impl Into<Cow<'static, str>>, subjects: &[&Header], text: String) -> Self {
        Self { id: id.into(), text, subjects: subjects.iter().map(|header| header.subject()).collect() }
    }
}

impl Error {
    #[cold]
    pub fn new(code: vk::Result, message: Message) -> Self {
        Self { code, message: Some(Box::new(message)) }
    }

    /// The application broke a rule, and going on would be unsafe or meaningless.
    #[cold]
    pub fn invalid(vuid: impl Into<Cow<'static, str>>, subjects: &[&Header], text: String) -> Self {
        Self::new(vk::Result::ERROR_VALIDATION_FAILED_EXT, Message::new(vuid, subjects, text))
    }

    #[cold]
    pub fn unsupported(code: vk::Result, text: String) -> Self {
        Self::new(code, Message::new("unsupported", &[], text))
    }

    #[cold]
    pub fn from_panic(activity: &str, panic: Box<dyn Any + Send>) -> Self {
        let reason =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let text = format!("a fault in Softtensor itself, in {activity}: {}", reason.unwrap_or("unknown"));
        Self::new(vk::Result::ERROR_UNKNOWN, Message::new("internal", &[], text))
    }
}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Self { code, message: None }
    }
}

/// The refusal of a call: `invalid!("VUID-...", [objects], "format", ...)`.
macro_rules! invalid {
    ($vuid:expr, [$($subject:expr),*], $($text:tt)+) => {
        $crate::core::error::Error::invalid($vuid, &[$($subject.header()),*], format!($($text)+))
    };
}

/// Refuses the call unless the condition holds.
macro_rules! require {
    ($condition:expr, $($refusal:tt)+) => {
        if !$condition {
            return Err(invalid!($($refusal)+));
        }
    };
}

/// Reports a harmless breach of a rule, once per rule, and goes on.
macro_rules! advise {
    ($reporter:expr, $condition:expr, $vuid:expr, [$($subject:expr),*], $($text:tt)+) => {
        if !$condition {
            $reporter.warn_once($vuid, &[$($subject.header()),*], format_args!($($text)+));
        }
    };
}

/// A pointer member that must not be null.
pub fn present<T>(pointee: Option<T>, vuid: &'static str) -> Result<T> {
    pointee.ok_or_else(|| null_pointer(vuid))
}

#[cold]
fn null_pointer(vuid: &'static str) -> Error {
    // A VUID ends with the parameter's name and the rule's.
    match vuid.rsplit('-').nth(1).filter(|name| name.starts_with('p') && *name != "pNext") {
        Some(parameter) => invalid!(vuid, [], "{parameter} is null"),
        None => invalid!(vuid, [], "the structure that this needs is not in the pNext chain"),
    }
}

/// How messages say whether something is protected.
pub fn protection(protected: bool) -> &'static str {
    if protected { "protected" } else { "unprotected" }
}
