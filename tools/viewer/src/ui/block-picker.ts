import { findFirstBlockOnRay, findFirstPositionOnRay } from "../scene/picking";
import type { Viewport } from "../scene/viewport";
import type { Pos } from "../world/geometry";

/** A press that moves further than this, in pixels, is a camera drag and not a click. */
const dragThreshold = 4;

/** Tracks the selected block: the one under the pointer, or the one that a click has pinned. */
export class BlockPicker {
  onChange: (pos: Pos | undefined, pinned: boolean) => void = () => {};
  private pointerPos?: [x: number, y: number];
  private pressPos?: [x: number, y: number];
  private pos?: Pos;
  private pinned = false;

  constructor(
    private readonly viewport: Viewport,
    private readonly isSelectable: (pos: Pos) => boolean,
    private readonly getGhostPositions: () => Pos[],
  ) {
    const { element } = viewport;
    element.onpointermove = ({ offsetX, offsetY, buttons }) => {
      this.pointerPos = buttons === 0 ? [offsetX, offsetY] : undefined;
      this.update();
    };
    element.onpointerleave = () => {
      this.pointerPos = undefined;
      this.update();
    };
    element.onpointerdown = ({ offsetX, offsetY }) => {
      this.pressPos = [offsetX, offsetY];
    };
    element.onclick = ({ offsetX: x, offsetY: y }) => {
      if (!this.pressPos || Math.hypot(x - this.pressPos[0], y - this.pressPos[1]) > dragThreshold) return;
      const pos = this.pickBlock(x, y);
      this.selectBlock(pos, pos !== undefined && !(this.pinned && pos.join() === this.pos?.join()));
    };
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape") this.selectBlock(undefined, false);
    });
  }

  /** Picks again, because the world or the camera may have changed under a stationary pointer. */
  update(): void {
    if (!this.pinned) this.selectBlock(this.pointerPos && this.pickBlock(...this.pointerPos), false);
  }

  /** Ghosts are drawn over all blocks, so they are picked first. */
  private pickBlock(x: number, y: number): Pos | undefined {
    const ray = this.viewport.createRay(x, y);
    return (
      findFirstPositionOnRay(ray, this.getGhostPositions()) ?? findFirstBlockOnRay(ray, this.isSelectable)
    );
  }

  selectBlock(pos: Pos | undefined, pinned: boolean): void {
    if (pos?.join() === this.pos?.join() && pinned === this.pinned) return;
    this.pos = pos;
    this.pinned = pinned;
    this.onChange(pos, pinned);
  }
}
