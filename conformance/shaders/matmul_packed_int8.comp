// An 8-bit matrix product from packed words, tiled through shared memory, with 2x2 outputs to an invocation.
//! dispatch 8 8 1
//! buffer u32 32768 random 0 4294967296
//! buffer u32 32768 random 0 4294967296
//! buffer i32 65536 out
const uint N = 256, WORDS = 128;
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { int a[]; };
layout(binding = 1) readonly buffer B { int b[]; };
layout(binding = 2) writeonly buffer C { int c[]; };
shared int tileA[32][9], tileB[32][9];

int dot4(int x, int y) {
    ivec4 p = ivec4(unpack8(x)) * ivec4(unpack8(y));
    return p.x + p.y + p.z + p.w;
}

void main() {
    uvec2 t = gl_LocalInvocationID.xy, origin = gl_WorkGroupID.xy * 32;
    uint row = gl_LocalInvocationIndex / 8, word = gl_LocalInvocationIndex % 8;
    ivec4 acc = ivec4(0);
    for (uint k = 0; k < WORDS; k += 8) {
        tileA[row][word] = a[(origin.y + row) * WORDS + k + word];
        tileB[row][word] = b[(origin.x + row) * WORDS + k + word];
        barrier();
        for (uint i = 0; i < 8; i++) {
            int a0 = tileA[t.y][i], a1 = tileA[t.y + 16][i], b0 = tileB[t.x][i], b1 = tileB[t.x + 16][i];
            acc += ivec4(dot4(a0, b0), dot4(a0, b1), dot4(a1, b0), dot4(a1, b1));
        }
        barrier();
    }
    for (uint i = 0; i < 4; i++) c[(origin.y + t.y + i / 2 * 16) * N + origin.x + t.x + i % 2 * 16] = acc[i];
}
