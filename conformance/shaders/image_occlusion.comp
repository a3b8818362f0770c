// Screen-space ambient occlusion: twelve samples of a float depth image on a rotated spiral.
//! dispatch 40 23 1
//! tolerance 2e-2
//! outliers 0.001
//! sampled f32 360,640,4 random 0.4 0.6
//! image u8 180,320,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D normalDepth;
layout(binding = 1, rgba8) writeonly uniform image2D occlusion;

vec3 viewPosition(vec2 uv) { return vec3(uv * 2.0 - 1.0, 1.0) * textureLod(normalDepth, uv, 0.0).w; }

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(occlusion);
    if (any(greaterThanEqual(pixel, size))) return;
    vec2 uv = (vec2(pixel) + 0.5) / vec2(size);
    vec3 origin = viewPosition(uv), normal = normalize(texelFetch(normalDepth, pixel * 2, 0).xyz - vec3(0.5, 0.5, 1.0));
    float angle = float((3 * pixel.x ^ pixel.y + pixel.x * pixel.y) & 63) * 0.098, sum = 0.0;
    for (int i = 0; i < 12; i++, angle += 2.4) {
        vec3 v = viewPosition(uv + 0.004 * float(i + 1) * vec2(cos(angle), sin(angle))) - origin;
        sum += max(dot(v, normal) - 0.002, 0.0) / (dot(v, v) + 0.05);
    }
    imageStore(occlusion, pixel, vec4(pow(max(1.0 - sum / 6.0, 0.0), 1.5)));
}
