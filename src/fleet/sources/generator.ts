import type { Diagnostics } from '../../core/diagnostics.js';
import type { Content } from '../../core/model/fleet.js';
import type { ChartRequest, OverlayRequest } from '../../core/model/sources.js';
import type { SourceFolder } from './folder.js';
import { ChartRenderer } from './helm/render-chart.js';
import { renderOverlay } from './kustomize/render-overlay.js';
import { ToolContext } from './tool-context.js';

/** Runs Helm and Kustomize. A fleet that uses neither never loads this module. */
export class Generator {
  readonly context: ToolContext;
  private readonly charts: ChartRenderer;

  constructor(fleet: SourceFolder) {
    this.context = new ToolContext(fleet);
    this.charts = new ChartRenderer(this.context);
  }

  generate(request: ChartRequest | OverlayRequest, problems: Diagnostics): Promise<Content> {
    if (request.type === 'chart') return this.charts.render(request, problems);
    return renderOverlay(request, this.context, problems);
  }
}
