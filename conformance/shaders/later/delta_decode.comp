// Decodes blocks of bit-packed zigzag deltas with a subgroup scan and records each block's range of values.
//! dispatch 1536 1 1
//! buffer u32 196608 random 0 4294967295
//! buffer u32 1536 random 3 17
//! buffer i32 1536 random -100000 100000
//! buffer i32 393216 out
//! buffer i32 3072 out
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) readonly buffer Widths { uint widths[]; };
layout(binding = 2) readonly buffer Bases { int bases[]; };
layout(binding = 3) writeonly buffer Values { int values[]; };
layout(binding = 4) writeonly buffer Ranges { ivec2 ranges[]; };

const uint BLOCK = 256, WORDS_PER_BLOCK = 128;
shared int offsets[BLOCK], lowest, highest;

void main() {
    uint block = gl_WorkGroupID.x, t = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    uint width = widths[block], word = block * WORDS_PER_BLOCK + t * width / 32, shift = t * width % 32;
    uint bits = words[word] >> shift;
    if (shift + width > 32) bits |= words[word + 1] << (32 - shift);
    bits = bitfieldExtract(bits, 0, int(width));
    int value = subgroupInclusiveAdd(int(bits >> 1) ^ -int(bits & 1));
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) offsets[gl_SubgroupID] = value;
    barrier();

    if (t == 0) {
        int running = bases[block];
        for (uint s = 0; s < gl_NumSubgroups; s++) {
            int total = offsets[s];
            offsets[s] = running;
            running += total;
        }
        lowest = 0x7fffffff;
        highest = -0x7fffffff;
    }
    barrier();

    value += offsets[gl_SubgroupID];
    values[block * BLOCK + t] = value;
    int low = subgroupMin(value), high = subgroupMax(value);
    if (subgroupElect()) {
        atomicMin(lowest, low);
        atomicMax(highest, high);
    }
    barrier();
    if (t == 0) ranges[block] = ivec2(lowest, highest);
}
