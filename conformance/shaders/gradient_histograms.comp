// Histograms of oriented gradients: each invocation bins an 8x8 cell into a private array, then normalises it.
//! dispatch 10 10 1
//! tolerance 2e-3
//! buffer f32 309444 random 0 1
//! buffer f32 43200 out
const int PITCH = 642, BINS = 9;
layout(local_size_x = 8, local_size_y = 6) in;
layout(binding = 0) readonly buffer Luma { float luma[]; };
layout(binding = 1) writeonly buffer Cells { float cells[]; };

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    float bins[BINS];
    for (int i = 0; i < BINS; i++) bins[i] = 0.0;
    for (int y = 1; y <= 8; y++) {
        for (int x = 1; x <= 8; x++) {
            int at = (cell.y * 8 + y) * PITCH + cell.x * 8 + x;
            vec2 g = vec2(luma[at + 1] - luma[at - 1], luma[at + PITCH] - luma[at - PITCH]);
            float position = (atan(g.y, g.x) / 3.14159265 + 2.0) * float(BINS), share = fract(position);
            bins[int(position) % BINS] += length(g) * (1.0 - share);
            bins[(int(position) + 1) % BINS] += length(g) * share;
        }
    }
    float energy = 1e-6;
    for (int i = 0; i < BINS; i++) energy += bins[i] * bins[i];
    for (int i = 0; i < BINS; i++) cells[(cell.y * 80 + cell.x) * BINS + i] = bins[i] * inversesqrt(energy);
}
