// An ocean height field: a loop of sines, exponentials and powers.
//! dispatch 24 24 1
//! tolerance 2e-3
//! push 24
//! buffer f32 147456 out
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Settings { int octaves; };
layout(binding = 0) writeonly buffer Heights { float heights[]; };

void main() {
    vec2 p = vec2(gl_GlobalInvocationID.xy) / 96.0;
    float height = 0.0, weight = 1.0, frequency = 1.0;
    for (int i = 0; i < octaves; i++) {
        vec2 direction = vec2(sin(float(i) * 1.7), cos(float(i) * 1.7));
        float phase = dot(direction, p) * frequency;
        float wave = exp(sin(phase) - 1.0);
        p -= direction * wave * cos(phase) * weight * 0.1;
        height += pow(wave, 1.3) * weight;
        weight *= 0.82;
        frequency *= 1.12;
    }
    heights[gl_GlobalInvocationID.y * 384 + gl_GlobalInvocationID.x] = log(1.0 + height);
}
