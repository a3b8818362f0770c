// The network's input: colour, depth, and how brightness and depth change.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D color;
layout(binding = 1) uniform sampler2D depth;
layout(binding = 2) uniform tensorARM<int8_t, 4> features;

vec2 brightness_and_nearness(ivec2 pixel) {
    pixel = min(pixel, textureSize(color, 0) - 1);
    return vec2(dot(texelFetch(color, pixel, 0).rgb, vec3(0.3, 0.6, 0.1)), 40.0 * (1.0 - texelFetch(depth, pixel, 0).r));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 here = brightness_and_nearness(pixel);
    vec4 changes = vec4(brightness_and_nearness(pixel + ivec2(1, 0)), brightness_and_nearness(pixel + ivec2(0, 1))) - here.xyxy;
    i8vec4 a = i8vec4(round(clamp(vec4(texelFetch(color, pixel, 0).rgb, here.y), 0.0, 1.0) * 254.0 - 127.0));
    i8vec4 b = i8vec4(round(clamp(changes, -1.0, 1.0) * 127.0));
    tensorWriteARM(features, uint[](0, pixel.y, pixel.x, 0), int8_t[](a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w));
}
