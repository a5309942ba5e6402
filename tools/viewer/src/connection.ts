import type { ServerEvent } from "./protocol";

/** The server replied to a command with an error. */
export class CommandError extends Error {}
class DisconnectedError extends Error {}

type CommandArgument = string | number;

interface PendingReply {
  resolve: (data: never) => void;
  reject: (error: Error) => void;
}

/** The server runs a request between two ticks, so this bounds the delay that one can cause. */
const maxBatchSize = 12;

/** The server counts as stalled once it has owed a reply, and sent nothing, for this many seconds. */
const stallSeconds = 5;

/**
 * The page's connection to the server, which outlives each of its sockets. Replies arrive in command order,
 * interleaved with events.
 */
export class Connection {
  onEvent: (event: ServerEvent) => void = () => {};
  onStallChange: (isStalled: boolean) => void = () => {};
  private socket?: WebSocket;
  private readonly pendingRequests: PendingReply[] = [];
  private readonly batchedCommands: (PendingReply & { words: CommandArgument[] })[] = [];
  private readonly pollTriggers: (() => void)[] = [];
  /** Counts timer calls and not elapsed time, so that a long pause of the page itself is not a stall. */
  private silentSeconds = 0;

  constructor() {
    setInterval(() => {
      if (this.pendingRequests.length > 0 && ++this.silentSeconds === stallSeconds) this.onStallChange(true);
    }, 1000);
  }

  /** Calls `onOpen` if `url` accepts a socket. Resolves when the socket has closed, or failed to open. */
  runSocket(url: URL, onOpen: () => void): Promise<void> {
    const socket = new WebSocket(url.href.replace(/^http/, "ws"));
    this.socket = socket;
    socket.onopen = () => {
      this.silentSeconds = 0;
      onOpen();
      for (const trigger of this.pollTriggers) trigger();
    };
    socket.onmessage = ({ data }) => this.handleMessage(data);
    return new Promise((resolve) => {
      socket.onclose = () => {
        for (const request of this.pendingRequests.splice(0)) request.reject(new DisconnectedError());
        resolve();
      };
    });
  }

  /** Arguments are sent as a JSON array, so a name from a pack cannot change how the command is parsed. */
  sendCommand<T>(command: string, ...args: CommandArgument[]): Promise<T> {
    return this.sendMessage([...command.split(" "), ...args]);
  }

  /**
   * Like `sendCommand`, but shares a request with the other commands of this task, because a message costs more
   * than a short command. It may be sent after later commands.
   */
  sendBatchedCommand<T>(command: string, ...args: CommandArgument[]): Promise<T> {
    if (this.batchedCommands.length === 0) queueMicrotask(() => this.sendBatches());
    const words = [...command.split(" "), ...args];
    return new Promise((resolve, reject) => this.batchedCommands.push({ words, resolve, reject }));
  }

  /** Resolves to undefined on a CommandError, as when the queried object no longer exists. */
  trySendCommand<T>(command: string, ...args: CommandArgument[]): Promise<T | undefined> {
    return catchCommandError(this.sendCommand<T>(command, ...args)).then((result) =>
      result instanceof CommandError ? undefined : result,
    );
  }

  /** Returns every item in `field` of a paginated command. */
  async fetchAllPages<T>(command: string, field: string, ...args: CommandArgument[]): Promise<T[]> {
    const items: T[] = [];
    for (;;) {
      const page = await this.sendCommand<Record<string, T[]> & { total: number }>(
        command,
        ...args,
        "limit=8192",
        `offset=${items.length}`,
      );
      items.push(...(page[field] ?? []));
      if (items.length >= page.total) return items;
    }
  }

  /**
   * Calls `callback` repeatedly while a socket is open and the page is visible, one call at a time. The delay
   * between calls is `backoffFactor` times the duration of the call, at least `minDelayMs` and at most 5 s,
   * so that polling slows down for a large world or a busy server instead of adding load. Returns a function
   * that skips the current or next delay.
   */
  startPolling(minDelayMs: number, backoffFactor: number, callback: () => Promise<void>): () => void {
    let isTriggered = false;
    let endDelay = () => {};
    const runLoop = async () => {
      for (;;) {
        const start = performance.now();
        isTriggered = false;
        if (this.socket?.readyState === WebSocket.OPEN && !document.hidden)
          await callback().catch(reportUnlessDisconnected);
        if (isTriggered) continue;
        await new Promise<void>((resolve) => {
          endDelay = resolve;
          setTimeout(
            resolve,
            Math.max(minDelayMs, Math.min(5000, backoffFactor * (performance.now() - start))),
          );
        });
      }
    };
    const trigger = () => {
      isTriggered = true;
      endDelay();
    };
    this.pollTriggers.push(trigger);
    runLoop();
    return trigger;
  }

  private sendMessage<T>(message: object): Promise<T> {
    if (this.socket?.readyState !== WebSocket.OPEN) return Promise.reject(new DisconnectedError());
    this.socket.send(JSON.stringify(message));
    return new Promise((resolve, reject) => this.pendingRequests.push({ resolve, reject }));
  }

  private sendBatches(): void {
    while (this.batchedCommands.length > 0) {
      const batch = this.batchedCommands.splice(0, maxBatchSize);
      this.sendMessage<{ results: never[] }>({ commands: batch.map(({ words }) => words) }).then(
        ({ results }) => {
          for (const [index, { resolve }] of batch.entries()) resolve(results[index]);
        },
        // One failed command fails the request, so each is repeated alone for its own result.
        () => {
          for (const { words, resolve, reject } of batch)
            this.sendMessage<never>(words).then(resolve, reject);
        },
      );
    }
  }

  private handleMessage(text: string): void {
    if (this.silentSeconds >= stallSeconds) this.onStallChange(false);
    this.silentSeconds = 0;
    const message = JSON.parse(text);
    const request = message.event ? undefined : this.pendingRequests.shift();
    if (message.event) this.onEvent(message);
    else if (message.ok) request?.resolve(message.data as never);
    else request?.reject(new CommandError(message.error.message));
  }
}

/** Resolves to the error if `reply` is rejected with a CommandError, so that its message can be shown. */
export function catchCommandError<T>(reply: Promise<T>): Promise<T | CommandError> {
  return reply.catch((error) => {
    if (error instanceof CommandError) return error;
    throw error;
  });
}

/** A lost connection is not an error: the next socket reloads all state. */
export function reportUnlessDisconnected(error: unknown): void {
  if (!(error instanceof DisconnectedError)) reportError(error);
}
