//! What only Windows has: its windows, its handles, and the way in which it unloads libraries and ends processes.

mod lifetime;
mod memory;
mod surfaces;
