#version 460
#extension GL_ARM_tensors : require

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform tensorARM<float, 2> tensors[2];

// Accesses outside a tensor are harmless, so the edges need no test.
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    float value;
    tensorReadARM(tensors[0], uint[](at.y, at.x), value);
    tensorWriteARM(tensors[1], uint[](at.x, at.y), value);
}
