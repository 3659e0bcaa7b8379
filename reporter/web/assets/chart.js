const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 604800];
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));
const AXIS_FONT = '11px system-ui, sans-serif';
const COLOURS = ['ink', 'quiet', 'grid', 'band', 'card', 'line', 'other', 'failed', 'suspect', 'known'];

// Board holds the charts of one page. A chart has a canvas only while it is
// near the window, so that a page of any length stays quick.
class Board {
  constructor() {
    this.charts = new Map();
    this.timeline = { phases: [], faults: [], end: 1 };
    this.listeners = new AbortController();
    this.nearby = new IntersectionObserver((entries) => {
      for (const entry of entries) this.charts.get(entry.target)?.show(entry.isIntersecting);
    }, { rootMargin: '300px' });
    this.resized = new ResizeObserver((entries) => {
      for (const entry of entries) this.charts.get(entry.target)?.resize();
    });
    const { signal } = this.listeners;
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.recolour(), { signal });
    addEventListener('beforeprint', () => this.charts.forEach((chart) => chart.show(true)), { signal });
    this.recolour();
  }

  recolour() {
    const style = getComputedStyle(document.documentElement);
    this.colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.charts.forEach((chart) => chart.plot?.redraw(false, true));
  }

  add(chart) {
    this.charts.set(chart.area, chart);
    this.nearby.observe(chart.area);
    this.resized.observe(chart.area);
  }

  // sweep forgets the charts that are no longer under root.
  sweep(root) {
    for (const [area, chart] of this.charts) {
      if (root.contains(area)) continue;
      chart.show(false);
      this.charts.delete(area);
      this.nearby.unobserve(area);
      this.resized.unobserve(area);
    }
  }

  destroy() {
    this.sweep(document.createElement('div'));
    this.listeners.abort();
  }
}

// Chart is one resource over time, with the run's phases and faults behind it.
// Its data may also have another run's values, as against, and labels to stand for its times.
class Chart {
  constructor(board, owner) {
    this.board = board;
    this.owner = owner;
    this.title = h('span', { class: 'title' });
    this.figure = h('span', { class: 'figure' });
    this.readout = h('span', { class: 'readout', 'aria-live': 'off' });
    this.area = h('div', {
      class: 'area', tabindex: 0, role: 'group',
      keydown: (event) => this.press(event),
      focus: () => this.readout.setAttribute('aria-live', 'polite'),
      blur: () => {
        this.readout.setAttribute('aria-live', 'off');
        this.plot?.setCursor({ left: -10, top: -10 });
      },
    });
    this.element = h('figure', { class: 'chart' }, h('figcaption', {}, this.title, this.figure, this.readout), this.area);
    board.add(this);
  }

  set(data) {
    this.data = data;
    this.title.textContent = data.unit && !data.figure?.endsWith(data.unit) ? `${data.title} (${data.unit})` : data.title;
    this.figure.textContent = data.figure ?? '';
    this.element.dataset.status = data.status ?? '';
    this.area.setAttribute('aria-label', `${data.title} of ${this.owner} ${data.figure ?? ''}. Arrow keys step through the readings.`);
    this.plot?.setData(this.columns(), !this.zoomed());
  }

  columns() {
    const { times, values, fit, against } = this.data;
    const none = times.map(() => null);
    return [times, values, fit ?? none, against ?? none];
  }

  zoomed() {
    return this.plot.scales.x.min > 0;
  }

  size() {
    return { width: this.area.clientWidth, height: this.area.clientHeight };
  }

  resize() {
    if (this.plot && this.area.clientWidth !== this.plot.width) this.plot.setSize(this.size());
  }

  show(near) {
    if (near && !this.plot) {
      this.plot = new uPlot(this.options(), this.columns(), this.area);
    } else if (!near && this.plot) {
      this.plot.destroy();
      this.plot = null;
    }
  }

  options() {
    const colour = (name) => () => this.board.colours[name];
    const stroke = () => this.board.colours[this.data.status || 'line'];
    const axis = { font: AXIS_FONT, stroke: colour('quiet'), ticks: { show: false }, gap: 4 };
    const whole = [...this.data.values, ...this.data.against ?? []].every((value) => value == null || Number.isInteger(value));
    return {
      ...this.size(),
      padding: [this.data.since == null ? 6 : 18, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      scales: {
        x: { time: false, range: (plot, min, max) => this.timeRange(min, max) },
        y: { range: (plot, min, max) => this.valueRange(min, max, whole) },
      },
      axes: [
        { ...axis, size: 20, space: 60, incrs: TIME_STEPS, grid: { show: false }, values: (plot, ticks) => ticks.map((at) => this.when(at).replace(/^(\d+):(\d\d):00$/, '$1h$2').replace(/h00$/, 'h')) },
        { ...axis, size: 44, space: 24, incrs: whole ? WHOLE_STEPS : undefined, grid: { stroke: colour('grid'), width: 1 }, values: (plot, ticks) => ticks.map(number) },
      ],
      series: [
        {},
        { stroke, width: 1.5, alpha: opacity(this.data.values), spanGaps: true, points: { size: 4, fill: stroke, space: 14 } },
        { stroke: colour('ink'), width: 1, dash: [4, 4], points: { show: false } },
        { stroke: colour('other'), width: 1.5, ...(opacity(this.data.against ?? []) < 1 ? { alpha: 0.35 } : { dash: [5, 3] }), spanGaps: true, points: { show: false } },
      ],
      hooks: {
        drawClear: [(plot) => drawTimeline(plot, this.board)],
        draw: [(plot) => drawMarks(plot, this.data, this.board.colours)],
        setCursor: [(plot) => this.read(plot.cursor.idx)],
      },
    };
  }

  when(at) {
    return this.data.labels ? this.data.labels[at] ?? '' : clock(at);
  }

  // All charts span the whole run until they are zoomed, so a dead client's line ends early.
  timeRange(min, max) {
    const { times } = this.data;
    const all = min == null || (min <= times[0] && max >= times.at(-1));
    return all ? [0, this.data.labels ? times.at(-1) : this.board.timeline.end] : [min, max];
  }

  // A least span keeps a healthy client's jitter from looking like growth.
  valueRange(min, max, whole) {
    if (min == null) return [0, 1];
    const limit = this.data.limit ?? max;
    // A far limit would flatten the growth that the chart is there to show.
    const top = limit - min <= 8 * Math.max(max - min, 1) ? Math.max(max, limit) : max;
    const bottom = Math.min(min, limit);
    const span = Math.max(top - bottom, whole ? 4 : 0.001, this.data.status ? 0 : bottom / 4) * 1.25;
    const low = (bottom + top - span) / 2;
    return bottom >= 0 && low < 0 ? [0, Math.max(low + span, span * 0.9)] : [low, low + span];
  }

  read(index) {
    this.element.classList.toggle('reading', index != null);
    if (index == null) {
      this.readout.textContent = '';
      return;
    }
    const at = this.data.times[index];
    const { phases, faults } = this.board.timeline;
    const phase = phases.findLast((p) => p.at <= at)?.name;
    const fault = phase === 'cycling' && faults.findLast((f) => f.at <= at);
    const where = fault ? `cycle ${fault.cycle} ${fault.kind ?? ''}` : phase;
    const word = (value) => (value == null ? 'not read' : number(value));
    // Two runs are not read at the same moments.
    const latest = (list) => word(list.findLast((value, i) => i <= index && value != null));
    const { values, against } = this.data;
    const figure = against ? `A ${latest(against)} · B ${latest(values)}` : word(values[index]);
    this.readout.textContent = [figure, this.when(at), where].filter(Boolean).join(' · ');
  }

  press(event) {
    const { times } = this.data;
    const last = times.length - 1;
    const stride = event.shiftKey ? Math.ceil(times.length / 20) : 1;
    const now = this.plot?.cursor.idx;
    const targets = { ArrowLeft: (now ?? last + stride) - stride, ArrowRight: (now ?? -stride) + stride, Home: 0, End: last };
    if (!this.plot || !(event.key in targets)) return;
    event.preventDefault();
    const index = Math.min(Math.max(targets[event.key], 0), last);
    if (this.zoomed()) this.plot.setData(this.columns());
    this.plot.setCursor({ left: this.plot.valToPos(times[index], 'x'), top: 1 });
    // Several readings may share a pixel.
    this.plot.cursor.idx = index;
    this.read(index);
  }
}

// opacity pales a line that swings so often that it fills a band, which would outshout a leak.
function opacity(values) {
  const read = values.filter((value) => value != null);
  const travel = read.reduce((sum, value, i) => sum + Math.abs(value - (read[i - 1] ?? value)), 0);
  return travel > 60 * (Math.max(...read) - Math.min(...read)) && read.length > 0 ? 0.45 : 1;
}

// onCanvas runs draw with the canvas limited to the width of the plot.
function onCanvas({ ctx, bbox }, draw) {
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, 0, bbox.width, bbox.top + bbox.height);
  ctx.clip();
  ctx.font = AXIS_FONT.replace('11', 11 * uPlot.pxRatio);
  ctx.textAlign = 'left';
  ctx.textBaseline = 'top';
  draw(ctx, bbox, uPlot.pxRatio);
  ctx.restore();
}

// drawTimeline shades the phases in which nothing is measured, and ticks off the faults.
function drawTimeline(plot, { timeline, colours }) {
  const x = (at) => plot.valToPos(at, 'x', true);
  onCanvas(plot, (ctx, box, px) => {
    timeline.phases.forEach((phase, i) => {
      if (phase.name === 'cycling' || phase.name === 'steady') return;
      const [from, to] = [x(phase.at), x(timeline.phases[i + 1]?.at ?? timeline.end)];
      ctx.fillStyle = colours.band;
      ctx.fillRect(from, box.top, to - from - px, box.height);
      ctx.fillStyle = colours.quiet;
      if (ctx.measureText(phase.name).width + 8 * px < to - from) ctx.fillText(phase.name, from + 4 * px, box.top + 2 * px);
    });
    ctx.fillStyle = colours.quiet;
    ctx.globalAlpha = 0.6;
    let previous = -Infinity;
    for (const fault of timeline.faults) {
      const left = Math.round(x(fault.at));
      if (left - previous < 3 * px) continue;
      ctx.fillRect(left, box.top + box.height - 4 * px, px, 4 * px);
      previous = left;
    }
  });
}

// drawMarks draws a finding's limit and its beginning. The latter's name stands
// above the plot, where the limit cannot cross it.
function drawMarks(plot, { limit, since }, colours) {
  onCanvas(plot, (ctx, box, px) => {
    const [right, bottom] = [box.left + box.width, box.top + box.height];
    ctx.fillStyle = colours.ink;
    if (limit != null) {
      const y = Math.round(plot.valToPos(limit, 'y', true));
      const above = y < box.top;
      if (!above && y <= bottom) ctx.fillRect(box.left, y, box.width, px);
      const top = Math.min(Math.max(y, box.top) + 4 * px, bottom - 18 * px);
      ctx.textAlign = above ? 'center' : 'right';
      ctx.fillText(`limit ${number(limit)}${above ? ' ↑' : ''}`, above ? box.left + box.width / 2 : right - 4 * px, top);
    }
    const x = since == null ? NaN : Math.round(plot.valToPos(since, 'x', true));
    if (x >= box.left && x <= right) {
      const late = x > box.left + box.width / 2;
      ctx.fillRect(x, 2 * px, px, bottom - 2 * px);
      ctx.textAlign = late ? 'right' : 'left';
      ctx.fillText(`since ${duration(since)}`, x + (late ? -4 : 4) * px, 2 * px);
    }
  });
}
