// Dense divergence. Points near the set's edge depend on whether multiply-adds are fused.
//! dispatch 48 32 1
//! outliers 0.01
//! push 256
//! buffer u32 393216 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Settings { uint limit; };
layout(binding = 0) writeonly buffer Counts { uint counts[]; };

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    vec2 c = vec2(id) / 256.0 - vec2(2.1, 1.0), z = vec2(0);
    uint n = 0;
    for (; n < limit; n++) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        if (dot(z, z) > 4.0) break;
    }
    counts[id.y * 768 + id.x] = n;
}
