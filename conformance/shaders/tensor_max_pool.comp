// 3x3 max pooling with stride 2, padded by out-of-bounds reads.
//! dispatch 1 56 56
//! tensor f32 1,112,112,64 random -1 1
//! tensor f32 1,56,56,64 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> image;
layout(binding = 1) writeonly uniform tensorARM<float, 4> result;

void main() {
    uvec3 id = gl_GlobalInvocationID;
    float best = -3e38;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            float value;
            tensorReadARM(image, uint[](0, id.z * 2 + dy, id.y * 2 + dx, id.x), value,
                          gl_TensorOperandsOutOfBoundsValueARM, -3e38);
            best = max(best, value);
        }
    }
    tensorWriteARM(result, uint[](0, id.z, id.y, id.x), best);
}
