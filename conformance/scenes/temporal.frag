// Temporal anti-aliasing: the moved history is clamped to the colours of the neighbourhood.
#include "post.glsl"

layout(binding = 1) uniform sampler2D history;
layout(binding = 2) uniform sampler2D motion;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 last = textureSize(source, 0) - 1;
    vec3 sum = vec3(0.0);
    vec3 squares = vec3(0.0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec3 neighbour = texelFetch(source, clamp(pixel + ivec2(x, y), ivec2(0), last), 0).rgb;
            sum += neighbour;
            squares += neighbour * neighbour;
        }
    }
    vec3 mean = sum / 9.0;
    vec3 deviation = sqrt(max(squares / 9.0 - mean * mean, 0.0));
    vec3 before = texture(history, uv - 0.003 * texelFetch(motion, pixel, 0).xy).rgb;
    before = clamp(before, mean - deviation, mean + deviation);
    color = vec4(mix(before, texelFetch(source, pixel, 0).rgb, 0.1), 1.0);
}
