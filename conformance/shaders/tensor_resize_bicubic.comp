// Catmull-Rom downscaling of 8-bit planes, with mirrored borders.
//! dispatch 20 30 3
//! tolerance 5e-3
//! tensor u8 3,400,540 random 0 256
//! tensor u8 3,240,320 out
layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<uint8_t, 3> source;
layout(binding = 1) writeonly uniform tensorARM<uint8_t, 3> target;

float cubic(float x) {
    x = abs(x);
    if (x < 1.0) return (1.5 * x - 2.5) * x * x + 1.0;
    if (x < 2.0) return ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0;
    return 0.0;
}

int mirror(int i, int n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }

void main() {
    uvec3 id = gl_GlobalInvocationID;
    ivec2 size = ivec2(tensorSizeARM(source, 2), tensorSizeARM(source, 1));
    vec2 centre = (vec2(id.xy) + 0.5) * vec2(size) / vec2(tensorSizeARM(target, 2), tensorSizeARM(target, 1)) - 0.5;
    ivec2 base = ivec2(floor(centre));
    float total = 0.0;
    for (int j = -1; j <= 2; j++) {
        float row = 0.0;
        for (int i = -1; i <= 2; i++) {
            uint8_t texel;
            tensorReadARM(source, uint[](id.z, mirror(base.y + j, size.y), mirror(base.x + i, size.x)), texel);
            row += float(texel) * cubic(centre.x - float(base.x + i));
        }
        total += row * cubic(centre.y - float(base.y + j));
    }
    tensorWriteARM(target, uint[](id.z, id.y, id.x), uint8_t(clamp(total + 0.5, 0.0, 255.0)));
}
