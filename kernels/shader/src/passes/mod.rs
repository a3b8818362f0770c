//! The passes from a function of one invocation to code for a wave of them.

mod address;
mod atomics;
mod bounds;
mod compact;
mod digits;
mod division;
mod linear;
mod liveness;
mod predicate;
mod prune;
mod ranges;
mod read_ahead;
mod rewrite;
mod uniformity;
mod waves;

pub use linear::tabulate;
pub use liveness::Liveness;
pub use prune::prune;
pub use uniformity::{has_divergent_loop, varies_in_workgroup};
pub use waves::{Packing, Shape};

use crate::interface::Interface;
use crate::ir::Function;

/// Estimates of work take a loop to go round this often.
pub const TRIPS: u32 = 16;

/// Turns a function of one invocation into one that loops over workgroups, a wave at a time.
///
/// In the result, control flow is common to the wave: `If` runs its body, and `While` goes on, if the
/// condition holds in any lane. Every instruction with an effect has an explicit mask.
///
/// If the shape is `compacting`, this may add to its private memory.
pub fn vectorize(invocation: &Function, interface: &Interface, shape: &mut Shape) -> Function {
    let laid_out = match shape.compacting.then(|| compact::compact(invocation, shape.lanes)).flatten() {
        Some(parts) => {
            shape.private_bytes = parts.private_bytes;
            waves::lay_out(&parts.start, Some(&parts.finish), shape)
        }
        None => waves::lay_out(invocation, None, shape),
    };
    prune(predicate::predicate(&prune(laid_out), interface, shape))
}
