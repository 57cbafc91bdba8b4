import { setImmediate as turn } from 'node:timers/promises';
import { parentPort, type ResourceLimits, SHARE_ENV, Worker } from 'node:worker_threads';
import { type Diagnostic, FanfoldError, failure } from '../core/diagnostics.js';
import { packageFile } from '../core/package-files.js';
import { explainSystemError } from '../core/system-errors.js';

/** A function that threads can run. `shared` is sent to each thread once, and `tell` calls back. */
export type Routine = (task: never, shared: never, tell: (news: unknown) => void) => unknown;

interface Request {
  readonly id: number;
  readonly routine: string;
  /** Missing if it is the same as before. */
  readonly shared?: { readonly value: unknown };
  readonly task: unknown;
  /** Whoever sets it first does the task. */
  readonly claim: Int32Array;
}

type Reply = { readonly id: number } & (
  | { readonly news: unknown }
  | { readonly result?: unknown }
  | { readonly diagnostics: readonly Diagnostic[] }
  | { readonly fault: Error }
);

/** Most of what a build allocates is soon garbage, so the young generation is kept large, but not so large that filling it is slow. */
const LIMITS: ResourceLimits = { maxYoungGenerationSizeMb: 48 };
const IDLE_MS = 3000;

const newClaim = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));
const wins = (claim: Int32Array): boolean => Atomics.exchange(claim, 0, 1) === 0;

class Thread {
  // On Windows, a copy of the environment would tell PATH from Path.
  private readonly worker = new Worker(packageFile('dist/api/thread.cjs'), { resourceLimits: LIMITS, env: SHARE_ENV });
  private readonly open = new Map<number, (reply: Reply) => void>();
  private lastId = 0;
  private lastShared: unknown;
  private idleTimer?: NodeJS.Timeout;

  constructor() {
    this.worker.on('message', (reply: Reply) => this.open.get(reply.id)?.(reply));
    this.worker.on('error', (error: NodeJS.ErrnoException) =>
      this.fail(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? outOfMemory() : error),
    );
    this.worker.on('messageerror', (error) => this.fail(error));
    this.worker.on('exit', (code) => this.fail(new Error(`a thread stopped with code ${code}`)));
    this.rest();
  }

  run(
    routine: string,
    task: unknown,
    shared: unknown,
    claim = newClaim(),
    hear?: (news: never) => void,
  ): Promise<unknown> {
    const id = ++this.lastId;
    const request: Request = {
      id,
      routine,
      task,
      claim,
      ...(shared !== this.lastShared && { shared: { value: shared } }),
    };
    return new Promise((resolve, reject) => {
      // This comes first, as it throws for what cannot be sent.
      this.worker.postMessage(request);
      this.lastShared = shared;
      clearTimeout(this.idleTimer);
      this.worker.ref();
      this.open.set(id, (reply) => {
        if ('news' in reply) return hear?.(reply.news as never);
        this.forget(id);
        if ('diagnostics' in reply) reject(new FanfoldError(reply.diagnostics));
        else if ('fault' in reply) reject(reply.fault);
        else resolve(reply.result);
      });
    });
  }

  private fail(fault: Error): void {
    this.retire();
    for (const [id, answer] of this.open) answer({ id, fault });
  }

  private forget(id: number): void {
    this.open.delete(id);
    if (this.open.size === 0) this.rest();
  }

  /** An idle thread does not keep the program running, and soon gives its memory back. */
  private rest(): void {
    this.worker.unref();
    this.idleTimer = setTimeout(() => this.retire(), IDLE_MS).unref();
  }

  private retire(): void {
    for (const list of [threads, spare]) if (list.includes(this)) list.splice(list.indexOf(this), 1);
    void this.worker.terminate();
  }
}

const threads: Thread[] = [];
/** Started for `onOwnThread`. */
const spare: Thread[] = [];

/** Starts threads, which takes a while, ahead of their work. */
export function startThreads(count: number): readonly Thread[] {
  while (threads.length < count) threads.push(new Thread());
  return threads.slice(0, Math.max(count, 0));
}

export function runningThreads(): number {
  return threads.length;
}

/** Runs one task on the first of the threads that `shareOut` uses. */
export async function onHelper(routine: string, task: unknown): Promise<unknown> {
  return startThreads(1)[0]?.run(routine, task, undefined);
}

/** Runs one task on a thread of its own. If it fills the heap, that is an error of ours, where Node.js would abort. */
export function onOwnThread(routine: string, task: unknown, hear?: (news: never) => void): Promise<unknown> {
  return (spare.pop() ?? new Thread()).run(routine, task, undefined, undefined, hear);
}

/** Starts that thread ahead of its task. */
export function startOwnThread(): void {
  spare.push(new Thread());
}

export interface Sharing<Task, Result> {
  readonly routine: string;
  readonly shared: unknown;
  /** How many threads help this one. */
  readonly helpers: number;
  /** This thread is busy until then, so the others get every task at once. If it fails, so does the work. */
  readonly ready?: Promise<unknown>;
  /** Does a task on this thread. */
  readonly here: (task: Task) => void;
  /** What a thread needs for a task, and what to do with its result. */
  readonly send: (task: Task) => unknown;
  /** False for a task that this thread must do itself. */
  readonly suits?: (task: Task) => boolean;
  readonly receive: (task: Task, result: Result) => void;
}

/** Does each task once, here or on another thread. After a failure it starts no more, and waits for those that run. */
export async function shareOut<Task, Result>(tasks: readonly Task[], sharing: Sharing<Task, Result>): Promise<void> {
  const [waiting, own] = [[...tasks], [] as Task[]];
  const sent: { task: Task; claim: Int32Array; done: Promise<void> }[] = [];
  const failures: unknown[] = [];
  const feed = (thread: Thread): void => {
    const task = failures.length === 0 ? waiting.shift() : undefined;
    if (task === undefined) return;
    if (sharing.suits?.(task) === false) {
      own.push(task);
      return feed(thread);
    }
    const claim = newClaim();
    const done = thread.run(sharing.routine, sharing.send(task), sharing.shared, claim).then((result) => {
      feed(thread);
      if (result !== undefined) sharing.receive(task, result as Result);
    });
    sent.push({ task, claim, done: done.catch((error: unknown) => void failures.push(error)) });
  };
  // Each has a second task at hand, because this thread answers only between two of its own.
  const helpers = startThreads(sharing.helpers);
  const atHand = sharing.ready ? tasks.length : 2;
  try {
    for (let round = 0; round < atHand; round++) for (const thread of helpers) feed(thread);
    if (sharing.ready) await sharing.ready;
  } catch (error) {
    failures.push(error);
  }

  const takeBack = (): Task | undefined => {
    const index = sent.findLastIndex(({ claim }) => wins(claim));
    return index < 0 ? undefined : sent.splice(index, 1)[0]?.task;
  };
  for (let task; (task = own.shift() ?? waiting.shift() ?? takeBack()) !== undefined; ) {
    try {
      if (failures.length === 0) sharing.here(task);
    } catch (error) {
      failures.push(error);
    }
    if (helpers.length > 0) await turn();
  }
  await Promise.all(sent.map(({ done }) => done));
  if (failures.length > 0) throw failures[0];
}

/** The other side: makes this thread answer requests. A routine's code is loaded when it is first asked for. */
export function serve(routines: Readonly<Record<string, () => Promise<Routine>>>): void {
  let shared: unknown;
  const reply = (message: Reply): void => parentPort?.postMessage(message);
  const answer = async ({ id, routine, task, claim }: Request, given: unknown): Promise<void> => {
    try {
      const run = await routines[routine]?.();
      if (run === undefined) throw new Error(`threads have no routine "${routine}"`);
      const tell = (news: unknown): void => reply({ id, news });
      reply({ id, result: wins(claim) ? ((await run(task as never, given as never, tell)) ?? null) : undefined });
    } catch (error) {
      const known = error instanceof FanfoldError ? error : explainSystemError(error);
      reply(known ? { id, diagnostics: known.diagnostics } : { id, fault: error as Error });
    }
  };
  parentPort?.on('message', (request: Request) => {
    if (request.shared) shared = request.shared.value;
    void answer(request, shared);
  });
}

function outOfMemory(): FanfoldError {
  return failure(
    'this fleet needs more memory than Node.js allows itself',
    'Raise the limit, as with NODE_OPTIONS=--max-old-space-size=8192 for 8 GB, or split the fleet into several repositories.',
  );
}
