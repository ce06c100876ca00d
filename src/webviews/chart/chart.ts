import type { Ask } from '../../protocol/channel';
import type { ChartApi, ChartOutput } from '../../protocol/chart';
import { createView } from './view';

/** Draws a chart in `container`, and returns the function that removes it. Without `ask` there is no host. */
export function mountChart(container: HTMLElement, output: ChartOutput, ask?: Ask<ChartApi>): () => void {
  const plot = container.appendChild(document.createElement('div'));
  plot.className = 'hpcnb-chart';
  plot.dataset.offline = String(!ask);
  const look = { ink: getComputedStyle(plot).color, paper: 'white', zoom: null, stretch: 0.7 };
  const view = createView(output, look, (error) => (plot.textContent = String(error)));
  void view.renderer('svg').initialize(plot).runAsync();
  return () => {
    view.finalize();
    plot.remove();
  };
}
