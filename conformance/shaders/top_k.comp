// The eight largest of each row, by insertion into a dynamically indexed private array.
//! dispatch 128 1 1
//! push 96
//! buffer f32 786432 random 0 1
//! buffer f32 65536 out
layout(local_size_x = 64) in;
layout(push_constant) uniform Sizes { uint columns; };
layout(binding = 0) readonly buffer Scores { float scores[]; };
layout(binding = 1) writeonly buffer Best { float best[]; };

const int K = 8;

void main() {
    uint row = gl_GlobalInvocationID.x;
    float top[K];
    for (int i = 0; i < K; i++) top[i] = -1.0;
    for (uint j = 0; j < columns; j++) {
        float score = scores[row * columns + j];
        if (score <= top[K - 1]) continue;
        int i = K - 1;
        while (i > 0 && top[i - 1] < score) {
            top[i] = top[i - 1];
            i--;
        }
        top[i] = score;
    }
    for (int i = 0; i < K; i++) best[row * K + i] = top[i];
}
