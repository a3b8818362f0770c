// Bilinear upscaling of an RGB tensor by a factor that is not whole.
//! dispatch 80 45 1
//! tensor f32 1,216,384,3 random 0 1
//! tensor f32 1,360,640,3 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> small;
layout(binding = 1) writeonly uniform tensorARM<float, 4> large;

vec3 pixel(ivec2 p, ivec2 size) {
    uvec2 q = uvec2(clamp(p, ivec2(0), size - 1));
    float rgb[3];
    tensorReadARM(small, uint[](0, q.y, q.x, 0), rgb);
    return vec3(rgb[0], rgb[1], rgb[2]);
}

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    ivec2 size = ivec2(tensorSizeARM(small, 2), tensorSizeARM(small, 1));
    vec2 scale = vec2(size) / vec2(tensorSizeARM(large, 2), tensorSizeARM(large, 1));
    vec2 position = (vec2(id) + 0.5) * scale - 0.5;
    ivec2 p = ivec2(floor(position));
    vec2 f = fract(position);
    vec3 top = mix(pixel(p, size), pixel(p + ivec2(1, 0), size), f.x);
    vec3 bottom = mix(pixel(p + ivec2(0, 1), size), pixel(p + ivec2(1, 1), size), f.x);
    vec3 colour = mix(top, bottom, f.y);
    tensorWriteARM(large, uint[](0, id.y, id.x, 0), float[](colour.r, colour.g, colour.b));
}
