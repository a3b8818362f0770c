// A ground plane in perspective: trilinear samples of an sRGB texture and of a detail map, both mirrored.
//! dispatch 80 45 1
//! tolerance 4e-2
//! mipmapped srgb 512,512,4 random 0 256
//! mipmapped u8 256,256,4 random 0 256
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D detail;
layout(binding = 2, rgba16f) writeonly uniform image2D picture;

void main() {
    vec2 screen = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(picture));
    float distance = 1.0 / (screen.y + 0.1);
    vec2 uv = mat2(0.8, 0.6, -0.6, 0.8) * vec2((screen.x - 0.5) * distance, distance);
    float lod = log2(distance);
    vec3 colour = textureLod(albedo, uv, lod).rgb * (0.5 + textureLod(detail, 3.0 * uv, lod + 0.6).r);
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(colour, 1));
}
