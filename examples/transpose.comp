#version 460
#extension GL_ARM_tensors : require

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform tensorARM<float, 2> tensors[2];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    // The dispatch is rounded up to whole workgroups.
    if (at.y >= tensorSizeARM(tensors[0], 0) || at.x >= tensorSizeARM(tensors[0], 1)) return;
    float value;
    tensorReadARM(tensors[0], uint[](at.y, at.x), value);
    tensorWriteARM(tensors[1], uint[](at.x, at.y), value);
}
