#version 460
#extension GL_ARM_tensors : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform tensorARM<uint8_t, 3> tensors[2];

// A 3x3 box blur. Reads outside the tensor give zero.
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    uvec3 sum = uvec3(0);
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            uint8_t rgb[3];
            tensorReadARM(tensors[0], uint[](at.y + dy, at.x + dx, 0), rgb,
                          gl_TensorOperandsOutOfBoundsValueARM, uint8_t(0));
            sum += uvec3(rgb[0], rgb[1], rgb[2]);
        }
    }
    u8vec3 mean = u8vec3(sum / 9);
    tensorWriteARM(tensors[1], uint[](at.y, at.x, 0), uint8_t[](mean.r, mean.g, mean.b));
}
