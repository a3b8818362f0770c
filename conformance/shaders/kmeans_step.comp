// One k-means step on packed colours: the nearest of 16 centres, summed with shared and then global atomics.
//! dispatch 2622 1 1
//! buffer u32 262144 random 0 4294967296
//! buffer i32 64 random 0 256
//! buffer i32 64 out
layout(local_size_x = 100) in;
layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) readonly buffer Centres { ivec4 centres[16]; };
layout(binding = 2) buffer Totals { int totals[64]; };
shared int local[16][4];

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t < 64) local[t / 4][t % 4] = 0;
    barrier();
    if (gl_GlobalInvocationID.x < pixels.length()) {
        uint pixel = pixels[gl_GlobalInvocationID.x];
        ivec3 colour = ivec3(bitfieldExtract(pixel, 0, 8), bitfieldExtract(pixel, 8, 8), bitfieldExtract(pixel, 16, 8));
        int nearest = 0, least = 1 << 30;
        for (int k = 0; k < 16; k++) {
            ivec3 d = colour - centres[k].rgb;
            int squared = d.x * d.x + d.y * d.y + d.z * d.z;
            if (squared < least) {
                least = squared;
                nearest = k;
            }
        }
        for (int c = 0; c < 3; c++) atomicAdd(local[nearest][c], colour[c]);
        atomicAdd(local[nearest][3], 1);
    }
    barrier();
    if (t < 64 && local[t / 4][t % 4] != 0) atomicAdd(totals[t], local[t / 4][t % 4]);
}
