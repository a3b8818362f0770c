// Leapfrog integration of orbits in double precision.
//! dispatch 128 1 1
//! buffer f32 32768 random 0 1
//! buffer f32 32768 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Seeds { vec4 seeds[]; };
layout(binding = 1) writeonly buffer Ends { vec4 ends[]; };

dvec3 gravity(dvec3 p) {
    double r = length(p);
    return -p / (r * r * r);
}

void main() {
    dvec4 s = dvec4(seeds[gl_GlobalInvocationID.x]);
    dvec3 p = dvec3(1.0 + s.x, 0.0, 0.2 * s.y), v = dvec3(0.1 * s.z, 0.7 + 0.2 * s.w, 0.0);
    const double dt = 0.01lf;
    for (int i = 0; i < 200; i++) {
        p += 0.5 * dt * v;
        v += dt * gravity(p);
        p += 0.5 * dt * v;
    }
    ends[gl_GlobalInvocationID.x] = vec4(p, 0.5 * dot(v, v) - 1.0 / length(p));
}
