//! Delivers messages to stderr and to the application's `VK_EXT_debug_utils` messengers.

use std::fmt;

use hashbrown::{HashMap, HashSet};
use softtensor_sys::vk;
use softtensor_tensor::os::{self, ForkSafeMutex};
use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
use vk::DebugUtilsMessageTypeFlagsEXT as MessageType;
use xxhash_rust::xxh3::xxh3_128;

use super::error::{Error, Message};
use super::handle::Header;
use super::messenger::Messenger;
use super::waiver::Waiver;

/// What happens after a broken rule or a check's finding has been reported.
#[derive(Clone, Copy, Default)]
pub enum OnFinding {
    #[default]
    Report,
    Exit,
    Abort,
}

/// The status with which `SOFTTENSOR_ON_FINDING=exit` ends the process.
const FINDING_STATUS: i32 = 86;
/// How many different errors of one rule stderr gets.
const ERRORS_PRINTED_PER_RULE: usize = 10;
/// Beyond this many warnings and findings the reporter forgets them, and may repeat one.
const MOST_REMEMBERED: usize = 1 << 16;

/// A forked child may go on using its parent's instance, hence the kind of mutex.
#[derive(Default)]
pub struct Reporter {
    /// Each with its handle.
    pub messengers: ForkSafeMutex<Vec<(u64, Messenger)>>,
    /// The hashes of the warnings' rules and of the findings' texts.
    already_reported: ForkSafeMutex<HashSet<u128>>,
    /// By rule, the texts that stderr has had.
    printed_errors: ForkSafeMutex<HashMap<String, Vec<String>>>,
    on_finding: OnFinding,
    waivers: Vec<Waiver>,
}

impl Reporter {
    pub fn new(on_finding: OnFinding, waivers: Vec<Waiver>) -> Self {
        Self { on_finding, waivers, ..Self::default() }
    }

    /// Reports why a call failed, if there is anything to say, and returns the call's result.
    #[cold]
    pub fn failure(&self, error: Error) -> vk::Result {
        if let Some(message) = &error.message {
            if self.is_waived(message) {
                return error.code;
            }
            self.print_error(message);
            self.deliver(Severity::ERROR, message);
        }
        if error.code == vk::Result::ERROR_VALIDATION_FAILED_EXT {
            self.react();
        }
        error.code
    }

    /// Reports what a check found, unless it has said just that before.
    pub fn finding(&self, message: &Message) {
        if !self.is_waived(message) && self.is_new(&message.text) {
            self.report(Severity::ERROR, message);
            self.react();
        }
    }

    #[cold]
    pub fn warn_once(&self, id: &str, subjects: &[&Header], text: fmt::Arguments<'_>) {
        let message = || Message::new(id.to_owned(), subjects, text.to_string());
        // A waived breach must not use up the rule's one warning.
        if (self.waivers.is_empty() || !self.is_waived(&message())) && self.is_new(id) {
            self.report(Severity::WARNING, &message());
            self.react();
        }
    }

    /// Reports something that is no finding, and so never ends the process.
    pub fn report(&self, severity: Severity, message: &Message) {
        print(severity, &message.id, &message.text);
        self.deliver(severity, message);
    }

    fn is_waived(&self, message: &Message) -> bool {
        self.waivers.iter().any(|waiver| waiver.covers(message))
    }

    fn is_new(&self, key: &str) -> bool {
        let mut reported = self.already_reported.lock();
        if reported.len() == MOST_REMEMBERED {
            reported.clear();
        }
        reported.insert(xxh3_128(key.as_bytes()))
    }

    /// A mistake in a loop must not bury the rest of the log.
    fn print_error(&self, Message { id, text, .. }: &Message) {
        let mut printed = self.printed_errors.lock();
        let texts = printed.entry_ref(&**id).or_default();
        if texts.len() > ERRORS_PRINTED_PER_RULE || texts.contains(text) {
            return;
        }
        texts.push(text.clone());
        let is_last = texts.len() > ERRORS_PRINTED_PER_RULE;
        drop(printed);
        print(
            Severity::ERROR,
            id,
            if is_last { "further errors of this kind are not printed" } else { text },
        );
    }

    fn react(&self) {
        match self.on_finding {
            OnFinding::Report => {}
            OnFinding::Exit => os::exit_now(FINDING_STATUS),
            OnFinding::Abort => std::process::abort(),
        }
    }

    fn deliver(&self, severity: Severity, message: &Message) {
        let kind = match severity {
            Severity::INFO => MessageType::GENERAL,
            _ => MessageType::GENERAL | MessageType::VALIDATION,
        };
        // Callbacks run unlocked, because they are the application's code.
        let messengers = self.messengers.lock().clone();
        for (_, messenger) in messengers {
            messenger.deliver(severity, kind, message);
        }
    }
}

fn print(severity: Severity, id: &str, text: &str) {
    let label = match severity {
        Severity::ERROR => "error",
        Severity::WARNING => "warning",
        _ => "info",
    };
    // One write keeps the lines of different threads apart.
    os::write_to_stderr(format!("softtensor: {label}: {id}: {text}\n").as_bytes());
}
