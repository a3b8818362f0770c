// Warps a feature map by a motion field: data-dependent bilinear reads, zero outside.
//! dispatch 30 34 1
//! tensor f32 1,270,480,4 random 0 1
//! tensor f32 1,270,480,2 random -6 6
//! tensor f32 1,270,480,4 out
layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> history;
layout(binding = 1) readonly uniform tensorARM<float, 4> motion;
layout(binding = 2) writeonly uniform tensorARM<float, 4> warped;

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    if (id.y >= tensorSizeARM(warped, 1)) return;
    float flow[2];
    tensorReadARM(motion, uint[](0, id.y, id.x, 0), flow);
    vec2 position = vec2(id) + vec2(flow[0], flow[1]), corner = floor(position), f = position - corner;
    vec4 sum = vec4(0);
    for (int tap = 0; tap < 4; tap++) {
        ivec2 step_ = ivec2(tap & 1, tap >> 1), p = ivec2(corner) + step_;
        vec2 weight = mix(1.0 - f, f, bvec2(step_));
        float v[4];
        tensorReadARM(history, uint[](0, p.y, p.x, 0), v, gl_TensorOperandsOutOfBoundsValueARM, 0.0);
        sum += weight.x * weight.y * vec4(v[0], v[1], v[2], v[3]);
    }
    tensorWriteARM(warped, uint[](0, id.y, id.x, 0), float[](sum.x, sum.y, sum.z, sum.w));
}
