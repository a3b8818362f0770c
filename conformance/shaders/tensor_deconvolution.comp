// A 4x4 stride-2 transposed convolution in gather form, with a leaky rectifier.
//! dispatch 12 12 8
//! tensor f32 1,48,48,16 random -1 1
//! tensor f32 8,4,4,16 random -0.3 0.3
//! tensor f32 1,96,96,8 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> features;
layout(binding = 1) readonly uniform tensorARM<float, 4> kernels;
layout(binding = 2) writeonly uniform tensorARM<float, 4> upsampled;

void main() {
    uvec3 id = gl_GlobalInvocationID;
    float sum = 0.0;
    for (uint ky = (id.y + 1) % 2; ky < 4; ky += 2) {
        for (uint kx = (id.x + 1) % 2; kx < 4; kx += 2) {
            int y = (int(id.y) + 1 - int(ky)) / 2, x = (int(id.x) + 1 - int(kx)) / 2;
            for (uint c = 0; c < tensorSizeARM(features, 3); c += 4) {
                float v[4], w[4];
                tensorReadARM(features, uint[](0, y, x, c), v, gl_TensorOperandsOutOfBoundsValueARM, 0.0);
                tensorReadARM(kernels, uint[](id.z, ky, kx, c), w);
                sum += v[0] * w[0] + v[1] * w[1] + v[2] * w[2] + v[3] * w[3];
            }
        }
    }
    tensorWriteARM(upsampled, uint[](0, id.y, id.x, id.z), sum > 0.0 ? sum : 0.1 * sum);
}
