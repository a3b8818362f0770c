#include "upscale.glsl"

layout(location = 0) out vec4 color;

void main() {
    color = upscaled(ivec2(gl_FragCoord.xy));
}
