const float PI = 3.14159265;
const vec3 SUNLIGHT = vec3(2.8, 2.6, 2.3);

// The share of the light from l that leaves towards v: Lambert and GGX.
vec3 reflected(vec3 n, vec3 v, vec3 l, vec3 albedo, float roughness) {
    vec3 h = normalize(v + l);
    float nl = max(dot(n, l), 0.0);
    float nv = max(dot(n, v), 1e-3);
    float nh = max(dot(n, h), 0.0);
    float alpha = roughness * roughness;
    float spread = alpha / (nh * nh * (alpha * alpha - 1.0) + 1.0);
    float visibility = 0.5 / mix(2.0 * nl * nv, nl + nv, alpha);
    float fresnel = 0.04 + 0.96 * pow(clamp(1.0 - dot(v, h), 0.0, 1.0), 5.0);
    return (albedo * (1.0 - fresnel) + spread * spread * visibility * fresnel) * nl / PI;
}

vec3 ambient(vec3 n) {
    return mix(vec3(0.08, 0.07, 0.06), vec3(0.15, 0.2, 0.3), 0.5 + 0.5 * n.y);
}
