// A dilated causal convolution over time with a gated activation and a residual, as in WaveNet.
//! dispatch 1 256 1
//! push 8
//! tolerance 1e-3
//! tensor f16 1,1024,32 random -1 1
//! tensor f16 64,3,32 random -0.25 0.25
//! tensor f16 1,1024,32 out
layout(local_size_x = 32, local_size_y = 4) in;
layout(push_constant) uniform Layer { uint dilation; };
layout(binding = 0) readonly uniform tensorARM<float16_t, 3> signal;
layout(binding = 1) readonly uniform tensorARM<float16_t, 3> weights;
layout(binding = 2) writeonly uniform tensorARM<float16_t, 3> result;

vec4 widen(float16_t v[4]) { return vec4(v[0], v[1], v[2], v[3]); }

void main() {
    uint channel = gl_GlobalInvocationID.x, time = gl_GlobalInvocationID.y;
    uint channels = tensorSizeARM(signal, 2), taps = tensorSizeARM(weights, 1);
    float value = 0.0, gate = 0.0;
    for (uint tap = 0; tap < taps; tap++) {
        uint past = time - (taps - 1 - tap) * dilation;
        for (uint c = 0; c < channels; c += 4) {
            float16_t x[4], valueWeights[4], gateWeights[4];
            tensorReadARM(signal, uint[](0, past, c), x, gl_TensorOperandsOutOfBoundsValueARM, float16_t(0.0));
            tensorReadARM(weights, uint[](channel, tap, c), valueWeights);
            tensorReadARM(weights, uint[](channels + channel, tap, c), gateWeights);
            value += dot(widen(x), widen(valueWeights));
            gate += dot(widen(x), widen(gateWeights));
        }
    }
    float16_t residual;
    tensorReadARM(signal, uint[](0, time, channel), residual);
    tensorWriteARM(result, uint[](0, time, channel), float16_t(float(residual) + tanh(value) / (1.0 + exp(-gate))));
}
