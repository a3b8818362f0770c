// Temporal antialiasing: gathered neighbourhood bounds clamp a reprojected history sample.
//! dispatch 40 23 1
//! tolerance 2e-2
//! sampled u8 360,640,4 random 0 256
//! sampled f16 360,640,4 random 0 1
//! image f32 360,640,4 random -3 3
//! image f16 360,640,4 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D current;
layout(binding = 1) uniform sampler2D history;
layout(binding = 2, rgba32f) readonly uniform image2D velocity;
layout(binding = 3, rgba16f) writeonly uniform image2D resolved;

vec2 bounds(vec4 v) { return vec2(min(min(v.x, v.y), min(v.z, v.w)), max(max(v.x, v.y), max(v.z, v.w))); }

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (pixel.y >= imageSize(resolved).y) return;
    vec2 texel = 1.0 / vec2(textureSize(current, 0)), corner = vec2(pixel + 1) * texel;
    vec2 r = bounds(textureGather(current, corner, 0)), g = bounds(textureGather(current, corner, 1));
    vec2 b = bounds(textureGather(current, corner, 2));
    vec3 colour = texelFetch(current, pixel, 0).rgb;
    vec3 past = textureLod(history, (vec2(pixel) + 0.5 - imageLoad(velocity, pixel).xy) * texel, 0.0).rgb;
    past = clamp(past, vec3(r.x, g.x, b.x), vec3(r.y, g.y, b.y));
    float difference = abs(dot(colour - past, vec3(0.2126, 0.7152, 0.0722)));
    imageStore(resolved, pixel, vec4(mix(past, colour, mix(0.1, 0.5, smoothstep(0.0, 0.6, difference))), 1.0));
}
