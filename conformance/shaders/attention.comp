// Causal attention with an online softmax, one query to an invocation.
//! dispatch 4 8 1
//! push 256
//! buffer f32 65536 random -1 1
//! buffer f32 65536 random -1 1
//! buffer f32 65536 random -1 1
//! buffer f32 65536 out
#define DEPTH 8
layout(local_size_x = 64) in;
layout(push_constant) uniform Sizes { uint tokens; };
layout(binding = 0) readonly buffer Q { vec4 queries[]; };
layout(binding = 1) readonly buffer K { vec4 keys[]; };
layout(binding = 2) readonly buffer V { vec4 values[]; };
layout(binding = 3) writeonly buffer O { vec4 results[]; };

void main() {
    uint head = gl_WorkGroupID.y * tokens, token = gl_GlobalInvocationID.x;
    vec4 q[DEPTH], sum[DEPTH];
    for (int d = 0; d < DEPTH; d++) {
        q[d] = queries[(head + token) * DEPTH + d] * inversesqrt(4.0 * DEPTH);
        sum[d] = vec4(0);
    }
    float peak = -1e30, total = 0.0;
    for (uint j = 0; j <= token; j++) {
        float score = 0.0;
        for (int d = 0; d < DEPTH; d++) score += dot(q[d], keys[(head + j) * DEPTH + d]);
        float raised = max(peak, score), decay = exp(peak - raised), weight = exp(score - raised);
        for (int d = 0; d < DEPTH; d++) sum[d] = sum[d] * decay + weight * values[(head + j) * DEPTH + d];
        total = total * decay + weight;
        peak = raised;
    }
    for (int d = 0; d < DEPTH; d++) results[(head + token) * DEPTH + d] = sum[d] / total;
}
