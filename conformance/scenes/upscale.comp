#include "upscale.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2, rgba16f) uniform writeonly image2D high;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    imageStore(high, pixel, upscaled(pixel));
}
