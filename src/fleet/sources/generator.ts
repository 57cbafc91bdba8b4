import type { Diagnostics } from '../../core/diagnostics.js';
import type { Content } from '../../core/model/fleet.js';
import type { ChartRequest, OverlayRequest } from '../../core/model/sources.js';
import type { Folder } from './folder.js';
import { ChartRenderer } from './render-chart.js';
import { renderOverlay } from './render-overlay.js';
import { Workshop } from './workshop.js';

/** Meets the requests that need a program. A fleet that has none never loads this module. */
export class Generator {
  private readonly workshop: Workshop;
  private readonly charts: ChartRenderer;

  constructor(fleet: Folder) {
    this.workshop = new Workshop(fleet);
    this.charts = new ChartRenderer(this.workshop);
  }

  generate(request: ChartRequest | OverlayRequest, problems: Diagnostics): Promise<Content> {
    if (request.type === 'chart') return this.charts.render(request, problems);
    return renderOverlay(request, this.workshop, problems);
  }

  saveCache(): void {
    this.workshop.cache.save();
  }

  close(): void {
    this.workshop.scratch.close();
  }
}
