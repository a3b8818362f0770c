// Genetic programming: each invocation interprets its own program on a register machine.
//! dispatch 64 1 1
//! buffer u32 262144 random 0 4294967296
//! buffer u32 4096 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Programs { uint code[]; };
layout(binding = 1) writeonly buffer Scores { uint scores[]; };

void main() {
    uint r[8], pc = 0, base = gl_GlobalInvocationID.x * 64;
    for (uint i = 0; i < 8; i++) r[i] = i * 2654435761u + 1;
    for (int fuel = 0; fuel < 200; fuel++) {
        uint word = code[base + pc], dst = word >> 4 & 7, a = r[word >> 7 & 7], b = r[word >> 10 & 7];
        pc = (pc + 1) & 63;
        switch (word & 15) {
        case 0: case 1: r[dst] = a + b; break;
        case 2: r[dst] = a - b; break;
        case 3: r[dst] = a * b + 1; break;
        case 4: r[dst] = b == 0 ? a : a / b; break;
        case 5: r[dst] = a ^ b; break;
        case 6: r[dst] = a << (b & 31) | 1; break;
        case 7: r[dst] = a >> (b & 15); break;
        case 8: r[dst] = min(a, b); break;
        case 9: r[dst] = word >> 13; break;
        case 10: r[dst] += bitCount(a); break;
        case 11: if (a < b) pc = word >> 26; break;
        case 12: r[dst] = bitfieldReverse(a); break;
        default: r[dst] ^= a + pc; break;
        }
    }
    scores[gl_GlobalInvocationID.x] = r[0] ^ r[1] ^ r[2] ^ r[3] ^ r[4] ^ r[5] ^ r[6] ^ r[7];
}
