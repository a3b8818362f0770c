// A 5x5 stride-2 NCHW stem in half precision: four output channels to an invocation, then a hard swish.
//! dispatch 7 7 4
//! push 2 2
//! tolerance 4e-3
//! tensor f16 1,3,224,224 random -1 1
//! tensor f16 16,3,5,5 random -0.3 0.3
//! tensor f32 16 random -1 1
//! tensor f16 1,16,112,112 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Params { int stride; int padding; };
layout(binding = 0) readonly uniform tensorARM<float16_t, 4> src;
layout(binding = 1) readonly uniform tensorARM<float16_t, 4> filters;
layout(binding = 2) readonly uniform tensorARM<float, 1> bias;
layout(binding = 3) writeonly uniform tensorARM<float16_t, 4> dst;

void main() {
    ivec3 pos = ivec3(gl_GlobalInvocationID);
    ivec2 extent = ivec2(tensorSizeARM(src, 3), tensorSizeARM(src, 2));
    float acc[4];
    tensorReadARM(bias, uint[](pos.z * 4), acc);
    for (uint c = 0; c < tensorSizeARM(src, 1); ++c)
        for (int ky = 0; ky < int(tensorSizeARM(filters, 2)); ++ky)
            for (int kx = 0; kx < int(tensorSizeARM(filters, 3)); ++kx) {
                ivec2 p = pos.xy * stride - padding + ivec2(kx, ky);
                if (any(lessThan(p, ivec2(0))) || any(greaterThanEqual(p, extent))) continue;
                float16_t v;
                tensorReadARM(src, uint[](0, c, p.y, p.x), v);
                for (int o = 0; o < 4; ++o) {
                    float16_t w;
                    tensorReadARM(filters, uint[](pos.z * 4 + o, c, ky, kx), w);
                    acc[o] += float(v) * float(w);
                }
            }
    for (int o = 0; o < 4; ++o)
        tensorWriteARM(dst, uint[](0, pos.z * 4 + o, pos.y, pos.x), float16_t(acc[o] * clamp(acc[o] / 6.0 + 0.5, 0.0, 1.0)));
}
