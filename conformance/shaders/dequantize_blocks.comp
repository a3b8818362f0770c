// Expands 22-byte blocks of 5-bit weights, kept as structures of narrow fields, to half precision.
//! dispatch 1024 1 1
//! tolerance 1e-3
//! buffer u8 720896 random 0 256
//! buffer f16 1048576 out
struct Block { uint16_t scale; uint16_t high[2]; uint8_t low[16]; };
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Blocks { Block blocks[]; };
layout(binding = 1) writeonly buffer Weights { float16_t weights[]; };

void main() {
    const uint block = gl_GlobalInvocationID.x / 8, first = gl_GlobalInvocationID.x % 8 * 2;
    const float d = float(blocks[block].scale) / 65536.0;
    const uint high = uint(blocks[block].high[1]) << 16 | uint(blocks[block].high[0]);
    for (uint l = first; l < first + 2; ++l) {
        const uint q = uint(blocks[block].low[l]);
        weights[block * 32 + l] = float16_t(d * (float((q & 15) | (high >> l << 4 & 16)) - 16.0));
        weights[block * 32 + l + 16] = float16_t(d * (float(q >> 4 | (high >> (l + 12) & 16)) - 16.0));
    }
}
