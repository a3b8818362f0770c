// Row softmax with subgroup reductions, for any subgroup size.
//! dispatch 1024 1 1
//! push 1000
//! buffer f32 1024000 random -8 8
//! buffer f32 1024000 out
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(push_constant) uniform Sizes { uint columns; };
layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) writeonly buffer Probabilities { float probabilities[]; };

shared float maxima[128], totals[128];

void main() {
    uint row = gl_WorkGroupID.x * columns, t = gl_LocalInvocationID.x;
    float peak = -1e30;
    for (uint i = t; i < columns; i += 128) peak = max(peak, logits[row + i]);
    peak = subgroupMax(peak);
    if (subgroupElect()) maxima[gl_SubgroupID] = peak;
    barrier();
    for (uint s = 0; s < gl_NumSubgroups; s++) peak = max(peak, maxima[s]);

    float sum = 0.0;
    for (uint i = t; i < columns; i += 128) sum += exp(logits[row + i] - peak);
    sum = subgroupAdd(sum);
    if (subgroupElect()) totals[gl_SubgroupID] = sum;
    barrier();
    sum = 0.0;
    for (uint s = 0; s < gl_NumSubgroups; s++) sum += totals[s];

    for (uint i = t; i < columns; i += 128) probabilities[row + i] = exp(logits[row + i] - peak) / sum;
}
