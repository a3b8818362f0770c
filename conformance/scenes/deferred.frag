#include "camera.glsl"
#include "lighting.glsl"

struct Lamp {
    vec4 position;
    vec4 color;
};

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 1) uniform Lamps { Lamp lamps[8]; };
layout(binding = 2) uniform sampler2D albedo_and_roughness;
layout(binding = 3) uniform sampler2D packed_normal;
layout(binding = 4) uniform sampler2D emission;
layout(binding = 5) uniform sampler2D depth;

void main() {
    float z = texture(depth, uv).r;
    vec3 light = texture(emission, uv).rgb;
    if (z < 1.0) {
        vec4 world = camera.from_clip * vec4(uv * 2.0 - 1.0, z, 1.0);
        vec3 position = world.xyz / world.w;
        vec4 surface = texture(albedo_and_roughness, uv);
        vec3 n = normalize(texture(packed_normal, uv).xyz * 2.0 - 1.0);
        vec3 v = normalize(camera.eye.xyz - position);
        light += surface.rgb * ambient(n) + 0.3 * SUNLIGHT * reflected(n, v, camera.sun.xyz, surface.rgb, surface.a);
        for (int i = 0; i < lamps.length(); i++) {
            vec3 to_lamp = lamps[i].position.xyz - position;
            light += lamps[i].color.rgb / (1.0 + dot(to_lamp, to_lamp))
                   * reflected(n, v, normalize(to_lamp), surface.rgb, surface.a);
        }
    }
    color = vec4(light, 1.0);
}
