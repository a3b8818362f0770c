// A sparse matrix with rows of uneven length times a vector.
//! dispatch 256 1 1
//! push 32768
//! buffer u32 32768 random 1 33
//! buffer u32 1048576 random 0 32768
//! buffer f32 1048576 random -1 1
//! buffer f32 32768 random -1 1
//! buffer f32 32768 out
layout(local_size_x = 128) in;
layout(push_constant) uniform Sizes { uint rows; };
layout(binding = 0) readonly buffer Lengths { uint lengths[]; };
layout(binding = 1) readonly buffer Columns { uint columns[]; };
layout(binding = 2) readonly buffer Entries { float entries[]; };
layout(binding = 3) readonly buffer X { float x[]; };
layout(binding = 4) writeonly buffer Y { float y[]; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= rows) return;
    float sum = 0.0;
    for (uint k = 0; k < lengths[row]; k++) sum += entries[k * rows + row] * x[columns[k * rows + row]];
    y[row] = sum;
}
