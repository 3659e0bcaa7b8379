// A load that has printed no sample for this many seconds is shown as silent.
const SILENT = 10;

function clientRow({ client, pid, sampleAgeSeconds: age, publishRate, consumeRate }) {
  const rate = (value) => (pid == null || value == null ? '-' : `${number(value)}/s`);
  let state = badge('clean', 'running');
  if (age > SILENT) state = badge('suspect', 'silent');
  if (pid == null) state = badge('', 'stopped');
  return [client, state, String(pid ?? '-'), age == null ? '-' : `${age < 60 ? `${age.toFixed(1)} s` : clock(age)} ago`, rate(publishRate), rate(consumeRate)];
}

function activityRow({ alias, driver, state, threads, published, failed }) {
  return [alias, driver, state, String(threads), number(published), number(failed)];
}

// liveTable keeps its frame, and so the focus and the sideways scroll, when its rows change.
function liveTable(title, header) {
  const frame = table({ title, header, rows: [] });
  const element = h('section', { hidden: true }, h('h2', {}, title), h('div', { class: 'card' }, frame));
  return {
    element,
    update(rows) {
      element.hidden = rows.length === 0;
      frame.querySelector('tbody').replaceWith(table({ title, header, rows }).querySelector('tbody'));
    },
  };
}

async function showLoads(element, signal) {
  const clients = liveTable('Clients', ['client', 'state', 'pid', 'last sample', 'published', 'consumed']);
  const activities = liveTable('Activities of the load engine', ['alias', 'driver', 'state', 'threads', 'published', 'failed']);
  const failure = section(h('div'), (message) => message && problem(message));
  const none = empty('No loads', h('p', { class: 'quiet' }, prose('This workspace defines no client. `soakctl init` writes a soak file to edit.')));
  const draw = (loads) => {
    clients.update(loads.clients.map(clientRow));
    activities.update(loads.activities.map(activityRow));
    failure.update(loads.unlisted ?? '');
    none.hidden = loads.clients.length + loads.activities.length > 0;
  };
  draw(await ask('loads', { signal }));
  element.replaceChildren(h('h1', {}, 'Loads'), failure.element, none, clients.element, activities.element);
  repeat(signal, () => document.hidden || ask('loads', { signal }).then(draw, (error) => failure.update(error instanceof Unreachable ? '' : error.message)));
}
