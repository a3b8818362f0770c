//! An application's window, drawn on with GDI. No call here waits for the window's thread.

use std::io;

use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{
    BI_RGB, BITMAPINFO, BITMAPINFOHEADER, DIB_RGB_COLORS, GdiFlush, GetDC, ReleaseDC, SetDIBitsToDevice,
};
use windows_sys::Win32::UI::WindowsAndMessaging::GetClientRect;

use super::checked;

/// An `HWND`. The system checks it in each call, so those fail once the window is gone.
pub struct Window(isize);

impl Window {
    /// Fails unless the handle is a window's. GDI would take null for the whole screen.
    pub fn new(handle: isize) -> io::Result<Self> {
        let window = Self(handle);
        window.size().map(|_| window)
    }

    /// Of the area inside the frame.
    pub fn size(&self) -> io::Result<[u32; 2]> {
        let mut area = RECT::default();
        // SAFETY: the call writes only to `area`.
        checked(unsafe { GetClientRect(self.0 as HWND, &mut area) })?;
        Ok([area.right, area.bottom].map(|side| side.max(0) as u32))
    }

    /// Draws rows of blue, green and red pixels, from the top left corner.
    pub fn show(&self, width: u32, pixels: &[[u8; 4]]) -> io::Result<()> {
        let height = (pixels.len() / width as usize) as u32;
        let header = BITMAPINFOHEADER {
            biSize: size_of::<BITMAPINFOHEADER>() as u32,
            biWidth: width as i32,
            // A negative height puts the first row at the top.
            biHeight: -(height as i32),
            biPlanes: 1,
            biBitCount: 32,
            biCompression: BI_RGB,
            ..Default::default()
        };
        let info = BITMAPINFO { bmiHeader: header, ..Default::default() };
        // SAFETY: the header describes no more than `pixels` holds, and the context is ours until it is released.
        unsafe {
            let context = GetDC(self.0 as HWND);
            checked((!context.is_null()).into())?;
            // It may draw nothing, as on a locked screen, and the window is none the worse for that.
            SetDIBitsToDevice(
                context,
                0,
                0,
                width,
                height,
                0,
                0,
                0,
                height,
                pixels.as_ptr().cast(),
                &info,
                DIB_RGB_COLORS,
            );
            GdiFlush();
            ReleaseDC(self.0 as HWND, context);
        }
        Ok(())
    }
}
