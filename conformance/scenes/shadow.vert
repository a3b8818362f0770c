#include "camera.glsl"

layout(location = 0) in vec3 position;
layout(push_constant) uniform Object { mat4 transform; };

void main() {
    gl_Position = camera.to_sun * (transform * vec4(position, 1.0));
}
