import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Content } from '../../core/model/fleet.js';
import type { Settings } from '../../core/model/settings.js';
import type { ChartRequest, OverlayRequest } from '../../core/model/sources.js';
import type { Cache } from '../../system/cache.js';
import { joinContent } from '../workloads/manifests.js';
import type { SourceFolder } from './folder.js';
import { ChartRenderer } from './helm/render-chart.js';
import { renderOverlay } from './kustomize/render-overlay.js';
import { Vendored } from './lock.js';
import { ToolContext } from './tool-context.js';

/** Runs Helm and Kustomize. A fleet that uses neither never loads this module. */
export class Generator {
  readonly context: ToolContext;
  private readonly charts: ChartRenderer;
  private readonly remotes = new Map<SourceFolder, Vendored>();

  constructor(root: string, settings: Settings, cache: Cache) {
    this.context = new ToolContext(root, settings, cache);
    this.charts = new ChartRenderer(this.context);
  }

  async generate(request: ChartRequest | OverlayRequest, fleet: SourceFolder, problems: Diagnostics): Promise<Content> {
    const files = { fleet, remotes: getOrCreate(this.remotes, fleet, () => new Vendored(fleet)) };
    if (request.type === 'overlay') return renderOverlay(request, files, this.context, problems);
    const made = await this.charts.render(request, files, problems);
    if (!request.overlay || problems.hasErrors) return made;
    const changed = await renderOverlay(request.overlay, files, this.context, problems, made.objects);
    return joinContent([changed, { ...made, objects: [] }]);
  }
}
