// Each chart is an SVG that stretches to its box. Text stays in HTML, where it does not stretch.
import { formatDuration } from '../../core/config/duration.ts';
import { html, type Markup } from './markup.ts';
import type { Lane, Series } from './types.ts';

const WIDTH = 1000;
const CHART_HEIGHT = 100;
const LANE_PIXELS = 15;
const MOST_LANES_PIXELS = 600;
const TICK_STEPS = [10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 43_200, 86_400];
const MOST_TICKS = 6;

/** What the panels of a section share, so that they can be compared by eye. */
export interface Scale {
  seconds: number;
  /** The highest value of each series. */
  tops: number[];
  lanes: number;
}

export function seriesChart({ label, points }: Series, top: number, scale: Scale): Markup {
  const y = (value: number): number => round(CHART_HEIGHT * (1 - value / Math.max(top * 1.08, 1)));
  const atStart = points[0]?.value ?? 0;
  const steps = points.map(({ at, value }) => `H${x(at, scale)}V${y(value)}`).join('');
  const line = `M0 ${y(atStart)}${steps}H${WIDTH}`;
  const shortfall = points.map(({ at, value }) => `H${x(at, scale)}V${y(Math.min(value, atStart))}`).join('');
  return html`<div class="row series">
<div class="label">${label}<b style="top:${y(atStart)}%">${atStart}</b></div>
<svg viewBox="0 0 ${WIDTH} ${CHART_HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${label} over time">
${grid(scale, CHART_HEIGHT)}
<path class="area" d="${line}V${CHART_HEIGHT}H0Z"/>
<path class="shortfall" d="M0 ${y(atStart)}${shortfall}H${WIDTH}V${y(atStart)}Z"/>
<path class="start" d="M0 ${y(atStart)}H${WIDTH}"/>
<path class="line" d="${line}"/>
</svg></div>`;
}

/**
 * Draws one horizontal lane for each instance. Past a few dozen instances the lanes grow thin and lose their names,
 * which a tooltip still gives.
 */
export function laneChart(lanes: readonly Lane[], scale: Scale): Markup {
  const pixels = Math.min(LANE_PIXELS, MOST_LANES_PIXELS / scale.lanes);
  const isNamed = pixels === LANE_PIXELS;
  const thickness = pixels >= 4 ? 0.74 : 1;
  const bars = lanes.map(({ id, note, changes }, row) => {
    const spans = changes.map(({ at, phase }, index) => {
      const [left, right] = [x(at, scale), x(changes[index + 1]?.at ?? scale.seconds, scale)];
      const y = round(row + (1 - thickness) / 2);
      return (
        phase !== 'gone' &&
        right > left &&
        html`<path class="${phase}" d="M${left} ${y}H${right}v${thickness}H${left}Z"/>`
      );
    });
    return html`<g class="lane"><title>${id}${note && `: ${note}`}</title>${spans}</g>`;
  });
  const names = isNamed ? lanes.map(({ id }) => html`<code>${id}</code>`) : `${lanes.length} instances`;
  return html`<div class="row lanes"><div class="label">${names}</div>
<svg viewBox="0 0 ${WIDTH} ${lanes.length}" preserveAspectRatio="none" style="height:${round(lanes.length * pixels)}px"
 shape-rendering="crispEdges" role="img" aria-label="Each instance over time">${grid(scale, lanes.length)}${bars}</svg></div>`;
}

export function timeAxis(scale: Scale): Markup {
  const ticks = ticksOf(scale).map(
    (at) => html`<span style="left:${round(x(at, scale) / 10)}%">${formatDuration(at)}</span>`,
  );
  return html`<div class="row"><div></div><div class="axis">${ticks}</div></div>`;
}

function grid(scale: Scale, height: number): Markup {
  return html`<path class="grid" d="${ticksOf(scale).map((at) => `M${x(at, scale)} 0V${height}`)}"/>`;
}

function ticksOf({ seconds }: Scale): number[] {
  const step =
    TICK_STEPS.find((size) => seconds / size <= MOST_TICKS) ?? Math.ceil(seconds / MOST_TICKS / 86_400) * 86_400;
  return Array.from({ length: Math.ceil(seconds / step) }, (_, index) => index * step);
}

function x(at: number, { seconds }: Scale): number {
  return round(WIDTH * Math.min(1, Math.max(0, at / seconds)));
}

function round(value: number): number {
  return Math.round(value * 100) / 100;
}
