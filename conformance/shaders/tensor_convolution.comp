// A 3x3 NHWC convolution. Out-of-bounds reads supply the padding.
//! dispatch 8 8 16
//! tensor f32 1,64,64,16 random -1 1
//! tensor f32 16,3,3,16 random -1 1
//! tensor f32 1,64,64,16 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> image;
layout(binding = 1) readonly uniform tensorARM<float, 4> weights;
layout(binding = 2) writeonly uniform tensorARM<float, 4> result;

void main() {
    uvec3 id = gl_GlobalInvocationID;
    float sum = 0.0;
    for (uint ky = 0; ky < 3; ky++) {
        for (uint kx = 0; kx < 3; kx++) {
            for (uint c = 0; c < tensorSizeARM(image, 3); c++) {
                float value, weight;
                tensorReadARM(image, uint[](0, id.y + ky - 1, id.x + kx - 1, c), value,
                              gl_TensorOperandsOutOfBoundsValueARM, 0.0);
                tensorReadARM(weights, uint[](id.z, ky, kx, c), weight);
                sum += value * weight;
            }
        }
    }
    tensorWriteARM(result, uint[](0, id.y, id.x, id.z), sum);
}
