// Lens fringes, a vignette and a colour table.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform sampler3D table;

void main() {
    vec2 from_centre = uv - 0.5;
    vec2 fringe = 0.01 * from_centre * dot(from_centre, from_centre);
    vec3 seen = vec3(texture(picture, uv + fringe).r, texture(picture, uv).g, texture(picture, uv - fringe).b);
    seen *= 1.0 - 0.9 * dot(from_centre, from_centre);
    color = vec4(texture(table, sqrt(seen) * (31.0 / 32.0) + 0.5 / 32.0).rgb, 1.0);
}
