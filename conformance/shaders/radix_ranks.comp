// The ranking pass of a radix sort: subgroup scans order each block by a 2-bit digit, and atomics total the digits.
//! dispatch 2048 1 1
//! push 6
//! buffer u32 524288 random 0 4294967296
//! buffer u32 524288 out
//! buffer u32 4 out
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(push_constant) uniform Pass { uint shift; };
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Sorted { uint sorted[]; };
layout(binding = 2) buffer Totals { uint totals[4]; };
shared uvec4 counts[64];
shared uvec4 starts;

void main() {
    uint key = keys[gl_GlobalInvocationID.x], digit = key >> shift & 3;
    uvec4 flag = uvec4(equal(uvec4(digit), uvec4(0, 1, 2, 3))), rank = subgroupExclusiveAdd(flag), sum = subgroupAdd(flag);
    if (subgroupElect()) counts[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        uvec4 running = uvec4(0);
        for (uint i = 0; i < gl_NumSubgroups; i++) {
            uvec4 count = counts[i];
            counts[i] = running;
            running += count;
        }
        starts = uvec4(0, running.x, running.x + running.y, running.x + running.y + running.z);
        for (int d = 0; d < 4; d++) atomicAdd(totals[d], running[d]);
    }
    barrier();
    sorted[gl_WorkGroupID.x * 256 + starts[digit] + counts[gl_SubgroupID][digit] + rank[digit]] = key;
}
