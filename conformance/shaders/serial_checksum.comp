// One invocation walks a whole buffer.
//! dispatch 1 1 1
//! buffer u32 60000 random 0 4294967296
//! buffer u32 1 out
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Result { uint checksum; };

void main() {
    uint crc = 0xffffffffu;
    for (uint i = 0; i < words.length(); i++) {
        crc ^= words[i];
        for (int bit = 0; bit < 32; bit++) crc = (crc >> 1) ^ ((crc & 1u) != 0 ? 0xedb88320u : 0u);
    }
    checksum = ~crc;
}
