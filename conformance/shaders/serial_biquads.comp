// One invocation runs a cascade of four biquad filters and a soft clipper over a recording.
//! dispatch 1 1 1
//! tolerance 1e-3
//! buffer f32 60000 random -1 1
//! buffer f32 60000 out
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Dry { float dry[]; };
layout(binding = 1) writeonly buffer Wet { float wet[]; };
struct Biquad { vec3 b; vec2 a; };
const Biquad STAGES[4] = Biquad[](Biquad(vec3(0.2, 0.4, 0.2), vec2(-0.4, 0.2)), Biquad(vec3(0.9, -1.8, 0.9), vec2(-1.7, 0.8)),
                                  Biquad(vec3(1.1, -1.2, 0.5), vec2(-1.2, 0.6)), Biquad(vec3(0.7, 0.1, 0.3), vec2(0.2, 0.3)));

void main() {
    vec2 state[4] = vec2[](vec2(0), vec2(0), vec2(0), vec2(0));
    for (int n = 0; n < dry.length(); n++) {
        float x = dry[n];
        for (int s = 0; s < 4; s++) {
            float y = STAGES[s].b.x * x + state[s].x;
            state[s] = STAGES[s].b.yz * x - STAGES[s].a * y + vec2(state[s].y, 0.0);
            x = y;
        }
        wet[n] = x / (1.0 + abs(x));
    }
}
