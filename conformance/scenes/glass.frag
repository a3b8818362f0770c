// Transparency without sorting: colours are summed with weights that favour what is near.
#include "surface.glsl"

layout(location = 0) out vec4 weighted;
layout(location = 1) out float thickness;

void main() {
    vec3 to_eye = camera.eye.xyz - position;
    vec3 n = normalize(normal);
    float alpha = 0.15 + 0.6 * pow(1.0 - abs(dot(n, normalize(to_eye))), 3.0);
    float weight = alpha * clamp(100.0 / dot(to_eye, to_eye), 0.01, 10.0);
    weighted = vec4(0.5 + 0.5 * n, 1.0) * weight;
    thickness = -log(1.0 - alpha);
}
