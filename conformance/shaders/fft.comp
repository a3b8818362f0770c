// Radix-2 transforms of 512 points in shared memory.
//! dispatch 512 1 1
//! tolerance 2e-3
//! buffer f32 524288 random -1 1
//! buffer f32 524288 out
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(binding = 1) writeonly buffer Spectrum { vec2 spectrum[]; };

shared vec2 points[512];

void main() {
    uint t = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * 512;
    for (uint i = t; i < 512; i += 256) points[bitfieldReverse(i) >> 23] = signal[base + i];
    barrier();
    for (uint span = 1; span < 512; span *= 2) {
        uint k = t & (span - 1), low = (t - k) * 2 + k;
        float angle = -3.14159265 * float(k) / float(span);
        vec2 w = vec2(cos(angle), sin(angle)), a = points[low], b = points[low + span];
        b = vec2(w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x);
        points[low] = a + b;
        points[low + span] = a - b;
        barrier();
    }
    for (uint i = t; i < 512; i += 256) spectrum[base + i] = points[i];
}
