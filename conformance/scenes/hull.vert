// An outline: the back of a slightly larger mesh, in ink.
#include "camera.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(push_constant) uniform Object { mat4 transform; };
layout(location = 0) out vec4 tint;

void main() {
    tint = vec4(0.02, 0.01, 0.03, 1.0);
    gl_Position = camera.to_clip * transform * vec4(position + 0.04 * normal, 1.0);
}
