// Unfolds dilated 3x3 patches into rows, eight channels at a time, with the zero point as padding.
//! dispatch 96 96 1
//! tensor i8 1,96,96,24 random -128 128
//! tensor i8 9216,216 out
layout(local_size_x = 3, local_size_y = 3, local_size_z = 3) in;
layout(binding = 0) readonly uniform tensorARM<int8_t, 4> image;
layout(binding = 1) writeonly uniform tensorARM<int8_t, 2> columns;

void main() {
    uvec2 tap = gl_LocalInvocationID.yz, p = gl_WorkGroupID.xy + 2 * tap - 2;
    uint channel = gl_LocalInvocationID.x * 8;
    int8_t chunk[8];
    tensorReadARM(image, uint[](0, p.y, p.x, channel), chunk, gl_TensorOperandsOutOfBoundsValueARM, int8_t(-128));
    uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    tensorWriteARM(columns, uint[](row, (tap.y * 3 + tap.x) * 24 + channel), chunk);
}
