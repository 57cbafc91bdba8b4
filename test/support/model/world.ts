import { Driver } from './driver.js';
import { RULES } from './rules.js';
import { HEARTBEAT, holds, lookOf, termsOf } from './source.js';

export class BrokenRule extends Error {
  constructor(rule, detail, { seed, terms, log }) {
    const { waves, ...rest } = terms;
    super(`${rule}: ${detail}\nseed ${seed}, ${JSON.stringify(rest)}\n${log.slice(-14).join('\n')}`);
    this.rule = rule;
  }
}

/** One fleet, and all that the model remembers of it. After each command it checks every rule. */
export class World {
  driver = new Driver();
  now = 0;
  serial = 0;
  log = [];
  /** The kinds of thing that have happened, to show that the rules had something to judge. */
  happened = new Set();

  version = { tag: 0, mark: 0, total: 60, weights: [1, 1], sizes: {} };
  clusters = new Map();
  holds = [];

  /** By id. */
  releases = new Map();
  newest;
  /** The newest release came back by a revert. */
  isReverted = false;
  /** By cluster: the releases that it has run, the latest first. */
  ran = new Map();
  /** By cluster: what its collector last saw. */
  seen = new Map();
  /** The waves that a rollback by hand has moved since the last new release. */
  takenBack = new Set();
  /** The Degraded clusters that the last promotion saw, each with its release. */
  failures = [];

  constructor(readonly seed) {
    this.terms = termsOf(seed);
    let state = Math.imul(seed, 0x9e3779b1);
    this.random = (below) => {
      state = (Math.imul(state, 1664525) + 1013904223) | 0;
      return Math.floor(((state >>> 0) / 2 ** 32) * below);
    };
    for (const env of ['staging', 'staging', 'prod', 'prod', 'prod', 'prod', 'edge']) this.add({ env });
  }

  get view() {
    return this.driver.view;
  }

  pick = (items) => items[this.random(items.length)];
  termsOf = (wave) => this.terms.waves.find(({ name }) => name === wave);
  isHeld = (name, now) =>
    this.clusters.has(name) && this.holds.some((hold) => holds(hold, this.clusters.get(name), now));
  /** Whether these are the files that a release gives a cluster. */
  shows = (release, name, look) => release.versions.some((each) => lookOf(each, this.clusters.get(name)) === look);
  /** What the cluster's collector last saw, if that was of the files that it has in `view`. */
  sighting = (name, view) => (this.seen.get(name)?.text === view.on(name).text ? this.seen.get(name) : undefined);

  /** The release that these clusters run, if they all run the same. */
  releaseOf(clusters, view) {
    const ids = new Set(clusters.map((name) => view.on(name).id));
    return ids.size === 1 ? this.releases.get([...ids][0]) : undefined;
  }

  add(attributes, size = 0) {
    const name = `c${this.serial++}`;
    const chosen = { zone: this.pick(['a', 'b', 'c']), offset: this.random(2), shop: 'on', pin: 'off' };
    this.clusters.set(name, { ...chosen, ...attributes, name });
    this.version = { ...this.version, sizes: { ...this.version.sizes, [name]: size } };
  }

  report(name, state = { sync: 'Current', health: 'Healthy' }) {
    const [{ text }, last] = [this.view.on(name), this.sighting(name, this.view)];
    const isWell = state.sync === 'Current' && state.health === 'Healthy';
    const isDegraded = state.sync === 'Current' && state.health === 'Degraded';
    const wellSince = isWell ? (last?.wellSince ?? this.now) : undefined;
    const hadFault = last ? last.hadFault : this.seen.get(name)?.health === 'Degraded';
    const at = this.driver.report(name, state, this.now);
    this.seen.set(name, { reachable: true, ...state, text, at, wellSince, isDegraded, hadFault });
    if (!isWell) this.log.push(`${this.now} ${name} reports ${state.sync} ${state.health}`);
  }

  /** `edits` says what was edited: the `version`, the `holds`, the `clusters`. */
  build(what, edits = ['version']) {
    this.driver.write(this);
    return this.run('build', { what, edits });
  }

  async run(command, options = {}) {
    this.notePasses();
    const before = this.view;
    const result = await this.driver.run(command, options, this.now);
    const after = this.view;
    this.describe(command, options, result, after !== before);

    const step = { command, options, ...result, before, after, was: this.newest };
    if (!step.refusal) this.noteRequest(step);
    if (!step.refusal) this.noteSource(step);
    step.moves = after.running.flatMap((name) => {
      const [from, to] = [before, after].map((view) => this.releases.get(view.on(name).id));
      const rollback = step.rollbacks.find(({ moves }) => moves.some(({ clusters }) => clusters.includes(name)));
      const isChange = before.on(name).look !== after.on(name).look;
      return from === to ? [] : { name, from, to, wave: after.on(name).wave, isChange, rollback };
    });
    for (const [rule, check] of Object.entries(RULES))
      check(this, step, (holds, detail) => this.must(holds, rule, detail));
    this.noteOutcome(step);
  }

  /** Logs a command, with what each cluster then runs, wave by wave. A star marks a Hold. */
  describe(command, options, { refusal }, hasChanged) {
    const { view } = this;
    const one = (name) => {
      const { id = '', look = '', replicas } = view.on(name);
      return `${name}${this.isHeld(name) ? '*' : ''}(${id.slice(0, 3)} ${look} ${replicas})`;
    };
    const others = view.running.filter((name) => !view.members.includes(name));
    const groups = [...view.waves.map(({ clusters }) => clusters), others].map((all) => all.map(one).join(' '));
    const listed = view.listed.map(({ id, state }) => `${id.slice(0, 3)} ${state}`).join(', ');
    const outcome = refusal ?? (!hasChanged ? '' : `\n    ${groups.join(' | ')}\n    ${listed}`);
    this.log.push(`${this.now} ${command} ${options.what ?? JSON.stringify(options)} ${outcome}`);
  }

  must(holds, rule, detail) {
    if (!holds) throw new BrokenRule(rule, detail, this);
  }

  noteRequest({ command, options, before }) {
    if (command === 'rollback' || options.edits?.includes('clusters')) this.failures = [];
    if (command !== 'promote') return;
    for (const release of options.wave ? this.releases.values() : []) release.wasAskedFor = true;
    this.failures = before.waves.flatMap(({ name: wave, clusters }) => {
      const release = this.releaseOf(clusters, before);
      const isOnItsWay = release && !release.isComplete && !release.isRejected && release.entered.has(wave);
      return clusters
        .filter((name) => isOnItsWay && this.sighting(name, before)?.isDegraded)
        .map((name) => ({ name, release }));
    });
  }

  /** The id that Fanfold gives the source is learnt here. The rules check that it is new just when it should be. */
  noteSource(step) {
    const { before, after } = step;
    const [{ id }] = after.listed;
    const blank = { id, versions: [], soakedOn: new Map(), passed: new Set(), entered: new Set(), given: new Map() };
    const release = this.releases.get(id) ?? this.releases.set(id, blank).get(id);
    release.versions.push(this.version);
    step.isNews = release !== this.newest;
    const complete = before.listed.filter(({ state }) => state === 'complete');
    step.isRevert =
      step.isNews && [complete[0], complete.find((each) => !each.isFailing)].some((each) => each?.id === id);
    if (step.isNews) Object.assign(release, { order: this.serial++, isComplete: step.isRevert });
    if (step.isNews) this.takenBack.clear();
    if (step.isNews || step.rollbacks.length > 0) this.isReverted = step.isRevert;
    this.newest = release;
    // Every release sees a newcomer with the attributes that it came with.
    for (const name of after.members.filter((each) => !before.members.includes(each))) {
      const withSize = (each) => ({ ...each, sizes: { ...each.sizes, [name]: this.version.sizes[name] } });
      for (const each of this.releases.values()) each.versions.push(...each.versions.slice(-2).map(withSize));
    }
  }

  noteOutcome({ command, options, moves, rollbacks, before, after, isRevert }) {
    for (const name of this.ran.keys()) if (!after.running.includes(name)) this.ran.delete(name);
    for (const { name, from, to, wave, rollback, isChange } of moves) {
      const earlier = (this.ran.get(name) ?? []).filter((each) => each !== to && !(rollback && each.order > to.order));
      this.ran.set(name, [to, ...earlier]);
      to.entered.add(wave);
      to.given.set(name, { at: this.now, isChange: isChange && from !== undefined && !rollback });
      if (rollback && command === 'rollback') this.takenBack.add(wave);
      this.happened.add(
        !from ? 'install' : rollback ? `rollback by ${command}` : isRevert ? 'revert' : `update by ${command}`,
      );
      if (options.release && command === 'promote') this.happened.add(to.isRejected ? 'rejected, by name' : 'by name');
    }
    for (const { release } of rollbacks) this.releases.get(release).isRejected = true;
    for (const { id, state } of after.listed) {
      const release = this.releases.get(id);
      release.isComplete ||= state === 'complete';
      release.isRejected = state === 'rejected' || (release.isRejected && options.release !== id);
    }
    if (after.members.some((name) => this.isHeld(name) && after.on(name).id !== this.newest.id))
      this.happened.add('held');
    if (before.members.some((name) => !this.clusters.has(name) || this.clusters.get(name).isTainted))
      this.happened.add('evacuation');
  }

  /** A release has passed a wave once each cluster there has been seen well on it for the soak, or is excused. */
  notePasses() {
    const { view } = this;
    for (const release of view.listed.map(({ id }) => this.releases.get(id))) {
      for (const { name: wave, clusters } of view.waves) {
        const { soak, maxUnknown = 0 } = this.termsOf(wave);
        const verdicts = clusters
          .filter((name) => this.clusters.has(name))
          .map((name) => this.verdictOn(name, release, wave, soak));
        const silent = verdicts.filter((each) => each === 'silent').length;
        const wasSeen = [...release.soakedOn.values()].some((waves) => waves.has(wave));
        if (wasSeen && !verdicts.includes('no') && silent <= maxUnknown) release.passed.add(wave);
      }
    }
  }

  verdictOn(name, release, wave, soak) {
    const [{ look }, seen, last] = [this.view.on(name), this.sighting(name, this.view), this.seen.get(name)];
    const has = this.shows(release, name, look);
    if (has && seen?.at - seen?.wellSince >= soak)
      release.soakedOn.set(name, new Set([wave, ...(release.soakedOn.get(name) ?? [])]));
    if (release.soakedOn.has(name)) return 'yes';
    const isNewer = (each) =>
      this.view.on(each).wave === wave && this.releases.get(this.view.on(each).id)?.order > release.order;
    const wasNeverGiven = !release.given.has(name) && this.view.members.some(isNewer);
    if (wasNeverGiven || this.isHeld(name, this.now)) return 'excused';
    return !last?.reachable || this.now - last.at > 2 * HEARTBEAT ? 'silent' : 'no';
  }
}
