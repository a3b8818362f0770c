//! Seeded tests of the rasteriser against naive ones that follow the Vulkan specification.

mod canvas;
mod lines;
mod meshes;
mod triangles;
