//! Imports of the wrong file.

use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn descriptors_that_are_too_short_or_of_the_wrong_kind_are_refused_and_left_open() {
    let gpu = Gpu::open();
    let short = unsafe { std::fs::File::from_raw_fd(export(&gpu, &exportable(&gpu, &words(&[4])).memory)) };
    let (pipe, _writer) = std::io::pipe().unwrap();
    // This one is long enough, but its owner could shrink it later.
    let plain = tempfile::tempfile().unwrap();
    plain.set_len(1 << 21).unwrap();
    let pipe = unsafe { std::fs::File::from_raw_fd(pipe.into_raw_fd()) };
    for file in [short, pipe, plain] {
        let import = info!(ImportMemoryFdInfoKHR { handle_type: OPAQUE_HANDLE, fd: file.as_raw_fd() });
        let result = gpu.try_allocate(1 << 20, gpu.memory_type(!0, HOST), next(&import));
        assert_eq!(result.err(), Some(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
        assert!(file.metadata().is_ok());
        gpu.instance.messages();
    }
}

#[test]
fn another_file_is_not_taken_for_a_dma_buf() {
    let gpu = Gpu::open();
    let opaque = unsafe { std::fs::File::from_raw_fd(export(&gpu, &exportable(&gpu, &words(&[4])).memory)) };
    for fd in [opaque.as_raw_fd(), -1] {
        assert_eq!(dma_buf_types(&gpu, fd), Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
        let import = info!(ImportMemoryFdInfoKHR { handle_type: DMA_BUF, fd });
        let result = gpu.try_allocate(16, gpu.memory_type(!0, HOST), next(&import));
        assert_eq!(result.err(), Some(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
        assert!(gpu.reported("external-handle").text.contains("is not a dma-buf"));
    }
    assert!(opaque.metadata().is_ok());
}
