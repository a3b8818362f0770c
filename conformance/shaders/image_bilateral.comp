// An edge-preserving 5x5 filter with tone mapping, from a shared tile.
//! dispatch 30 17 1
//! tolerance 8e-3
//! sampled f16 272,480,4 random 0 4
//! image u8 272,480,4 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D radiance;
layout(binding = 1, rgba8) writeonly uniform image2D display;

shared vec3 tile[20][20];

void main() {
    ivec2 origin = ivec2(gl_WorkGroupID.xy) * 16 - 2, local = ivec2(gl_LocalInvocationID.xy) + 2;
    for (int i = int(gl_LocalInvocationIndex); i < 400; i += 256) {
        ivec2 p = clamp(origin + ivec2(i % 20, i / 20), ivec2(0), textureSize(radiance, 0) - 1);
        tile[i / 20][i % 20] = texelFetch(radiance, p, 0).rgb;
    }
    barrier();
    vec3 centre = tile[local.y][local.x];
    vec4 sum = vec4(0);
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            vec3 tap = tile[local.y + dy][local.x + dx], difference = tap - centre;
            sum += vec4(tap, 1) * exp(-0.2 * float(dx * dx + dy * dy) - 0.5 * dot(difference, difference));
        }
    }
    vec3 colour = sum.rgb / sum.a;
    imageStore(display, ivec2(gl_GlobalInvocationID.xy), vec4(pow(colour / (1.0 + colour), vec3(1.0 / 2.2)), 1));
}
