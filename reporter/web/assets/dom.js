// h makes an element. Children that are strings become text, never markup.
function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false && child !== ''));
  return element;
}

// table scrolls sideways by itself, by keyboard too, where the page is too narrow for it.
function table({ title, header, rows }) {
  return h('div', { class: 'scroll', tabindex: 0, role: 'region', 'aria-label': title },
    h('table', {},
      h('thead', {}, h('tr', {}, header.map((name) => h('th', { scope: 'col' }, name)))),
      h('tbody', {}, rows.map(([name, ...cells]) =>
        h('tr', {}, h('th', { scope: 'row' }, name), cells.map((cell) => h('td', {}, cell)))))));
}

// clock words seconds as 4:05, or as 1:04:05 from an hour on.
function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (n) => String(n).padStart(2, '0');
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return (hours ? `${hours}:${two(minutes)}` : minutes) + `:${two(whole % 60)}`;
}

// duration words seconds with their units, where a clock could be taken for hours and minutes.
function duration(seconds) {
  const parts = clock(seconds).split(':');
  if (parts.length === 3) return `${parts[0]}h${parts[1]}m`;
  return seconds < 60 ? `${Math.floor(seconds)}s` : `${parts[0]}m${parts[1]}s`;
}

const plainNumber = new Intl.NumberFormat('en', { maximumFractionDigits: 3, maximumSignificantDigits: 4 });
const shortNumber = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });

// number words a figure in a few characters.
function number(value) {
  return (Math.abs(value) < 1e4 ? plainNumber : shortNumber).format(value);
}

// section replaces an element's content, but only when the data behind it has
// changed, so that an update leaves the focus and a selection where they are.
function section(element, build) {
  let shown;
  const update = (data) => {
    const key = JSON.stringify(data);
    if (key === shown) return;
    shown = key;
    const children = [build(data)].flat().filter(Boolean);
    element.replaceChildren(...children);
    element.hidden = children.length === 0;
  };
  return { element, update };
}
