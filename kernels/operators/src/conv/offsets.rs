//! The indirection table of a convolution: where the input of each step lies, relative to its pixel.

use std::collections::{HashMap, TryReserveError};
use std::sync::Arc;

/// The axes of a window, outermost first, each as a length and a stride in bytes.
type WindowAxes = Vec<(usize, isize)>;

/// The tables of one graph. Convolutions with the same window share one.
#[derive(Default)]
pub struct OffsetTables(HashMap<(WindowAxes, usize), Arc<Vec<isize>>>);

impl OffsetTables {
    /// The offset of each position of the window, then zeros up to a multiple of `granule`.
    pub(super) fn get(
        &mut self,
        axes: WindowAxes,
        granule: usize,
    ) -> Result<Arc<Vec<isize>>, TryReserveError> {
        let key = (axes, granule);
        if let Some(table) = self.0.get(&key) {
            return Ok(Arc::clone(table));
        }
        let padded_len = key.0.iter().map(|axis| axis.0).product::<usize>().next_multiple_of(granule);
        let mut offsets = Vec::new();
        offsets.try_reserve_exact(padded_len)?;
        offsets.push(0);
        for &(len, stride) in key.0.iter().rev() {
            let inner = offsets.len();
            for index in inner..inner * len {
                offsets.push(offsets[index - inner] + stride);
            }
        }
        offsets.resize(padded_len, 0);
        Ok(Arc::clone(self.0.entry(key).or_insert(Arc::new(offsets))))
    }
}
