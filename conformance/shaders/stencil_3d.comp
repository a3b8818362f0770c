// A seven-point heat step on a periodic grid, in tiny workgroups.
//! dispatch 50 45 40
//! push 100 90 80
//! buffer f32 720000 random 0 100
//! buffer f32 720000 out
layout(local_size_x = 2, local_size_y = 2, local_size_z = 2) in;
layout(push_constant) uniform Grid { ivec3 size; };
layout(binding = 0) readonly buffer Now { float now[]; };
layout(binding = 1) writeonly buffer Next { float next[]; };

int cell(ivec3 p) {
    p = (p + size) % size;
    return (p.z * size.y + p.y) * size.x + p.x;
}

void main() {
    ivec3 p = ivec3(gl_GlobalInvocationID);
    float centre = now[cell(p)], laplacian = -6.0 * centre;
    for (int axis = 0; axis < 3; axis++) {
        ivec3 offset = ivec3(0);
        offset[axis] = 1;
        laplacian += now[cell(p + offset)] + now[cell(p - offset)];
    }
    next[cell(p)] = centre + 0.1 * laplacian;
}
