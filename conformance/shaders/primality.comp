// Trial division, then a Fermat test in 64-bit modular arithmetic for the few survivors.
//! dispatch 1000 1 1
//! buffer u32 65000 random 1000 4294967296
//! buffer u32 65000 out
layout(local_size_x = 65) in;
layout(binding = 0) readonly buffer Candidates { uint candidates[]; };
layout(binding = 1) writeonly buffer Verdicts { uint verdicts[]; };

uint powMod(uint base, uint exponent, uint modulus) {
    uint64_t result = 1, b = base;
    for (; exponent != 0; exponent >>= 1) {
        if ((exponent & 1) != 0) result = result * b % modulus;
        b = b * b % modulus;
    }
    return uint(result);
}

uint verdict(uint n) {
    if (n % 2 == 0) return 2;
    for (uint d = 3; d < 60; d += 2)
        if (n % d == 0) return d;
    return powMod(2, n - 1, n) == 1 ? 1 : 0;
}

void main() { verdicts[gl_GlobalInvocationID.x] = verdict(candidates[gl_GlobalInvocationID.x]); }
