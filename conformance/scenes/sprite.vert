layout(location = 0) in vec4 center_and_half_size;
layout(location = 1) in vec2 angle_and_depth;
layout(location = 2) in vec4 color;
layout(push_constant) uniform Screen { vec2 scale; };

layout(location = 0) out vec4 tint;
layout(location = 1) out vec2 uv;

void main() {
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    tint = color;
    float c = cos(angle_and_depth.x);
    float s = sin(angle_and_depth.x);
    vec2 place = center_and_half_size.xy + mat2(c, s, -s, c) * ((uv * 2.0 - 1.0) * center_and_half_size.zw);
    gl_Position = vec4(place * scale - 1.0, angle_and_depth.y, 1.0);
}
