import { posix } from 'node:path';
import type { JsonObject } from '../json.js';
import type { Origin } from '../origin.js';
import type { Content, Workload } from './fleet.js';

/** Manifests that can only be read once a cluster is known: a chart's, an overlay's or a listed file's. */
export type SourceRequest = ChartRequest | OverlayRequest | FileRequest;

interface Request {
  /** Requests with the same key have the same result, so only one of them is run. */
  readonly key: string;
  readonly workload: Workload;
  readonly origin: Origin;
}

/** A path from the fleet's root, and where it was written. It may still lead outside the fleet. */
export interface PathReference {
  readonly path: string;
  readonly origin: Origin;
}

export interface RemoteChart {
  readonly repo: string;
  readonly name: string;
  /** As the user wrote it, so it may be a range. */
  readonly version: string;
}

/** What a chart is told of its cluster. */
export interface Capabilities {
  readonly kubernetesVersion: string;
  /** What the cluster serves beyond its version's own APIs. */
  readonly apis: readonly string[];
}

export interface ChartRequest extends Request, Capabilities {
  readonly type: 'chart';
  readonly chart: PathReference | RemoteChart;
  readonly releaseName: string;
  readonly namespace: string;
  readonly valuesFiles: readonly (PathReference & { readonly optional: boolean })[];
  /** Laid over the files, in order. */
  readonly values: readonly JsonObject[];
  /** Applied to what the chart gives. */
  readonly overlay?: OverlayRequest;
  /** The policies that gave those values, for messages. They are not part of the key. */
  readonly policies: readonly { readonly name: string; readonly origin: Origin }[];
}

export interface OverlayRequest extends Request, PathReference {
  readonly type: 'overlay';
  /** For the charts of its `helmCharts`. */
  readonly capabilities?: Capabilities;
}

export interface FileRequest extends Request, PathReference {
  readonly type: 'file';
  readonly optional: boolean;
}

/** A request, with one cluster that makes it. */
export interface Demand {
  readonly request: SourceRequest;
  readonly cluster: string;
}

/** A chart or an overlay that `vendor` must make available. */
export interface Need {
  readonly request: ChartRequest | OverlayRequest;
  /** The clusters that ask for it and that the workload is placed on. */
  readonly placedOn: string[];
}

/** The content for each request's key; missing where the request failed. */
export type Sources = ReadonlyMap<string, Content & { readonly read?: SourceFiles }>;

/** Files of the fleet, by their path from its root. `Sources` has all those that the request's workload read. */
export interface SourceFiles {
  readonly files: ReadonlyMap<string, Uint8Array>;
  /** The links to folders that were followed, with where each leads. */
  readonly links: ReadonlyMap<string, string>;
}

/** Resolves a path written in `folder`. An absolute path is returned as it is, and refused when it is read. */
export function resolvePath(folder: string, written: string): string {
  const path = written.replaceAll('\\', '/');
  return /^(\/|[a-z]:\/)/i.test(path) ? path : posix.join(folder, path).replace(/\/$/, '');
}
