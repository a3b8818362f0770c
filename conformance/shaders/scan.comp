// A work-efficient exclusive prefix sum of each block of 512.
//! dispatch 2048 1 1
//! buffer u32 1048576 random 0 1000
//! buffer u32 1048576 out
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };

shared uint tree[512];

void main() {
    uint t = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * 512;
    tree[2 * t] = values[base + 2 * t];
    tree[2 * t + 1] = values[base + 2 * t + 1];
    uint stride = 1;
    for (uint busy = 256; busy > 0; busy >>= 1) {
        barrier();
        if (t < busy) tree[stride * (2 * t + 2) - 1] += tree[stride * (2 * t + 1) - 1];
        stride <<= 1;
    }
    if (t == 0) tree[511] = 0;
    for (uint busy = 1; busy < 512; busy <<= 1) {
        stride >>= 1;
        barrier();
        if (t < busy) {
            uint left = stride * (2 * t + 1) - 1, right = left + stride;
            uint carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier();
    sums[base + 2 * t] = tree[2 * t];
    sums[base + 2 * t + 1] = tree[2 * t + 1];
}
