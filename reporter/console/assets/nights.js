function creepCard(board, { sentence, title, unit, dates, values }) {
  const chart = new Chart(board, 'the nights');
  chart.set({ title, unit, values, status: 'suspect', times: dates.map((date, i) => i), labels: dates.map((date) => date.slice(5)) });
  return h('article', { class: 'card finding creep', 'data-status': 'suspect' },
    h('div', { class: 'words' }, h('h3', {}, badge('suspect', 'creeping'), ' ', title), h('p', {}, sentence)), chart.element);
}

function legLine(date, { name, status: outcome, reasons = [], openable }, pick) {
  const id = `${date}/${name}`;
  return h('div', { class: 'leg' },
    openable && pick.box(id),
    openable ? h('a', { href: link('run', { id }) }, name) : h('span', {}, name),
    outcomeBadge(outcome, outcome.toLowerCase()),
    reasons.length > 0 && h('p', { class: 'small quiet' }, reasons[0], reasons.length > 1 && ` (and ${reasons.length - 1} more)`));
}

function nightLine({ date, status: outcome, commit, reason, legs }, pick) {
  return h('li', { class: 'line night' },
    outcomeBadge(outcome),
    h('span', {}, h('strong', {}, date), ' ', commit && h('code', { class: 'quiet' }, commit.slice(0, 10))),
    h('div', { class: 'what legs' }, legs.map((leg) => legLine(date, leg, pick)), reason && h('p', { class: 'small' }, prose(reason))));
}

async function showNights(element, signal) {
  const { dir, nights, creeps } = await ask('nights', { signal });
  if (nights.length === 0) {
    element.replaceChildren(h('h1', {}, 'Nights'), empty('No nights yet', h('p', { class: 'quiet' }, h('code', {}, 'soakctl nightly'), ` leaves each in ${dir}.`)));
    return;
  }
  const [board, pick] = [new Board(), picker()];
  signal.addEventListener('abort', () => board.destroy());
  element.replaceChildren(
    h('div', { class: 'heading sticky' }, h('h1', {}, 'Nights'), pick.element),
    h('section', { class: 'stack', 'aria-label': 'Figures that creep' }, creeps.map((creep) => creepCard(board, creep))),
    h('ul', { class: 'card lines' }, paged(nights, (night) => nightLine(night, pick))));
}
