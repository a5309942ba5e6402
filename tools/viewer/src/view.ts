import { type Connection, reportUnlessDisconnected } from "./connection";
import type { ServerEvent, Status } from "./protocol";
import { Ground } from "./scene/ground";
import { Overlay } from "./scene/overlay";
import { Terrain } from "./scene/terrain";
import type { Viewport } from "./scene/viewport";
import { BlockPicker } from "./ui/block-picker";
import { DefinitionsPanel } from "./ui/definitions";
import { getElement, updateChildren } from "./ui/dom";
import { Inspector } from "./ui/inspector";
import { Labels } from "./ui/labels";
import { MachinesPanel } from "./ui/machines";
import { NetworksPanel } from "./ui/networks";
import { showNotice, showStatus } from "./ui/page";
import { ProductionPanel } from "./ui/production";
import { RecipesPanel } from "./ui/recipes";
import { AppearanceCache, air } from "./world/appearance";
import type { Chunk } from "./world/chunk";
import { type Box, expandBox, getDistance, mergeBoxes, type Pos, worldBounds } from "./world/geometry";
import { NetworkMonitor } from "./world/networks";
import { WorldReplica } from "./world/replica";
import { UnformedTracker } from "./world/unformed-tracker";

/** Only the nearest structures are outlined. */
const maxOutlines = 2000;
/**
 * Builds that are further apart than this are not framed together, because both would be too small to see.
 */
const maxFramingDistance = 1500;

/** Connects the world state to the scene and the panels. */
export class View {
  private readonly appearanceCache: AppearanceCache;
  private readonly replica: WorldReplica;
  private readonly networks: NetworkMonitor;
  private readonly unformedTracker: UnformedTracker;
  private readonly terrain: Terrain;
  private readonly ground = new Ground();
  private readonly overlay = new Overlay();
  private readonly labels: Labels;
  private readonly picker: BlockPicker;
  private readonly definitions: DefinitionsPanel;
  private readonly recipes: RecipesPanel;
  private machinesDirty = true;
  private hasFramedWorld = false;
  private hasDrawnLoadedWorld = false;

  constructor(
    private readonly connection: Connection,
    private readonly viewport: Viewport,
  ) {
    this.appearanceCache = new AppearanceCache(connection);
    this.replica = new WorldReplica(connection, this.appearanceCache);
    this.networks = new NetworkMonitor(connection, this.replica);
    this.unformedTracker = new UnformedTracker(connection, this.replica);
    this.terrain = new Terrain(this.networks);
    this.labels = new Labels(viewport);
    this.picker = new BlockPicker(
      viewport,
      (pos) => pos[1] <= this.terrain.clipHeight && this.replica.getBlock(pos) !== air,
      () => this.overlay.ghostPositions,
    );
    this.definitions = new DefinitionsPanel(connection, this.appearanceCache);
    this.recipes = new RecipesPanel(connection);
    new MachinesPanel(connection, this.unformedTracker, (box, pos) => this.visitBox(box, pos));
    new NetworksPanel(connection, (box, pos) => this.visitBox(box, pos));
    new ProductionPanel(connection, (resource) => this.recipes.showRecipesFor(resource, "output"));

    viewport.scene.add(this.ground, this.terrain.root, this.overlay.root);
    viewport.scene.onBeforeRender = (_renderer, _scene, camera) =>
      this.terrain.cullBackFaces(camera.position);
    this.bindWorldCallbacks();
    this.bindInputCallbacks();
    connection.onEvent = (event) => this.handleEvent(event);
    connection.startPolling(500, 4, () => this.showStatus());
    connection.startPolling(100, 4, async () => {
      if (this.hasFramedWorld) this.showMachines();
    });
  }

  /** Reads everything again, because any of it may have changed while there was no socket. */
  handleConnected(): void {
    // Subscribe before the first read, so that no change is missed between the two.
    this.connection
      .sendCommand("subscribe", "block", "multiblock", "reloaded")
      .catch(reportUnlessDisconnected);
    this.handleEvent({ event: "reloaded" });
  }

  private get isLoading(): boolean {
    return !this.replica.hasLoaded || this.replica.pendingCount + this.terrain.pendingCount > 0;
  }

  private handleEvent({ event, min, max, core, definition }: ServerEvent): void {
    const box = min && max ? { min, max } : worldBounds;
    if (event === "reloaded") {
      this.appearanceCache.clear();
      this.definitions.invalidate();
      this.recipes.invalidate();
    }
    if (event === "multiblock.broken" && core) this.unformedTracker.addCandidate(core, definition);
    this.replica.invalidateBox(box);
    this.unformedTracker.invalidateBox(box);
  }

  private bindWorldCallbacks(): void {
    const { replica, terrain, networks } = this;
    replica.onChunksDiscovered = (chunks) => {
      this.setInitialCamera(chunks);
      // The delay lets the requests for the first chunks go first, so that the server works meanwhile.
      setTimeout(() => this.viewport.startRendering());
    };
    replica.prepareChunks = (chunks) => networks.sampleNewNetworks(chunks);
    replica.onChange = (chunk, changes) => {
      if (changes.surface) terrain.invalidateChunk(chunk);
      this.machinesDirty ||= changes.structures;
    };
    networks.onRecolored = (recoloredIds) => {
      for (const chunk of replica.visibleChunks) {
        if (chunk.networks.some(({ id }) => recoloredIds.has(id))) terrain.invalidateChunk(chunk);
      }
    };
    this.unformedTracker.onChange = () => {
      this.machinesDirty = true;
    };
    terrain.onMeshed = () => this.handleMeshed();
  }

  private bindInputCallbacks(): void {
    const { viewport, replica, terrain, unformedTracker, picker, overlay } = this;
    const inspector = new Inspector(this.connection, unformedTracker, {
      visitBox: (box, pos) => this.visitBox(box, pos),
      close: () => picker.selectBlock(undefined, false),
      showPath: (path) => {
        overlay.showPath(path);
        viewport.invalidate();
      },
    });
    picker.onChange = (pos, pinned) => {
      if (pos && pinned && !unformedTracker.findFailedMatch(pos)) unformedTracker.addCandidate(pos);
      inspector.setTarget(pos, pinned);
      overlay.showCursor(pos);
      viewport.invalidate();
    };
    viewport.onDrawn = () => {
      this.followCamera();
      this.labels.updatePositions();
      picker.update();
      this.showProgress();
    };
    getElement("fit").onclick = () => {
      const boxes = [this.getNearbyBoxes(), replica.listNearestBoxes()].find((list) => list.length > 0);
      if (boxes) viewport.frameBoxes(boxes);
    };
    const clipSlider = getElement<HTMLInputElement>("clip");
    clipSlider.oninput = () => {
      terrain.setClipHeight(clipSlider.value === clipSlider.max ? Infinity : clipSlider.valueAsNumber);
      this.showClipHeight();
    };
  }

  /** Moves the camera to `box`, and pins the inspector to `pos` if it is given. */
  private visitBox(box: Box, pos?: Pos): void {
    this.viewport.hasUserMovedCamera = true;
    this.viewport.frameBoxes([expandBox(box, 3)]);
    this.followCamera();
    this.showProgress();
    if (pos) this.picker.selectBlock(pos, true);
  }

  /** Points the camera at the median chunk, before any chunk has been loaded. */
  private setInitialCamera(chunks: Chunk[]): void {
    const middle = chunks.at(chunks.length >> 1);
    if (middle && !this.viewport.hasUserMovedCamera) {
      const nearbyChunks = chunks.filter(
        ({ center }) => getDistance(center, middle.center) < maxFramingDistance,
      );
      this.viewport.frameBoxes([nearbyChunks.map(({ box }) => box).reduce(mergeBoxes)]);
    }
    this.replica.moveFocus(this.viewport.focus);
  }

  private getNearbyBoxes(): Box[] {
    return this.terrain.boxes.filter(({ min }) => getDistance(min, this.viewport.focus) < maxFramingDistance);
  }

  /**
   * With software rendering, one frame takes as long as loading many chunks. So while chunks are loading,
   * frames are drawn only often enough to show progress.
   */
  private handleMeshed(): void {
    this.viewport.hasContent = true;
    if (this.isLoading) {
      this.viewport.invalidateAfter(this.hasFramedWorld ? 1000 : 4000);
      return;
    }
    const boxes = this.getNearbyBoxes();
    if (boxes.length > 0) {
      if (!this.hasFramedWorld && !this.viewport.hasUserMovedCamera) this.viewport.frameBoxes(boxes);
      this.hasFramedWorld = true;
      this.showBounds(boxes.reduce(mergeBoxes));
    }
    this.followCamera();
    this.showMachines();
    this.viewport.invalidateAfter(0);
  }

  private followCamera(): void {
    if (this.replica.moveFocus(this.viewport.focus)) this.machinesDirty = true;
  }

  private showBounds(bounds: Box): void {
    this.ground.moveUnder(bounds);
    Object.assign(getElement("clip"), {
      min: bounds.min[1],
      max: bounds.max[1],
      value: Math.min(this.terrain.clipHeight, bounds.max[1]),
    });
    this.showClipHeight();
  }

  private showClipHeight(): void {
    const { clipHeight } = this.terrain;
    updateChildren(
      getElement("clip-height"),
      clipHeight === Infinity ? "All layers" : `Up to y = ${clipHeight}`,
    );
  }

  private showMachines(): void {
    if (!this.machinesDirty) return;
    this.machinesDirty = false;
    const structures = this.replica.getNearestStructures(maxOutlines);
    const failedMatches = this.unformedTracker.getVisibleMatches();
    this.overlay.showMachines(structures, failedMatches, this.replica.focus.map(Math.round) as Pos);
    this.labels.setMachines(structures, failedMatches);
    this.labels.updatePositions();
    this.viewport.invalidateAfter(0);
  }

  private showProgress(): void {
    if (!this.viewport.isFramePending) this.hasDrawnLoadedWorld = !this.isLoading;
    getElement("stage").ariaBusy = `${this.isLoading || !this.hasDrawnLoadedWorld}`;
    updateChildren(
      getElement("progress"),
      this.replica.pendingCount > 8
        ? "Loading…"
        : this.replica.isPartial && "Showing the part nearest to the centre",
    );
  }

  private async showStatus(): Promise<void> {
    const status = await this.connection.sendCommand<Status>("status");
    showStatus(status);
    if (this.viewport.isWebGlMissing)
      showNotice("The 3D view needs WebGL 2", "Turn it on in this browser. The panels work without it.");
    else if (status.blocks > 0) showNotice();
    else showNotice("The world is empty", "Blocks appear here as soon as a command places them.");
    this.showProgress();
  }
}
