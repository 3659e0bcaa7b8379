// Past this many, clients can be filtered by name, and findings and clients come a page at a time.
const FEW = 8;
const PAGE = 50;

function badge(status, text) {
  return h('span', { class: 'badge', 'data-status': status }, text);
}

function facts(list, className) {
  return h('dl', { class: className }, list.map(({ name, value }) => h('div', { 'data-name': name }, h('dt', {}, name), h('dd', {}, value))));
}

function verdictHeader({ title, outcome, headline, progress, sensitivity }) {
  const { phase, cycle, cycles, elapsed, left, estimate, ended } = progress;
  const state = [
    phase,
    cycles > 0 && (cycle > 0 || phase === 'cycling') && `cycle ${cycle}/${cycles}`,
    left != null && `${estimate ? 'about ' : ''}${clock(Math.ceil(left))} left`,
  ].filter(Boolean).join(' · ');
  const word = outcome ?? (ended ? 'STOPPED' : 'RUNNING');
  return h('header', { class: 'verdict', 'data-outcome': word },
    h('p', { class: 'eyebrow' }, elapsed > 0 ? `${title} · ${clock(elapsed)}` : title),
    h('h1', {}, h('span', { class: 'outcome' }, word), ' ', headline || state),
    left != null && h('progress', { max: elapsed + left, value: elapsed, 'aria-label': 'Progress of the run' }),
    outcome === 'PASSED' && sensitivity && h('p', { class: 'quiet' }, sensitivity));
}

function findingCard(board, finding) {
  const chart = finding.plot && new Chart(board, finding.client);
  chart?.set(finding.plot);
  return h('article', { class: 'card finding', 'data-status': finding.status },
    h('div', { class: 'words' },
      h('h3', {}, badge(finding.status, finding.status), ' ', h('bdi', {}, finding.client), ': ', finding.note),
      finding.facts.length > 0 && facts(finding.facts, 'facts'),
      // Where the rate heads the card, the sentence only says it again.
      h('p', { class: finding.facts[0]?.name === 'Rate' && 'key' }, finding.message),
      finding.output && h('pre', { tabindex: 0, 'aria-label': 'Last output' }, finding.output.join('\n'))),
    chart && h('div', {}, chart.element, finding.plot.fit && h('p', { class: 'key' }, 'Dashed: the fitted rate.')));
}

// paged shows a long list's first page, and a button for the next.
function paged(items, build) {
  const more = items.length > PAGE && h('button', {
    class: 'more',
    click: () => {
      const next = paged(items.slice(PAGE), build);
      more.replaceWith(...next);
      next[0].tabIndex = -1;
      next[0].focus();
    },
  }, `Show more (${items.length - PAGE} left)`);
  return [...items.slice(0, PAGE).map(build), more].filter(Boolean);
}

// ClientCard keeps its charts from one update to the next.
class ClientCard {
  constructor(board, name) {
    this.board = board;
    this.charts = new Map();
    this.heading = section(h('h3'), ({ status, notes, recoveries, judged }) => [
      h('bdi', {}, name), ' ',
      badge(status ?? (judged ? 'clean' : ''), notes), ' ',
      recoveries != null && h('span', { class: 'quiet' }, `${recoveries} ${recoveries === 1 ? 'recovery' : 'recoveries'}`),
    ]);
    this.grid = h('div', { class: 'charts' });
    this.element = h('article', { class: 'card client' }, this.heading.element, this.grid);
  }

  update({ name, status, notes, recoveries, times, charts }, judged) {
    this.heading.update({ status, notes, recoveries, judged });
    const figures = charts.map((data) => {
      if (!this.charts.has(data.title)) this.charts.set(data.title, new Chart(this.board, name));
      const chart = this.charts.get(data.title);
      chart.set({ times, ...data });
      return chart.element;
    });
    arrange(this.grid, figures.length ? figures : [h('p', { class: 'quiet' }, 'No readings.')]);
  }
}

// arrange leaves children that are already in place alone, so that they keep the focus.
function arrange(parent, children) {
  const same = children.length === parent.children.length && children.every((child, i) => child === parent.children[i]);
  if (!same) parent.replaceChildren(...children);
}

class ClientList {
  constructor(board) {
    this.board = board;
    this.cards = new Map();
    this.limit = PAGE;
    this.filter = h('input', { type: 'search', placeholder: 'Name or verdict', 'aria-label': 'Filter the clients', input: () => this.draw() });
    this.more = h('button', { class: 'more', click: () => { this.limit += PAGE; this.draw(); } });
    this.list = h('div', { class: 'stack' });
    this.key = h('p', { class: 'key' });
    this.element = h('section', {},
      h('div', { class: 'heading' }, h('h2', {}, 'Clients'), this.filter),
      this.key, this.list, this.more);
  }

  update(view) {
    this.view = view;
    // A report without readings has its figures in a table.
    this.element.hidden = view.tables.length > 0 && view.clients.every(({ charts }) => charts.length === 0);
    this.key.textContent = [
      view.phases.length > 0 && 'Shaded: before and after the measured stretch.', view.faults.length > 0 && 'Ticks: faults.', 'Drag to zoom, double-click to undo.',
    ].filter(Boolean).join(' ');
    this.filter.hidden = view.clients.length <= FEW;
    this.draw();
  }

  draw() {
    const { clients, outcome } = this.view;
    const wanted = this.filter.value.trim().toLowerCase();
    const matches = clients.filter(({ name, notes }) => `${name} ${notes}`.toLowerCase().includes(wanted));
    const shown = matches.slice(0, this.limit);
    this.cards = new Map(shown.map(({ name }) => [name, this.cards.get(name) ?? new ClientCard(this.board, name)]));
    for (const client of shown) this.cards.get(client.name).update(client, outcome === 'PASSED' || outcome === 'FAILED');
    const cards = [...this.cards.values()].map((card) => card.element);
    arrange(this.list, cards.length ? cards : [h('p', { class: 'card quiet' }, clients.length ? 'No client matches.' : 'The run has no clients yet.')]);
    this.more.hidden = matches.length === shown.length;
    this.more.textContent = `Show more (${matches.length - shown.length} left)`;
    this.board.sweep(this.element.parentNode);
  }
}

// detail builds a long table only when it is opened.
function detail(data) {
  const open = data.rows.length <= 4 * FEW;
  const element = h('details', { class: 'card', open }, h('summary', {}, data.title), open && table(data));
  if (!open) element.addEventListener('toggle', () => element.append(table(data)), { once: true });
  return element;
}

// mount takes over an element. Each update draws a newer view in place.
function mount(root) {
  const board = new Board();
  const header = section(h('div'), verdictHeader);
  const findings = section(h('section', { class: 'stack', 'aria-label': 'Findings' }), (list) =>
    list.length > 0 && [h('h2', { class: 'unseen' }, 'Findings'), ...paged(list, (finding) => findingCard(board, finding))]);
  const remarks = section(h('section'), (list) =>
    list.length > 0 && [h('h2', {}, 'During the run'), h('ul', { class: 'card remarks' }, list.map((remark) => h('li', {}, remark)))]);
  const clients = new ClientList(board);
  const tables = section(h('section', { class: 'stack' }), (list) => list.length > 0 && [h('h2', {}, 'Figures'), ...list.map(detail)]);
  const about = section(h('section'), (list) => list.length > 0 && [h('h2', {}, 'About the run'), facts(list, 'card about')]);
  const page = h('div', { class: 'run' }, [header, findings, remarks, clients, tables, about].map((part) => part.element));
  root.replaceChildren(page);
  return {
    update(view) {
      board.timeline = { phases: view.phases, faults: view.faults, end: Math.max(view.progress.elapsed, 1) };
      this.tick(view);
      findings.update(view.findings);
      remarks.update(view.remarks);
      tables.update(view.tables);
      about.update(view.about);
      clients.update(view);
    },
    // tick moves the clock on between two views.
    tick({ title, outcome, headline, progress, sensitivity }) {
      header.update({ title, outcome, headline, progress, sensitivity });
    },
    destroy() {
      board.destroy();
      page.remove();
    },
  };
}
