//! Builders of IR for what is more than one operation. They know no SPIR-V, so any stage or pass can use them, and
//! every executor gives the same bits for them.

pub mod blend;
mod blocks;
pub mod convert;
mod cube;
mod filter;
pub mod formats;
pub mod fragment;
pub mod image;
pub mod maths;
pub mod numbers;
mod sampling;
pub mod subgroup;
pub mod tensor;
pub mod texels;
pub mod ycbcr;
