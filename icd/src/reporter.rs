//! Delivers messages to stderr and to the application's `VK_EXT_debug_utils` messengers.

use std::collections::HashSet;
use std::fmt;
use std::io::Write;

use parking_lot::Mutex;
use softtensor_sys::vk;
use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
use vk::DebugUtilsMessageTypeFlagsEXT as MessageType;

use crate::boundary::Messenger;
use crate::error::{Error, Message};
use crate::object::Header;
use crate::settings::OnFinding;

#[derive(Default)]
pub struct Reporter {
    /// Each with its handle.
    pub messengers: Mutex<Vec<(u64, Messenger)>>,
    already_reported: Mutex<HashSet<String>>,
    on_finding: OnFinding,
}

/// The status with which `SOFTTENSOR_ON_FINDING=exit` ends the process.
const FINDING_STATUS: i32 = 86;

impl Reporter {
    pub fn new(on_finding: OnFinding) -> Self {
        Self { on_finding, ..Self::default() }
    }

    /// Reports why a call failed, if there is anything to say, and returns the call's result.
    #[cold]
    pub fn failure(&self, error: Error) -> vk::Result {
        if let Some(message) = &error.message {
            self.report(Severity::ERROR, "error", message);
        }
        if error.code == vk::Result::ERROR_VALIDATION_FAILED_EXT {
            self.react();
        }
        error.code
    }

    /// Reports what a check found, unless it has said just that before.
    pub fn finding(&self, message: &Message) {
        if self.is_new(&message.text) {
            self.report(Severity::ERROR, "error", message);
            self.react();
        }
    }

    #[cold]
    pub fn warn_once(&self, id: &str, subjects: &[&Header], text: fmt::Arguments<'_>) {
        if self.is_new(id) {
            self.report(
                Severity::WARNING,
                "warning",
                &Message::new(id.to_owned(), subjects, text.to_string()),
            );
            self.react();
        }
    }

    fn is_new(&self, key: &str) -> bool {
        let mut reported = self.already_reported.lock();
        !reported.contains(key) && reported.insert(key.to_owned())
    }

    fn react(&self) {
        match self.on_finding {
            OnFinding::Report => {}
            OnFinding::Exit => crate::boundary::exit_now(FINDING_STATUS),
            OnFinding::Abort => std::process::abort(),
        }
    }

    pub fn inform(&self, message: &Message) {
        self.report(Severity::INFO, "info", message);
    }

    fn report(&self, severity: Severity, label: &str, message: &Message) {
        let line = format!("{}: {}", message.id, message.text);
        // One write keeps lines of different threads apart. A closed stderr is no reason to fail a call.
        let _ = std::io::stderr().write_all(format!("softtensor: {label}: {line}\n").as_bytes());
        let kind = if severity == Severity::INFO {
            MessageType::GENERAL
        } else {
            MessageType::GENERAL | MessageType::VALIDATION
        };
        // Callbacks run unlocked, because they are the application's code.
        let messengers = self.messengers.lock().clone();
        for (_, messenger) in messengers {
            messenger.deliver(severity, kind, message, &line);
        }
    }
}
