// Reduces each 32x32 tile of a storage image to its log-average luminance, and writes a half-size copy on the way.
//! dispatch 32 18 1
//! tolerance 2e-3
//! image f16 576,1024,4 random 0.01 8
//! image f16 288,512,4 out
//! buffer f32 576 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba16f) readonly uniform image2D scene;
layout(binding = 1, rgba16f) writeonly uniform image2D halved;
layout(binding = 2) writeonly buffer Tiles { float luminance[]; };
shared float logs[16][16];

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy), t = ivec2(gl_LocalInvocationID.xy);
    vec4 mean = 0.25 * (imageLoad(scene, 2 * p) + imageLoad(scene, 2 * p + ivec2(1, 0)) +
                        imageLoad(scene, 2 * p + ivec2(0, 1)) + imageLoad(scene, 2 * p + 1));
    imageStore(halved, p, mean);
    logs[t.y][t.x] = log2(dot(mean.rgb, vec3(0.299, 0.587, 0.114)));
    for (int span = 8; span > 0; span /= 2) {
        barrier();
        if (t.x < span && t.y < span)
            logs[t.y][t.x] += logs[t.y][t.x + span] + logs[t.y + span][t.x] + logs[t.y + span][t.x + span];
    }
    if (t == ivec2(0)) luminance[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = exp2(logs[0][0] / 256.0);
}
