// A scaled sum over a flat index, with the shape queried at run time.
//! dispatch 15360 1 1
//! tensor f32 1,160,256,24 random -1 1
//! tensor f32 1,160,256,24 random -1 1
//! tensor f32 1,160,256,24 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> a;
layout(binding = 1) readonly uniform tensorARM<float, 4> b;
layout(binding = 2) writeonly uniform tensorARM<float, 4> result;

void main() {
    uint sizes[4] = uint[](tensorSizeARM(a, 0), tensorSizeARM(a, 1), tensorSizeARM(a, 2), tensorSizeARM(a, 3));
    uint index = gl_GlobalInvocationID.x;
    uint at[4];
    for (int axis = 3; axis >= 0; axis--) {
        at[axis] = index % sizes[axis];
        index /= sizes[axis];
    }
    float x, y;
    tensorReadARM(a, at, x);
    tensorReadARM(b, at, y);
    tensorWriteARM(result, at, max(0.5 * x + y, 0.0));
}
