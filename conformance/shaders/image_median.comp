// A 3x3 median of a half-precision storage image by an exchange network, encoded as sRGB.
//! dispatch 20 90 1
//! tolerance 5e-3
//! image f16 360,640,4 random 0 1
//! image u8 360,640,4 out
layout(local_size_x = 32, local_size_y = 4) in;
layout(binding = 0, rgba16f) readonly uniform image2D noisy;
layout(binding = 1, rgba8) writeonly uniform image2D clean;

void order(inout vec3 a, inout vec3 b) {
    vec3 low = min(a, b);
    b = max(a, b);
    a = low;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = imageSize(noisy) - 1;
    vec3 v[9];
    for (int i = 0; i < 9; i++) v[i] = imageLoad(noisy, clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), last)).rgb;
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) order(v[i], v[j]);
    vec3 encoded = mix(1.055 * pow(v[4], vec3(1.0 / 2.4)) - 0.055, 12.92 * v[4], lessThan(v[4], vec3(0.0031308)));
    imageStore(clean, pixel, vec4(encoded, 1.0));
}
