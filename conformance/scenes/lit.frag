#include "surface.glsl"
#include "lighting.glsl"

layout(location = 0) out vec4 color;

#ifdef SHADOWS
layout(binding = 2) uniform sampler2DShadow shadow_map;

float sunshine() {
    vec3 place = (camera.to_sun * vec4(position, 1.0)).xyz;
    place.xy = place.xy * 0.5 + 0.5;
    vec2 texel = 1.0 / vec2(textureSize(shadow_map, 0));
    float sum = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            sum += texture(shadow_map, place + vec3(vec2(x, y) * texel, 0.0));
        }
    }
    return any(notEqual(place.xy, clamp(place.xy, 0.0, 1.0))) ? 1.0 : sum / 9.0;
}
#else
float sunshine() {
    return 1.0;
}
#endif

void main() {
    vec3 albedo = texture(albedo_map, uv).rgb;
    vec3 n = normalize(normal);
    vec3 to_eye = camera.eye.xyz - position;
    vec3 light = albedo * ambient(n) + sunshine() * SUNLIGHT * reflected(n, normalize(to_eye), camera.sun.xyz, albedo, 0.5);
    color = vec4(mix(vec3(0.35, 0.5, 0.8), light, exp(-0.006 * length(to_eye))), 1.0);
}
