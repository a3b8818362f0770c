// Points are counted and depth-tested into a grid with global atomics.
//! dispatch 4096 1 1
//! buffer u32 2097152 random 0 65536
//! buffer u32 65536 out
//! buffer u32 65536 out
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Points { uvec4 points[]; };
layout(binding = 1) buffer Counts { uint counts[]; };
layout(binding = 2) buffer Nearest { uint nearest[]; };

void main() {
    uvec4 point = points[gl_GlobalInvocationID.x];
    uint cell = (point.y >> 8) * 256 + (point.x >> 8);
    atomicAdd(counts[cell], 1u);
    atomicMax(nearest[cell], point.z << 16 | point.w);
}
