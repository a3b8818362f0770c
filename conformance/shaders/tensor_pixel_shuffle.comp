// Depth to space in half precision, with a sigmoid.
//! dispatch 32 32 1
//! tolerance 2e-3
//! tensor f16 1,256,256,12 random -4 4
//! tensor f16 1,512,512,3 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly uniform tensorARM<float16_t, 4> deep;
layout(binding = 1) writeonly uniform tensorARM<float16_t, 4> wide;

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    uint phase = (id.y % 2) * 2 + id.x % 2;
    for (uint c = 0; c < 3; c++) {
        float16_t value;
        tensorReadARM(deep, uint[](0, id.y / 2, id.x / 2, c * 4 + phase), value);
        tensorWriteARM(wide, uint[](0, id.y, id.x, c), float16_t(1.0 / (1.0 + exp(-float(value)))));
    }
}
