// A byte histogram: shared atomics first, then one global atomic per bin.
//! dispatch 128 1 1
//! buffer u32 524288 random 0 4294967296
//! buffer u32 256 out
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) buffer Bins { uint bins[256]; };

shared uint local[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    local[t] = 0;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < pixels.length(); i += gl_NumWorkGroups.x * 256) {
        uint word = pixels[i];
        for (int k = 0; k < 4; k++) atomicAdd(local[bitfieldExtract(word, 8 * k, 8)], 1u);
    }
    barrier();
    atomicAdd(bins[t], local[t]);
}
