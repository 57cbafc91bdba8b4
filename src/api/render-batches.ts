// Gives the renderer its cache and its threads.
import { type Rendered, renderBatch, type Setting } from '../compile/render/engine/render-batch.js';
import type { Outcome } from '../compile/render/outcomes.js';
import { createRegistry, isCoded, type Registry } from '../compile/render/registry.js';
import type { RenderBatches } from '../compile/render/render.js';
import type { Batch } from '../compile/render/variants.js';
import { getOrCreate, type Store, unique } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import { forgetParts } from '../output/manifest.js';
import { runningThreads, shareOut } from '../system/pool.js';
import { type Resources, threadsFor } from '../system/resources.js';
import { type Packed, pack, type Spans, spansOf, unpack } from './packed.js';

interface Shared {
  readonly setting: Setting;
  readonly schemas: readonly Batch['schemas'][];
}

type Task = Omit<Batch, 'schemas'> & { readonly schemas: number };
type Answer = { readonly packed: Packed; readonly spans: Spans };

/** Fewer jobs and objects are as quickly rendered again. */
const WORTH_CACHING = 300;
/** A thread pays for its start when it gets this many objects. */
const OBJECTS_PER_THREAD = 15_000;

/** Where the cache has each result. */
const keys = new WeakMap<Rendered, string>();

export function batchRenderer({ cache, jobs }: Resources): RenderBatches {
  return async (work) => {
    const { batches, setting, registry, fingerprint, onDone } = work;
    if (registry.coded.length > 0) forgetParts();
    const results: Rendered[] = [];
    const finish = (index: number, rendered: Rendered, key?: string): void => {
      results[index] = rendered;
      if (key) keys.set(rendered, key);
      onDone(index);
    };
    const isCached = cache.isOn && batches.reduce((sum, batch) => sum + sizeOf(batch), work.jobs) >= WORTH_CACHING;
    const missing = batches.flatMap((batch, index) => {
      // Code can be neither sent to a thread nor made part of a key.
      if (batch.variants.some(({ steps }) => steps.some(({ use }) => isCoded(use, registry)))) {
        finish(index, renderBatch(batch, setting, registry));
        return [];
      }
      const key = isCached ? `batch ${fingerprint([batch, setting])}` : undefined;
      const kept = key && cache.get<Packed>(key);
      if (kept) finish(index, unpack(kept), key);
      return kept ? [] : { batch, index, key, size: sizeOf(batch) };
    });

    const schemas = unique(missing.map(({ batch }) => batch.schemas));
    const objects = missing.reduce((sum, { size }) => sum + size, 0);
    const worthwhile = Math.max(Math.floor(objects / OBJECTS_PER_THREAD), runningThreads() + 1);
    await shareOut(
      missing.sort((a, b) => b.size - a.size),
      {
        routine: 'render',
        shared: { setting, schemas } satisfies Shared,
        helpers: Math.min(threadsFor(jobs), missing.length, jobs ?? worthwhile) - 1,
        here({ batch, index, key }) {
          const rendered = renderBatch(batch, setting, registry);
          if (key) cache.set(key, pack(rendered).packed);
          finish(index, rendered, key);
        },
        send: ({ batch }): Task => ({ ...batch, schemas: schemas.indexOf(batch.schemas) }),
        receive({ index, key }, { packed, spans }: Answer) {
          if (key) cache.set(key, packed);
          finish(index, unpack(packed, spans), key);
        },
      },
    );
    return results;
  };
}

/** Keeps an outcome as the keys of its batches. */
export function outcomesIn({ cache }: Resources): Store<string, Outcome> | undefined {
  const withResults = <From, To>(
    outcome: Outcome<From>,
    change: (result: From) => To | undefined,
  ): Outcome<To> | undefined => {
    const lots = outcome.lots.map(({ result, places }) => ({ result: change(result), places }));
    return lots.every((lot): lot is typeof lot & { result: To } => lot.result !== undefined)
      ? { ...outcome, lots }
      : undefined;
  };
  if (!cache.isOn) return undefined;
  return {
    get(key) {
      const kept = cache.get<Outcome<string>>(`workload ${key}`);
      return (
        kept &&
        withResults(kept, (batch) => {
          const packed = cache.get<Packed>(batch);
          return packed && unpack(packed);
        })
      );
    },
    set(key, outcome) {
      const kept = withResults(outcome, (result) => keys.get(result));
      if (kept) cache.set(`workload ${key}`, kept);
    },
  };
}

const registries = new WeakMap<Setting, Registry>();

/** What another thread does with a batch. */
export function renderElsewhere(task: Task, { setting, schemas }: Shared): Answer {
  const registry = getOrCreate(registries, setting, () => createRegistry(setting, [], new Diagnostics()));
  const rendered = renderBatch({ ...task, schemas: schemas[task.schemas] as Batch['schemas'] }, setting, registry);
  const { packed, objects } = pack(rendered);
  return { packed, spans: spansOf(objects) };
}

function sizeOf({ variants }: Batch): number {
  return variants.length * (variants[0]?.start.contents.reduce((sum, { objects }) => sum + objects.length, 0) ?? 0);
}
