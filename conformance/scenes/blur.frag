// A Gaussian blur along AXIS, in which each bilinear sample stands for two texels.
#include "post.glsl"

const float WEIGHTS[5] = float[](0.12, 0.208, 0.136, 0.068, 0.028);

void main() {
    vec2 texel = AXIS / vec2(textureSize(source, 0));
    vec3 sum = texture(source, uv).rgb * WEIGHTS[0];
    for (int i = 1; i < 5; i++) {
        vec2 offset = texel * (2.0 * float(i) - 0.55);
        sum += (texture(source, uv + offset).rgb + texture(source, uv - offset).rgb) * WEIGHTS[i];
    }
    color = vec4(sum, 1.0);
}
