// Sparse divergence: about one invocation in 256 refines its hash thousands of times.
//! dispatch 1024 1 1
//! buffer u32 262144 random 0 4294967296
//! buffer u32 262144 out
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Seeds { uint seeds[]; };
layout(binding = 1) writeonly buffer Hashes { uint hashes[]; };

uint mixBits(uint x) {
    x = (x ^ (x >> 15)) * 0x2c1b3c6du;
    return x ^ (x >> 12);
}

void main() {
    uint hash = seeds[gl_GlobalInvocationID.x];
    uint rounds = (hash & 255u) == 0 ? 3000 : 2;
    for (uint i = 0; i < rounds; i++) hash = mixBits(hash + i);
    hashes[gl_GlobalInvocationID.x] = hash;
}
