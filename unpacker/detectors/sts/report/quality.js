// The sections of a quality report, from the numbers of `cbmunpack report --json`.

const MOST_BINS = 200;

function faultTables(quality) {
  const module = ['Module', fault => html('a', {class: 'code', href: moduleAnchor(fault.address, fault.channel === undefined ? undefined : fault.asic)}, fault.address)];
  const asic = ['ASIC', fault => fault.asic, 'number'];
  const counts = [['Digis', fault => countText(fault.digis), 'number'], ['Typical', fault => countText(fault.typical), 'number']];
  const wiring = [['Link', fault => fault.link, 'code'], ['E-link', fault => fault.elink, 'number'], ['FEB', fault => fault.feb, 'number']];
  const excess = fault => fault.digis / Math.max(1, fault.typical);
  const list = (id, title, columns, faults) => html('div', {id},
    html('h3', {}, title), faults.length ? table(columns, faults, 8) : remark('None found.'));
  return [
    list('dead-asics', 'Dead ASICs',
      [module, asic, ['Channels', fault => `${fault.first_channel}–${fault.last_channel}`, 'number'], ...counts, ...wiring],
      quality.dead_asics),
    list('noisy-channels', 'Noisy channels',
      [module, asic, ['Channel', fault => fault.channel, 'number'], ...counts, ...wiring],
      [...quality.noisy_channels].sort((a, b) => excess(b) - excess(a))),
  ];
}

function overviewSection(quality, modules) {
  const tables = faultTables(quality), plotted = modules.length > 0 && overview(modules);
  return section('overview', 'Detector overview',
    modules.length > MOST_MODULES_SHOWN ? [plotted, row(tables)] : row(plotted, html('div', {}, tables)),
    quality.channels_are_sampled && remark('The digis per ASIC and channel are scaled up from a sample.'));
}

function ratePlot({points, start_seconds: start}) {
  const hasTimes = start !== null, last = points[points.length - 1];
  const [length, unit] = hasTimes ? timeUnitFor(last.seconds) : [1];
  const placeOf = point => (hasTimes ? point.seconds / length : point.index);
  const from = placeOf(points[0]), to = placeOf(last), margin = (to - from) / 40 || 1;
  const nearest = at => points.reduce((best, point) => (Math.abs(placeOf(point) - at) < Math.abs(placeOf(best) - at) ? point : best));
  const group = points[0].timeslices;
  return figure(plot({
    x: hasTimes ? linearAxis(`Time since ${timeText(start)} [${unit}]`, from - margin, to + margin) :
      linearAxis('Timeslice index', from - margin, to + margin, {whole: true, most: 5}),
    y: amountAxis('Digi rate', 'Hz', highest(points.map(point => point.highest))),
    draw: (toX, toY) => [
      svg('path', {stroke: COLOURS.sky, d: points.map(point => `M${toX(placeOf(point))},${toY(point.lowest)}V${toY(point.highest)}`).join('')}),
      marks(points.map(point => [toX(placeOf(point)), toY(point.hertz)]), {shape: 'dot', colour: COLOURS.blue, size: points.length > 100 ? 1.5 : 3}),
    ],
    describe: at => {
      const point = nearest(at);
      return `${group > 1 ? 'from ' : ''}timeslice ${point.index}\n${counted(point.digis, 'digi')}, ${withUnit(point.hertz, 'Hz')}`;
    },
  }), group > 1 ? `Each point is the mean of ${countText(group)} timeslices, and its bar their range.` : 'Each point is a timeslice.');
}

function profilePlot({profile, profile_bin_ns: binNs, timeslice_ns: lengthNs}, timeslices, plotWidth) {
  const first = profile.findIndex(count => count > 0);
  const end = Math.min(profile.length, first + Math.ceil(1.1 * lengthNs / binNs) + 1);
  const factor = Math.ceil(end / MOST_BINS), width = factor * binNs / 1e6, later = sum(profile.slice(end));
  const rates = rebinned(profile.slice(0, end), factor).map(count => 1e3 * count / width / timeslices);
  return figure(plot({
    width: plotWidth,
    x: linearAxis('Time within the timeslice [ms]', 0, rates.length * width),
    y: amountAxis('Digi rate', 'Hz', highest(rates)),
    draw: (toX, toY) => steps(rates, 0, width, toX, toY),
    describe: at => `${rounded(at)} ms: ${withUnit(rates[Math.floor(at / width)], 'Hz')}`,
  }), timeslices > 1 ? `The mean of ${countText(timeslices)} timeslices.` : 'The only timeslice.',
  later > 0 && ` Not shown: ${counted(later, 'digi')} at later times.`);
}

function rateSection({rate, timeslices, digis}) {
  return digis > 0 && section('rate', 'Rate', timeslices > 1 ? row(ratePlot(rate), profilePlot(rate, timeslices)) : profilePlot(rate, 1, 1240));
}

function eventSection({event_sizes: sizes, trigger}) {
  const events = sum(sizes);
  if (events === 0) return trigger && section('events', 'Events', remark(`There are no events of the trigger ${trigger} in these inputs.`));
  const width = Math.ceil(sizes.length / MOST_BINS), counts = rebinned(sizes, width);
  let below = 0;
  const median = sizes.findIndex(count => (below += count) >= events / 2);
  return section('events', 'Events', figure(plot({
    width: 1240, height: 230,
    x: linearAxis('Event size [digis]', -0.5, 1.05 * counts.length * width, {whole: true}),
    y: logAxis(width > 1 ? `Events per ${width} digis` : 'Events', counts),
    draw: (toX, toY) => steps(counts, -0.5, width, toX, toY),
    describe: at => {
      const bin = Math.floor((at + 0.5) / width);
      return `size ${bin * width}${width > 1 ? `–${(bin + 1) * width - 1}` : ''}: ${counted(counts[bin] || 0, 'event')}`;
    },
  }), `${counted(events, 'event')} with a median of ${counted(median, 'digi')}. Trigger W,N,D,lo,hi: ${trigger}.`,
  sizes.length === 2 ** 16 && ' The last bin holds all larger events too.'));
}

function dropSection({drops, links, counters}) {
  if (links.length === 0) return section('drops', 'Dropped words', remark('These files do not record what was dropped. HDF5 digi files and histogram files do.'));
  const happened = drops.filter(drop => drop.count > 0), byLink = happened.filter(drop => drop.cause in links[0]);
  const lossesOf = link => sum(byLink.filter(drop => drop.is_loss).map(drop => link[drop.cause]));
  const amount = (drop, count) => html('span', {class: drop.is_loss && count > 0 ? 'fault' : undefined}, countText(count));
  const share = drop => (/^(bad_|skipped_)/.test(drop.cause) ? '' : `${rounded(400 * drop.count / counters.bytes, 2)} %`);
  return section('drops', 'Dropped words',
    remark(happened.some(drop => drop.is_loss) ? 'Losses are in bold. The rest is dropped by design or by the settings.' :
      'Nothing was lost. What is listed is dropped by design or by the settings.'),
    row(html('div', {}, html('h3', {}, 'By cause'), table([
      ['Cause', drop => drop.cause, 'code'], ['Counts', drop => drop.meaning],
      ['Number', drop => amount(drop, drop.count), 'number'], ['Of all words', share, 'number'],
    ], happened)), html('div', {class: byLink.length > 2 ? 'whole' : undefined}, html('h3', {}, 'By link'), table([
      ['Link', link => link.link, 'code'], ['Microslices', link => countText(link.microslices), 'number'],
      ['Data', link => withUnit(link.bytes, 'B'), 'number'], ['Digis', link => countText(link.digis), 'number'],
      ...byLink.map(drop => [drop.cause, link => amount(drop, link[drop.cause]), 'number']),
    ], [...links].sort((a, b) => lossesOf(b) - lossesOf(a))))));
}

const faultTiles = ({dead_asics: dead, noisy_channels: noisy}) =>
  [countTile(dead.length, 'dead ASIC', dead.length > 0), countTile(noisy.length, 'noisy channel', noisy.length > 0)];

function qualitySections(quality) {
  const modules = modulesOf(quality);
  return [
    overviewSection(quality, modules), rateSection(quality), eventSection(quality), dropSection(quality),
    section('modules', 'Modules', moduleList(modules, quality)),
  ];
}

const settingsText = quality => `rules ${quality.rules}${quality.verbatim ? ', verbatim' : ''} · cabling ${quality.readout ?? 'unknown'}`;

function showQualityPage(quality) {
  const {inputs, left_out: leftOut} = quality;
  const losses = sum(quality.drops.filter(drop => drop.is_loss).map(drop => drop.count));
  showPage(`STS quality: ${baseName(inputs[0])}${inputs.length > 1 ? ` and ${countText(inputs.length - 1)} more` : ''}`,
    `${settingsText(quality)} · cbmunpack ${quality.version}`,
    [
      html('div', {class: 'tiles'},
        countTile(quality.digis, 'digi'), countTile(quality.timeslices, 'timeslice'),
        countTile(quality.modules.length, 'module'), faultTiles(quality),
        quality.links.length > 0 && tile(countText(losses), 'lost in decoding', losses > 0)),
      leftOut.length > 0 && note(`${counted(leftOut.length, 'input')} could not be read: see Inputs.`),
      quality.notes.map(note),
    ],
    [
      ...qualitySections(quality),
      section('inputs', 'Inputs', table([['File', path => path, 'code text']], inputs),
        leftOut.length > 0 && table([['Left out', input => input.error, 'text']], leftOut)),
    ]);
}
