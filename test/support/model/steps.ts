import { Driver } from './driver.js';
import { World } from './world.js';

// What operators and clusters do to a world.

const ENVS = ['staging', 'prod', 'prod', 'edge'];

function edit(world, change) {
  world.version = { ...world.version, ...change };
  return world.build(JSON.stringify(change));
}

const release = (world) => edit(world, { tag: world.serial++ });
const anyListed = (world) => world.pick(world.view.listed.slice(0, 4)).id;
const anyMember = (world) => world.pick(world.view.members);
const all = (world) => [...world.clusters.keys()];

function collect(world, names = all(world)) {
  for (const name of names) world.report(name);
}

function revertTo(world, id) {
  const { sizes, ...rest } = world.releases.get(id)?.versions.at(-1) ?? world.version;
  return edit(world, { ...rest, sizes: { ...world.version.sizes, ...sizes } });
}

/** Builds an edit of the inventory, now and then together with a new release. */
function buildClusters(world, what) {
  if (world.random(5) > 0) return world.build(what, ['clusters']);
  world.version = { ...world.version, tag: world.serial++ };
  return world.build(`${what}, and a release`, ['clusters', 'version']);
}

/** Changes one cluster, unless that could leave too few to go on with. */
function moveCluster(world, what, change) {
  const usable = [...world.clusters.values()].filter(({ shop, isTainted }) => shop === 'on' && !isTainted);
  if (usable.length <= 6 && what !== 'rename') return join(world);
  const member = world.clusters.get(anyMember(world));
  change(member);
  return buildClusters(world, `${what} ${member.name}`);
}

function join(world) {
  const idle = [...world.clusters.values()].find(({ shop, isTainted }) => shop === 'off' || isTainted);
  if (idle) Object.assign(idle, { shop: 'on', isTainted: false });
  else if (world.clusters.size < 10) world.add({ env: world.pick(ENVS) });
  return buildClusters(world, 'join');
}

function promoteByName(world) {
  const likely = world.view.listed.slice(0, 5).filter(({ state }) => state !== 'complete');
  const { id } = world.pick([...likely, ...world.view.listed.slice(0, 2)]);
  collect(world);
  world.now += 20;
  collect(world);
  return world.run('promote', { release: id, ...world.pick([{}, {}, { wave: 'prod' }, { force: true }]) });
}

/** Now and then the release is given another chance. */
async function rollBackAndRetry(world) {
  await world.run('rollback');
  if (world.random(2) === 0) await world.run('promote', { release: world.newest.id });
}

function addHold(world) {
  const label = world.pick([
    ['env', 'prod'],
    ['env', 'staging'],
    ['zone', 'a'],
    ['pin', 'on'],
    ['pin', 'on'],
  ]);
  if (label[0] === 'pin') world.clusters.get(anyMember(world)).pin = 'on';
  const from = world.now + world.random(40);
  const times = world.pick([{}, { from, until: from + 30 + world.random(90) }, { hasWindows: true }]);
  world.holds = [...world.holds.slice(-1), { name: `hold-${world.serial++}`, label, ...times }];
  return world.build(`hold ${label} ${JSON.stringify(times)}`, ['holds']);
}

function liftHolds(world) {
  world.holds = [];
  return world.build('lift the Holds', ['holds']);
}

/** Ordinary running: the collectors report, now and then one of them does not, and the pipeline promotes. */
function tick(world) {
  const names = all(world).filter(() => world.random(12) > 0);
  collect(world, names);
  world.now += world.pick([0, 5, 10, 20]);
  collect(world, names);
  return world.run('promote');
}

function fail(world) {
  const onNewest = world.view.members.filter((name) => world.view.on(name).id === world.newest.id);
  const name = world.pick([...onNewest, anyMember(world)]);
  world.report(name, { sync: 'Current', health: 'Degraded' });
  return world.random(3) > 0 ? world.run('promote') : undefined;
}

/** Each with its weight. */
const STEPS = [
  [24, tick],
  [9, release],
  [2, (world) => edit(world, { mark: world.serial++ })],
  [2, (world) => edit(world, { sizes: { ...world.version.sizes, [anyMember(world)]: world.serial++ } })],
  [2, (world) => world.terms.divided && edit(world, { total: 30 + world.random(60) })],
  [2, (world) => world.terms.divided && edit(world, { weights: [world.random(5), 1 + world.random(4)] })],
  [2, (world) => revertTo(world, anyListed(world))],
  [2, (world) => revertTo(world, world.view.listed.find(({ state }) => state === 'complete')?.id)],

  [3, (world) => world.run('promote')],
  [4, (world) => world.run('promote', { wave: 'prod' })],
  [2, (world) => world.run('promote', { force: true, wave: world.pick([undefined, 'prod']) })],
  [4, promoteByName],
  [3, rollBackAndRetry],
  [1, (world) => world.run('rollback', { release: anyListed(world) })],
  [1, (world) => world.run('rollback', { to: anyListed(world) })],
  [1, (world) => world.run('rollback', { clusters: [anyMember(world)] })],

  [6, fail],
  [2, (world) => world.report(anyMember(world), { sync: world.pick(['Current', 'Behind']), health: 'Progressing' })],
  [2, (world) => world.report(anyMember(world), { reachable: false, sync: 'Unknown', health: 'Unknown' })],
  [2, (world) => void (world.now += 45)],

  [3, addHold],
  [3, (world) => world.holds.length > 0 && liftHolds(world)],
  [2, join],
  [1, (world) => moveCluster(world, 'delete', ({ name }) => world.clusters.delete(name))],
  [2, (world) => moveCluster(world, 'taint', (member) => (member.isTainted = true))],
  [1, (world) => moveCluster(world, 'deselect', (member) => (member.shop = 'off'))],
  [1, (world) => moveCluster(world, 'relabel', (member) => (member.env = world.pick(ENVS)))],
  [
    1,
    (world) =>
      moveCluster(world, 'rename', (member) => {
        world.clusters.delete(member.name);
        world.add(member, world.version.sizes[member.name]);
      }),
  ],
].flatMap(([weight, step]) => Array(weight).fill(step));

/** Some minutes in which all is healthy, and a person opens the manual wave whenever they can. */
async function runHealthy(world, minutes) {
  collect(world);
  world.now += minutes;
  collect(world);
  await world.run('promote');
  if (world.termsOf('prod').manual) await world.run('promote', { wave: 'prod' });
}

async function settle(world) {
  await liftHolds(world);
  // One round first, in which a deadline that has passed can still cause a rollback.
  await runHealthy(world, 0);
  if (world.newest.isRejected || world.takenBack.size > 0) await release(world);
  const clusters = new Map([...world.clusters].filter(([name]) => world.view.members.includes(name)));
  const fresh = await Driver.fresh({ ...world, clusters });
  const astray = () => all(world).filter((name) => world.view.on(name).files !== fresh.on(name).files);
  for (let round = 0; round < 12 && astray().length > 0; round++) await runHealthy(world, 20);
  world.must(astray().length === 0, 'every cluster ends as the source asks', astray());
}

/** Releases come faster than one can cross the waves, but each outlasts the first wave's soak. */
async function stream(world) {
  const received = new Set();
  for (let count = 0; count < 9; count++) {
    await release(world);
    await runHealthy(world, world.termsOf(world.view.waves[0].name).soak + 2);
    received.add(world.view.on(world.view.waves.at(-1).clusters[0]).id);
  }
  world.must(received.size >= 3, 'the last wave keeps receiving releases', `it had only ${[...received]}`);
}

/** Takes a fleet through random steps, and then through good times. It throws a BrokenRule, or returns what happened. */
export async function explore(seed, steps) {
  const world = new World(seed);
  await world.build('start');
  if (seed % 2 === 0 || !world.terms.covers.includes('installs')) await settle(world);
  for (let step = 0; step < steps; step++) {
    world.now += world.random(4);
    await world.pick(STEPS)(world);
  }
  await settle(world);
  if (world.terms.overlap) await stream(world);
  return world.happened;
}
