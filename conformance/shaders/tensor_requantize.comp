// Per-channel rescaling of 32-bit sums to 8 bits, in 64-bit arithmetic.
//! dispatch 2 3136 1
//! tensor i32 3136,128 random -60000 60000
//! tensor i32 128 random 1073741824 2147483647
//! tensor i8 128 random 38 42
//! tensor i8 3136,128 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly uniform tensorARM<int, 2> sums;
layout(binding = 1) readonly uniform tensorARM<int, 1> multipliers;
layout(binding = 2) readonly uniform tensorARM<int8_t, 1> shifts;
layout(binding = 3) writeonly uniform tensorARM<int8_t, 2> result;

void main() {
    uint c = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    int sum, multiplier;
    int8_t shift;
    tensorReadARM(sums, uint[](row, c), sum);
    tensorReadARM(multipliers, uint[](c), multiplier);
    tensorReadARM(shifts, uint[](c), shift);
    int64_t scaled = (int64_t(sum) * int64_t(multiplier) + (int64_t(1) << (int(shift) - 1))) >> int(shift);
    tensorWriteARM(result, uint[](row, c), int8_t(clamp(int(scaled) + 3, -128, 127)));
}
