#include "post.glsl"

void main() {
    color = texture(source, uv);
}
