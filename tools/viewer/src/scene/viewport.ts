import { PerspectiveCamera, type Ray, Raycaster, Scene, Vector2, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import {
  type Box,
  createUnitBox,
  getCenter,
  getCorners,
  getSize,
  mergeBoxes,
  type Pos,
} from "../world/geometry";
import { glowMaterial } from "./materials";
import { Renderer } from "./renderer";
import { createWarmUpScene } from "./warm-up";

/** From the target towards the camera: for a build that is long in x, and for one that is long in z. */
const viewDirections = [new Vector3(0.5, 0.72, 0.85).normalize(), new Vector3(0.88, 0.72, 0.44).normalize()];

/** The canvas and its camera. It draws a frame only when something has changed. */
export class Viewport {
  readonly scene = new Scene();
  /** Called after each frame. */
  onDrawn: () => void = () => {};
  /** Once set, the camera is no longer moved automatically. */
  hasUserMovedCamera = false;
  /** Until this is set, frames are not rendered. Even an empty one is slow in software. */
  hasContent = false;
  /** Set by `startRendering`. */
  isWebGlMissing = false;

  private readonly camera = new PerspectiveCamera(32);
  private renderer?: Renderer;
  private readonly controls: OrbitControls;
  private isFrameRequested = false;
  private frameTimer?: number;
  private frameDeadline = Infinity;

  /** `element` receives the input, and will contain the canvas. */
  constructor(readonly element: HTMLElement) {
    this.controls = new OrbitControls(this.camera, element);
    Object.assign(this.controls, {
      zoomToCursor: true,
      screenSpacePanning: false,
      minDistance: 2,
      maxDistance: 8000,
    });
    element.tabIndex = 0;
    this.controls.listenToKeyEvents(element);
    this.controls.addEventListener("change", () => this.invalidate());
    this.controls.addEventListener("start", () => {
      this.hasUserMovedCamera = true;
    });
    new ResizeObserver(() => this.resize()).observe(element);
    this.camera.aspect = element.clientWidth / element.clientHeight || 1;
    this.centerOnBlock([0, 0, 0]);
  }

  get focus(): Pos {
    return this.controls.target.toArray();
  }

  get isFramePending(): boolean {
    return this.isFrameRequested || this.frameTimer !== undefined;
  }

  /**
   * Creates the WebGL context, which waits many times for the browser's compositor. Call it after the page has
   * loaded, because until then the compositor is busy with the browser's own progress animation.
   */
  startRendering(): void {
    this.renderer = Renderer.create(this.element);
    this.isWebGlMissing = !this.renderer;
    this.renderer?.canvas.addEventListener("webglcontextrestored", () => this.invalidate());
    this.renderer?.compilePipelines(createWarmUpScene(), this.camera);
    this.resize();
  }

  /** For a change to the world: draws a frame after `delayMs`, or later if recent frames were slow. */
  invalidateAfter(delayMs: number): void {
    const deadline = performance.now() + delayMs;
    if (this.isFrameRequested || deadline >= this.frameDeadline) return;
    const drawWhenIdle = () => {
      if (performance.now() >= (this.renderer?.nextIdleFrameTime ?? 0)) this.invalidate();
      else this.frameTimer = setTimeout(drawWhenIdle, 16);
    };
    clearTimeout(this.frameTimer);
    this.frameDeadline = deadline;
    this.frameTimer = setTimeout(drawWhenIdle, delayMs);
  }

  /** For the user's input: draws a frame as soon as possible. */
  invalidate(): void {
    if (this.isFrameRequested) return;
    this.isFrameRequested = true;
    // An animation frame could be delayed until there is content, and would then render a part of it.
    if (this.hasContent) requestAnimationFrame(() => this.draw());
    else queueMicrotask(() => this.draw());
  }

  /** Moves the camera to the nearest position from which all `boxes` are visible. */
  frameBoxes(boxes: Box[]): void {
    const { camera, controls } = this;
    const bounds = boxes.reduce(mergeBoxes);
    const [width, , depth] = getSize(bounds);
    const [center, viewDirection] = [
      new Vector3(...getCenter(bounds)),
      viewDirections[depth > width ? 1 : 0],
    ];
    camera.position.copy(center).add(viewDirection);
    camera.lookAt(center);
    const toView = camera.quaternion.clone().invert();
    const corners = boxes
      .flatMap((box) => getCorners(box))
      .map((corner) => new Vector3(...corner).sub(center).applyQuaternion(toView));
    // Each pair of opposite frustum planes is moved inwards until both touch a corner.
    const fitAxis = (axis: "x" | "y", slope: number) => {
      const [high, low] = [1, -1].map((sign) =>
        Math.max(...corners.map((corner) => sign * corner[axis] + slope * corner.z)),
      );
      return { offset: (high - low) / 2, distance: (high + low) / (2 * slope) };
    };
    const slope = 0.9 * Math.tan((camera.fov * Math.PI) / 360);
    const [horizontal, vertical] = [fitAxis("x", slope * camera.aspect), fitAxis("y", slope)];
    const shift = new Vector3(horizontal.offset, vertical.offset, 0).applyQuaternion(camera.quaternion);
    camera.position
      .copy(center)
      .add(shift)
      .addScaledVector(viewDirection, Math.max(horizontal.distance, vertical.distance));
    controls.target
      .copy(camera.position)
      .addScaledVector(viewDirection, (center.y - camera.position.y) / viewDirection.y);
    controls.update();
    this.invalidate();
  }

  /** Centers the view on the block at `pos`. */
  centerOnBlock(pos: Pos): void {
    this.controls.target.set(...getCenter(createUnitBox(pos)));
    this.camera.position.copy(this.controls.target).addScaledVector(viewDirections[0], 32);
    this.controls.update();
  }

  /** Returns the ray through the canvas point (`x`, `y`), in CSS pixels. */
  createRay(x: number, y: number): Ray {
    const raycaster = new Raycaster();
    raycaster.setFromCamera(
      new Vector2((2 * x) / this.element.clientWidth - 1, 1 - (2 * y) / this.element.clientHeight),
      this.camera,
    );
    return raycaster.ray;
  }

  /** Returns the canvas position of the world position `point`, or undefined if it is not visible. */
  projectPoint(point: Pos): [x: number, y: number] | undefined {
    const { x, y, z } = new Vector3(...point).project(this.camera);
    if (Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1) return undefined;
    return [((x + 1) / 2) * this.element.clientWidth, ((1 - y) / 2) * this.element.clientHeight];
  }

  private resize(): void {
    const [width, height] = [this.element.clientWidth || 1, this.element.clientHeight || 1];
    this.renderer?.fitCanvas();
    glowMaterial.uniforms.height.value = this.renderer?.canvas.height ?? 1;
    this.camera.aspect = width / height;
    this.invalidate();
  }

  private draw(): void {
    this.isFrameRequested = false;
    clearTimeout(this.frameTimer);
    this.frameTimer = undefined;
    this.frameDeadline = Infinity;
    // Depth precision requires a near plane that scales with the camera distance.
    const distance = this.controls.getDistance();
    Object.assign(this.camera, { near: distance / 40, far: distance * 4 + 3000 }).updateProjectionMatrix();
    this.camera.updateMatrixWorld();
    if (this.hasContent) this.renderer?.render(this.scene, this.camera);
    this.onDrawn();
  }
}
