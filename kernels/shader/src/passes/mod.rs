//! The transformations that every stage shares.
//!
//! Each exported pass makes a new function. The other modules are rules that rewrite one instruction; [`vectorize`]
//! applies them as it goes, because they ask which of its new values are uniform.

mod accesses;
mod address;
mod atomics;
mod bounds;
mod division;
mod index_split;
mod parameters;
mod prune;
mod read_ahead;
mod specialize;
mod vectorize;

pub use parameters::{Parameter, bind_parameters, find_parameters, fold_lanes};
pub use prune::prune;
pub use specialize::{DescriptorState, specialize};
pub use vectorize::{Wave, vectorize};
