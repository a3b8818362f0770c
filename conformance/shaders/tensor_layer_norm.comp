// Layer normalisation of half-precision rows, a workgroup to a row.
//! dispatch 1500 1 1
//! tolerance 2e-3
//! tensor f16 1,1500,384 random -3 3
//! tensor f32 2,384 random -1 1
//! tensor f16 1,1500,384 out
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly uniform tensorARM<float16_t, 3> activations;
layout(binding = 1) readonly uniform tensorARM<float, 2> affine;
layout(binding = 2) writeonly uniform tensorARM<float16_t, 3> result;

shared vec2 moments[64];

float load(uint c) {
    float16_t value;
    tensorReadARM(activations, uint[](0, gl_WorkGroupID.x, c), value);
    return float(value);
}

void main() {
    uint channels = tensorSizeARM(activations, 2);
    vec2 sums = vec2(0);
    for (uint c = gl_LocalInvocationID.x; c < channels; c += 64) {
        float x = load(c);
        sums += vec2(x, x * x);
    }
    sums = subgroupAdd(sums);
    if (gl_SubgroupInvocationID == 0) moments[gl_SubgroupID] = sums;
    barrier();
    sums = vec2(0);
    for (uint s = 0; s < gl_NumSubgroups; s++) sums += moments[s];
    float mean = sums.x / channels, scale = inversesqrt(sums.y / channels - mean * mean + 1e-5);
    for (uint c = gl_LocalInvocationID.x; c < channels; c += 64) {
        float gain, bias;
        tensorReadARM(affine, uint[](0, c), gain);
        tensorReadARM(affine, uint[](1, c), bias);
        tensorWriteARM(result, uint[](0, gl_WorkGroupID.x, c), float16_t((load(c) - mean) * scale * gain + bias));
    }
}
