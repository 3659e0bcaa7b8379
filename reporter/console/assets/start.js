const FAULT_HINTS = {
  reset: 'connections are reset',
  close: 'connections are closed cleanly',
  outage: 'the server refuses for a moment',
  handshake: 'new ones drop in mid-handshake',
  stall: 'new ones get no answer',
  blackhole: 'connections go silent; slow',
  socket: 'sockets are cut, with no proxy',
  management: 'RabbitMQ closes the connections',
  command: "the file's own fault command",
};

function group(legend, className, ...children) {
  return h('fieldset', { class: 'card' }, h('legend', {}, legend), h('div', { class: className }, ...children));
}

function orderIn(form, usual) {
  const data = new FormData(form);
  const order = { ...numbersIn(form), clients: data.getAll('clients'), faults: data.getAll('faults') };
  if (order.clients.length === 0) throw new Error('Choose at least one client.');
  if (usual.faults.length > 0 && order.faults.length === 0) throw new Error('Choose at least one fault.');
  // Left as they were, the faults keep the order and the repeats that the file gives them.
  if (String(order.faults.toSorted()) === String([...new Set(usual.faults)].sort())) delete order.faults;
  return form.elements.fast ? { ...order, fast: data.has('fast') } : order;
}

async function showStart(element, signal) {
  const { usual, clients, faults, broker } = await ask('offer', { signal });
  const failure = h('div');
  const button = h('button', { class: 'primary' }, 'Start the soak');
  const busy = section(h('div'), (reason) => reason && h('p', { class: 'card problem', 'data-status': 'suspect' },
    prose(`${reason} in this workspace, so no soak can start. `), h('a', { href: link(reason.includes('scenario') ? 'loads' : 'live') }, 'Watch it')));
  const submit = onSubmit((form) => working(button, 'Checking and starting…', failure, async () => {
    await ask('start', { body: orderIn(form, usual) });
    if (!signal.aborted) location.hash = link('live');
  }));
  // The bar tells of a console that does not answer.
  repeat(signal, () => document.hidden || ask('busy', { signal }).then(busy.update, () => {}));
  element.replaceChildren(
    h('div', {}, h('h1', {}, 'Start a soak'), h('p', { class: 'quiet' }, 'All else is as the workspace has it.', broker && ` The broker is ${broker}.`)),
    busy.element,
    h('form', { class: 'stack', submit },
      group('Schedule', 'fields',
        numberField('cycles', 'Cycles', usual.cycles, { min: 1, step: 1 }),
        numberField('cycleSeconds', 'Seconds between closes', usual.cycleSeconds),
        numberField('durationSeconds', 'Duration (seconds)', usual.durationSeconds),
        numberField('warmupSeconds', 'Warm-up (seconds)', usual.warmupSeconds),
        usual.fast != null && tickBox('fast', 'on', 'Fast', usual.fast, 'cut as soon as all have recovered')),
      group('Clients', 'ticks', clients.map((name) => tickBox('clients', name, name, usual.clients.includes(name)))),
      faults.length > 0 && group('Faults, used in turn', 'ticks', faults.map((kind) => tickBox('faults', kind, kind, usual.faults.includes(kind), FAULT_HINTS[kind]))),
      failure,
      h('p', {}, button)));
}
