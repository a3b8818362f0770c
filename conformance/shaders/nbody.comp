// All-pairs gravity, with the bodies staged through shared memory.
//! dispatch 24 1 1
//! push 3072
//! buffer f32 12288 random 0 10
//! buffer f32 12288 out
layout(local_size_x = 128) in;
layout(push_constant) uniform Sizes { uint count; };
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Accelerations { vec4 accelerations[]; };

shared vec4 tile[128];

void main() {
    vec3 self = bodies[gl_GlobalInvocationID.x].xyz;
    vec3 acceleration = vec3(0);
    for (uint first = 0; first < count; first += 128) {
        tile[gl_LocalInvocationID.x] = bodies[first + gl_LocalInvocationID.x];
        barrier();
        for (uint j = 0; j < 128; j++) {
            vec3 d = tile[j].xyz - self;
            float inverse = inversesqrt(dot(d, d) + 0.01);
            acceleration += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier();
    }
    accelerations[gl_GlobalInvocationID.x] = vec4(acceleration, 0);
}
