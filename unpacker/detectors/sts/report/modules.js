// The overview of all modules, and the plots of each.

const CHANNELS = 2048, ASIC_CHANNELS = 128, ASICS = 16, ADC_VALUES = 32;
const MOST_MODULES_SHOWN = 24; // with more, the overview is compact and each module starts closed
const DEAD_MARK = {shape: 'cross', colour: COLOURS.red};
const NOISY_MARK = {shape: 'triangle', colour: COLOURS.orange, edge: COLOURS.black};
const STATE_TEXTS = {
  alive: '', dead: 'dead', too_few_digis: 'too few digis to judge', masked: 'masked',
  pulser: 'pulser, not judged', unconnected: 'not connected',
};

// The p side's channels run against its ASICs. This is its own inverse.
const asicOfBlock = block => (block < ASICS / 2 ? block : 3 * ASICS / 2 - 1 - block);
const digiText = (count, isEstimate) => `${isEstimate ? 'about ' : ''}${counted(count, 'digi')}`;
const moduleAnchor = (address, asic) => `#${address}${asic === undefined ? '' : `/${asic}`}`;

function visit(anchor) {
  if (location.hash === anchor) followAddress();
  else location.hash = anchor;
}

function placeOf(address) {
  const field = (shift, bits) => (Number(address) >> shift) & (2 ** bits - 1);
  return {unit: field(4, 6), ladder: field(10, 5), half: field(15, 1), module: field(16, 5)};
}

const placeText = address => Object.entries(placeOf(address)).map(entry => entry.join(' ')).join(', ');

const isPulser = module => module.asics.some(asic => asic.state === 'pulser');

function comparePlaces(one, other) {
  const [a, b] = [placeOf(one.address), placeOf(other.address)];
  return isPulser(one) - isPulser(other) || a.unit - b.unit || a.ladder - b.ladder || a.half - b.half || a.module - b.module;
}

// In the order of their places, and each with its own faults.
function modulesOf(quality) {
  const dead = groupBy(quality.dead_asics, fault => fault.address);
  const noisy = groupBy(quality.noisy_channels, fault => fault.address);
  return quality.modules.map(module =>
    ({...module, isSampled: quality.channels_are_sampled,
      dead: dead.get(module.address) || [], noisy: noisy.get(module.address) || []})).sort(comparePlaces);
}

function asicText(module, number) {
  const asic = module.asics[number], noisy = module.noisy.filter(fault => fault.asic === number).length;
  return [`${module.address}, ASIC ${number}`, digiText(asic.digis, module.isSampled), STATE_TEXTS[asic.state],
    noisy && counted(noisy, 'noisy channel')].filter(Boolean).join('\n');
}

// A row for each module and a cell for each ASIC, in the order of the channels.
function asicGrid(modules, scale, {left, top, width, height, mark, halo}) {
  const centre = (line, asic) => [left + (asicOfBlock(asic) + 0.5) * width, top + (line + 0.5) * height];
  const cell = (asic, number, line) => svg('rect', {
    x: left + asicOfBlock(number) * width, y: top + line * height, width: width - 1, height: height - 1,
    fill: asic.digis > 0 && asic.state !== 'dead' ? `rgb(${viridis(scale.fraction(asic.digis))})` :
      asic.state === 'alive' || asic.state === 'dead' || asic.state === 'too_few_digis' ? '#fff' : COLOURS.pale,
  });
  const placesOf = kind => modules.flatMap((module, line) =>
    [...new Set(module[kind].map(fault => fault.asic))].map(asic => centre(line, asic)));
  const at = action => (x, y) => {
    const module = modules[Math.floor((y - top) / height)], block = Math.floor((x - left) / width);
    return module && block < ASICS ? action(module, block < 0 ? undefined : asicOfBlock(block)) : '';
  };
  return {
    parts: [
      modules.map((module, line) => module.asics.map((asic, number) => cell(asic, number, line))),
      halo && marks([...placesOf('dead'), ...placesOf('noisy')], {shape: 'dot', colour: '#fff', edge: COLOURS.black, size: halo}),
      marks(placesOf('dead'), {...DEAD_MARK, size: mark}),
      marks(placesOf('noisy'), {...NOISY_MARK, size: mark + 1}),
    ],
    describe: at((module, asic) => (asic === undefined ? placeText(module.address) : asicText(module, asic))),
    choose: at(module => visit(moduleAnchor(module.address))),
  };
}

function smallOverview(modules, scale) {
  const cells = {left: 102, top: 4, width: 26, height: Math.max(21, 130 / modules.length), mark: 5};
  const grid = asicGrid(modules, scale, cells);
  const right = cells.left + ASICS * cells.width, bottom = cells.top + modules.length * cells.height;
  return picture(606, bottom + 38, 'Digis per ASIC of each module', grid, grid.parts,
    modules.map((module, line) =>
      svgText(cells.left - 6, cells.top + (line + 0.5) * cells.height + 4, module.address, 'end', {class: 'code'})),
    modules.map((module, line) => isPulser(module) && module.asics[ASICS - 1].state === 'unconnected' &&
      svgText(right - 4 * cells.width, cells.top + (line + 0.5) * cells.height + 3, 'pulser', 'middle', {class: 'minor'})),
    sequence(ASICS).map(block => svgText(cells.left + (block + 0.5) * cells.width, bottom + 14, asicOfBlock(block))),
    ['ASIC of the n side', 'ASIC of the p side'].map((text, side) =>
      svgText(cells.left + (4 + 8 * side) * cells.width, bottom + 32, text, 'middle', {class: 'label'})),
    uprightLabel(11, bottom / 2, 'Module'),
    colourBar(scale, right + 10, cells.top + 2, bottom - cells.top - 3));
}

// A block for each unit.
function largeOverview(modules, scale) {
  const MOST_ROWS = 140;
  const units = [...groupBy(modules, module => placeOf(module.address).unit)];
  const groups = units.flatMap(([unit, own]) =>
    sequence(Math.ceil(own.length / MOST_ROWS)).map(i => [unit, own.slice(i * MOST_ROWS, (i + 1) * MOST_ROWS)]));
  const cells = {left: 11, top: 28, width: 7, height: modules.length > 40 * groups.length ? 5 : 10, mark: 4, halo: 9};
  const blocks = groups.map(([unit, own]) => {
    const grid = asicGrid(own, scale, cells), bottom = cells.top + own.length * cells.height;
    return picture(134, bottom + 24, `Digis per ASIC in unit ${unit}`, grid, grid.parts,
      svgText(67, 14, `Unit ${unit}`, 'middle', {class: 'label'}),
      svgText(67, bottom + 18, 'ASIC 0–7, 15–8', 'middle', {class: 'minor'}));
  });
  return html('div', {class: 'blocks'}, blocks, picture(78, 250, scale.label, {}, colourBar(scale, 4, 20, 220)));
}

function overview(modules) {
  const scale = logAxis('Digis per ASIC', modules.flatMap(module => module.asics.map(asic => asic.digis)), 1);
  return figure((modules.length > MOST_MODULES_SHOWN ? largeOverview : smallOverview)(modules, scale),
    legend([[DEAD_MARK, 'dead'], [NOISY_MARK, 'has a noisy channel'],
      [{shape: 'square', colour: COLOURS.pale}, 'not in use']]),
    'Each row is a module, in the order of unit and ladder. Click it for its plots.');
}

function channelPlot(module, view) {
  const counts = module.channels.slice(view.first, view.end), masked = new Set(module.masked_channels);
  const blocks = sequence(counts.length / ASIC_CHANNELS).map(i => view.first / ASIC_CHANNELS + i);
  const isShown = channel => channel >= view.first && channel < view.end;
  const drawAsic = (block, toX, box) => {
    const {state} = module.asics[asicOfBlock(block)], x = toX(block * ASIC_CHANNELS);
    const width = box.width / blocks.length, isDead = state === 'dead';
    const word = {dead: 'dead', masked: 'masked', unconnected: 'unused'}[state];
    return [
      word && svg('rect', {...box, x, width, fill: isDead ? '#fcebdf' : '#f2f4f6'}),
      word && svgText(x + width / 2, box.y + box.height / 2, word, 'middle', isDead ? {fill: '#a94700'} : {class: 'minor'}),
      svg('path', {d: `M${x},${box.y}v${box.height}`, class: 'boundary'}),
      svgText(x + width / 2, box.y - 5, asicOfBlock(block), 'middle', {class: 'minor'}),
    ];
  };
  return plot({
    ...view.layout, height: 200, top: 20,
    y: logAxis('Digis per channel', counts, 3),
    draw: (toX, toY, box) => [
      svgText(box.x - 7, box.y - 5, 'ASIC', 'end', {class: 'minor'}),
      blocks.map(block => drawAsic(block, toX, box)),
      steps(counts, view.first, 1, toX, toY),
      marks([...masked].filter(isShown).map(channel => [toX(channel + 0.5), toY(0) - 3]), {shape: 'square', colour: COLOURS.black, size: 1.5}),
      marks(module.noisy.filter(fault => isShown(fault.channel)).map(fault => [toX(fault.channel + 0.5), toY(fault.digis) - 6]), NOISY_MARK),
    ],
    describe: at => `channel ${Math.floor(at)}: ${masked.has(Math.floor(at)) ? 'masked' : digiText(module.channels[Math.floor(at)], module.isSampled)}`,
  });
}

function mapPlot(module, view, quality) {
  const width = quality.map_channels, rows = module.map.map(counts => counts.slice(view.first / width, view.end / width));
  const colours = logAxis(width > 1 ? `Digis per ${width} channels` : 'Digis', rows.flat(), 1);
  return plot({
    ...view.layout, height: 190, colours,
    y: linearAxis('ADC [units]', -0.5, ADC_VALUES - 0.5, {step: 10}),
    draw: (toX, toY, box) => cellImage(rows, colours, box),
    describe: (at, up) => {
      const column = Math.floor(at / width), adc = Math.floor(up * ADC_VALUES);
      const channels = width > 1 ? `channels ${column * width}–${(column + 1) * width - 1}` : `channel ${column}`;
      return `${channels}, ADC ${adc}: ${digiText(module.map[adc][column], quality.maps_are_sampled)}`;
    },
  });
}

function spectrumPlot(module, view, quality) {
  const width = quality.map_channels;
  const counts = module.map.map(cells => sum(cells.slice(view.first / width, view.end / width)));
  return plot({
    width: 340, height: 300, top: 20,
    x: linearAxis('ADC [units]', -0.5, ADC_VALUES - 0.5, {step: 5}),
    y: logAxis('Digis per ADC unit', counts),
    draw: (toX, toY) => steps(counts, -0.5, 1, toX, toY),
    describe: at => `ADC ${Math.round(at)}: ${digiText(counts[Math.round(at)], quality.maps_are_sampled)}`,
  });
}

// Of one ASIC, or without `asic` of the whole module.
function modulePlots(module, asic, quality, redraw) {
  const isWhole = asic === undefined, first = isWhole ? 0 : asicOfBlock(asic) * ASIC_CHANNELS;
  const end = first + (isWhole ? CHANNELS : ASIC_CHANNELS);
  const view = {first, end, layout: {
    width: 872, right: 84,
    x: linearAxis(isWhole ? 'Channel (n side 0–1023, p side 1024–2047)' : `Channel (ASIC ${asic})`, first, end, {step: isWhole ? 256 : 16}),
    choose: at => redraw(isWhole ? asicOfBlock(Math.floor(at / ASIC_CHANNELS)) : undefined),
  }};
  return row(
    html('div', {class: 'wide'}, channelPlot(module, view), mapPlot(module, view, quality)),
    html('div', {class: 'narrow'}, figure(spectrumPlot(module, view, quality),
      isWhole ? 'Click an ASIC on the left to see it alone.' : `ASIC ${asic} alone. Click on the left for the whole module.`,
      module.masked_channels.length > 0 && ` Black ticks are masked channels (${countText(module.masked_channels.length)}).`)));
}

// It is drawn when it is first opened, so that a page with hundreds stays quick.
function moduleEntry(module, quality, startsOpen) {
  const plots = html('div', {});
  const redraw = asic => plots.replaceChildren(modulePlots(module, asic, quality, redraw));
  const show = asic => {
    redraw(asic);
    entry.hidden = false;
    entry.open = true;
  };
  const entry = html('details', {
    id: module.address, class: 'module',
    toggle: () => entry.open && !plots.firstChild && redraw(),
    visit: ({detail}) => show(Number(detail) in module.asics && detail ? Number(detail) : undefined),
  }, html('summary', {},
    html('b', {class: 'code'}, module.address), ' ',
    html('span', {class: 'quiet'}, isPulser(module) ? 'pulser' : placeText(module.address)), ' ',
    html('span', {}, digiText(module.digis, module.isSampled)), ' ',
    module.dead.length > 0 && html('span', {class: 'fault'}, counted(module.dead.length, 'dead ASIC')), ' ',
    module.noisy.length > 0 && html('span', {class: 'fault'}, counted(module.noisy.length, 'noisy channel'))),
  plots);
  if (startsOpen && module.digis > 0) show();
  return entry;
}

function moduleList(modules, quality) {
  const isShort = modules.length <= MOST_MODULES_SHOWN;
  const entries = modules.map(module => moduleEntry(module, quality, isShort));
  const filter = event => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const entry of entries) entry.hidden = !entry.firstChild.textContent.toLowerCase().includes(wanted);
  };
  return [
    quality.maps_are_sampled && remark(quality.channels_are_sampled ? 'These plots are' : 'The plots with ADC are',
      ' scaled up from a sample of the digis. A report on the digi files counts them all.'),
    !isShort && html('p', {}, html('label', {}, 'Only modules with ',
      html('input', {type: 'search', size: 36, placeholder: 'an address, “unit 3,”, “dead” or “noisy”', input: filter}))),
    entries,
  ];
}
