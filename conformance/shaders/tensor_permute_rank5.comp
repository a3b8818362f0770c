// A generic permutation, as a framework ships it: a flat index is unravelled, and the axes are push constants.
//! dispatch 2700 1 1
//! push 2 0 3 1 4
//! tensor f16 4,60,3,12,40 random -4 4
//! tensor f16 3,4,12,60,40 out
#define RANK 5
layout(local_size_x = 128) in;
layout(push_constant) uniform Params { uint perms[RANK]; };
layout(binding = 0) readonly uniform tensorARM<float16_t, RANK> inputTensor;
layout(binding = 1) writeonly uniform tensorARM<float16_t, RANK> outputTensor;

void main() {
    uint shape[RANK] = uint[](tensorSizeARM(outputTensor, 0), tensorSizeARM(outputTensor, 1),
                              tensorSizeARM(outputTensor, 2), tensorSizeARM(outputTensor, 3),
                              tensorSizeARM(outputTensor, 4));
    uint outIndex[RANK], inIndex[RANK];
    uint rest = gl_GlobalInvocationID.x;
    for (int axis = RANK - 1; axis >= 0; axis--) {
        outIndex[axis] = rest % shape[axis];
        rest /= shape[axis];
    }
    if (rest != 0) return;
    for (int axis = 0; axis < RANK; axis++) inIndex[perms[axis]] = outIndex[axis];
    float16_t value;
    tensorReadARM(inputTensor, inIndex, value);
    tensorWriteARM(outputTensor, outIndex, value);
}
