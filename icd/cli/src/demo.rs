//! A tensor job that checks its own result.

use std::ptr::null;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use softtensor_client::{Binding, Desc, Device, Format, Kernel, Model, vk};

use crate::connection::Connection;
use crate::text::say;

/// From `glslang --target-env vulkan1.3 blur.comp -o blur.spv`; a test keeps the two in step.
const BLUR: &[u8] = include_bytes!("blur.spv");
const LOCAL_SIZE: usize = 8;

fn sample(y: usize, x: usize, channel: usize) -> u8 {
    (x * x + 3 * y + 85 * channel + x * y) as u8
}

/// Blurs an RGB picture whose pixels are padded to four bytes, and returns the time that the driver took.
pub fn blur(device: &Device, height: usize, width: usize) -> Result<Duration> {
    let shape = [height as i64, width as i64, 3];
    let picture = device.try_bound_tensor(&Desc::strided(Format::R8_UINT, &shape, &[4 * shape[1], 4, 1]))?;
    let optimal = device.try_bound_tensor(&Desc::optimal(Format::R8_UINT, &shape))?;
    let result = device.try_bound_tensor(&Desc::linear(Format::R8_UINT, &shape))?;
    let elements = || (0..height * width * 3).map(|index| (index / 3 / width, index / 3 % width, index % 3));
    device.try_write(&picture, &Vec::from_iter(elements().map(|(y, x, channel)| sample(y, x, channel))))?;

    let start = Instant::now();
    let bindings = vec![Binding::tensors([&optimal, &result])];
    let bound = device.try_bound_at(vk::PipelineBindPoint::COMPUTE, Model::Set, bindings)?;
    let pipeline = device.try_pipeline(&bytemuck::pod_collect_to_vec(BLUR), &bound, Default::default())?;
    let kernel = Kernel { pipeline, bound };
    let groups = [width.div_ceil(LOCAL_SIZE) as u32, height.div_ceil(LOCAL_SIZE) as u32, 1];
    device.try_run(|cmd| {
        device.copy(cmd, picture.handle, optimal.handle);
        device.barrier(cmd);
        kernel.dispatch(device, cmd, groups);
    })?;
    let time = start.elapsed();

    let around = |centre: usize, extent: usize| centre.saturating_sub(1)..extent.min(centre + 2);
    for ((y, x, channel), got) in elements().zip(device.try_read::<u8>(&result)?) {
        let window =
            around(y, height).flat_map(|y| around(x, width).map(move |x| u32::from(sample(y, x, channel))));
        let expected = window.sum::<u32>() / 9;
        ensure!(u32::from(got) == expected, "element [{y}, {x}, {channel}] is {got}, not {expected}");
    }
    Ok(time)
}

/// The driver has accepted the value, so it is empty or one of report, exit and abort.
fn findings_end_the_process() -> bool {
    let action = std::env::var("SOFTTENSOR_ON_FINDING").unwrap_or_default().to_ascii_lowercase();
    action.contains("exit") || action.contains("abort")
}

pub fn run(Connection { device, device_name }: &Connection) -> Result<()> {
    let height = 1080;
    let width = 1920;
    say!("Device: {device_name}");
    let time = blur(device, height, width)?;
    say!("Copied a padded {height}x{width}x3 tensor, compiled a shader and blurred it in {time:.1?}.");
    say!("All {} elements match a plain loop.", height * width * 3);

    if findings_end_the_process() {
        say!("");
        say!(
            "The demo's deliberate mistake is left out, because SOFTTENSOR_ON_FINDING would end the process."
        );
        return Ok(());
    }
    say!("");
    say!("Now a mistake: binding a tensor to memory that is too small.");
    let small = device.try_bound_tensor(&Desc::optimal(Format::R8_UINT, &[16, 16, 3]))?;
    let large = device.try_tensor(&Desc::optimal(Format::R8_UINT, &[1024, 1024, 3]), null())?;
    let outcome = device.try_bind(large, small.memory.handle, 0);
    ensure!(outcome == Err(vk::Result::ERROR_VALIDATION_FAILED_EXT), "the bad bind returned {outcome:?}");
    say!("The driver named the rule and refused the call.");
    Ok(())
}
