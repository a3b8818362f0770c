//! Delivers messages to stderr and to the application's `VK_EXT_debug_utils` messengers.

use std::collections::HashSet;
use std::fmt;
use std::io::Write;

use parking_lot::Mutex;
use softtensor_sys::vk;
use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
use vk::DebugUtilsMessageTypeFlagsEXT as MessageType;

use crate::boundary::Messenger;
use crate::error::Message;
use crate::object::Header;

#[derive(Default)]
pub struct Reporter {
    /// Each with its handle.
    pub messengers: Mutex<Vec<(u64, Messenger)>>,
    already_reported: Mutex<HashSet<String>>,
}

impl Reporter {
    pub fn error(&self, message: &Message) {
        self.report(Severity::ERROR, "error", message);
    }

    #[cold]
    pub fn warn_once(&self, id: &str, subjects: &[&Header], text: fmt::Arguments<'_>) {
        let mut reported = self.already_reported.lock();
        if !reported.contains(id) {
            reported.insert(id.to_owned());
            drop(reported);
            self.report(
                Severity::WARNING,
                "warning",
                &Message::new(id.to_owned(), subjects, text.to_string()),
            );
        }
    }

    pub fn inform(&self, message: &Message) {
        self.report(Severity::INFO, "info", message);
    }

    fn report(&self, severity: Severity, label: &str, message: &Message) {
        let line = format!("{}: {}", message.id, message.text);
        // One write keeps lines of different threads apart. A closed stderr is no reason to fail a call.
        let _ = std::io::stderr().write_all(format!("softtensor: {label}: {line}\n").as_bytes());
        let kind =
            if message.id.starts_with("VUID-") { MessageType::VALIDATION } else { MessageType::GENERAL };
        // Callbacks run unlocked, because they are the application's code.
        let messengers = self.messengers.lock().clone();
        for (_, messenger) in messengers {
            messenger.deliver(severity, kind, message, &line);
        }
    }
}
