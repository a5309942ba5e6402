import { type Camera, type Scene, WebGLRenderer } from "three";

const completionPollMs = 8;

/** Returns the context of a new canvas for `container`. */
function createContext(container: HTMLElement, antialias: boolean): WebGL2RenderingContext | null {
  // Resizing the buffer of an existing context is slow.
  const canvas = Object.assign(document.createElement("canvas"), getBufferSize(container));
  return canvas.getContext("webgl2", { antialias });
}

/** Whether WebGL runs on the CPU, where multisampling doubles the time of a frame. */
function isSoftwareRendered(context: WebGL2RenderingContext): boolean {
  const info = context.getExtension("WEBGL_debug_renderer_info");
  const name = info && context.getParameter(info.UNMASKED_RENDERER_WEBGL);
  return /swiftshader|llvmpipe|basic render/i.test(name ?? "");
}

function getBufferSize({ clientWidth, clientHeight }: HTMLElement): { width: number; height: number } {
  const toPixels = (length: number) => Math.max(1, Math.floor(length * Math.min(devicePixelRatio, 2)));
  return { width: toPixels(clientWidth), height: toPixels(clientHeight) };
}

/** A WebGL renderer that measures how long its frames take to complete. */
export class Renderer {
  /** The time, on the scale of `performance.now`, before which only the user's input should cause a frame. */
  nextIdleFrameTime = 0;
  private isMeasuring = false;

  /** Adds a canvas to `container`. Returns undefined if the browser has no WebGL 2. */
  static create(container: HTMLElement): Renderer | undefined {
    let context = createContext(container, false);
    // The attributes of a context are fixed, and only with a GPU is a second one cheap.
    if (context && !isSoftwareRendered(context)) {
      context.getExtension("WEBGL_lose_context")?.loseContext();
      context = createContext(container, true);
    }
    if (!context) return undefined;
    const renderer = new Renderer(new WebGLRenderer({ canvas: context.canvas, context }));
    container.append(renderer.canvas);
    return renderer;
  }

  private constructor(private readonly webGl: WebGLRenderer) {
    webGl.setClearColor("#0e1219");
    // The check waits for each shader to compile.
    webGl.debug.checkShaderErrors = false;
  }

  get canvas(): HTMLCanvasElement {
    return this.webGl.domElement;
  }

  /**
   * A driver compiles a pipeline at its first draw call, in another process. Drawing `scene` early overlaps
   * that with the loading of the world.
   */
  compilePipelines(scene: Scene, camera: Camera): void {
    // Starts to link every program before it waits for the first.
    this.webGl.compile(scene, camera);
    this.webGl.render(scene, camera);
  }

  fitCanvas(): void {
    const { canvas } = this;
    const { width, height } = getBufferSize(canvas);
    if (width !== canvas.width || height !== canvas.height) this.webGl.setDrawingBufferSize(width, height, 1);
  }

  render(scene: Scene, camera: Camera): void {
    const start = performance.now();
    this.webGl.render(scene, camera);
    if (!this.isMeasuring) this.measureFrame(start);
  }

  /** Changes to the world get at most half of the time, so that slow frames do not starve the page. */
  private async measureFrame(start: number): Promise<void> {
    const context = this.webGl.getContext() as WebGL2RenderingContext;
    const fence = context.fenceSync(context.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (!fence) return;
    context.flush();
    this.isMeasuring = true;
    this.nextIdleFrameTime = Infinity;
    while (context.getSyncParameter(fence, context.SYNC_STATUS) === context.UNSIGNALED)
      await new Promise((resolve) => setTimeout(resolve, completionPollMs));
    context.deleteSync(fence);
    this.isMeasuring = false;
    this.nextIdleFrameTime = performance.now() + Math.min(2000, performance.now() - start);
  }
}
