// Stable stream compaction within each workgroup, by ballots.
//! dispatch 4096 1 1
//! buffer u32 1048576 random 0 1000
//! buffer u32 1048576 out
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Kept { uint kept[]; };

shared uint counts[256];

void main() {
    uint base = gl_WorkGroupID.x * 256;
    uint value = values[base + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID];
    bool keep = value % 3 == 0;
    uvec4 ballot = subgroupBallot(keep);
    if (subgroupElect()) counts[gl_SubgroupID] = subgroupBallotBitCount(ballot);
    barrier();
    uint offset = subgroupBallotExclusiveBitCount(ballot);
    for (uint s = 0; s < gl_SubgroupID; s++) offset += counts[s];
    if (keep) kept[base + offset] = value;
}
