layout(location = 0) in vec3 to_eye;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D ripples;
layout(binding = 1) uniform sampler2D sky;

void main() {
    vec3 view = normalize(to_eye);
    vec3 n = normalize(normal + 0.1 * (texture(ripples, uv).xyz - 0.5));
    vec3 mirrored = reflect(-view, n);
    float fresnel = 0.04 + 0.96 * pow(1.0 - clamp(dot(n, view), 0.0, 1.0), 5.0);
    vec3 reflection = textureLod(sky, mirrored.xz * 0.5 + 0.5, 0.0).rgb;
    float glint = pow(max(dot(mirrored, normalize(vec3(0.3, 0.4, 0.9))), 0.0), 24.0);
    color = vec4(mix(vec3(0.01, 0.08, 0.15), reflection, fresnel) + 0.5 * glint, 1.0);
}
