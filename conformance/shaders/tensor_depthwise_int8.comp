// A quantised depthwise convolution that reads four channels at a time.
//! dispatch 1 28 56
//! tensor i8 1,112,112,32 random -128 128
//! tensor i8 3,3,32 random -128 128
//! tensor i8 1,112,112,32 out
layout(local_size_x = 8, local_size_y = 4, local_size_z = 2) in;
layout(binding = 0) readonly uniform tensorARM<int8_t, 4> image;
layout(binding = 1) readonly uniform tensorARM<int8_t, 3> weights;
layout(binding = 2) writeonly uniform tensorARM<int8_t, 4> result;

const int ZERO_POINT = -5;

void main() {
    uint c = gl_GlobalInvocationID.x * 4, x = gl_GlobalInvocationID.y, y = gl_GlobalInvocationID.z;
    ivec4 sum = ivec4(0);
    for (uint ky = 0; ky < 3; ky++) {
        for (uint kx = 0; kx < 3; kx++) {
            int8_t v[4], w[4];
            tensorReadARM(image, uint[](0, y + ky - 1, x + kx - 1, c), v,
                          gl_TensorOperandsOutOfBoundsValueARM, int8_t(ZERO_POINT));
            tensorReadARM(weights, uint[](ky, kx, c), w);
            sum += (ivec4(v[0], v[1], v[2], v[3]) - ZERO_POINT) * ivec4(w[0], w[1], w[2], w[3]);
        }
    }
    i8vec4 q = i8vec4(clamp((sum + 128) >> 8, -128, 127));
    tensorWriteARM(result, uint[](0, y, x, c), int8_t[](q.x, q.y, q.z, q.w));
}
