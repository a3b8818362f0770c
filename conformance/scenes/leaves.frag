#include "surface.glsl"

layout(location = 0) out vec4 color;

void main() {
    vec4 albedo = texture(albedo_map, uv);
    if (albedo.a < 0.5) {
        discard;
    }
    color = vec4(albedo.rgb * (0.4 + abs(dot(normalize(normal), camera.sun.xyz))), 1.0);
}
