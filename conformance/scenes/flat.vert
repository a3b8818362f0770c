layout(location = 0) in vec2 place;
layout(location = 1) in vec2 corner_uv;
layout(location = 2) in vec4 color;
layout(push_constant) uniform Screen { vec2 scale; };

layout(location = 0) out vec4 tint;
layout(location = 1) out vec2 uv;

void main() {
    tint = color;
    uv = corner_uv;
    gl_Position = vec4(place * scale - 1.0, 0.0, 1.0);
    gl_PointSize = 2.0;
}
