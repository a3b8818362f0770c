layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D weighted;
layout(binding = 1) uniform sampler2D thickness;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 sum = texelFetch(weighted, pixel, 0);
    vec3 sky = mix(vec3(0.2, 0.3, 0.7), vec3(0.8), uv.y);
    color = vec4(mix(sum.rgb / max(sum.a, 1e-4), sky, exp(-texelFetch(thickness, pixel, 0).r)), 1.0);
}
