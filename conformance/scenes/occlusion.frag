// Ambient occlusion from depth alone, with a spiral of taps that turns from pixel to pixel.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D depths;

const int TAPS = 12;

float distance_at(vec2 place) {
    return 0.1 / (1.0 - textureLod(depths, place, 0.0).r * (1.0 - 0.1 / 300.0));
}

void main() {
    float centre = distance_at(uv);
    ivec2 cell = ivec2(gl_FragCoord.xy) & 3;
    float turn = float(4 * cell.y + cell.x) * 0.3927;
    float hidden = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        float angle = turn + 2.4 * float(tap);
        vec2 reach = vec2(0.5625 * cos(angle), sin(angle)) * sqrt((float(tap) + 0.5) / TAPS) * 0.5 / centre;
        float gap = centre - distance_at(uv + reach);
        hidden += smoothstep(0.0, 0.5, gap) * (1.0 - smoothstep(1.0, 3.0, gap));
    }
    color = vec4(vec3(1.0 - hidden / TAPS), 1.0);
}
