// A segmentation head: the best of 21 quantised class scores at each pixel.
//! dispatch 40 30 1
//! tensor i8 1,240,320,21 random -128 128
//! tensor u8 1,240,320 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<int8_t, 4> scores;
layout(binding = 1) writeonly uniform tensorARM<uint8_t, 3> labels;

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    int best = -129;
    uint label = 0;
    for (uint c = 0; c < tensorSizeARM(scores, 3); c++) {
        int8_t score;
        tensorReadARM(scores, uint[](0, id.y, id.x, c), score);
        if (score > best) {
            best = score;
            label = c;
        }
    }
    tensorWriteARM(labels, uint[](0, id.y, id.x), uint8_t(label));
}
