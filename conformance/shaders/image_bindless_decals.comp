// Each tile blends its own list of four decals, so the index of a texture is computed but uniform.
//! dispatch 80 45 1
//! tolerance 4e-2
//! mipmapped u8 16,256,256,4 random 0 256
//! buffer u32 45,80,4 random 0 16
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D decals[16];
layout(binding = 1) readonly buffer Lists { uint lists[][4]; };
layout(binding = 2, rgba16f) writeonly uniform image2D picture;

void main() {
    vec2 pixel = vec2(gl_GlobalInvocationID.xy) + 0.5;
    vec3 colour = vec3(0.5);
    for (int entry = 0; entry < 4; entry++) {
        uint decal = lists[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x][entry];
        vec4 texel = textureLod(decals[decal], mat2(0.8, 0.6, -0.6, 0.8) * pixel / 256 + 0.37 * float(decal), 0);
        colour = mix(colour, texel.rgb, texel.a);
    }
    imageStore(picture, ivec2(pixel), vec4(colour, 1));
}
