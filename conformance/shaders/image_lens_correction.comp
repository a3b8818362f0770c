// Undoes barrel distortion with a separate sample for each colour, then applies a vignette and a filmic curve.
//! dispatch 60 34 1
//! tolerance 4e-2
//! sampled u8 540,960,4 random 0 256
//! image u8 540,960,4 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D camera;
layout(binding = 1, rgba8) writeonly uniform image2D corrected;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(corrected);
    if (pixel.x >= size.x || pixel.y >= size.y) return;
    vec2 p = (vec2(pixel) + 0.5) / vec2(size) - 0.5;
    float r2 = dot(p, p);
    vec3 warp = 1.0 + r2 * (vec3(-0.22, -0.2, -0.18) + 0.05 * r2);
    vec3 c = vec3(textureLod(camera, 0.5 + p * warp.r, 0.0).r, textureLod(camera, 0.5 + p * warp.g, 0.0).g,
                  textureLod(camera, 0.5 + p * warp.b, 0.0).b) * (1.0 - 0.8 * r2);
    imageStore(corrected, pixel, vec4(c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14), 1.0));
}
