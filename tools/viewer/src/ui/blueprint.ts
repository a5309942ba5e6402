import { formatCssColor, type Rgb } from "../colors";
import { computeBrightness } from "../scene/quads";
import { createElement, createSlider } from "./dom";

/** In CSS pixels. */
const [modelWidth, planWidth, height] = [184, 124, 164];
/** Canvas pixels per CSS pixel, for a sharp image. */
const pixelRatio = 2;

function createCanvasContext(width: number): CanvasRenderingContext2D {
  const canvas = Object.assign(createElement("canvas", ""), {
    width: width * pixelRatio,
    height: height * pixelRatio,
  });
  canvas.style.width = `${width}px`;
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.scale(pixelRatio, pixelRatio);
  return context;
}

/** Previews a definition by layer: a model up to the selected layer, beside the plan of that layer. */
export class Blueprint {
  readonly element: HTMLElement;
  private readonly model = createCanvasContext(modelWidth);
  private readonly plan = createCanvasContext(planWidth);
  /** Symbols by y, z and x. */
  private readonly cells: string[][][];

  /**
   * `layers` has the top layer first. A symbol that is not in `colors` is drawn only in the plan. The slider
   * stores its value in `settings`.
   */
  constructor(
    layers: string[][],
    private readonly colors: Map<string, Rgb>,
    settings: { layer?: number },
  ) {
    this.cells = layers.map((rows) => rows.map((row) => [...row])).reverse();
    const caption = createElement("output", "");
    const slider = createSlider("Layer", 1, layers.length, settings.layer ?? layers.length);
    const draw = () => {
      caption.textContent = `Layer ${slider.value} of ${layers.length}`;
      this.drawModel(slider.valueAsNumber - 1);
      this.drawPlan(slider.valueAsNumber - 1);
    };
    slider.oninput = () => {
      settings.layer = slider.valueAsNumber;
      draw();
    };
    this.element = createElement(
      "div",
      "blueprint",
      createElement("div", "drawings", this.model.canvas, this.plan.canvas),
      createElement("label", "control", caption, slider),
    );
    draw();
  }

  static getTextColor(background: Rgb | undefined): string {
    return background && background[0] + 2 * background[1] > 390 ? "#10141b" : "#eef2f8";
  }

  private getColor(x: number, y: number, z: number): Rgb | undefined {
    return this.colors.get(this.cells[y]?.[z]?.[x]);
  }

  /** Viewed from the north-west, so that the front is visible. Blocks are drawn back to front. */
  private drawModel(topLayer: number): void {
    const context = this.model;
    const [width, layerCount, depth] = [this.cells[0][0].length, this.cells.length, this.cells[0].length];
    const cellSize = Math.min(
      (modelWidth - 8) / (0.87 * (width + depth)),
      (height - 8) / (layerCount + (width + depth) / 2),
      30,
    );
    const drawFace = (color: Rgb, light: number, ...corners: number[][]) => {
      context.beginPath();
      for (const [x, y, z] of corners) {
        const [east, south] = [x - width / 2, z - depth / 2];
        context.lineTo(
          modelWidth / 2 + 0.87 * cellSize * (south - east),
          height / 2 - cellSize * (y - layerCount / 2 + (east + south) / 2),
        );
      }
      context.closePath();
      Object.assign(context, {
        fillStyle: formatCssColor(color, light),
        strokeStyle: formatCssColor(color, 0.7 * light),
        lineWidth: Math.min(1, cellSize / 12),
      });
      context.fill();
      context.stroke();
    };
    context.clearRect(0, 0, modelWidth, height);
    for (let y = 0; y <= topLayer; y++) {
      for (let cell = width * depth - 1; cell >= 0; cell--) {
        const [x, z] = [cell % width, Math.floor(cell / width)];
        const color = this.getColor(x, y, z);
        if (!color) continue;
        const [east, up, south] = [x + 1, y + 1, z + 1];
        if (!this.getColor(x, y, z - 1))
          drawFace(color, computeBrightness(0, 0, 1), [x, y, z], [east, y, z], [east, up, z], [x, up, z]);
        if (!this.getColor(x - 1, y, z))
          drawFace(color, computeBrightness(1, 0, 0), [x, y, z], [x, y, south], [x, up, south], [x, up, z]);
        if (y === topLayer || !this.getColor(x, up, z))
          drawFace(color, 1, [x, up, z], [east, up, z], [east, up, south], [x, up, south]);
      }
    }
  }

  /** North is at the top, as in the definition file. */
  private drawPlan(y: number): void {
    const [context, rows] = [this.plan, this.cells[y]];
    const cellSize = Math.min((planWidth - 4) / rows[0].length, (height - 4) / rows.length, 26);
    const gap = cellSize > 5 ? 1 : 0;
    context.clearRect(0, 0, planWidth, height);
    Object.assign(context, {
      font: `600 ${Math.max(8, cellSize / 2)}px sans-serif`,
      textAlign: "center",
      textBaseline: "middle",
    });
    for (const [z, row] of rows.entries()) {
      for (const [x, symbol] of row.entries()) {
        const [left, top] = [
          planWidth / 2 + cellSize * (x - row.length / 2),
          height / 2 + cellSize * (z - rows.length / 2),
        ];
        const color = this.colors.get(symbol);
        context.fillStyle = color ? formatCssColor(color) : "#ffffff10";
        context.fillRect(left, top, cellSize - gap, cellSize - gap);
        context.fillStyle = Blueprint.getTextColor(color);
        if (cellSize >= 10) context.fillText(symbol, left + cellSize / 2 - 0.5, top + cellSize / 2);
      }
    }
  }
}
