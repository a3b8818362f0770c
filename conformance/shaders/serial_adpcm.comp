// One invocation decodes an adaptive differential audio stream.
//! dispatch 1 1 1
//! buffer u8 60000 random 0 256
//! buffer i32 120000 out
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Stream { uint8_t stream[]; };
layout(binding = 1) writeonly buffer Samples { int samples[]; };
const int ADAPTATION[8] = int[](200, 210, 220, 230, 260, 300, 340, 400);
int predicted = 0, stepSize = 127;

int decode(uint nibble) {
    int delta = (2 * int(nibble & 7) + 1) * stepSize / 8;
    if ((nibble & 8) != 0) predicted = max(predicted - delta, -32768);
    else predicted = min(predicted + delta, 32767);
    stepSize = clamp(stepSize * ADAPTATION[nibble & 7] >> 8, 127, 24576);
    return predicted;
}

void main() {
    for (int i = 0; i < stream.length(); i++) {
        uint pair = uint(stream[i]);
        samples[2 * i] = decode(pair & 15);
        samples[2 * i + 1] = decode(pair >> 4);
    }
}
