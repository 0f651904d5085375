/** Draws patches of HDR values with WebGL 2. */

import { FRAGMENT, VERTEX } from "./shader.js";

/** @import {Box, Layer, Patch} from "../types.js" */

/** @type {Layer} */
const NO_CHANGE = { width: 1, height: 1, codes: new Int16Array(3) };
const UNITS = { photo: 0, change: 1, mask: 2 };

export class Renderer {
  /** @type {WebGL2RenderingContext} */
  #gl;
  #program;
  /** @type {Map<Layer, WebGLTexture>} */
  #textures = new Map();

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    this.#attach(gl.VERTEX_SHADER, VERTEX);
    this.#attach(gl.FRAGMENT_SHADER, FRAGMENT);
    gl.linkProgram(this.#program);
    gl.useProgram(this.#program);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    for (const [name, unit] of Object.entries(UNITS)) gl.uniform1i(this.#uniform(name), unit);
    gl.activeTexture(gl.TEXTURE0 + UNITS.mask);
    this.#newTexture(gl.LINEAR);
  }

  /** @param {number} type @param {string} source */
  #attach(type, source) {
    const shader = /** @type {WebGLShader} */ (this.#gl.createShader(type));
    this.#gl.shaderSource(shader, source);
    this.#gl.compileShader(shader);
    this.#gl.attachShader(this.#program, shader);
  }

  /** @param {string} name */
  #uniform(name) {
    return this.#gl.getUniformLocation(this.#program, name);
  }

  /** @param {number} filter */
  #newTexture(filter) {
    const gl = this.#gl;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    return texture;
  }

  /** @param {number} unit @param {Layer} layer */
  #bind(unit, layer) {
    const gl = this.#gl;
    gl.activeTexture(gl.TEXTURE0 + unit);
    const known = this.#textures.get(layer);
    if (known) return gl.bindTexture(gl.TEXTURE_2D, known);
    this.#textures.set(layer, this.#newTexture(gl.NEAREST));
    const { width, height, codes } = layer;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB16I, width, height, 0, gl.RGB_INTEGER, gl.SHORT, codes);
  }

  /** @param {{width: number, height: number, values: Uint8Array}} mask */
  setMask({ width, height, values }) {
    const gl = this.#gl;
    gl.activeTexture(gl.TEXTURE0 + UNITS.mask);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.R8, width, height, 0, gl.RED, gl.UNSIGNED_BYTE, values);
  }

  /**
   * @param {Patch[]} patches The whole frame first, then any finer part of it.
   * @param {Box} box Where the whole frame lies, as shares of the canvas.
   * @param {number} mode
   * @param {Record<string, number>} settings The shader's float uniforms.
   */
  draw(patches, box, mode, settings) {
    const gl = this.#gl;
    const used = patches.flatMap(({ photo, change }) => [photo, change ?? NO_CHANGE]);
    for (const [layer, texture] of this.#textures) {
      if (used.includes(layer)) continue;
      gl.deleteTexture(texture);
      this.#textures.delete(layer);
    }

    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.uniform1i(this.#uniform("mode"), mode);
    for (const [name, value] of Object.entries(settings)) gl.uniform1f(this.#uniform(name), value);
    for (const { region, photo, change } of patches) {
      const frame = patches[0].region;
      const [x, width] = [region.x / frame.width, region.width / frame.width];
      const [y, height] = [region.y / frame.height, region.height / frame.height];
      this.#bind(UNITS.photo, photo);
      this.#bind(UNITS.change, change ?? NO_CHANGE);
      gl.uniform4f(this.#uniform("region"), x, y, width, height);
      gl.uniform4f(
        this.#uniform("target"),
        box.x + x * box.width,
        box.y + y * box.height,
        width * box.width,
        height * box.height,
      );
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }
  }
}
