// stopControl asks twice, as a stopped soak leaves no report.
function stopControl(run) {
  const failure = h('div');
  const element = h('div', { class: 'actions' });
  const swap = (...children) => {
    element.replaceChildren(...children);
    element.querySelector('button:last-of-type')?.focus();
  };
  const stop = h('button', { class: 'danger', click: () => swap(question, confirm, keep, failure) }, 'Stop the soak');
  const question = h('span', {}, 'Its loads will be stopped, and there will be no report.');
  const keep = h('button', { click: () => swap(stop) }, 'Keep it running');
  const confirm = h('button', {
    class: 'danger',
    click: () => working(confirm, 'Stopping…', failure, async () => {
      await ask('stop', { body: { run } });
      swap(loading('Stopping its loads…'));
    }),
  }, 'Stop it');
  element.append(stop);
  return element;
}

function startLink(text) {
  return h('a', { class: 'button primary', href: link('start') }, text);
}

// showNewest stands in for a run while the console has seen none.
async function showNewest(element, signal) {
  const { runs: [newest] } = await ask('runs', { query: { count: 1 }, signal });
  if (!newest) {
    element.replaceChildren(empty('No soak is running, and none has run here',
      h('p', { class: 'quiet' }, prose('A soak shows here as it runs, whether it is started from this page or by `soakctl run`.')),
      startLink('Start a soak')));
    return;
  }
  const report = h('div', { class: 'view' }, loading('Loading the newest report…'));
  element.replaceChildren(h('div', { class: 'card heading' }, h('span', {}, 'No soak is running. This is the newest.'), startLink('Start a soak')), report);
  await showRun(report, signal, new URLSearchParams({ id: newest.id }));
}

async function showLive(element, signal) {
  const actions = section(h('div', { class: 'tools' }), ({ run, report, running, judged }) => (running ? stopControl(run) : h('div', { class: 'actions' },
    judged && h('a', { class: 'button', href: link('run', { id: report }) }, 'Open the report'), startLink('Start a soak'))));
  const body = h('div');
  const idle = new AbortController();
  let [page, view, waiting] = [null, null, false];
  status.seen = '';
  signal.addEventListener('abort', () => {
    status.seen = null;
    idle.abort();
    page?.destroy();
  });
  await status.follow(signal, ({ run, awaited }) => {
    if (awaited) return;
    if (!run) {
      // The run on show ended while the console was away.
      if (page) route();
      if (page || waiting) return;
      waiting = true;
      element.replaceChildren(h('div', { class: 'view' }, loading('Loading…')));
      const place = element.firstChild;
      showNewest(place, idle.signal).catch((error) => place.replaceChildren(problem(error.message)));
      return;
    }
    view = run.view ?? view;
    if (!view) return;
    if (!page) {
      idle.abort();
      element.replaceChildren(actions.element, body);
      page = mount(body);
    }
    if (run.running && !view.outcome) view.progress = run.progress;
    if (run.view) page.update(view);
    else page.tick(view);
    status.seen = run.version;
    actions.update({ run: run.run, report: run.report, running: run.running, judged: Boolean(view.outcome) });
    document.title = `${view.outcome ?? (run.running ? 'RUNNING' : 'STOPPED')} · soakctl`;
  });
}
