// Two turned and scaled BC7 layers composited by alpha: one bilinear, one trilinear.
//! dispatch 80 45 1
//! tolerance 4e-2
//! outliers 1e-2
//! mipmapped bc7 1024,1024,4 random 1 256
//! mipmapped bc7 512,512,4 random 1 256
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D background;
layout(binding = 1) uniform sampler2D overlay;
layout(binding = 2, rgba16f) writeonly uniform image2D picture;

void main() {
    vec2 pixel = vec2(gl_GlobalInvocationID.xy) + 0.5;
    vec3 below = textureLod(background, mat2(0.96, 0.28, -0.28, 0.96) * pixel / 1024, 0).rgb;
    vec4 above = textureLod(overlay, mat2(0.6, -0.8, 0.8, 0.6) * pixel / 380, 0.43);
    imageStore(picture, ivec2(pixel), vec4(mix(below, above.rgb, above.a), 1));
}
