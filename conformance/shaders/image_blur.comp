// A five-tap bloom downsample through a bilinear sampler.
//! dispatch 80 45 1
//! tolerance 1e-2
//! sampled u8 720,1280,4 random 0 256
//! image f16 360,640,4 out
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, rgba16f) writeonly uniform image2D bloom;

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(id) + 0.5) / vec2(imageSize(bloom));
    vec2 d = 1.25 / vec2(textureSize(scene, 0));
    vec4 sum = 4.0 * textureLod(scene, uv, 0.0);
    sum += textureLod(scene, uv - d, 0.0) + textureLod(scene, uv + d, 0.0);
    sum += textureLod(scene, uv + vec2(d.x, -d.y), 0.0) + textureLod(scene, uv + vec2(-d.x, d.y), 0.0);
    imageStore(bloom, id, sum / 8.0);
}
