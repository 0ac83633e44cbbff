// Plots as SVG. The colours are Okabe and Ito's and the scale is viridis, which colour-blind readers
// can tell apart. Marks differ in shape as well.

const COLOURS = {
  blue: '#0072b2', sky: '#56b4e9', orange: '#e69f00', red: '#d55e00', purple: '#cc79a7',
  black: '#1b1f24', grey: '#8a929b', pale: '#dfe3e7',
};
const VIRIDIS = [
  [68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140],
  [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37],
];

function viridis(fraction) {
  const position = Math.min(1, Math.max(0, fraction)) * (VIRIDIS.length - 1);
  const below = Math.min(Math.floor(position), VIRIDIS.length - 2);
  return VIRIDIS[below].map((part, i) => Math.round(part + (VIRIDIS[below + 1][i] - part) * (position - below)));
}

// An axis has `label`, `min`, `max`, `ticks` as [value, text], and `fraction` of a value.
function linearAxis(label, min, max, {step, whole, most = 8} = {}) {
  if (!(max > min)) max = min + 1;
  if (!step) {
    const rough = (max - min) / most, power = 10 ** Math.floor(Math.log10(rough));
    step = Math.max(whole ? 1 : 0, power * [1, 2, 5, 10].find(factor => factor * power >= rough));
  }
  const first = Math.ceil(min / step);
  const ticks = sequence(Math.floor(max / step + 1e-9) - first + 1).map(i => (first + i) * step);
  return {
    label, min, max,
    ticks: ticks.map(value => [value, rounded(value, 12)]),
    fraction: value => (value - min) / (max - min),
  };
}

// From 0 to a little above `max`, with the unit's prefix in the label.
function amountAxis(quantity, unit, max) {
  const [factor, prefix] = prefixFor(max);
  const scaled = unit ? prefix + unit : factor > 1 && powerText(Math.round(Math.log10(factor)));
  const axis = linearAxis(scaled ? `${quantity} [${scaled}]` : quantity, 0, 1.12 * max / factor,
    {most: 6, whole: !scaled});
  return {
    ...axis,
    max: axis.max * factor,
    ticks: axis.ticks.map(([value, text]) => [value * factor, text]),
    fraction: value => axis.fraction(value / factor),
  };
}

function powerText(exponent) {
  return '10' + [...String(exponent)].map(digit => '⁰¹²³⁴⁵⁶⁷⁸⁹'[digit]).join('');
}

// For counts, with `margin` as a factor at both ends. 0 lies at the lower end.
function logAxis(label, counts, margin = 2) {
  const positive = counts.filter(count => count > 0);
  const min = (positive.length ? lowest(positive) : 1) / margin, max = Math.max(margin * highest(positive), 5 * min);
  const decades = Math.log10(max / min), step = Math.ceil(decades / 7);
  const factors = decades < 1.5 ? [1, 2, 5] : decades < 2.5 ? [1, 3] : [1];
  const ticks = sequence(20).filter(exponent => exponent % step === 0).flatMap(exponent => factors.map(factor => {
    const value = factor * 10 ** exponent;
    return [value, exponent < 3 ? String(value) : `${factor > 1 ? `${factor}·` : ''}${powerText(exponent)}`];
  }));
  return {
    label, min, max,
    ticks: ticks.filter(([value]) => value >= min && value <= max),
    fraction: value => (value > 0 ? Math.log10(value / min) / decades : 0),
  };
}

const svgText = (x, y, text, anchor = 'middle', more = {}) => svg('text', {x, y, 'text-anchor': anchor, ...more}, text);
const uprightLabel = (x, y, text) => svgText(0, 0, text, 'middle', {class: 'label', transform: `translate(${x} ${y}) rotate(-90)`});

const SHAPES = {
  dot: r => `m${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`,
  square: r => `m${-r},${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
  triangle: r => `m${-r},${-0.8 * r}h${2 * r}l${-r},${1.8 * r}z`,
  diamond: r => `m${-r},0l${r},${r}l${r},${-r}l${-r},${-r}z`,
  cross: r => `m${-r},${-r}l${2 * r},${2 * r}m0,${-2 * r}l${-2 * r},${2 * r}`,
};

// One path for all the points, each [x, y] in pixels.
function marks(points, {shape, colour, size = 4, edge}) {
  const d = points.map(([x, y]) => `M${x.toFixed(1)},${y.toFixed(1)}${SHAPES[shape](size)}`).join('');
  return svg('path', shape === 'cross' ? {d, stroke: colour, 'stroke-width': 2.2} : {d, fill: colour, stroke: edge});
}

// Each entry is [style of a mark, meaning].
function legend(entries) {
  return html('div', {class: 'legend'}, entries.map(([style, meaning]) =>
    html('span', {}, svg('svg', {width: 14, height: 14}, marks([[7, 7]], {...style, size: 5})), meaning)));
}

// Paints rows of counts, the first at the bottom. Empty cells stay white.
function cellImage(rows, scale, box) {
  const stretch = Math.ceil(1024 / rows[0].length), rowHeight = Math.ceil(256 / rows.length);
  const canvas = html('canvas', {width: rows[0].length * stretch, height: rows.length * rowHeight});
  const context = canvas.getContext('2d'), line = context.createImageData(canvas.width, 1);
  const palette = sequence(256).map(level => [...viridis(level / 255), 255]);
  rows.forEach((counts, number) => {
    line.data.fill(255);
    counts.forEach((count, column) => {
      const colour = count > 0 && palette[Math.round(255 * scale.fraction(count))];
      for (let i = 0; colour && i < stretch; i++) line.data.set(colour, 4 * (column * stretch + i));
    });
    for (let i = 1; i <= rowHeight; i++) context.putImageData(line, 0, canvas.height - number * rowHeight - i);
  });
  return svg('image', {...box, href: canvas.toDataURL(), preserveAspectRatio: 'none'});
}

function colourBar(scale, x, y, height) {
  const steps = 48, yOf = value => y + height * (1 - scale.fraction(value));
  return [
    sequence(steps).map(i => svg('rect', {
      x, y: y + height * (1 - (i + 1) / steps), width: 12, height: height / steps + (i ? 0.6 : 0),
      fill: `rgb(${viridis((i + 0.5) / steps)})`,
    })),
    svg('rect', {x, y, width: 12, height, class: 'frame'}),
    scale.ticks.map(([value, text]) => svgText(x + 16, yOf(value) + 4, text, 'start')),
    uprightLabel(x + 66, y + height / 2, scale.label),
  ];
}

// Calls `describe` and `choose` with the pointer's place in the picture's own coordinates.
function picture(width, height, meaning, {describe, choose}, ...parts) {
  const placeOf = event => {
    const box = event.currentTarget.getBoundingClientRect();
    return [(event.clientX - box.left) * width / box.width, (event.clientY - box.top) * height / box.height];
  };
  return svg('svg', {
    width, height, viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': meaning,
    class: choose && 'clickable',
    mousemove: describe && (event => showTip(event, describe(...placeOf(event)))),
    mouseleave: event => showTip(event, ''),
    click: choose && (event => {
      showTip(event, '');
      choose(...placeOf(event));
    }),
  }, parts);
}

// `draw` gets the functions that turn values into pixels, and the frame. `describe` and `choose`
// get the pointer's x as a value, and its height as a fraction of the frame.
function plot({width = 606, height = 260, left = 68, right = 16, top = 10, x, y, colours, draw, describe, choose}) {
  const box = {x: left, y: top, width: width - left - right, height: height - top - 42};
  const bottom = top + box.height;
  const toX = value => left + box.width * x.fraction(value);
  const toY = value => bottom - box.height * y.fraction(value);
  const inside = action => action && ((atX, atY) => {
    const across = (atX - left) / box.width, up = (bottom - atY) / box.height;
    return across >= 0 && across < 1 && up >= 0 && up < 1 ? action(x.min + across * (x.max - x.min), up) : '';
  });
  return picture(width, height, [y.label, x.label].filter(Boolean).join(' against '), {describe: inside(describe), choose: inside(choose)},
    y.ticks.map(([value]) => svg('path', {d: `M${left},${toY(value)}h${box.width}`, class: 'grid'})),
    draw(toX, toY, box),
    svg('rect', {...box, class: 'frame'}),
    x.ticks.map(([value, text]) => [svg('path', {d: `M${toX(value)},${bottom}v4`, class: 'frame'}), svgText(toX(value), bottom + 17, text)]),
    y.ticks.map(([value, text]) => [svg('path', {d: `M${left},${toY(value)}h-4`, class: 'frame'}), svgText(left - 7, toY(value) + 4, text, 'end')]),
    svgText(left + box.width / 2, height - 7, x.label, 'middle', {class: 'label'}),
    uprightLabel(14, top + box.height / 2, y.label),
    colours && colourBar(colours, left + box.width + 10, top, box.height));
}

// A histogram whose bins are `width` wide and start at `first`.
function steps(values, first, width, toX, toY) {
  const outline = values.map((value, i) => `V${toY(value).toFixed(1)}H${toX(first + (i + 1) * width).toFixed(2)}`);
  return svg('path', {
    d: `M${toX(first)},${toY(0)}${outline.join('')}V${toY(0)}`,
    fill: COLOURS.sky, 'fill-opacity': 0.3, stroke: COLOURS.blue, 'stroke-linejoin': 'round',
  });
}

// Sums each `factor` neighbours.
function rebinned(counts, factor) {
  return sequence(Math.ceil(counts.length / factor)).map(i => sum(counts.slice(i * factor, (i + 1) * factor)));
}

const figure = (content, ...caption) => html('figure', {}, content, html('figcaption', {}, caption));
