// Mean sunlight on tilted panels in orbit, solving Kepler's equation at each step; the few comets iterate far longer.
//! dispatch 128 1 1
//! push 16
//! buffer f32 65536 random 0 1
//! buffer f32 16384 out
layout(local_size_x = 128) in;
layout(push_constant) uniform Sampling { uint steps; };
layout(binding = 0) readonly buffer Orbits { vec4 orbits[]; };
layout(binding = 1) writeonly buffer Irradiance { float irradiance[]; };

const float PI = 3.14159265, COMET_SHARE = 0.02;

float eccentricAnomaly(float mean, float eccentricity) {
    float anomaly = mean + eccentricity * sin(mean);
    if (eccentricity > 0.5) {
        float low = mean - eccentricity, high = mean + eccentricity;
        for (int i = 0; i < 14; i++) {
            anomaly = 0.5 * (low + high);
            if (anomaly - eccentricity * sin(anomaly) < mean) low = anomaly;
            else high = anomaly;
        }
    }
    for (int i = 0; i < 8; i++) {
        float change = (anomaly - eccentricity * sin(anomaly) - mean) / (1.0 - eccentricity * cos(anomaly));
        anomaly -= change;
        if (abs(change) < 1e-4) break;
    }
    return anomaly;
}

void main() {
    vec4 orbit = orbits[gl_GlobalInvocationID.x];
    float eccentricity = orbit.x < COMET_SHARE ? 0.6 + 10.0 * orbit.x : 0.2 * orbit.x;
    float axis = exp2(orbit.y) / (1.0 - eccentricity), tilt = (2.0 * orbit.z - 1.0) * PI, sum = 0.0;
    vec2 axes = axis * vec2(1.0, sqrt(1.0 - eccentricity * eccentricity));
    for (uint i = 0; i < steps; i++) {
        float anomaly = eccentricAnomaly((2.0 * (float(i) + orbit.w) / float(steps) - 1.0) * PI, eccentricity);
        vec2 position = axes * vec2(cos(anomaly) - eccentricity, sin(anomaly));
        float radius = length(position), facing = max(dot(position / radius, vec2(cos(tilt), sin(tilt))), 0.0);
        sum += facing * exp(-0.1 * pow(radius, -1.3)) / (radius * radius);
    }
    irradiance[gl_GlobalInvocationID.x] = sum / float(steps);
}
