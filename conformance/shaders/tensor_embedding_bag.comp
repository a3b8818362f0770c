// Looks rows of a quantised embedding table up and averages each bag of uneven length.
//! dispatch 2048 1 1
//! tensor i8 30000,96 random -128 128
//! tensor f16 30000 random 0.01 0.1
//! tensor i32 2048,32 random 0 30000
//! tensor i32 2048 random 1 33
//! tensor f32 2048,96 out
layout(local_size_x = 24) in;
layout(binding = 0) readonly uniform tensorARM<int8_t, 2> table;
layout(binding = 1) readonly uniform tensorARM<float16_t, 1> scales;
layout(binding = 2) readonly uniform tensorARM<int, 2> tokens;
layout(binding = 3) readonly uniform tensorARM<int, 1> lengths;
layout(binding = 4) writeonly uniform tensorARM<float, 2> pooled;

void main() {
    uint bag = gl_WorkGroupID.x, column = gl_LocalInvocationID.x * 4;
    int count;
    tensorReadARM(lengths, uint[](bag), count);
    vec4 sum = vec4(0.0);
    for (int i = 0; i < count; i++) {
        int token;
        float16_t scale;
        int8_t q[4];
        tensorReadARM(tokens, uint[](bag, i), token);
        tensorReadARM(scales, uint[](token), scale);
        tensorReadARM(table, uint[](token, column), q);
        sum += float(scale) * vec4(q[0], q[1], q[2], q[3]);
    }
    sum /= float(count);
    tensorWriteARM(pooled, uint[](bag, column), float[](sum.x, sum.y, sum.z, sum.w));
}
