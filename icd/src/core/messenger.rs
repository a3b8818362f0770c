//! Calls into the application's debug callbacks.

use std::ffi::CString;

use super::error::Message;
use super::prelude::*;

#[derive(Clone, Copy)]
pub struct Messenger {
    severities: vk::DebugUtilsMessageSeverityFlagsEXT,
    kinds: vk::DebugUtilsMessageTypeFlagsEXT,
    callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    user_data: usize,
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("the NULs were replaced")
}

impl Messenger {
    pub fn new(info: &Input<vk::DebugUtilsMessengerCreateInfoEXT>) -> Self {
        Self {
            severities: info.message_severity,
            kinds: info.message_type,
            callback: info.pfn_user_callback,
            user_data: info.p_user_data.expose_provenance(),
        }
    }

    pub fn deliver(
        &self,
        severity: vk::DebugUtilsMessageSeverityFlagsEXT,
        kind: vk::DebugUtilsMessageTypeFlagsEXT,
        message: &Message,
    ) {
        let wanted = self.severities.intersects(severity) && self.kinds.intersects(kind);
        let Some(callback) = self.callback.filter(|_| wanted) else { return };
        let names: Vec<_> =
            message.subjects.iter().map(|subject| subject.name.as_deref().map(c_string)).collect();
        let objects: Vec<_> = std::iter::zip(&message.subjects, &names)
            .map(|(subject, name)| vk::DebugUtilsObjectNameInfoEXT {
                object_type: subject.object_type,
                object_handle: subject.handle,
                p_object_name: name.as_ref().map_or(std::ptr::null(), |name| name.as_ptr()),
                ..Default::default()
            })
            .collect();
        let id = c_string(&message.id);
        let line = c_string(&format!("{}: {}", message.id, message.text));
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default()
            .message_id_name(&id)
            .message(&line)
            .objects(&objects);
        // SAFETY: the application keeps its callback callable until it destroys the messenger.
        unsafe { callback(severity, kind, &data, std::ptr::with_exposed_provenance_mut(self.user_data)) };
    }
}
