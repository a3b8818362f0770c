// Four materials, mixed by height and slope.
#include "surface.glsl"
#include "lighting.glsl"

layout(location = 0) out vec4 color;
layout(binding = 2) uniform sampler2D rock_map;
layout(binding = 3) uniform sampler2D snow_map;
layout(binding = 4) uniform sampler2D detail_map;

void main() {
    vec3 n = normalize(normal);
    vec3 albedo = mix(texture(albedo_map, uv).rgb, texture(rock_map, 0.7 * uv).rgb, smoothstep(0.1, 0.3, 1.0 - n.y));
    albedo = mix(albedo, texture(snow_map, 0.4 * uv).rgb, smoothstep(2.0, 4.0, position.y));
    albedo *= 0.6 + 0.8 * texture(detail_map, 3.0 * uv).g;
    color = vec4(albedo * (ambient(n) + 0.3 * SUNLIGHT * max(dot(n, camera.sun.xyz), 0.0)), 1.0);
}
