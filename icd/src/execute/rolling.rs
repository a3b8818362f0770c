//! Rolling tensors at the ports of a graph. Its kernels cannot wrap round, so they get copies of the full shape.

use smallvec::SmallVec;
use softtensor_graph::{Error as GraphError, PortInfo};
use softtensor_tensor::{BackedTensor, Span, TensorRef, copy_backed};

use crate::objects::prelude::*;

/// An item for each port. Most graphs have so few that a dispatch allocates nothing for it.
pub type PerPort<T> = SmallVec<[T; 8]>;

/// Calls `run` with a whole tensor for each port.
pub fn with_whole_tensors(
    device: &Device,
    ports: &[PortInfo],
    tensors: &[BackedTensor],
    run: impl FnOnce(&[TensorRef]) -> std::result::Result<(), GraphError>,
) -> std::result::Result<(), GraphError> {
    let rolling = || tensors.iter().zip(ports).enumerate().filter(|(_, (tensor, _))| tensor.is_rolling());
    let mut copies = Vec::new();
    for (_, (_, port)) in rolling() {
        // Words, so that elements of every size are aligned.
        let mut words = Vec::<u64>::new();
        let count = port.layout.size().div_ceil(size_of::<u64>());
        words.try_reserve_exact(count).map_err(|_| GraphError::OutOfMemory(port.layout.size()))?;
        words.resize(count, 0);
        copies.push(words);
    }
    let mut whole: PerPort<_> = tensors.iter().map(|tensor| *tensor.window()).collect();
    for ((index, (tensor, port)), words) in rolling().zip(&mut copies) {
        whole[index] =
            TensorRef::new(Span::from_mut(words), port.element, port.layout).expect("sized to fit");
        if !port.is_output {
            copy_backed(device.settings.isa, &device.pool, tensor, &whole[index].into());
        }
    }
    run(&whole)?;
    for (index, (tensor, _)) in rolling().filter(|(_, (_, port))| port.is_output) {
        copy_backed(device.settings.isa, &device.pool, &whole[index].into(), tensor);
    }
    Ok(())
}
