layout(location = 0) out vec3 to_eye;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

const vec3 EYE = vec3(0.0, 5.0, -2.0);

// Each instance is a strip of the grid.
void main() {
    vec2 grid = vec2(gl_VertexIndex / 2 - 128, gl_InstanceIndex + gl_VertexIndex % 2) * 0.3;
    vec3 place = vec3(grid.x, 0.0, grid.y);
    normal = vec3(0.0, 1.0, 0.0);
    for (int wave = 1; wave <= 4; wave++) {
        vec2 direction = vec2(cos(1.3 * wave), sin(1.3 * wave));
        float height = 0.3 / wave;
        float phase = 0.6 * wave * dot(direction, grid);
        place += height * vec3(direction.x * cos(phase), sin(phase), direction.y * cos(phase));
        normal.xz -= 0.6 * wave * height * direction * cos(phase);
    }
    to_eye = EYE - place;
    uv = grid * 0.1;
    vec3 seen = vec3(-to_eye.x, mat2(0.9, -0.436, 0.436, 0.9) * -to_eye.yz);
    gl_Position = vec4(seen.x, -1.78 * seen.y, seen.z - 0.5, seen.z);
}
