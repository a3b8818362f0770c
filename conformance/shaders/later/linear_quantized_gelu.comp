// A tiled linear layer that dequantises transposed 8-bit weights into shared memory, with a bias and GELU.
//! dispatch 8 4 1
//! push 256 256
//! buffer f32 32768 random -1 1
//! buffer i8 65536 random -127 128
//! buffer f16 2048 random 0.0005 0.002
//! buffer f32 256 random -0.5 0.5
//! buffer f32 32768 out
layout(local_size_x = 32, local_size_y = 8) in;
layout(push_constant) uniform Sizes { uint inputs, outputs; };
layout(binding = 0) readonly buffer Activations { float activations[]; };
layout(binding = 1) readonly buffer Weights { int8_t weights[]; };
layout(binding = 2) readonly buffer Scales { float16_t scales[]; };
layout(binding = 3) readonly buffer Biases { float biases[]; };
layout(binding = 4) writeonly buffer Results { float results[]; };

const uint TILE = 32, ROWS = 4;
shared float activationTile[TILE][TILE], weightTile[TILE][TILE + 1];

float gelu(float x) { return 0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x * x * x))); }

void main() {
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y * ROWS;
    uvec2 origin = gl_WorkGroupID.xy * TILE;
    float sums[ROWS] = float[](0.0, 0.0, 0.0, 0.0);
    for (uint start = 0; start < inputs; start += TILE) {
        for (uint r = y; r < y + ROWS; r++) {
            uint index = (origin.x + r) * inputs + start + x;
            activationTile[r][x] = activations[(origin.y + r) * inputs + start + x];
            weightTile[x][r] = float(weights[index]) * float(scales[index / 32]);
        }
        barrier();
        for (uint k = 0; k < TILE; k++) {
            float weight = weightTile[k][x];
            for (uint r = 0; r < ROWS; r++) sums[r] += activationTile[y + r][k] * weight;
        }
        barrier();
    }
    uint column = origin.x + x;
    for (uint r = 0; r < ROWS; r++) results[(origin.y + y + r) * outputs + column] = gelu(sums[r] + biases[column]);
}
