// A counter-based random generator: ten rounds of widening multiplications.
//! dispatch 1024 1 1
//! push 1234 5678
//! buffer u32 1048576 out
layout(local_size_x = 256) in;
layout(push_constant) uniform Seed { uvec2 seed; };
layout(binding = 0) writeonly buffer Numbers { uvec4 numbers[]; };

void main() {
    uvec4 counter = uvec4(gl_GlobalInvocationID.x, 0, 0, 0);
    uvec2 key = seed;
    for (int round_ = 0; round_ < 10; round_++) {
        uvec2 high, low;
        umulExtended(uvec2(0xD2511F53u, 0xCD9E8D57u), counter.xz, high, low);
        counter = uvec4(high.y ^ counter.y ^ key.x, low.y, high.x ^ counter.w ^ key.y, low.x);
        key += uvec2(0x9E3779B9u, 0xBB67AE85u);
    }
    numbers[gl_GlobalInvocationID.x] = counter;
}
