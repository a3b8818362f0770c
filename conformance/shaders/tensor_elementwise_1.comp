// A scaled sum with one invocation per workgroup, as model converters emit.
//! dispatch 16 192 192
//! tensor f32 1,192,192,16 random -1 1
//! tensor f32 1,192,192,16 random -1 1
//! tensor f32 1,192,192,16 out
layout(local_size_x = 1) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> a;
layout(binding = 1) readonly uniform tensorARM<float, 4> b;
layout(binding = 2) writeonly uniform tensorARM<float, 4> result;

void main() {
    uint at[4] = uint[](0, gl_GlobalInvocationID.z, gl_GlobalInvocationID.y, gl_GlobalInvocationID.x);
    float x, y;
    tensorReadARM(a, at, x);
    tensorReadARM(b, at, y);
    tensorWriteARM(result, at, max(0.5 * x + y, 0.0));
}
