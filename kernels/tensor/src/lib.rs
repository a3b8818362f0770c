//! What every kernel shares: element types, strided layouts, views of device memory, the choice of
//! instruction set and the thread pool.
//!
//! # Safety contract
//!
//! Device memory belongs to the application, which may write it at any time. Kernels therefore reach
//! it through [`Span`], whose safe methods are atomic, and never trust a value read from it as a pointer or an unchecked offset.

mod atomic_bytes;
mod backed;
mod copy;
mod element;
mod float_mode;
pub mod fp8;
mod isa;
mod layout;
pub mod os;
mod pool;
pub mod prefetch;
mod small_float;
mod span;

pub use backed::{BackedTensor, MAX_ROLLING_RANK};
pub use copy::{copy, copy_backed, copy_bytes, copy_each, fill};
pub use element::Element;
pub use fearless_simd;
pub use float_mode::DefaultFloatMode;
pub use isa::Isa;
pub use layout::{Layout, MAX_RANK, ReadTensor, TensorRef};
pub use pool::{Crew, Member, Pool};
pub use small_float::SmallFloat;
pub use span::{ReadOnly, ReadSpan, Span, Writable};
