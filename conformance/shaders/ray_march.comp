// Sphere tracing of a small scene, with a normal and diffuse light at each hit.
//! dispatch 48 32 1
//! tolerance 1e-2
//! outliers 0.005
//! buffer f32 98304 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Picture { float picture[]; };

float scene(vec3 p) {
    vec3 cell = vec3(mod(p.x + 1.5, 3.0) - 1.5, p.y, p.z - 4.0);
    vec3 q = abs(cell) - 0.6;
    float box = length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
    float ring = length(vec2(length(cell.xz) - 1.1, cell.y)) - 0.15;
    return min(min(max(box, 0.75 - length(cell)), ring), p.y + 1.0);
}

void main() {
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) - vec2(192, 128)) / 200.0;
    vec3 origin = vec3(0.4, 0.9, 0), direction = normalize(vec3(uv.x, uv.y - 0.2, 1));
    float t = 0.0, light = 0.1;
    for (int i = 0; i < 80 && t < 30.0; i++) {
        vec3 p = origin + t * direction;
        float d = scene(p);
        if (d < 1e-3) {
            const vec2 e = vec2(0.01, 0);
            vec3 normal = normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - d);
            light = 0.2 + 0.8 * max(dot(normal, normalize(vec3(1, 2, -1))), 0.0);
            break;
        }
        t += d;
    }
    picture[gl_GlobalInvocationID.y * 384 + gl_GlobalInvocationID.x] = light;
}
