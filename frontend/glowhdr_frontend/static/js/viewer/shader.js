/** From codes to the screen: strength, mask, exposure and the views. */

import { CODE_STEP, TOE } from "./layers.js";

export const MODES = { picture: 0, hdr: 0, rebuilt: 1, stops: 2 };

/** False colours, one for each stop up to and including its own; cool under white, hot above. */
export const LOWEST_STOP = -5;
export const BANDS = [
  "#0b1020",
  "#16264a",
  "#23456f",
  "#3d6a8c",
  "#6c93a6",
  "#b1c0c4",
  "#6a2c91",
  "#b02f8b",
  "#e8475c",
  "#fa7d32",
  "#fdb92e",
  "#f7ec5e",
  "#fffbc9",
  "#ffffff",
];

const bandColours = BANDS.map(
  (hex) => `vec3(0x${hex.slice(1, 3)}, 0x${hex.slice(3, 5)}, 0x${hex.slice(5)})`,
);

export const VERTEX = `#version 300 es
uniform vec4 target; // on the canvas, as shares of it: x, y, width, height
out vec2 uv;

void main() {
  uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = vec4((2.0 * (target.xy + uv * target.zw) - 1.0) * vec2(1, -1), 0, 1);
}`;

export const FRAGMENT = `#version 300 es
precision highp float;
precision highp isampler2D;

uniform isampler2D photo, change;
uniform sampler2D mask;
uniform vec4 region; // of the frame, as shares of it
uniform float exposure, strength, wipe, maskTint;
uniform int mode;
in vec2 uv;
out vec4 colour;

const vec3 BANDS[] = vec3[](${bandColours});
const vec3 REBUILT = vec3(1.0, 0.15, 0.55), KEPT = vec3(0.25, 0.6, 1.0);

// Integer textures aren't filtered. Blending codes, not light, also keeps a lamp's edge smooth.
vec3 codes(isampler2D layer) {
  ivec2 last = textureSize(layer, 0) - 1;
  vec2 at = clamp(uv * vec2(last + 1) - 0.5, vec2(0), vec2(last));
  ivec2 a = ivec2(at), b = min(a + 1, last);
  vec2 f = fract(at);
  return mix(
    mix(vec3(texelFetch(layer, a, 0)), vec3(texelFetch(layer, ivec2(b.x, a.y), 0)), f.x),
    mix(vec3(texelFetch(layer, ivec2(a.x, b.y), 0)), vec3(texelFetch(layer, b, 0)), f.x),
    f.y);
}

vec3 light(vec3 code) { return ${TOE} * sinh(code * ${CODE_STEP}); }
float brightest(vec3 c) { return max(max(c.r, c.g), max(c.b, 1e-6)); }

vec3 rebuild(vec3 before, vec3 after, float amount) {
  vec3 scaled = before * pow(max(after, 1e-6) / max(before, 1e-6), vec3(amount));
  return mix(mix(before, after, amount), scaled, greaterThan(min(before, after), vec3(1e-6)));
}

vec3 toScreen(vec3 c) {
  c = clamp(c, 0.0, 1.0);
  return mix(12.92 * c, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}

void main() {
  float kept = texture(mask, region.xy + uv * region.zw).r;
  float amount = gl_FragCoord.x < wipe ? 0.0 : strength * (1.0 - kept);
  vec3 code = codes(photo);
  vec3 before = light(code);
  vec3 value = before;
  if (amount > 0.0) value = rebuild(before, light(code + codes(change)), amount);
  vec3 shown = toScreen(value * exposure);

  if (mode == ${MODES.rebuilt}) {
    vec3 gains = abs(log2(max(value, 1e-6) / max(before, 1e-6)));
    float gained = brightest(gains);
    vec3 grey = vec3(0.7 * dot(toScreen(before), vec3(0.3, 0.55, 0.15)));
    shown = mix(grey, REBUILT, 0.4 * smoothstep(0.02, 0.1, gained) + 0.55 * min(gained / 3.0, 1.0));
  } else if (mode == ${MODES.stops}) {
    // The margin keeps the photo's own white, as rounded, in the band under zero.
    int band = int(ceil(log2(brightest(value)) - 0.02)) - (${LOWEST_STOP});
    shown = BANDS[clamp(band, 0, ${BANDS.length - 1})] / 255.0;
  }
  colour = vec4(mix(shown, KEPT, kept * maskTint), 1);
}`;
