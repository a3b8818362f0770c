// An inclusive scan of blocks of 4096 in workgroups of 1024, by two levels of subgroup scans.
//! dispatch 256 1 1
//! buffer u32 1048576 random 0 1000
//! buffer u32 1048576 out
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 1024) in;
layout(binding = 0) readonly buffer In { uvec4 values[]; };
layout(binding = 1) writeonly buffer Out { uvec4 sums[]; };
shared uint partials[256];

void main() {
    uvec4 v = values[gl_GlobalInvocationID.x];
    v.y += v.x;
    v.z += v.y;
    v.w += v.z;
    uint before = subgroupExclusiveAdd(v.w);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) partials[gl_SubgroupID] = before + v.w;
    barrier();
    if (gl_SubgroupID == 0) {
        uint carry = 0;
        for (uint base = 0; base < gl_NumSubgroups; base += gl_SubgroupSize) {
            uint i = base + gl_SubgroupInvocationID, own = i < gl_NumSubgroups ? partials[i] : 0;
            uint prefix = carry + subgroupExclusiveAdd(own);
            if (i < gl_NumSubgroups) partials[i] = prefix;
            carry += subgroupAdd(own);
        }
    }
    barrier();
    sums[gl_GlobalInvocationID.x] = v + before + partials[gl_SubgroupID];
}
