export interface Junction {
  readonly pipes: Pipe[];
}

export interface Pipe {
  readonly from: Junction;
  readonly to: Junction;
  min: number;
  max: number;
  flow: number;
}

// A circulation: whole units flow through pipes, each within its bounds, and all that enters a junction leaves it.

export function junction(): Junction {
  return { pipes: [] };
}

export function connect(from: Junction, to: Junction, max: number): Pipe {
  const pipe = { from, to, min: 0, max, flow: 0 };
  from.pipes.push(pipe);
  to.pipes.push(pipe);
  return pipe;
}

/** Gives a pipe new bounds, and reroutes the flow to meet them. When no flow can, the old bounds stand. */
export function bound(pipe: Pipe, min: number, max: number): boolean {
  while (pipe.flow < min || pipe.flow > max) {
    const rises = pipe.flow < min;
    const rerouted = rises ? pipe.flow < pipe.max && send(pipe.to, pipe.from, pipe) : send(pipe.from, pipe.to, pipe);
    if (!rerouted) return false;
    pipe.flow += rises ? 1 : -1;
  }
  pipe.min = min;
  pipe.max = max;
  return true;
}

/** Sends one unit by the shortest way that has room, with or against the pipes. */
function send(start: Junction, end: Junction, avoided: Pipe): boolean {
  const cameBy = new Map<Junction, Pipe | undefined>([[start, undefined]]);
  for (const here of cameBy.keys()) {
    for (const pipe of here.pipes) {
      const there = pipe.from === here ? pipe.to : pipe.from;
      const hasRoom = pipe.from === here ? pipe.flow < pipe.max : pipe.flow > pipe.min;
      if (hasRoom && pipe !== avoided && !cameBy.has(there)) cameBy.set(there, pipe);
    }
    if (cameBy.has(end)) break;
  }
  let here = end;
  for (let pipe = cameBy.get(end); pipe; pipe = cameBy.get(here)) {
    pipe.flow += pipe.to === here ? 1 : -1;
    here = pipe.to === here ? pipe.from : pipe.to;
  }
  return here === start;
}
