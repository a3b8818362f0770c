// Monte Carlo transport through a slab: each photon scatters until it is absorbed or leaves, and is tallied.
//! dispatch 1024 1 1
//! tolerance 1e-2
//! buffer u32 65536 random 1 4294967296
//! buffer u32 34 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Seeds { uint seeds[]; };
layout(binding = 1) buffer Tallies { uint reflected; uint transmitted; uint absorbed[32]; };
uint state;

float random() {
    state = state * 747796405u + 2891336453u;
    uint word = (state >> ((state >> 28) + 4) ^ state) * 277803737u;
    return (float((word >> 22 ^ word) >> 8) + 0.5) / 16777216.0;
}

void main() {
    state = seeds[gl_GlobalInvocationID.x];
    float depth = 0.0, mu = 1.0;
    while (true) {
        depth -= mu * log(random());
        if (depth < 0.0) { atomicAdd(reflected, 1); return; }
        if (depth >= 8.0) { atomicAdd(transmitted, 1); return; }
        if (random() < 0.03) { atomicAdd(absorbed[int(depth * 4.0)], 1); return; }
        float turn = 2.0 * pow(random(), 0.4) - 1.0;
        mu = mu * turn + sqrt(max((1.0 - mu * mu) * (1.0 - turn * turn), 0.0)) * cos(6.2831853 * random());
    }
}
