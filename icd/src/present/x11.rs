//! Windows of X11, through the application's own connection. Its libraries are loaded when a call needs them.

use std::ffi::c_void;

use softtensor_tensor::os;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xproto::{ConnectionExt, GcontextWrapper, ImageFormat, ImageOrder, VisualClass};
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

use crate::objects::instance::Instance;
use crate::objects::physical_device::PhysicalDevice;
use crate::objects::prelude::*;
use crate::objects::surface::{Frame, Window, lost};

/// More than the fixed part of a `PutImage` request.
const REQUEST_HEADER: usize = 64;

struct X11Window {
    connection: XCBConnection,
    window: u32,
}

/// `raw` is the application's `xcb_connection_t`, which must not be null by the rule `vuid`.
fn borrow_connection(raw: *mut c_void, vuid: &'static str) -> Result<XCBConnection> {
    require!(!raw.is_null(), vuid, [], "the connection is null");
    os::without_fork(load_libxcb).map_err(lost)?;
    // SAFETY: the application keeps its connection open for as long as it uses what it passed that to.
    unsafe { XCBConnection::from_raw_xcb_connection(raw, false) }.map_err(lost)
}

/// The same for an Xlib `Display`.
fn borrow_display(display: *mut c_void, vuid: &'static str) -> Result<XCBConnection> {
    require!(!display.is_null(), vuid, [], "the display is null");
    // SAFETY: the library is Xlib's own, the function has this type there, and the application vouches for the
    // display. The connection belongs to the display, and so outlasts the library.
    let raw = unsafe {
        let library = libloading::Library::new("libX11-xcb.so.1").map_err(lost)?;
        let function =
            library.get::<unsafe extern "C" fn(*mut c_void) -> *mut c_void>(b"XGetXCBConnection\0");
        function.map_err(lost)?(display)
    };
    borrow_connection(raw, vuid)
}

/// Whether the pixels of a visual are those of a [`Frame`].
fn takes_frames(connection: &XCBConnection, visual: u32) -> bool {
    let setup = connection.setup();
    let has_wide_pixels = |depth| {
        setup.pixmap_formats.iter().any(|format| (format.depth, format.bits_per_pixel) == (depth, 32))
    };
    let depths = setup
        .roots
        .iter()
        .flat_map(|screen| &screen.allowed_depths)
        .filter(|allowed| has_wide_pixels(allowed.depth));
    let found = depths.flat_map(|allowed| &allowed.visuals).find(|listed| listed.visual_id == visual);
    setup.image_byte_order == ImageOrder::LSB_FIRST
        && found.is_some_and(|found| {
            [VisualClass::TRUE_COLOR, VisualClass::DIRECT_COLOR].contains(&found.class)
                && [found.red_mask, found.green_mask, found.blue_mask] == [0xff_0000, 0xff00, 0xff]
        })
}

impl Window for X11Window {
    fn size(&self) -> Result<[u32; 2]> {
        let geometry = self.connection.get_geometry(self.window).map_err(lost)?.reply().map_err(lost)?;
        Ok([geometry.width.into(), geometry.height.into()])
    }

    fn is_supported(&self) -> Result<bool> {
        let attributes =
            self.connection.get_window_attributes(self.window).map_err(lost)?.reply().map_err(lost)?;
        Ok(takes_frames(&self.connection, attributes.visual))
    }

    fn show(&self, frame: &Frame) -> Result {
        let Self { connection, window } = self;
        let depth = connection.get_geometry(*window).map_err(lost)?.reply().map_err(lost)?.depth;
        // Each request is checked, because its error would otherwise reach the application's event loop.
        let (context, created) =
            GcontextWrapper::create_gc_and_get_cookie(connection, *window, &Default::default())
                .map_err(lost)?;
        if let Err(cause) = created.check() {
            context.into_gcontext();
            return Err(lost(cause));
        }
        let width = frame.size[0] as usize;
        let rows_at_once = ((connection.maximum_request_bytes() - REQUEST_HEADER) / (4 * width)).max(1);
        for (band, pixels) in frame.pixels.chunks(rows_at_once * width).enumerate() {
            let top = (band * rows_at_once) as i16;
            let rows = (pixels.len() / width) as u16;
            let sent = connection.put_image(
                ImageFormat::Z_PIXMAP,
                *window,
                context.gcontext(),
                width as u16,
                rows,
                0,
                top,
                0,
                depth,
                pixels.as_flattened(),
            );
            sent.map_err(lost)?.check().map_err(lost)?;
        }
        Ok(())
    }
}

pub fn create_xcb_surface(
    instance: &Instance,
    info: &Input<vk::XcbSurfaceCreateInfoKHR>,
    handle: &mut vk::SurfaceKHR,
) -> Result {
    let connection = borrow_connection(info.connection, "VUID-VkXcbSurfaceCreateInfoKHR-connection-01310")?;
    instance.physical.surfaces.create(Some(Box::new(X11Window { connection, window: info.window })), handle)
}

pub fn create_xlib_surface(
    instance: &Instance,
    info: &Input<vk::XlibSurfaceCreateInfoKHR>,
    handle: &mut vk::SurfaceKHR,
) -> Result {
    let connection = borrow_display(info.dpy, "VUID-VkXlibSurfaceCreateInfoKHR-dpy-01313")?;
    instance
        .physical
        .surfaces
        .create(Some(Box::new(X11Window { connection, window: info.window as u32 })), handle)
}

pub fn xcb_support(
    _: &PhysicalDevice,
    family: u32,
    connection: *mut c_void,
    visual: vk::xcb_visualid_t,
) -> Result<vk::Bool32> {
    let connection = borrow_connection(
        connection,
        "VUID-vkGetPhysicalDeviceXcbPresentationSupportKHR-connection-parameter",
    )?;
    Ok((family == 0 && takes_frames(&connection, visual)).into())
}

pub fn xlib_support(
    _: &PhysicalDevice,
    family: u32,
    display: *mut c_void,
    visual: vk::VisualID,
) -> Result<vk::Bool32> {
    let connection =
        borrow_display(display, "VUID-vkGetPhysicalDeviceXlibPresentationSupportKHR-dpy-parameter")?;
    Ok((family == 0 && takes_frames(&connection, visual)).into())
}
