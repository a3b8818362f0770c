//! Saves presented frames as PNG files. They are numbered, and replace no file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use softtensor_tensor::os::first_free;

use crate::core::settings::bad_setting;
use crate::objects::prelude::*;
use crate::objects::surface::Frame;

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);

pub fn prepare_folder(device: &Device) -> Result {
    let Some(folder) = &device.settings.frames else { return Ok(()) };
    fs::create_dir_all(folder).map_err(|cause| {
        bad_setting(format!("SOFTTENSOR_FRAMES is {folder:?}, which cannot be written: {cause}"))
    })
}

/// A full disk spoils the file, and need not spoil the run.
pub fn save(device: &Device, frame: &Frame) {
    let Some(folder) = &device.settings.frames else { return };
    let numbers = std::iter::repeat_with(|| NEXT_NUMBER.fetch_add(1, Ordering::Relaxed));
    let file = first_free(numbers, |number| File::create_new(folder.join(format!("frame-{number:06}.png"))));
    if let Err(cause) = file.and_then(|file| write_png(file, frame)) {
        device.reporter.warn_once("output", &[], format_args!("cannot write a frame to {folder:?}: {cause}"));
    }
}

fn write_png(file: File, frame: &Frame) -> io::Result<()> {
    let [width, height] = frame.size;
    let mut encoder = png::Encoder::new(BufWriter::new(file), width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer()?;
    for row in frame.pixels.chunks_exact(width as usize) {
        let row: Vec<_> = row.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect();
        stream.write_all(row.as_flattened())?;
    }
    stream.finish()?;
    Ok(writer.finish()?)
}
