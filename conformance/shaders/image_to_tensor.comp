// A network's pre-processing: resample, normalise and quantise a frame.
//! dispatch 32 32 1
//! tolerance 2e-2
//! sampled u8 720,1280,4 random 0 256
//! tensor i8 1,512,512,3 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform sampler2D frame;
layout(binding = 1) writeonly uniform tensorARM<int8_t, 4> quantised;

void main() {
    uvec2 id = gl_GlobalInvocationID.xy;
    vec3 colour = textureLod(frame, (vec2(id) + 0.5) / 512.0, 0.0).rgb;
    vec3 normalised = (colour - vec3(0.485, 0.456, 0.406)) / vec3(0.229, 0.224, 0.225);
    i8vec3 q = i8vec3(clamp(round(normalised / 0.0207), -128.0, 127.0));
    tensorWriteARM(quantised, uint[](0, id.y, id.x, 0), int8_t[](q.r, q.g, q.b));
}
