#include "surface.glsl"

layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(normal);
    float sun = dot(n, camera.sun.xyz);
    float bands = 0.3 + 0.35 * smoothstep(0.0, 0.08, sun) + 0.35 * smoothstep(0.55, 0.63, sun);
    float rim = pow(1.0 - max(dot(n, normalize(camera.eye.xyz - position)), 0.0), 4.0);
    color = vec4(texture(albedo_map, uv).rgb * bands + 0.15 * rim, 1.0);
}
