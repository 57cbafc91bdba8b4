export interface FlowNode {
  readonly edges: Edge[];
}

export interface Edge {
  readonly from: FlowNode;
  readonly to: FlowNode;
  min: number;
  max: number;
  flow: number;
}

// A circulation: each edge carries a whole-number flow within its bounds, and all that enters a node leaves it.

export function flowNode(): FlowNode {
  return { edges: [] };
}

export function addEdge(from: FlowNode, to: FlowNode, max: number): Edge {
  const edge = { from, to, min: 0, max, flow: 0 };
  from.edges.push(edge);
  to.edges.push(edge);
  return edge;
}

/** Sets an edge's bounds, and reroutes the flow to meet them. If that is impossible, the old bounds stay. */
export function setBounds(edge: Edge, min: number, max: number): boolean {
  while (edge.flow < min || edge.flow > max) {
    const rises = edge.flow < min;
    const rerouted = rises ? edge.flow < edge.max && send(edge.to, edge.from, edge) : send(edge.from, edge.to, edge);
    if (!rerouted) return false;
    edge.flow += rises ? 1 : -1;
  }
  edge.min = min;
  edge.max = max;
  return true;
}

/** Sends one unit along the shortest augmenting path, if there is one. */
function send(start: FlowNode, end: FlowNode, avoided: Edge): boolean {
  const cameBy = new Map<FlowNode, Edge | undefined>([[start, undefined]]);
  for (const here of cameBy.keys()) {
    for (const edge of here.edges) {
      const there = edge.from === here ? edge.to : edge.from;
      const hasRoom = edge.from === here ? edge.flow < edge.max : edge.flow > edge.min;
      if (hasRoom && edge !== avoided && !cameBy.has(there)) cameBy.set(there, edge);
    }
    if (cameBy.has(end)) break;
  }
  let here = end;
  for (let edge = cameBy.get(end); edge; edge = cameBy.get(here)) {
    edge.flow += edge.to === here ? 1 : -1;
    here = edge.to === here ? edge.from : edge.to;
  }
  return here === start;
}
