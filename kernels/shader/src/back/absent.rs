//! Stands in for the native executor on architectures that have none.

use softtensor_tensor::Isa;

use crate::analysis::Analyzed;
use crate::options::Options;
use crate::runtime::{Context, Fault, Footprint, Parts};

pub enum Native {}

impl Native {
    pub fn vector_lanes(_: Isa) -> Option<u32> {
        None
    }

    pub fn new(_: &Analyzed, _: &Footprint, _: Parts, _: &Options) -> Option<Self> {
        None
    }

    pub fn frame_bytes(&self) -> usize {
        match *self {}
    }

    pub fn constants(&self) -> (usize, &[u8]) {
        match *self {}
    }

    /// # Safety
    ///
    /// No value of this type exists.
    pub unsafe fn run(&self, _: &mut Context) -> Result<(), Fault> {
        match *self {}
    }
}
