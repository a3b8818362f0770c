// A residual sum of two 8-bit tensors with different scales, in 64-bit fixed point.
//! dispatch 3 40 80
//! push 1518500250 1276901417 1859775393
//! tensor i8 1,80,160,48 random -128 128
//! tensor i8 1,80,160,48 random -128 128
//! tensor i8 1,80,160,48 out
layout(local_size_x = 16, local_size_y = 4) in;
layout(push_constant) uniform Scales { int leftScale; int rightScale; int outScale; };
layout(binding = 0) readonly uniform tensorARM<int8_t, 4> left;
layout(binding = 1) readonly uniform tensorARM<int8_t, 4> right;
layout(binding = 2) writeonly uniform tensorARM<int8_t, 4> total;

int applyScale(int value, int multiplier, int shift) {
    int64_t rounding = 1l << (shift - 1);
    if (shift > 31) rounding += value >= 0 ? 1l << 30 : -(1l << 30);
    return int((int64_t(value) * multiplier + rounding) >> shift);
}

void main() {
    uint at[4] = uint[](0, gl_GlobalInvocationID.z, gl_GlobalInvocationID.y, gl_GlobalInvocationID.x);
    int8_t a, b;
    tensorReadARM(left, at, a);
    tensorReadARM(right, at, b);
    int sum = applyScale(int(a) - 4, leftScale, 11) + applyScale(int(b) + 9, rightScale, 12);
    tensorWriteARM(total, at, int8_t(clamp(applyScale(sum, outScale, 51) - 2, -128, 127)));
}
