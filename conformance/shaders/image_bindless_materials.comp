// Shading from a visibility buffer: each pixel's material names its textures in a table. Objects are about 25 pixels wide.
//! dispatch 80 45 1
//! tolerance 4e-2
//! mipmapped srgb 32,128,128,4 random 0 256
//! mipmapped u8 32,128,128,4 random 0 256
//! buffer u32 64,2 random 0 32
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
struct Material { uint colour, surface; };
layout(binding = 0) uniform sampler2D colours[32];
layout(binding = 1) uniform sampler2D surfaces[32];
layout(binding = 2) readonly buffer Materials { Material materials[]; };
layout(binding = 3, rgba16f) writeonly uniform image2D picture;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    uvec2 object = uvec2(4 * pixel.x + 3 * pixel.y, 3 * (640 - pixel.x) + 4 * pixel.y) / 125;
    Material material = materials[(object.x * 7 + object.y * 13) % 64];
    float lod = 0.3 + 0.25 * float(object.x % 4);
    vec2 uv = (vec2(pixel) + 0.5) * exp2(lod) / 128;
    vec3 colour = textureLod(colours[nonuniformEXT(material.colour)], uv, lod).rgb;
    vec3 surface = textureLod(surfaces[nonuniformEXT(material.surface)], uv, lod).rgb;
    float light = max(dot(normalize(vec3(2 * surface.xy - 1, 1)), vec3(0.48, 0.6, 0.64)), 0.1);
    imageStore(picture, ivec2(pixel), vec4(colour * light * surface.z, 1));
}
