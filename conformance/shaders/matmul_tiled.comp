// 16x16 tiles in shared memory, one output per invocation.
//! dispatch 20 20 1
//! push 320 320 320
//! buffer f32 102400 random -1 1
//! buffer f32 102400 random -1 1
//! buffer f32 102400 out
#define TILE 16
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(push_constant) uniform Sizes { uint M, N, K; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

shared float tileA[TILE][TILE];
shared float tileB[TILE][TILE];

void main() {
    uvec2 local = gl_LocalInvocationID.xy;
    uint row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x;
    float sum = 0.0;
    for (uint k0 = 0; k0 < K; k0 += TILE) {
        tileA[local.y][local.x] = a[row * K + k0 + local.x];
        tileB[local.y][local.x] = b[(k0 + local.y) * N + column];
        barrier();
        for (uint k = 0; k < TILE; k++) sum += tileA[local.y][k] * tileB[k][local.x];
        barrier();
    }
    if (row < M && column < N) c[row * N + column] = sum;
}
