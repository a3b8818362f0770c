// Finds the direction of an edge from the brightness of the corners, and blurs along it.
#include "post.glsl"

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0));
    vec3 center = texture(source, uv).rgb;
    vec4 corners = vec4(luma(textureOffset(source, uv, ivec2(-1, -1)).rgb), luma(textureOffset(source, uv, ivec2(1, -1)).rgb),
                        luma(textureOffset(source, uv, ivec2(-1, 1)).rgb), luma(textureOffset(source, uv, ivec2(1, 1)).rgb));
    float darkest = min(luma(center), min(min(corners.x, corners.y), min(corners.z, corners.w)));
    float brightest = max(luma(center), max(max(corners.x, corners.y), max(corners.z, corners.w)));

    vec2 along = vec2(dot(corners, vec4(-1, -1, 1, 1)), dot(corners, vec4(1, -1, 1, -1)));
    float damping = max(dot(corners, vec4(0.03)), 0.008);
    along = clamp(along / (min(abs(along.x), abs(along.y)) + damping), -8.0, 8.0) * texel;

    vec3 near = 0.5 * (texture(source, uv - along / 6.0).rgb + texture(source, uv + along / 6.0).rgb);
    vec3 wide = 0.5 * near + 0.25 * (texture(source, uv - along / 2.0).rgb + texture(source, uv + along / 2.0).rgb);
    color = vec4(luma(wide) < darkest || luma(wide) > brightest ? near : wide, 1.0);
}
