import { lookOf } from './source.js';

// What must hold after every command. A rule sees the world as it was before the command, and the `step`: the command,
// its result, the views before and after it, and the `moves`, which are the clusters that changed release.

export const RULES = {
  'only a request that names a release, or a rollback, is refused'(_world, { command, options, refusal }, must) {
    const isWaveGone = options.wave !== undefined && /has no wave/.test(refusal);
    must(!refusal || command === 'rollback' || options.release || isWaveGone, refusal);
  },

  'a build straight after a command changes nothing'(world, { left, rollbacks, after }, must) {
    // A newcomer waits while every complete release is rejected. A rollback that ends this leaves it to the build.
    const isWaiting = (name) => !after.on(name).text && !after.listed.some(({ state }) => state === 'complete');
    must(left.length === 0 || (rollbacks.length > 0 && after.members.some(isWaiting)), left.join(', '));
  },

  'other bytes make a release, and nothing else does'(world, { options, before, after, isNews, was }, must) {
    if (was === undefined) return;
    must(!isNews || options.edits?.includes('version'), 'a new release appeared');
    const staying = after.members.filter((name) => before.members.includes(name));
    const changed = staying.filter((name) => !world.shows(was, name, lookOf(world.version, world.clusters.get(name))));
    must(isNews || changed.length === 0, `no release for the change to ${changed}`);
  },

  'a cluster has the files of the release that it is listed under'(world, { after }, must) {
    for (const name of after.running) {
      const { id, look } = after.on(name);
      must(world.shows(world.releases.get(id), name, look), `${name} has ${look}`);
    }
  },

  'a release is complete only once it has reached every wave'(world, { after }, must) {
    for (const { id, state } of after.listed) {
      const release = world.releases.get(id);
      const has = (name) =>
        world.shows(release, name, after.on(name).look) || world.releases.get(after.on(name).id)?.order > release.order;
      if (state === 'complete' && !release.isComplete)
        must(
          after.waves.every(({ clusters }) => clusters.some(has)),
          id,
        );
    }
  },

  'a release passes the earlier waves first'(world, { command, options, moves, after, isRevert }, must) {
    for (const { name, from, to, wave, rollback } of moves) {
      if (rollback || isRevert || options.force) continue;
      const names = world.terms.waves.map((each) => each.name);
      const earlier = wavesBefore(wave, after);
      const unpassed = earlier.filter((each) => !to.passed.has(each.name)).map((each) => each.name);
      const isKnownHere = (from ? [wave] : names.slice(names.indexOf(wave))).some((each) => to.entered.has(each));
      const isFirstInstall =
        !from && to === [...world.releases.values()][0] && !world.terms.covers.includes('installs');
      must(
        unpassed.length === 0 || to.isComplete || isKnownHere || isFirstInstall,
        `${name} got ${to.id} before ${unpassed}`,
      );
      must(!from || command === 'promote' || earlier.length === 0, `a build updated ${name}`);
      must(!from || to.order > from.order, `${name} went back`);
    }
  },

  'with overlap, a later wave keeps its release until that has passed or failed'(world, step, must) {
    const { command, options, moves, before } = step;
    if (!world.terms.overlap || command !== 'promote' || options.force || options.release) return;
    for (const { name, from, wave, rollback } of moves) {
      const { clusters } = before.waves.find((each) => each.name === wave) ?? { clusters: [] };
      const isOnTrial = from?.given.get(name).isChange && !from.isComplete && !from.isRejected;
      if (rollback || !isOnTrial || wave === before.waves[0].name || world.releaseOf(clusters, before) !== from)
        continue;
      must(from.passed.has(wave) || hasFailed(world, from, before), `${name} left ${from.id}`);
    }
  },

  'a manual wave waits for a person'(world, { moves, isRevert }, must) {
    for (const { name, from, to, wave, rollback, isChange } of moves) {
      const isGated = from && isChange && !rollback && !isRevert && world.termsOf(wave).manual;
      must(!isGated || to.wasAskedFor || to.isComplete || to.entered.has(wave), name);
    }
  },

  'a failing release halts'(world, { command, options, moves, before }, must) {
    for (const { name, to, wave, rollback } of command === 'promote' && !options.force ? moves : []) {
      const isFaulty = (each) => before.on(each).id === to.id && world.sighting(each, before)?.isDegraded;
      const faulty = wavesBefore(wave, before).flatMap(({ clusters }) => clusters.filter(isFaulty));
      must(rollback || to.isComplete || faulty.length === 0, `${name} got ${to.id}, which fails on ${faulty}`);
    }
  },

  'a release that is replaced while failing is rejected'(world, { moves, after }, must) {
    for (const { name, release } of world.failures) {
      if (!moves.some((each) => each.name === name && each.from === release)) continue;
      const { state = 'rejected' } = after.listed.find(({ id }) => id === release.id) ?? {};
      must(state === 'rejected', `${release.id} failed on ${name}`);
      world.happened.add('replaced while failing');
    }
  },

  'a rejected release returns only by name'(world, { command, options, moves, before, after }, must) {
    for (const { name, to } of moves)
      must(!to.isRejected || (command === 'promote' && options.release === to.id), `${name} got ${to.id}`);
    const isNewId = !before.listed.some(({ id }) => id === world.newest.id);
    for (const { id } of isNewId ? after.listed.slice(1) : []) {
      const { isRejected, versions } = world.releases.get(id);
      const isSame = (each) => JSON.stringify(each) === JSON.stringify(world.version);
      must(!isRejected || !versions.some(isSame) || after.listed[0].state === 'rejected', `${id} has a new id`);
    }
  },

  'a rollback by hand stays until the source makes a new release'(world, { options, moves }, must) {
    for (const { name, from, to, wave, rollback } of options.release ? [] : moves)
      must(!from || rollback || !world.takenBack.has(wave) || to.entered.has(wave), `${name} got ${to.id}`);
  },

  'a rollback puts each cluster back on the last good release that it ran'(world, step, must) {
    const { command, options, rollbacks, before, after, moves } = step;
    const isGood = ({ id, isRejected }) =>
      !isRejected && !rollbacks.some(({ release }) => release === id) && before.listed.some((each) => each.id === id);
    for (const { release } of rollbacks) {
      const chosen = before.members.filter(
        (name) => before.on(name).id === release && (options.clusters?.includes(name) ?? true),
      );
      for (const name of chosen) must(after.on(name).id !== release, `${name} still runs ${release}`);
      if (command !== 'rollback') continue;
      for (const { name } of moves) must(chosen.includes(name), `${name} was moved`);
      for (const { name, to, wave } of moves) {
        const last = world.ran.get(name).find(isGood);
        must(to.id === (options.to ?? last?.id ?? to.id), `${name} got ${to.id}`);
        const hasPassed = to.isComplete || wavesBefore(wave, after).every((each) => to.passed.has(each.name));
        must(world.ran.get(name).includes(to) || hasPassed, `${to.id} had not passed the waves before ${name}`);
      }
    }
  },

  'promote rolls back what has failed, and nothing else'(world, { command, options, rollbacks, before }, must) {
    if (command !== 'promote') return;
    for (const { release: id } of rollbacks) {
      const isToBlame = hasFailed(world, world.releases.get(id), before, (seen) => !seen?.hadFault);
      must(world.terms.onFailure === 'rollback' && isToBlame, `${id} was rolled back`);
    }
    if (world.terms.onFailure !== 'rollback' || Object.keys(options).length > 0) return;
    for (const { name, release } of world.failures) {
      const canGoBack = before.listed.some(
        ({ id, state }) => state === 'complete' && world.releases.get(id).order < release.order,
      );
      const isToBlame = release.given.get(name).isChange && !world.sighting(name, before).hadFault;
      must(
        !isToBlame || !canGoBack || rollbacks.some((each) => each.release === release.id),
        `${release.id} fails on ${name}`,
      );
    }
  },

  'no file under a Hold changes'(world, { command, before, after, moves, rollbacks }, must) {
    const isGone = (name) => !world.clusters.has(name) || world.clusters.get(name).isTainted;
    const lost = before.running.filter(isGone);
    const installed = after.running.filter((name) => !before.running.includes(name) && world.isHeld(name));
    for (const name of world.clusters.keys()) {
      const [had, has] = [before.on(name), after.on(name)];
      if (had.files === has.files || !world.isHeld(name, command === 'promote' ? world.now : undefined)) continue;
      const isShare = had.look === has.look && (lost.length > 0 || rollbacks.length > 0);
      const takesOver = installed.includes(name) && installed.length <= lost.length;
      must(isGone(name) || isShare || takesOver || moves.some((each) => each.name === name && each.rollback), name);
    }
  },

  'what need not wait goes out at once'(world, { command, options, before, after, isNews, isRevert, refusal }, must) {
    if (refusal) return;
    const [first] = after.waves;
    const isFree = (name) => !world.isHeld(name, command === 'promote' ? world.now : undefined);
    const isRoutine = command === 'promote' && Object.keys(options).length === 0;
    const isLetGo = isRoutine && world.isReverted && !hasFailed(world, world.newest, before);
    const due = isRevert || isLetGo ? after.members : isNews && !world.termsOf(first.name).manual ? first.clusters : [];
    const isRejected = after.listed[0].state === 'rejected';
    for (const name of isRejected ? [] : due.filter((each) => isFree(each) && after.on(each).text))
      must(after.on(name).id === world.newest.id, `${name} lacks the new release`);
    const canInstall =
      !world.terms.covers.includes('installs') && after.listed.some(({ state }) => state === 'complete');
    for (const name of options.edits && canInstall ? after.members.filter(isFree) : [])
      must(after.on(name).text, `${name} lacks the workload`);
    for (const name of before.running.filter((each) => after.members.includes(each)))
      must(after.on(name).text, `${name} lost the workload`);
  },

  'divided replicas reach their total'(world, { after }, must) {
    if (!world.terms.divided || ![...world.releases.values()].some(({ isComplete }) => isComplete)) return;
    const inUse = [...new Set(after.running.map((name) => world.releases.get(after.on(name).id)))];
    const totals = inUse.flatMap(({ versions }) => versions.map(({ total }) => total));
    const sum = after.running.reduce((total, name) => total + after.on(name).replicas, 0);
    must(sum >= Math.min(...totals), `${sum} of ${totals}`);
    const isPlain = inUse.length === 1 && !after.running.some((name) => world.isHeld(name) || !after.on(name).wave);
    must(!isPlain || sum <= Math.max(...totals), `${sum} is more than ${totals}`);
  },

  'an edited total or weight goes in waves'(world, { options, before, after, isRevert }, must) {
    const isPlain = String(before.running.toSorted()) === String(before.members.toSorted());
    if (!isPlain || isRevert || options.edits?.length !== 1) return;
    if (options.edits[0] === 'version' && world.holds.length === 0 && world.releaseOf(before.running, before)) {
      for (const name of after.waves.slice(1).flatMap(({ clusters }) => clusters))
        must(before.on(name).files === after.on(name).files, name);
    }
    // Nor does a Hold on the clusters that have the edit pass it on to those that have not.
    const order = (name) => world.releases.get(before.on(name).id).order;
    const oldest = before.running.filter((name) => before.running.every((other) => order(name) <= order(other)));
    if (options.edits[0] === 'holds' && world.holds.length === 1 && !oldest.some((name) => world.isHeld(name)))
      for (const name of oldest) must(before.on(name).replicas === after.on(name).replicas, name);
  },
};

function wavesBefore(wave, { waves }) {
  return waves.slice(
    0,
    Math.max(
      0,
      waves.findIndex(({ name }) => name === wave),
    ),
  );
}

/** Whether some cluster that runs a release is Degraded, or is not well by its wave's deadline. */
function hasFailed(world, release, view, counts = () => true) {
  return view.members.some((name) => {
    if (view.on(name).id !== release.id) return false;
    const [seen, { deadline }] = [world.sighting(name, view), world.termsOf(view.on(name).wave)];
    const isLate = seen?.wellSince === undefined && world.now - release.given.get(name).at >= deadline;
    return (seen?.isDegraded || isLate) && counts(seen);
  });
}
