//! The code that a program has compiled for the states that it has met.

use std::sync::{Arc, Mutex, PoisonError};

/// The most states whose code is kept.
const MAX_ENTRIES: usize = 64;

pub struct Cache<State, Code> {
    /// Oldest first.
    entries: Mutex<Vec<(State, Arc<Code>)>>,
}

impl<State, Code> Default for Cache<State, Code> {
    fn default() -> Self {
        Self { entries: Mutex::default() }
    }
}

impl<State: PartialEq, Code> Cache<State, Code> {
    pub fn get(&self, state: State, compile: impl FnOnce(&State) -> Code) -> Arc<Code> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, code)) = entries.iter().find(|entry| entry.0 == state) {
            return code.clone();
        }
        let code = Arc::new(compile(&state));
        if entries.len() == MAX_ENTRIES {
            entries.remove(0);
        }
        entries.push((state, code.clone()));
        code
    }
}
