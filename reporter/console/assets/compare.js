const SHOWN_FINDINGS = 5;

function sideCard(letter, id, { outcome, headline, findings }) {
  const left = findings.length - SHOWN_FINDINGS;
  return h('article', { class: 'card words' },
    h('h2', {}, h('span', { class: `swatch ${letter}` }), `${letter} `, h('a', { href: link('run', { id }) }, named(id))),
    h('p', {}, outcomeBadge(outcome), ' ', headline),
    findings.slice(0, SHOWN_FINDINGS).map(({ status: weight, message }) => h('p', { class: 'small' }, badge(weight, weight), ' ', message)),
    left > 0 && h('p', { class: 'quiet' }, `and ${left} more`));
}

// pairsOf matches clients by name. Two runs of one client each match whatever its names.
function pairsOf(a, b) {
  if (a.length === 1 && b.length === 1) return [[a[0], b[0]]];
  const [inA, inB] = [a, b].map((clients) => new Map(clients.map((client) => [client.name, client])));
  return [...new Set([...inB.keys(), ...inA.keys()])].map((name) => [inA.get(name), inB.get(name)]);
}

// overlay draws one client's charts of both runs on the same axes.
function overlay(board, pair) {
  const { name } = pair[1] ?? pair[0];
  const kinds = new Set(pair.flatMap((client) => client?.charts.map(({ kind }) => kind) ?? []));
  const figures = [...kinds].map((kind) => {
    const [a, b] = pair.map((client) => ({ times: client?.times, ...client?.charts.find((chart) => chart.kind === kind) }));
    const [times, against, values] = uPlot.join([a, b].map((side) => (side.values ? [side.times, side.values] : [[], []])));
    const chart = new Chart(board, name);
    chart.set({ title: b.title ?? a.title, unit: b.unit ?? a.unit, times, values, against });
    return chart.element;
  });
  const notes = pair.map((client, i) => badge(client ? client.status ?? (client.notes === 'clean' ? 'clean' : '') : '', `${'AB'[i]}: ${client?.notes ?? 'absent'}`));
  return h('article', { class: 'card client' }, h('h3', {}, h('bdi', {}, name), ' ', notes), h('div', { class: 'charts' }, figures));
}

// changes lists what differs, and keeps the rest behind a click.
function changes({ title, header, rows }) {
  const tone = { worse: 'failed', better: 'clean' };
  const worded = (list) => table({ title, header, rows: list.map((row) => [...row.slice(0, -1), badge(tone[row.at(-1)] ?? '', row.at(-1))]) });
  const differing = ['worse', 'better'].flatMap((change) => rows.filter((row) => row.at(-1) === change));
  return h('section', { class: 'card stack' },
    differing.length > 0 && worded(differing),
    h('details', {}, h('summary', {}, `All ${rows.length} figures`), worded(rows)));
}

async function showComparison(element, signal, query) {
  const ids = { a: query.get('a') ?? '', b: query.get('b') ?? '' };
  element.replaceChildren(loading('Reading both logs…'));
  const { a, b, worse, incomparable, figures } = await ask('compare', { query: ids, signal });
  const board = new Board();
  signal.addEventListener('abort', () => board.destroy());
  board.timeline.end = Math.max(a.progress.elapsed, b.progress.elapsed, 1);
  let [outcome, word, sentence] = ['PASSED', 'NO WORSE', 'B neither leaks nor lags more than A'];
  if (worse) [outcome, word, sentence] = ['FAILED', 'WORSE', 'B leaks, lags or fails more than A'];
  if (incomparable) [outcome, word, sentence] = ['INCOMPLETE', 'CANNOT TELL', incomparable];
  element.replaceChildren(h('div', { class: 'view' },
    h('div', { class: 'tools' }, h('a', { class: 'button', href: link('compare', { a: ids.b, b: ids.a }) }, 'Swap A and B')),
    h('header', { class: 'verdict', 'data-outcome': outcome }, h('p', { class: 'eyebrow' }, 'Two runs side by side'), h('h1', {}, h('span', { class: 'outcome' }, word), ' ', sentence)),
    h('div', { class: 'sides' }, sideCard('A', ids.a, a), sideCard('B', ids.b, b)),
    figures.rows?.length > 0 && changes(figures),
    h('section', { class: 'stack', 'aria-label': 'Clients' }, paged(pairsOf(a.clients, b.clients), (pair) => overlay(board, pair)))));
}
