#version 460

// One instance for each tower of an 8 by 8 grid, from the back to the front. Positions are in pixels.
const vec2 SIZE = vec2(320, 256);
const ivec2 QUAD[6] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};

layout(location = 0) flat out vec3 color;

void main() {
    ivec2 cell = ivec2(gl_InstanceIndex % 8, gl_InstanceIndex / 8);
    int height = 8 + 8 * ((cell.x * cell.x + 3 * cell.y * cell.y + cell.x * cell.y) % 7) + 2 * (14 - cell.x - cell.y);

    int face = gl_VertexIndex / 6;
    ivec2 corner = QUAD[gl_VertexIndex % 6];
    ivec3 faces[3] = {ivec3(corner, 1), ivec3(corner.x, 1, corner.y), ivec3(1, corner)};
    ivec3 point = ivec3(18 * cell, 0) + faces[face] * ivec3(14, 14, height);

    vec2 pixel = vec2(160 + point.x - point.y, 100 + (point.x + point.y) / 2 - point.z);
    gl_Position = vec4(2 * pixel / SIZE - 1, 0, 1);
    color = ivec3(250 - 20 * cell.y, 160 + height, 110 + 20 * cell.x) * (5 - face) / 5 / 255.0;
}
