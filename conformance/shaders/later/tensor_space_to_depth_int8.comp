// Folds 2x2 blocks of an odd-sized 8-bit map into channels and rescales each channel in 64-bit fixed point.
//! dispatch 1 19 38
//! tensor i8 1,151,151,32 random -128 128
//! tensor i32 128 random 1073741824 2147483647
//! tensor u8 128 random 30 34
//! tensor i8 1,76,76,128 out
layout(local_size_x = 32, local_size_y = 4, local_size_z = 2) in;
layout(binding = 0) readonly uniform tensorARM<int8_t, 4> source;
layout(binding = 1) readonly uniform tensorARM<int, 1> multipliers;
layout(binding = 2) readonly uniform tensorARM<uint8_t, 1> shifts;
layout(binding = 3) writeonly uniform tensorARM<int8_t, 4> folded;

const int INPUT_ZERO = -12, OUTPUT_ZERO = 7;

void main() {
    uint channel = gl_GlobalInvocationID.x * 4, x = gl_GlobalInvocationID.y, y = gl_GlobalInvocationID.z;
    uint depth = tensorSizeARM(source, 3), corner = channel / depth;
    int8_t values[4];
    int multiplier[4];
    uint8_t shift[4];
    tensorReadARM(source, uint[](0, 2 * y + corner / 2, 2 * x + corner % 2, channel % depth), values,
                  gl_TensorOperandsOutOfBoundsValueARM, int8_t(INPUT_ZERO));
    tensorReadARM(multipliers, uint[](channel), multiplier);
    tensorReadARM(shifts, uint[](channel), shift);
    for (int i = 0; i < 4; i++) {
        int bits = int(shift[i]);
        int64_t scaled = int64_t(int(values[i]) - INPUT_ZERO) * multiplier[i] + (int64_t(1) << (bits - 1));
        values[i] = int8_t(clamp(int(scaled >> bits) + OUTPUT_ZERO, -128, 127));
    }
    tensorWriteARM(folded, uint[](0, y, x, channel), values);
}
