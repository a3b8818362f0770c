// Half-precision A times B transposed, from vec4 loads with no shared memory; the sizes are push constants.
//! dispatch 25 19 1
//! push 150 200 512
//! buffer f16 76800 random -1 1
//! buffer f16 102400 random -1 1
//! buffer f32 30000 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Sizes { uint M; uint N; uint K; } p;
layout(binding = 0) readonly buffer A { f16vec4 a[]; };
layout(binding = 1) readonly buffer B { f16vec4 b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

void main() {
    const uint col = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    if (row >= p.M || col >= p.N) return;
    float sum = 0.0;
    for (uint k = 0; k < p.K / 4; ++k) sum += dot(vec4(a[row * p.K / 4 + k]), vec4(b[col * p.K / 4 + k]));
    c[row * p.N + col] = sum;
}
