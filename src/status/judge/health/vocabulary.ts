import { getOrCreate, RecentCache } from '../../../core/collections.js';
import type { Health } from '../../../core/model/reports.js';

// The words that controllers use in phases, and in the types and reasons of conditions.

const setOf = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

const FAILED = setOf(`
  aborted backoff blocked broken canceled cancelled conflict conflicted crash crashed critical degraded denied err
  error errored errors exceeded exception expired fail failed failing failure failures fatal faulted forbidden
  invalid lost misconfigured noncompliant orphan orphaned recoverable refused rejected stalled stuck terminal
  timedout timeout unauthorized unhealthy unreachable unrecoverable unschedulable unsuccessful`);
const PAUSED = setOf('halted hibernated hibernation paused stopped suspended');
const BUSY = setOf(`
  applying awaiting bootstrapping building configuring creating deleting deploying expanding finalising finalizing
  initialising initializing inprogress installing issuing migrating pending preparing processing progress
  progressing promoting provisioning queued reconciling recovering remediating resizing restarting restoring
  retrying rolling scaling starting stopping submitted syncing terminating updating upgrading waiting`);
const WELL = setOf(`
  accepted active admitted applied approved attached available bound complete completed compliant configured
  connected created deployed done established exists finished healthy initialized installed insync offered ok online
  operational programmed promoted provisioned reachable ready reconciled running succeeded success successful synced
  synchronized updated uptodate valid validated`);
/** A name that ends in one of these tells how something is set up, as `ScalingEnabled` does. */
const SETTINGS = setOf('allowed disabled enabled free limited supported');
const NEGATIONS = setOf('no non not never without');

/** Words that are a verdict as a state, but too loose for one in a reason or in a longer name. */
const STATES: ReadonlyMap<string, Health> = new Map([
  ...each('Degraded', 'disconnected down evicted offline red unavailable warn warning warnings'),
  ...each('Progressing', 'new outdated outofsync stale unready unsynced yellow'),
  ...each('Healthy', 'green serving stable'),
  ['unknown', 'Unknown'],
]);

function each(health: Health, words: string): [string, Health][] {
  return [...setOf(words)].map((word) => [word, health]);
}

const LONGEST = 200;
const split = new RecentCache<string, readonly string[]>(1024);
const meanings = new WeakMap<readonly string[], Health | null>();

/** `example.com/TLSNotReady` gives tls, not, ready. */
export function wordsOf(text: string): readonly string[] {
  const start = text.slice(0, LONGEST);
  return getOrCreate(split, start, () =>
    (start.replace(/^[a-z0-9.-]+\//, '').match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? [])
      .join(' ')
      .toLowerCase()
      .replace(/\b(up to date|in sync|out of sync|back off|timed out|rolled back)\b/g, (phrase) =>
        phrase.replaceAll(' ', ''),
      )
      .split(' '),
  );
}

/** What the words say, if they are known ones. `NotReady` is Progressing, and `NoErrors` says nothing. */
export function meaningOf(words: readonly string[]): Health | undefined {
  return getOrCreate(meanings, words, () => findMeaning(words) ?? null) ?? undefined;
}

function findMeaning(words: readonly string[]): Health | undefined {
  const says = (set: ReadonlySet<string>): boolean =>
    words.some((word, index) => set.has(word) && !NEGATIONS.has(words[index - 1] ?? ''));
  if (says(FAILED) || /\b(not found|non compliant)\b/.test(words.join(' '))) return 'Degraded';
  if (says(PAUSED)) return 'Suspended';
  // The last word is the verdict: `ProvisioningSucceeded` is done, but `WaitingForReady` is not.
  const endsWell = WELL.has(words.at(-1) ?? '') && !words.some((word) => /^(a?waiting|pending)$/.test(word));
  if (endsWell) return isNegated(words) ? 'Progressing' : 'Healthy';
  return says(BUSY) ? 'Progressing' : undefined;
}

export function isNegated(words: readonly string[]): boolean {
  return words.some((word) => NEGATIONS.has(word) || word.startsWith('partial'));
}

/** What the value of a field such as `phase` says. */
export function meaningOfState(text: string): Health | undefined {
  const words = wordsOf(text);
  // However well a rollback went, the change did not.
  if (words.includes('rollback') || words.includes('rolledback')) return 'Degraded';
  return meaningOf(words) ?? (isNegated(words) ? undefined : STATES.get(words.at(-1) ?? ''));
}

/** What a condition of this type says when it is true. A warning is only advice. */
export function meaningOfType(type: string): Health | undefined {
  const words = wordsOf(type);
  if (SETTINGS.has(words.at(-1) ?? '')) return undefined;
  return words.length === 1 && !type.startsWith('Warn') ? meaningOfState(type) : meaningOf(words);
}
