// Nearest-neighbour letterboxing of an interleaved 8-bit frame into half-precision planes.
//! dispatch 13 52 1
//! tolerance 2e-3
//! tensor u8 480,640,3 random 0 256
//! tensor f16 1,3,416,416 out
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<uint8_t, 3> frame;
layout(binding = 1) writeonly uniform tensorARM<float16_t, 4> planes;

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy), size = ivec2(tensorSizeARM(frame, 1), tensorSizeARM(frame, 0));
    int side = int(tensorSizeARM(planes, 3)), longest = max(size.x, size.y);
    ivec2 p = id * longest / side - (longest - size) / 2;
    uint8_t bgr[3];
    tensorReadARM(frame, uint[](p.y, p.x, 0), bgr, gl_TensorOperandsOutOfBoundsValueARM, uint8_t(114));
    for (uint c = 0; c < 3; c++) tensorWriteARM(planes, uint[](0, c, id.y, id.x), float16_t(float(bgr[2 - c]) / 255.0));
}
