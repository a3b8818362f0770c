// A matrix of 4-bit weights, with a half-precision scale per 32, times a vector. A workgroup sums a row.
//! dispatch 2048 1 1
//! push 4096
//! buffer u32 1048576 random 0 4294967296
//! buffer f16 262144 random 0 1
//! buffer f32 4096 random -1 1
//! buffer f32 2048 out
layout(local_size_x = 32) in;
layout(push_constant) uniform Sizes { uint columns; };
layout(binding = 0) readonly buffer Weights { uint weights[]; };
layout(binding = 1) readonly buffer Scales { float16_t scales[]; };
layout(binding = 2) readonly buffer X { vec4 x[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };

shared float partial[32];

void main() {
    uint row = gl_WorkGroupID.x, lane = gl_LocalInvocationID.x, words = columns / 8;
    float sum = 0.0;
    for (uint i = lane; i < words; i += 32) {
        uint word = weights[row * words + i];
        vec4 low = vec4((uvec4(word) >> uvec4(0, 4, 8, 12)) & 15u) - 8.0;
        vec4 high = vec4((uvec4(word) >> uvec4(16, 20, 24, 28)) & 15u) - 8.0;
        sum += float(scales[(row * words + i) / 4]) * (dot(low, x[2 * i]) + dot(high, x[2 * i + 1]));
    }
    partial[lane] = sum;
    barrier();
    for (uint half_ = 16; half_ > 0; half_ >>= 1) {
        if (lane < half_) partial[lane] += partial[lane + half_];
        barrier();
    }
    if (lane == 0) y[row] = partial[0];
}
