// A grid-stride sum of squares, finished by a tree in shared memory.
//! dispatch 512 1 1
//! push 2097152
//! buffer f32 2097152 random -1 1
//! buffer f32 512 out
layout(local_size_x = 256) in;
layout(push_constant) uniform Sizes { uint count; };
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

shared float partial[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * 256) sum += values[i] * values[i];
    partial[t] = sum;
    barrier();
    for (uint s = 128; s > 0; s >>= 1) {
        if (t < s) partial[t] += partial[t + s];
        barrier();
    }
    if (t == 0) sums[gl_WorkGroupID.x] = partial[0];
}
