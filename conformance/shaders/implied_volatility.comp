// Newton's method on the Black-Scholes price: logarithms, exponentials and roots until each option converges.
//! dispatch 1024 1 1
//! tolerance 2e-3
//! buffer f32 524288 random 0 1
//! buffer f32 131072 out
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Options { vec4 options[]; };
layout(binding = 1) writeonly buffer Volatilities { float volatilities[]; };
const float RATE = 0.03;

float density(float x) { return 0.39894228 * exp(-0.5 * x * x); }

float cumulative(float x) {
    float k = 1.0 / (1.0 + 0.2316419 * abs(x));
    float tail = density(x) * k * (0.31938153 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302744))));
    return x > 0.0 ? 1.0 - tail : tail;
}

float price(float spot, float strike, float years, float sigma, out float vega) {
    float spread = sigma * sqrt(years), d1 = (log(spot / strike) + (RATE + 0.5 * sigma * sigma) * years) / spread;
    vega = spot * density(d1) * sqrt(years);
    return spot * cumulative(d1) - strike * exp(-RATE * years) * cumulative(d1 - spread);
}

void main() {
    vec4 o = mix(vec4(90, 90, 0.5, 0.15), vec4(110, 110, 3, 0.9), options[gl_GlobalInvocationID.x]);
    float vega, quoted = price(o.x, o.y, o.z, o.w, vega), sigma = 0.5;
    for (int i = 0; i < 20; i++) {
        float error = price(o.x, o.y, o.z, sigma, vega) - quoted;
        if (abs(error) < 1e-3) break;
        sigma = clamp(sigma - error / vega, 0.01, 3.0);
    }
    volatilities[gl_GlobalInvocationID.x] = sigma;
}
