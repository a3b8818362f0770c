// One integration step over an array of structures: strided loads and stores.
//! dispatch 1024 1 1
//! buffer f32 3145728 random -1 1
//! buffer f32 3145728 out
layout(local_size_x = 256) in;
struct Particle {
    vec3 position;
    float life;
    vec3 velocity;
    float drag;
    vec4 colour;
};
layout(binding = 0) readonly buffer Before { Particle before[]; };
layout(binding = 1) writeonly buffer After { Particle after[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= before.length()) return;
    Particle p = before[i];
    const float dt = 0.016;
    p.velocity += (vec3(0, -9.8, 0) - abs(p.drag) * length(p.velocity) * p.velocity) * dt;
    if (p.position.y < -0.9) p.velocity = reflect(p.velocity, vec3(0, 1, 0)) * 0.8;
    p.position += p.velocity * dt;
    p.life -= dt;
    p.colour.a = smoothstep(0.0, 1.0, p.life);
    after[i] = p;
}
