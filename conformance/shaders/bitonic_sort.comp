// Sorts each block of 256 keys in shared memory.
//! dispatch 1024 1 1
//! buffer u32 262144 random 0 4294967296
//! buffer u32 262144 out
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Sorted { uint sorted[]; };

shared uint block[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    block[t] = keys[gl_GlobalInvocationID.x];
    barrier();
    for (uint k = 2; k <= 256; k <<= 1) {
        for (uint j = k >> 1; j > 0; j >>= 1) {
            uint partner = t ^ j;
            if (partner > t) {
                uint mine = block[t], theirs = block[partner];
                if ((mine > theirs) == ((t & k) == 0)) {
                    block[t] = theirs;
                    block[partner] = mine;
                }
            }
            barrier();
        }
    }
    sorted[gl_GlobalInvocationID.x] = block[t];
}
