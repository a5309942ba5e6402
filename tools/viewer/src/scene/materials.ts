import { AdditiveBlending, ShaderMaterial } from "three";

/** Renders vertex colors, with a seam between blocks where the vertex alpha is nonzero. */
export const blockMaterial = new ShaderMaterial({
  vertexShader: `
    attribute vec4 tint;
    varying vec4 vTint;
    varying vec3 vPosition;
    void main() {
      vTint = tint;
      vPosition = position;
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    }`,
  fragmentShader: `
    varying vec4 vTint;
    varying vec3 vPosition;
    void main() {
      // A face lies on a boundary along one axis, so the median of the three distances is the edge distance.
      vec3 d = 0.5 - abs(fract(vPosition) - 0.5);
      float edge = max(min(d.x, d.y), min(max(d.x, d.y), d.z));
      float pixel = length(fwidth(vPosition));
      float seam = (1.0 - smoothstep(0.0, 0.02 + 0.7 * pixel, edge)) * (1.0 - smoothstep(0.08, 0.4, pixel));
      gl_FragColor = vec4(vTint.rgb * (1.0 - 0.24 * seam * vTint.a), 1.0);
    }`,
});

/** A halo around each point, drawn just in front of its block. */
export const glowMaterial = new ShaderMaterial({
  uniforms: { height: { value: 1 } },
  transparent: true,
  depthWrite: false,
  blending: AdditiveBlending,
  vertexShader: `
    uniform float height;
    attribute vec3 tint;
    varying vec3 vTint;
    void main() {
      vTint = tint / 255.0;
      vec3 viewPosition = (modelViewMatrix * vec4(position, 1.0)).xyz;
      gl_Position = projectionMatrix * vec4(viewPosition - 1.5 * normalize(viewPosition), 1.0);
      gl_PointSize = 1.7 * height * projectionMatrix[1][1] / gl_Position.w;
    }`,
  fragmentShader: `
    varying vec3 vTint;
    void main() {
      float intensity = max(0.0, 1.0 - 2.0 * length(gl_PointCoord - 0.5));
      gl_FragColor = vec4(vTint, 0.55 * intensity * intensity);
    }`,
});

/**
 * A faint grid that fades towards the edge of the square from -1 to 1, which spans `radius` blocks from its
 * center.
 */
export const groundMaterial = new ShaderMaterial({
  uniforms: { radius: { value: 1 } },
  transparent: true,
  depthWrite: false,
  vertexShader: `
    varying vec2 vPosition;
    void main() {
      vPosition = position.xy;
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    }`,
  fragmentShader: `
    uniform float radius;
    varying vec2 vPosition;
    void main() {
      vec2 cell = vPosition * radius / 4.0;
      vec2 pixel = fwidth(cell);
      vec2 line = (1.0 - smoothstep(vec2(0.0), pixel, abs(fract(cell + 0.5) - 0.5))) * (1.0 - smoothstep(0.05, 0.3, pixel));
      float fade = 1.0 - smoothstep(0.1, 1.0, length(vPosition));
      gl_FragColor = vec4(0.45, 0.56, 0.75, fade * (0.07 + 0.11 * max(line.x, line.y)));
    }`,
});
