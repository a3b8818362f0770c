layout(location = 0) in vec4 tint;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;

float rounded_box(vec2 p, float radius) {
    vec2 q = abs(p) - 0.8 + radius;
    return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - radius;
}

void main() {
    vec2 p = uv * 2.0 - 1.0;
    float edge = rounded_box(p, 0.2);
    float inside = clamp(0.5 - edge / fwidth(edge), 0.0, 1.0);
    float shadow = 0.5 * (1.0 - smoothstep(-0.05, 0.12, rounded_box(p - vec2(0.0, 0.06), 0.2)));
    color = mix(vec4(0.0, 0.0, 0.0, shadow), tint * vec4(vec3(1.0 - 0.3 * uv.y), 1.0), inside);
}
