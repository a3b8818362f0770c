// A lit floor in perspective: trilinear samples of a BC1 colour map and a BC5 normal map, with analytic gradients.
//! dispatch 80 45 1
//! tolerance 8e-2
//! mipmapped bc1 512,512,4 random 0 256
//! mipmapped bc5 512,512,4 random 0 256
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D normals;
layout(binding = 2, rgba16f) writeonly uniform image2D picture;

vec2 on_floor(vec2 pixel) {
    vec2 screen = pixel / vec2(imageSize(picture));
    return mat2(0.8, 0.6, -0.6, 0.8) * vec2(screen.x - 0.5, 1) / (screen.y + 0.4);
}

void main() {
    vec2 pixel = vec2(gl_GlobalInvocationID.xy) + 0.5;
    vec2 uv = on_floor(pixel), dx = on_floor(pixel + vec2(1, 0)) - uv, dy = on_floor(pixel + vec2(0, 1)) - uv;
    vec2 slope = 2 * textureGrad(normals, uv, dx, dy).rg - 1;
    float light = max(dot(normalize(vec3(slope, 1)), vec3(0.48, 0.6, 0.64)), 0.1);
    imageStore(picture, ivec2(pixel), vec4(light * textureGrad(albedo, uv, dx, dy).rgb, 1));
}
