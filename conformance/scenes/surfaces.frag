#include "surface.glsl"

layout(location = 0) out vec4 albedo_and_roughness;
layout(location = 1) out vec4 packed_normal;
layout(location = 2) out vec4 emission;

void main() {
    vec3 albedo = texture(albedo_map, uv).rgb;
    albedo_and_roughness = vec4(albedo, 0.35 + 0.4 * albedo.g);
    packed_normal = vec4(normalize(normal) * 0.5 + 0.5, 1.0);
    emission = vec4(albedo * smoothstep(3.5, 5.0, position.y), 1.0);
}
