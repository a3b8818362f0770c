// NCHW to NHWC.
//! dispatch 14 14 24
//! tensor f32 1,24,224,224 random -1 1
//! tensor f32 1,224,224,24 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> planar;
layout(binding = 1) writeonly uniform tensorARM<float, 4> interleaved;

void main() {
    uvec3 id = gl_GlobalInvocationID;
    float value;
    tensorReadARM(planar, uint[](0, id.z, id.y, id.x), value);
    tensorWriteARM(interleaved, uint[](0, id.y, id.x, id.z), value);
}
