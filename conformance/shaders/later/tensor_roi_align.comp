// Pools each region of a feature map into 7x7 bins, averaging four bilinear samples in each.
//! dispatch 7 192 1
//! tensor f32 1,50,68,64 random -1 1
//! tensor f32 192,4 random 0 1
//! tensor f32 192,7,7,64 out
layout(local_size_x = 16, local_size_y = 7) in;
layout(binding = 0) readonly uniform tensorARM<float, 4> features;
layout(binding = 1) readonly uniform tensorARM<float, 2> regions;
layout(binding = 2) writeonly uniform tensorARM<float, 4> pooled;

const int BINS = 7, SAMPLES = 2;

vec4 fetch(ivec2 p, uint channel) {
    float v[4];
    tensorReadARM(features, uint[](0, p.y, p.x, channel), v, gl_TensorOperandsOutOfBoundsValueARM, 0.0);
    return vec4(v[0], v[1], v[2], v[3]);
}

vec4 bilinear(vec2 position, uint channel) {
    ivec2 p = ivec2(floor(position));
    vec2 f = position - vec2(p);
    return mix(mix(fetch(p, channel), fetch(p + ivec2(1, 0), channel), f.x),
               mix(fetch(p + ivec2(0, 1), channel), fetch(p + ivec2(1, 1), channel), f.x), f.y);
}

void main() {
    uint channel = gl_LocalInvocationID.x * 4, region = gl_WorkGroupID.y;
    uvec2 bin = uvec2(gl_LocalInvocationID.y, gl_WorkGroupID.x);
    float box[4];
    tensorReadARM(regions, uint[](region, 0), box);
    vec2 size = vec2(tensorSizeARM(features, 2), tensorSizeARM(features, 1));
    vec2 extent = (0.1 + 0.3 * vec2(box[2], box[3])) * size;
    vec2 origin = vec2(box[0], box[1]) * size - 0.5 * extent - 0.5;
    vec4 sum = vec4(0.0);
    for (int y = 0; y < SAMPLES; y++) {
        for (int x = 0; x < SAMPLES; x++) {
            sum += bilinear(origin + (vec2(bin) + (vec2(x, y) + 0.5) / SAMPLES) * extent / BINS, channel);
        }
    }
    sum /= SAMPLES * SAMPLES;
    tensorWriteARM(pooled, uint[](region, bin.y, bin.x, channel), float[](sum.x, sum.y, sum.z, sum.w));
}
