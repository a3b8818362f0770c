//! Holds the generated structures against the official C headers, which the C compiler must find.

use std::fmt::Write as _;
use std::io::Write as _;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use softtensor_sys::vk;

type Members = &'static [(&'static str, usize)];

/// Each structure's extension, C name, size and member offsets.
const LAYOUTS: &[(&str, &str, usize, Members)] = include!("generated/layouts.rs");

/// Newer than the packaged headers, so their structures are checked only where the headers have them.
const NEWER: [&str; 3] =
    ["VK_ARM_data_graph_instruction_set_tosa", "VK_ARM_data_graph_optical_flow", "VK_ARM_tensor_controls"];

#[test]
fn sizes_and_offsets_match_the_c_headers() {
    let mut source = String::from("#include <stddef.h>\n#include <vulkan/vulkan_core.h>\n");
    source += "#ifndef VK_KHR_device_address_commands\n";
    source += "#define VkDeviceAddressRangeKHR VkDeviceAddressRangeEXT\n#endif\n";
    for &(extension, name, size, members) in LAYOUTS {
        let guard = if NEWER.contains(&extension) { format!("defined({extension})") } else { "1".into() };
        writeln!(source, "#if {guard}\n_Static_assert(sizeof({name}) == {size}, \"{name}\");").unwrap();
        for (member, offset) in members {
            writeln!(source, "_Static_assert(offsetof({name}, {member}) == {offset}, \"{member}\");")
                .unwrap();
        }
        source += "#endif\n";
    }
    let mut compiler =
        Command::new("cc").args(["-fsyntax-only", "-xc", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success(), "CPATH must lead to Vulkan headers 1.4.341 or later");
}
