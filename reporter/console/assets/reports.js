// picker lets two runs be ticked, and sets the older one first.
function picker() {
  const ticked = new Map();
  const go = h('a', { class: 'button primary', hidden: true }, 'Compare the two');
  const hint = h('span', { class: 'quiet' }, 'Tick two to compare them.');
  return {
    element: h('div', { class: 'actions' }, hint, go),
    box: (id) => h('input', {
      type: 'checkbox',
      'aria-label': `Compare ${named(id)}`,
      change: ({ target }) => {
        if (target.checked) ticked.set(id, target);
        else ticked.delete(id);
        if (ticked.size > 2) {
          const [oldest, box] = ticked.entries().next().value;
          box.checked = false;
          ticked.delete(oldest);
        }
        const [a, b] = [...ticked.keys()].sort();
        [go.hidden, hint.hidden] = [!b, Boolean(b)];
        go.href = link('compare', { a, b });
      },
    }),
  };
}

function runLine({ id, outcome, headline, trouble, unreadable }, pick) {
  return h('li', { class: 'line' },
    pick.box(id),
    outcomeBadge(outcome, outcome || (unreadable ? 'DAMAGED' : 'STOPPED')),
    h('a', { href: link('run', { id }) }, named(id)),
    h('div', { class: 'what' }, headline, trouble.length > 0 && h('div', { class: 'quiet' }, trouble.join(' · '))));
}

async function showReports(element, signal) {
  const [pick, list, failure] = [picker(), h('ul', { class: 'card lines' }), h('div')];
  let after = '';
  const fetchPage = async () => {
    const { runs, more } = await ask('runs', { query: { after }, signal });
    after = runs.at(-1)?.id;
    list.append(...runs.map((run) => runLine(run, pick)));
    older.hidden = more === 0;
  };
  const older = h('button', { class: 'more', click: () => working(older, 'Loading…', failure, fetchPage) }, 'Show older runs');
  await fetchPage();
  if (!after) {
    element.replaceChildren(h('h1', {}, 'Reports'), empty('No reports yet', h('p', { class: 'quiet' }, 'Each soak that runs to its end leaves one.'), startLink('Start a soak')));
    return;
  }
  element.replaceChildren(h('div', { class: 'heading sticky' }, h('h1', {}, 'Reports'), pick.element), list, older, failure);
}
