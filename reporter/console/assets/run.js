function limitsIn(form) {
  return { ...numbersIn(form), gate: form.elements.gate.value, strict: form.elements.strict.checked };
}

function limitFields(limits) {
  const gates = limits.gate === 'drift' ? ['drift'] : ['endurance', 'allowances'];
  return h('div', { class: 'fields' },
    h('label', { class: 'field' }, h('span', {}, 'Gate'),
      h('select', { name: 'gate' }, gates.map((gate) => h('option', { selected: gate === limits.gate }, gate))),
      limits.gate !== 'drift' && h('small', {}, 'endurance also fails a trend')),
    numberField('descriptors', 'Descriptors', limits.descriptors, { step: 1, hint: 'over the baseline' }),
    numberField('threads', 'Threads', limits.threads, { step: 1, hint: 'over the baseline' }),
    numberField('processes', 'Processes', limits.processes, { step: 1, hint: 'over the baseline' }),
    numberField('memoryFactor', 'Memory', limits.memoryFactor, { min: 1, hint: 'times the baseline' }),
    numberField('latencyFactor', 'p99 latency', limits.latencyFactor, { hint: 'times the baseline; 0 for any' }),
    numberField('errorRate', 'Errors', limits.errorRate, { hint: 'share of calls; 1 for any' }),
    numberField('stallSeconds', 'Stall', limits.stallSeconds, { hint: 'seconds without progress' }),
    tickBox('strict', 'on', 'Strict', limits.strict, 'suspect findings fail too'));
}

// limitsPanel judges a run again, and hands each new view to show.
function limitsPanel(id, recorded, show, signal) {
  const [panel, failure] = [h('div', { hidden: true }), h('div')];
  const note = h('span', { class: 'quiet', role: 'status' });
  const button = h('button', { class: 'primary' }, 'Judge again');
  const submit = onSubmit((form) => working(button, 'Judging…', failure, async () => {
    const view = await ask('judge', { query: { id }, body: limitsIn(form), signal });
    show({ ...view, title: `${view.title}, judged again` });
    note.textContent = `${recorded.outcome} as recorded, ${view.outcome} under these limits. No file was changed.`;
  }));
  const reset = () => {
    show(recorded);
    note.textContent = '';
    failure.replaceChildren();
  };
  const toggle = h('button', {
    'aria-expanded': 'false',
    click: () => working(toggle, 'Reading the log…', failure, async () => {
      if (!panel.firstChild) {
        const limits = await ask('limits', { query: { id }, signal });
        panel.append(h('form', { class: 'card stack', 'aria-label': 'Limits', submit, reset }, limitFields(limits),
          h('div', { class: 'actions' }, button, h('button', { type: 'reset' }, 'Back to the recorded limits'), note)));
      }
      panel.hidden = !panel.hidden;
      toggle.ariaExpanded = String(!panel.hidden);
    }),
  }, 'Change a limit');
  return [h('div', { class: 'tools' }, toggle), panel, failure];
}

async function showRun(element, signal, query) {
  const id = query.get('id') ?? '';
  const { view, judgeable } = await ask('run', { query: { id }, signal });
  const body = h('div');
  const page = mount(body);
  signal.addEventListener('abort', () => page.destroy());
  const tools = judgeable ? limitsPanel(id, view, (next) => page.update(next), signal)
    : [h('p', { class: 'tools quiet' }, 'Its log is gone, so it cannot be judged again.')];
  element.replaceChildren(...tools, body);
  page.update(view);
  document.title = `${view.outcome} · ${view.title}`;
}
