// Upsamples a half-resolution bloom level with a nine-tap tent filter and adds it to the scene.
//! dispatch 80 45 1
//! tolerance 2e-3
//! sampled f16 180,320,4 random 0 4
//! image f16 360,640,4 random 0 2
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D bloom;
layout(binding = 1, rgba16f) readonly uniform image2D scene;
layout(binding = 2, rgba16f) writeonly uniform image2D composite;

const vec3 TINT = vec3(0.4, 0.35, 0.3);

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(composite);
    if (any(greaterThanEqual(pixel, size))) return;
    vec2 uv = (vec2(pixel) + 0.5) / vec2(size), texel = 1.0 / vec2(textureSize(bloom, 0));
    vec3 glow = vec3(0.0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            glow += textureLod(bloom, uv + vec2(x, y) * texel, 0.0).rgb * float((2 - abs(x)) * (2 - abs(y)));
        }
    }
    vec4 colour = imageLoad(scene, pixel);
    imageStore(composite, pixel, vec4(colour.rgb + TINT * glow / 16.0, colour.a));
}
