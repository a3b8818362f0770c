//! The entries of `SOFTTENSOR_IGNORE`.

use super::error::Message;

/// Checks whose findings have another id than the check's name.
const FINDING_IDS: [(&str, &str); 5] = [
    ("hazards", "hazard"),
    ("races", "race"),
    ("bounds", "out-of-bounds"),
    ("views", "view-mismatch"),
    ("leaks", "leak"),
];

#[derive(Clone)]
pub struct Waiver {
    id: String,
    /// What the message must contain.
    text: String,
}

impl Waiver {
    /// Reads `id` or `id:text`, in lower case.
    pub fn parse(entry: &str) -> Option<Self> {
        let (id, text) = entry.split_once(':').unwrap_or((entry, ""));
        let id = id.trim();
        let id = FINDING_IDS.iter().find(|(check, _)| *check == id).map_or(id, |(_, finding)| finding);
        let is_word = !id.is_empty() && !id.contains(char::is_whitespace);
        is_word.then(|| Self { id: id.into(), text: text.trim().into() })
    }

    /// A VUID's number stands for the VUID.
    pub fn covers(&self, message: &Message) -> bool {
        let number = message.id.rsplit('-').next().filter(|last| last.parse::<u32>().is_ok());
        (message.id.eq_ignore_ascii_case(&self.id) || number == Some(&self.id))
            && message.text.to_ascii_lowercase().contains(&self.text)
    }
}
