// Each workgroup counts its distinct keys in an open-addressed table in global memory, by compare-and-swap.
//! dispatch 128 1 1
//! buffer u32 262144 random 1 3000
//! buffer u32 524288 random 0 1
//! buffer u32 128 out
const uint SLOTS = 4096, KEYS = 2048, EMPTY = 0;
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) coherent buffer Table { uint slots[]; };
layout(binding = 2) buffer Distinct { uint distinct[]; };

uint murmur(uint k) {
    k = (k ^ k >> 16) * 0x85ebca6bu;
    k = (k ^ k >> 13) * 0xc2b2ae35u;
    return k ^ k >> 16;
}

void main() {
    uint group = gl_WorkGroupID.x;
    for (uint i = gl_LocalInvocationIndex; i < SLOTS; i += 256) slots[group * SLOTS + i] = EMPTY;
    memoryBarrierBuffer();
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < KEYS; i += 256) {
        uint key = keys[group * KEYS + i], slot = murmur(key);
        for (uint probe = 0; probe < SLOTS; probe++, slot++) {
            uint found = atomicCompSwap(slots[group * SLOTS + slot % SLOTS], EMPTY, key);
            if (found == EMPTY) atomicAdd(distinct[group], 1);
            if (found == EMPTY || found == key) break;
        }
    }
}
