// A quantised 1x1 convolution: sixteen channels to a read, and a 64-bit fixed-point rescale.
//! dispatch 1 28 56
//! tensor i8 1,56,56,64 random -128 128
//! tensor i8 32,64 random -128 128
//! tensor i32 32 random 1073741824 2147483647
//! tensor i8 1,56,56,32 out
layout(local_size_x = 32, local_size_y = 2) in;
layout(binding = 0) readonly uniform tensorARM<int8_t, 4> activations;
layout(binding = 1) readonly uniform tensorARM<int8_t, 2> weights;
layout(binding = 2) readonly uniform tensorARM<int, 1> multipliers;
layout(binding = 3) writeonly uniform tensorARM<int8_t, 4> result;

int doublingHighMul(int a, int b) {
    int64_t product = int64_t(a) * int64_t(b);
    int64_t nudge = product >= 0 ? (1l << 30) : 1l - (1l << 30);
    return int((product + nudge) / (1l << 31));
}

int roundingShift(int x, int exponent) {
    int mask = (1 << exponent) - 1;
    return (x >> exponent) + int((x & mask) > (mask >> 1) + int(x < 0));
}

void main() {
    uint oc = gl_GlobalInvocationID.x, x = gl_GlobalInvocationID.y, y = gl_GlobalInvocationID.z;
    int acc = 0;
    for (uint ic = 0; ic < tensorSizeARM(weights, 1); ic += 16) {
        int8_t a[16], w[16];
        tensorReadARM(activations, uint[](0, y, x, ic), a);
        tensorReadARM(weights, uint[](oc, ic), w);
        for (int i = 0; i < 16; i++) acc += (int(a[i]) + 3) * int(w[i]);
    }
    int multiplier;
    tensorReadARM(multipliers, uint[](oc), multiplier);
    tensorWriteARM(result, uint[](0, y, x, oc), int8_t(clamp(roundingShift(doublingHighMul(acc, multiplier), 9) - 7, -128, 127)));
}
