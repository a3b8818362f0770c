layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D source;

const int TAPS = 16;
const float GOLDEN_ANGLE = 2.399963;

void main() {
    vec2 radius = 12.0 * smoothstep(0.1, 0.5, abs(uv.y - 0.5)) / vec2(textureSize(source, 0));
    vec4 sum = vec4(0.0);
    for (int i = 0; i < TAPS; i++) {
        vec2 offset = sqrt((i + 0.5) / TAPS) * vec2(cos(i * GOLDEN_ANGLE), sin(i * GOLDEN_ANGLE));
        vec3 tap = textureLod(source, uv + radius * offset, 0.0).rgb;
        float weight = 1.0 + dot(tap, tap);
        sum += weight * vec4(tap, 1.0);
    }
    color = sum / sum.a;
}
