#include "camera.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
#ifdef INSTANCED
layout(location = 3) in mat4 transform;
#else
layout(push_constant) uniform Object { mat4 transform; };
#endif
#ifdef SKINNED
layout(binding = 2) readonly buffer Joints { mat4 joints[]; };
#endif

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 surface_uv;

void main() {
    mat4 model = transform;
#ifdef SKINNED
    // The four joints around the vertex's height, with the weights of a B-spline.
    float height = position.y * 3.0;
    int first = 16 * gl_InstanceIndex + int(height);
    float t = fract(height);
    float s = 1.0 - t;
    vec4 weights = vec4(s * s * s, 4.0 - 3.0 * t * t * (1.0 + s), 4.0 - 3.0 * s * s * (1.0 + t), t * t * t) / 6.0;
    model *= weights.x * joints[first] + weights.y * joints[first + 1] + weights.z * joints[first + 2]
           + weights.w * joints[first + 3];
#endif
    vec4 world = model * vec4(position, 1.0);
    world_position = world.xyz;
    world_normal = mat3(model) * normal;
    surface_uv = uv;
    gl_Position = camera.to_clip * world;
}
