layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float scene(vec3 p) {
    vec3 cell = vec3(mod(p.x + 1.5, 3.0) - 1.5, p.y - 0.7, mod(p.z, 3.0) - 1.5);
    float box = length(max(abs(cell) - 0.45, 0.0)) - 0.15;
    return min(p.y, box);
}

void main() {
    vec3 origin = vec3(1.4, 2.5, 0.0);
    vec3 ray = normalize(vec3((uv - 0.5) * vec2(1.78, -1.0) - vec2(0.0, 0.35), 1.0));
    float along = 0.0;
    for (int i = 0; i < 48 && along < 30.0; i++) {
        float gap = scene(origin + along * ray);
        if (gap < 0.002 * along) break;
        along += gap;
    }
    vec3 hit = origin + along * ray;
    vec2 e = vec2(0.02, 0.0);
    vec3 normal = normalize(vec3(scene(hit + e.xyy), scene(hit + e.yxy), scene(hit + e.yyx)) - scene(hit) + 1e-6);
    vec3 lit = vec3(0.9, 0.6, 0.3) * (0.15 + max(dot(normal, normalize(vec3(0.5, 0.8, -0.4))), 0.0));
    color = vec4(mix(lit, vec3(0.5, 0.7, 0.9), smoothstep(5.0, 25.0, along)), 1.0);
}
