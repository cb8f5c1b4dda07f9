import type { Outcome, RefreshRecord } from '../../core/model/record.ts';
import { describeEvidence, titleOf } from '../../core/triggers/commands/outcome.ts';
import { laneChart, type Scale, seriesChart, timeAxis } from './charts.ts';
import { html, type Markup } from './markup.ts';
import { STYLE } from './style.ts';
import type { Figure, Panel, Phase, Section, Tone } from './types.ts';

const LEGEND: Record<Exclude<Phase, 'gone'>, string> = {
  old: 'Serving, old AMI',
  booting: 'Booting',
  held: 'Ready, held by the gate',
  control: 'Control: a fresh host of the old AMI',
  new: 'Serving, new AMI',
  broken: 'Cannot do its work',
  drained: 'Drained for a trial, and still there',
  leaving: 'Terminating',
  aside: 'Warm pool or standby',
};

const TONES: Record<Outcome, Tone> = {
  succeeded: 'good',
  'trial-passed': 'good',
  unchanged: 'plain',
  planned: 'plain',
  cancelled: 'plain',
  refused: 'caught',
  'rolled-back': 'caught',
  failed: 'bad',
};

/** Renders the page as one HTML file that runs no script and loads nothing. */
export function renderPage(
  title: string,
  subtitle: string,
  sections: readonly Section[],
  caveats: readonly string[] = [],
): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${STYLE}</style></head>
<body><h1>${title}</h1><p>${subtitle}</p>
${caveats.map((caveat) => html`<p class="note bad">${caveat}</p>`)}
${sections.length > 0 ? sections.map(renderSection) : html`<section>No refresh took place.</section>`}
</body></html>
`.source;
}

export function sectionOf(record: RefreshRecord, panels: Panel[]): Section {
  const { outcome, imageId, previousImageId, startedAt, trigger, requestedBy, approvedBy, reason } = record;
  const facts = [
    imageId && [previousImageId, imageId].filter(Boolean).join(' → '),
    `${startedAt.slice(0, 19).replace('T', ' ')} UTC`,
    `trigger: ${trigger}`,
    requestedBy && `asked for by ${requestedBy}`,
    approvedBy && `approved by ${approvedBy}`,
    reason,
  ];
  return {
    heading: titleOf(record),
    verdict: { text: outcome, tone: TONES[outcome] },
    facts: facts.filter((fact): fact is string => Boolean(fact)),
    evidence: describeEvidence(record),
    diagnosis: record.cause,
    warnings: record.warnings.map(({ message }) => message),
    panels,
  };
}

function renderSection({ heading, verdict, facts, evidence = [], diagnosis, warnings, panels }: Section): Markup {
  const scale = scaleOf(panels);
  const used = new Set<string>(
    panels.flatMap(({ lanes }) => lanes.flatMap(({ changes }) => changes.map(({ phase }) => phase))),
  );
  const legend = Object.entries(LEGEND).map(
    ([phase, text]) => used.has(phase) && html`<li class="${phase}">${text}</li>`,
  );
  return html`<section>
<h2>${heading}${verdict && html`<span class="verdict ${verdict.tone}">${verdict.text}</span>`}</h2>
<p class="facts">${facts.join(' · ')}</p>
${evidence.map((line) => html`<p class="facts evidence">${line}</p>`)}
${diagnosis && html`<p class="note diagnosis ${verdict?.tone}"><b>${diagnosis.code}</b>${diagnosis.message}</p>`}
${warnings.map((warning) => html`<p class="note plain">${warning}</p>`)}
${panels.length > 0 && html`<div class="panels">${panels.map((panel) => renderPanel(panel, scale))}</div><ul class="legend">${legend}</ul>`}
</section>`;
}

function renderPanel({ title, figures, series, lanes, footnote }: Panel, scale: Scale): Markup {
  return html`<article><h3>${title}</h3>
<dl>${figures.map(renderFigure)}</dl>
${series.map((each, index) => seriesChart(each, scale.tops[index] ?? 0, scale))}
${laneChart(lanes, scale)}${timeAxis(scale)}
${footnote && html`<p class="footnote">${footnote}</p>`}</article>`;
}

function renderFigure({ label, value, outOf, isBad }: Figure): Markup {
  const whole = outOf !== undefined && html`<small> of ${outOf}</small>`;
  return html`<div><dt>${label}</dt><dd class="${isBad && 'bad'}">${value}${whole}</dd></div>`;
}

function scaleOf(panels: readonly Panel[]): Scale {
  const topOf = (index: number): number =>
    panels.flatMap(({ series }) => series[index]?.points ?? []).reduce((top, { value }) => Math.max(top, value), 0);
  return {
    // The time axis runs a little past the end, so that the final state of each instance can be seen.
    seconds: 1.06 * Math.max(1, ...panels.map(({ seconds }) => seconds)),
    tops: panels[0]?.series.map((_, index) => topOf(index)) ?? [],
    lanes: Math.max(1, ...panels.map(({ lanes }) => lanes.length)),
  };
}
