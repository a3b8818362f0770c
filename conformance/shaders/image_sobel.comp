// Edge detection between storage images.
//! dispatch 40 30 1
//! tolerance 4e-3
//! image u8 480,640,4 random 0 256
//! image u8 480,640,4 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba8) readonly uniform image2D photo;
layout(binding = 1, rgba8) writeonly uniform image2D edges;

float luma(ivec2 p) {
    return dot(imageLoad(photo, clamp(p, ivec2(0), imageSize(photo) - 1)).rgb, vec3(0.299, 0.587, 0.114));
}

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy);
    mat3 window;
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++) window[y][x] = luma(id + ivec2(x - 1, y - 1));
    const vec3 smoothing = vec3(1, 2, 1), slope = vec3(-1, 0, 1);
    vec2 gradient = vec2(dot(slope, window * smoothing), dot(smoothing, window * slope));
    imageStore(edges, id, vec4(vec3(length(gradient) * 0.5), 1));
}
