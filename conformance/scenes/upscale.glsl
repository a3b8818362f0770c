// Doubles the size of a picture. Predicted weights bend the bilinear ones.
layout(binding = 0) uniform sampler2D low;
#ifdef BUFFER
layout(binding = 1) readonly buffer Weights { i8vec4 weights[]; };
#else
layout(binding = 1) uniform tensorARM<int8_t, 4> weights;
#endif

vec4 predicted(ivec2 texel) {
#ifdef BUFFER
    return vec4(weights[texel.y * textureSize(low, 0).x + texel.x]);
#else
    int8_t read[4];
    tensorReadARM(weights, uint[](0, texel.y, texel.x, 0), read);
    return vec4(read[0], read[1], read[2], read[3]);
#endif
}

vec4 upscaled(ivec2 pixel) {
    ivec2 texel = pixel / 2;
    ivec2 other = clamp(texel + (pixel & 1) * 2 - 1, ivec2(0), textureSize(low, 0) - 1);
    vec4 shares = vec4(9, 3, 3, 1) * exp2(predicted(texel) / 64.0);
    vec3 sum = shares.x * texelFetch(low, texel, 0).rgb + shares.y * texelFetch(low, ivec2(other.x, texel.y), 0).rgb
             + shares.z * texelFetch(low, ivec2(texel.x, other.y), 0).rgb + shares.w * texelFetch(low, other, 0).rgb;
    return vec4(sum / dot(shares, vec4(1.0)), 1.0);
}
