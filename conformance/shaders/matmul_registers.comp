// Each invocation keeps a 4x4 block of outputs in a private array.
//! dispatch 16 16 1
//! push 512
//! buffer f32 262144 random -1 1
//! buffer f32 262144 random -1 1
//! buffer f32 262144 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Sizes { uint N; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

shared float tileA[32][8];
shared float tileB[8][32];

void main() {
    uvec2 local = gl_LocalInvocationID.xy, origin = gl_WorkGroupID.xy * 32;
    float sums[4][4];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] = 0.0;
    for (uint k0 = 0; k0 < N; k0 += 8) {
        for (uint i = gl_LocalInvocationIndex; i < 256; i += 64) {
            tileA[i / 8][i % 8] = a[(origin.y + i / 8) * N + k0 + i % 8];
            tileB[i / 32][i % 32] = b[(k0 + i / 32) * N + origin.x + i % 32];
        }
        barrier();
        for (int k = 0; k < 8; k++) {
            float left[4], right[4];
            for (int i = 0; i < 4; i++) {
                left[i] = tileA[local.y * 4 + i][k];
                right[i] = tileB[k][local.x * 4 + i];
            }
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] = fma(left[i], right[j], sums[i][j]);
        }
        barrier();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) c[(origin.y + local.y * 4 + i) * N + origin.x + local.x * 4 + j] = sums[i][j];
}
