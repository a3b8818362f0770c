#include "post.glsl"

layout(binding = 1) uniform sampler2D bloom;

void main() {
    vec3 light = 1.6 * texture(source, uv).rgb + 0.8 * texture(bloom, uv).rgb;
    light *= 1.0 - 0.9 * dot(uv - 0.5, uv - 0.5);
    vec3 mapped = 1.0 - exp(-light);
    color = vec4(pow(mix(vec3(luma(mapped)), mapped, 1.1), vec3(1.4)), 1.0);
}
