//! How much stack a thread has.

use std::ops::Range;

/// The bytes of stack that this thread has left. 0 where that is unknown, as on a coroutine's own stack.
pub fn remaining_stack() -> usize {
    thread_local!(static STACK: Range<usize> = super::stack_bounds().unwrap_or_default());
    let marker = 0u8;
    let here = (&raw const marker).addr();
    STACK.with(|stack| if stack.contains(&here) { here - stack.start } else { 0 })
}
