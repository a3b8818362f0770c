// Four-bone vertex skinning from packed indices and weights.
//! dispatch 2048 1 1
//! buffer f32 524288 random -1 1
//! buffer u32 262144 random 0 4294967296
//! buffer f32 4096 random -1 1
//! buffer f32 524288 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Rest { vec4 rest[]; };
layout(binding = 1) readonly buffer Influences { uvec2 influences[]; };
layout(binding = 2) readonly buffer Bones { mat4 bones[256]; };
layout(binding = 3) writeonly buffer Posed { vec4 posed[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 bone = (uvec4(influences[i].x) >> uvec4(0, 8, 16, 24)) & 255u;
    vec4 weight = unpackUnorm4x8(influences[i].y);
    mat4 blend = weight.x * bones[bone.x] + weight.y * bones[bone.y] + weight.z * bones[bone.z] + weight.w * bones[bone.w];
    posed[i] = blend * vec4(rest[i].xyz, 1);
}
