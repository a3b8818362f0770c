#include "post.glsl"

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0));
    vec3 sum = texture(source, uv + vec2(-1, -1) * texel).rgb + texture(source, uv + vec2(1, -1) * texel).rgb
             + texture(source, uv + vec2(-1, 1) * texel).rgb + texture(source, uv + vec2(1, 1) * texel).rgb;
    vec3 average = sum * 0.25;
    color = vec4(average * smoothstep(0.5, 0.9, luma(average)), 1.0);
}
