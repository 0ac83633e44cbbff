// The parts of a page. Strings become text nodes here and nowhere markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

// An attribute whose value is a function is a listener. Children may be lists, and may be missing.
function html(name, attributes, ...children) {
  return fill(document.createElement(name), attributes, children);
}

function svg(name, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);
}

const sum = values => values.reduce((total, value) => total + value, 0);
const highest = values => values.reduce((most, value) => Math.max(most, value), -Infinity);
const lowest = values => values.reduce((least, value) => Math.min(least, value), Infinity);
const sequence = length => Array.from({length}, (_, i) => i);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const WHOLE_NUMBERS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const countText = count => WHOLE_NUMBERS.format(count);
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const timeText = seconds => new Date(1000 * seconds).toISOString().slice(0, 19).replace('T', ' ') + ' UTC';
const baseName = path => path.slice(path.lastIndexOf('/') + 1);

// Gives the factor and the SI prefix that suit a value.
function prefixFor(value) {
  const steps = Math.min(5, Math.max(0, Math.floor(Math.log10(value || 1) / 3)));
  return [1000 ** steps, ['', 'k', 'M', 'G', 'T', 'P'][steps]];
}

function withUnit(value, unit = '') {
  const [factor, prefix] = prefixFor(Number(value.toPrecision(3)));
  return `${rounded(value / factor)} ${prefix}${unit}`.trim();
}

function timeUnitFor(seconds) {
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']];
  return units.find(([length]) => seconds >= 3 * length) || [1e-3, 'ms'];
}

function durationText(seconds) {
  const [length, unit] = timeUnitFor(seconds);
  return `${rounded(seconds / length)} ${unit}`;
}

const tile = (value, meaning, isFault) =>
  html('div', {class: isFault ? 'tile fault' : 'tile'}, html('b', {}, value), ' ', meaning);
const countTile = (count, noun, isFault) => tile(countText(count), count === 1 ? noun : `${noun}s`, isFault);
const note = text => html('p', {class: 'note'}, text);
const remark = (...parts) => html('p', {class: 'quiet'}, parts);
const row = (...parts) => html('div', {class: 'row'}, parts);

// A column is [heading, cell of an item, class]. Long tables show their first rows and a button.
function table(columns, items, shown = 12) {
  const line = item => html('tr', {}, columns.map(([, cell, kind]) => html('td', {class: kind}, cell(item))));
  const body = html('tbody', {}, items.slice(0, shown).map(line));
  const showAll = event => {
    fill(body, {}, items.slice(shown).map(line));
    event.target.remove();
  };
  const headings = columns.map(([heading, , kind]) => html('th', {class: kind}, heading));
  return html('div', {class: 'scrolls'},
    html('table', {}, html('thead', {}, html('tr', {}, headings)), body),
    items.length > shown && html('button', {click: showAll}, `Show all ${countText(items.length)}`));
}

function section(id, title, ...parts) {
  return html('section', {id}, html('h2', {}, title), parts);
}

function showTip(event, text) {
  const tip = document.getElementById('tip');
  tip.hidden = !text;
  tip.textContent = text || '';
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

function showPage(title, subtitle, top, sections) {
  document.title = title;
  const present = sections.filter(Boolean);
  fill(document.body, {}, [
    html('h1', {}, title),
    remark(subtitle),
    html('nav', {}, present.map(part => html('a', {href: `#${part.id}`}, part.firstChild.textContent))),
    top,
    present,
    html('div', {id: 'tip', hidden: ''}),
  ]);
  followAddress();
  addEventListener('hashchange', followAddress);
  document.body.dataset.drawn = 'yes';
}

// The page's address may name a section, or a part that draws itself when it is visited.
function followAddress() {
  const [id, detail] = location.hash.slice(1).split('/');
  const target = document.getElementById(id);
  target?.dispatchEvent(new CustomEvent('visit', {detail}));
  target?.scrollIntoView();
}
