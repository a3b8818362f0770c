//! A tensor job that checks its own result.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use softtensor_sys::vk;

use crate::vulkan::Device;

/// From `glslang --target-env vulkan1.3 blur.comp -o blur.spv`; a test keeps the two in step.
const BLUR: &[u8] = include_bytes!("blur.spv");
const LOCAL_SIZE: usize = 8;

fn sample(y: usize, x: usize, channel: usize) -> u8 {
    (x * x + 3 * y + 85 * channel + x * y) as u8
}

/// Blurs an RGB picture whose pixels are padded to four bytes, and returns the time that the driver took.
pub fn blur(device: &Device, height: usize, width: usize) -> Result<Duration> {
    let shape = [height as i64, width as i64, 3];
    let picture = device.tensor(shape, Some([4 * shape[1], 4, 1]))?;
    let (optimal, result) = (device.tensor(shape, None)?, device.tensor(shape, Some([3 * shape[1], 3, 1]))?);
    let elements = || (0..height * width * 3).map(|index| (index / 3 / width, index / 3 % width, index % 3));
    for (y, x, channel) in elements() {
        picture.bytes[4 * (y * width + x) + channel] = sample(y, x, channel);
    }

    let start = Instant::now();
    let groups = [width, height].map(|extent| extent.div_ceil(LOCAL_SIZE) as u32);
    device.copy_and_dispatch([&picture, &optimal, &result], BLUR, groups)?;
    let time = start.elapsed();

    let around = |centre: usize, extent: usize| centre.saturating_sub(1)..extent.min(centre + 2);
    for ((y, x, channel), &got) in elements().zip(result.bytes.iter()) {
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

pub fn run(device: &Device) -> Result<()> {
    let (height, width) = (1080, 1920);
    println!("Device: {}, through loader {}", device.name, device.loader_version);
    let time = blur(device, height, width)?;
    println!("Copied a padded {height}x{width}x3 tensor, compiled a shader and blurred it in {time:.1?}.");
    println!("All {} elements match a plain loop.", height * width * 3);

    if findings_end_the_process() {
        println!(
            "\nThe demo's deliberate mistake is left out, because SOFTTENSOR_ON_FINDING would end the process."
        );
        return Ok(());
    }
    println!("\nNow a mistake: binding a tensor to memory that is too small.");
    let small = device.tensor([16, 16, 3], None)?;
    let outcome = device.bind(device.unbound_tensor([1024, 1024, 3], None)?, small.memory);
    ensure!(outcome == vk::Result::ERROR_VALIDATION_FAILED_EXT, "the bad bind returned {outcome:?}");
    println!("The driver named the rule and refused the call.");
    Ok(())
}
