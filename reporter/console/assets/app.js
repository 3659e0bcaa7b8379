const { mount, h, table, section, badge, paged, clock, number, Board, Chart } = soak;

const SECRET = new URLSearchParams(location.search).get('token');

// Unreachable tells a console that is gone from one that said no.
class Unreachable extends Error {}

async function ask(path, { query = {}, body, signal } = {}) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, {
    method: body ? 'POST' : 'GET', body: body && JSON.stringify(body), signal, headers: { Authorization: `Bearer ${SECRET}` },
  }).catch((error) => {
    throw signal?.aborted ? error : new Unreachable('The console does not answer. Start `soakctl console` again, and this page will carry on.');
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

// repeat calls step until the signal ends it. A slow step is given longer rests.
async function repeat(signal, step) {
  while (!signal?.aborted) {
    const began = performance.now();
    await step();
    await new Promise((wake) => { setTimeout(wake, Math.min(Math.max(500, 3 * (performance.now() - began)), 5000)); });
  }
}

function link(view, query) {
  return query ? `#${view}?${new URLSearchParams(query)}` : `#${view}`;
}

// prose sets what a message has in backquotes as code.
function prose(text) {
  return (text.charAt(0).toUpperCase() + text.slice(1)).split('`').map((part, i) => (i % 2 ? h('code', {}, part) : part));
}

function loading(text) {
  return h('p', { class: 'state quiet loading', role: 'status' }, text);
}

function empty(title, ...more) {
  return h('div', { class: 'card state' }, h('h2', {}, title), more);
}

function problem(message) {
  return h('p', { class: 'card problem', role: 'alert', 'data-status': 'failed' }, prose(message));
}

function outcomeBadge(outcome, text = outcome) {
  return h('span', { class: 'badge', 'data-outcome': outcome }, text);
}

// named gives a run's id as a date and a time, where it is a stamp.
function named(id) {
  return id.replace(/^soak-(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)$/, '$1-$2-$3 $4:$5:$6 UTC').replace('/', ', ');
}

// status asks the console how things stand, for every view.
const status = {
  listeners: new Set(),
  // seen is the version of the run that the live view has drawn, or null while it is not shown.
  seen: null,

  follow(signal, listener) {
    this.listeners.add(listener);
    signal.addEventListener('abort', () => this.listeners.delete(listener));
    return this.refresh();
  },

  // refresh takes its turn, so that an older answer never follows a newer one.
  refresh() {
    this.turn = Promise.allSettled([this.turn]).then(() => this.fetch());
    return this.turn;
  },

  async fetch() {
    const offline = document.getElementById('offline');
    let now;
    try {
      now = await ask('live', { query: this.seen == null ? {} : { seen: this.seen } });
    } catch (error) {
      if (offline.hidden) offline.replaceChildren(...prose(error.message));
      offline.hidden = false;
      return;
    }
    offline.hidden = true;
    const workspace = document.getElementById('workspace');
    workspace.title = now.workspace;
    workspace.textContent = now.workspace.split('/').at(-1);
    const pulse = document.getElementById('pulse');
    pulse.hidden = !now.run?.running;
    if (now.run) {
      const { phase, cycle, cycles } = now.run.progress;
      pulse.textContent = phase === 'cycling' ? `cycle ${cycle}/${cycles}` : phase;
    }
    this.listeners.forEach((listener) => listener(now));
  },
};

let leaving;

// route shows the view that the address names. A view fills its element, and ends with its signal.
async function route() {
  const views = {
    live: ['Live', showLive], start: ['Start', showStart], reports: ['Reports', showReports], run: ['Reports', showRun],
    compare: ['Reports', showComparison], nights: ['Nights', showNights], loads: ['Loads', showLoads],
  };
  const [name, query] = location.hash.slice(1).split('?');
  const [tab, show] = Object.hasOwn(views, name) ? views[name] : views.live;
  document.title = `${tab} · soakctl`;
  document.querySelectorAll('nav a').forEach((a) => { a.ariaCurrent = a.textContent === tab ? 'page' : null; });
  const main = document.querySelector('main');
  const element = h('div', { class: 'view' }, loading('Loading…'));
  main.replaceChildren(element);
  if (leaving) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  leaving?.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  try {
    await show(element, signal, new URLSearchParams(query));
  } catch (error) {
    element.replaceChildren(problem(error.message), h('p', {}, h('button', { click: route }, 'Try again')));
  }
}

function begin() {
  addEventListener('hashchange', route);
  route();
  repeat(null, () => document.hidden || status.refresh());
}
