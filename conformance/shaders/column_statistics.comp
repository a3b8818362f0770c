// The mean and variance of each column by Welford's method, merged across four lanes with shuffles.
//! dispatch 48 1 1
//! push 2000 384
//! tolerance 1e-3
//! buffer f32 768000 random -2 5
//! buffer f32 768 out
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(push_constant) uniform Shape { uint rows; uint columns; };
layout(binding = 0) readonly buffer Matrix { float matrix[]; };
layout(binding = 1) writeonly buffer Moments { vec2 moments[]; };

void main() {
    uint column = gl_GlobalInvocationID.x / 4, part = gl_GlobalInvocationID.x % 4;
    float n = 0.0, mean = 0.0, m2 = 0.0;
    for (uint row = part; row < rows; row += 4) {
        float x = matrix[row * columns + column], delta = x - mean;
        n += 1.0;
        mean += delta / n;
        m2 += delta * (x - mean);
    }
    for (uint mask = 1; mask < 4; mask <<= 1) {
        vec3 other = subgroupShuffleXor(vec3(n, mean, m2), mask);
        float delta = other.y - mean, total = n + other.x;
        m2 += other.z + delta * delta * n * other.x / total;
        mean += delta * other.x / total;
        n = total;
    }
    if (part == 0) moments[column] = vec2(mean, m2 / n);
}
