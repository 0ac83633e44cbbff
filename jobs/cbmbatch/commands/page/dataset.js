// The page of a dataset, from the numbers of `cbmbatch report --json`.

const STATE_STYLES = {
  done: {shape: 'square', colour: COLOURS.blue},
  failed: {shape: 'cross', colour: COLOURS.red},
  cancelled: {shape: 'diamond', colour: COLOURS.purple},
  running: {shape: 'triangle', colour: COLOURS.orange},
  queued: {shape: 'square', colour: COLOURS.sky},
  pending: {shape: 'square', colour: COLOURS.pale},
  excluded: {shape: 'square', colour: COLOURS.grey},
};
const OUTLIER_MARK = {shape: 'diamond', colour: COLOURS.orange, edge: COLOURS.black, size: 6};

const secondsOf = time => (time === null ? null : Date.parse(time) / 1000);
const hasFailed = item => item.state === 'failed' || item.state === 'cancelled';
const medianOf = values => [...values].sort((a, b) => a - b)[values.length >> 1];
const [NOUN, HEADING] = report.workload === 'unpack' ? ['archive', 'Archive'] : ['input', 'Input'];
const ARCHIVE_COLUMNS = [['Position', archive => archive.position, 'number'], [HEADING, archive => archive.path, 'code text']];

function powerForm(count) {
  const [digits, exponent] = count.toExponential(2).split('e+');
  return `${digits}·${powerText(exponent)}`;
}

function stateBar({states, archives}) {
  const present = Object.keys(STATE_STYLES).filter(state => states[state] > 0);
  let reached = 0;
  const bars = present.map(state => {
    const x = reached, width = 1240 * states[state] / archives.length;
    reached += width;
    return svg('rect', {x, width: Math.max(1, width - 1), height: 14, fill: STATE_STYLES[state].colour});
  });
  return html('div', {id: 'states'}, picture(1240, 18, `${HEADING}s by state`, {}, bars),
    legend(present.map(state => [{...STATE_STYLES[state], shape: 'square'}, `${countText(states[state])} ${state}`])));
}

function failureSection({archives, attempts, causes, dataset}) {
  const failed = groupBy(archives.filter(hasFailed), archive => archive.cause);
  const failedAttempts = groupBy(attempts.filter(hasFailed), attempt => attempt.cause);
  const countIn = (groups, cause) => groups.get(cause)?.length ?? 0;
  const names = [...new Set([...failed.keys(), ...failedAttempts.keys()])].sort((a, b) => countIn(failed, b) - countIn(failed, a));
  if (names.length === 0) return section('failures', 'Failures', remark('No attempt has failed.'));
  const nodesOf = cause => [...groupBy((failedAttempts.get(cause) ?? []).filter(attempt => attempt.node), attempt => attempt.node)]
    .sort((a, b) => b[1].length - a[1].length).map(([node, own]) => `${node} (${own.length})`);
  return section('failures', 'Failures',
    table([
      ['Cause', cause => cause, 'code'],
      [`${HEADING}s now`, cause => html('span', {class: failed.has(cause) ? 'fault' : undefined}, countText(countIn(failed, cause))), 'number'],
      ['Attempts', cause => countText(countIn(failedAttempts, cause)), 'number'],
      ['On nodes', cause => nodesOf(cause).map((text, i) => (i < 3 ? text : '…')).slice(0, 4).join(', ')],
      ['Meaning', cause => causes[cause]?.meaning],
      ['Remedy', cause => failed.has(cause) && causes[cause]?.advice?.trim().split('NAME').join(dataset), 'text'],
    ], names, 24),
    names.filter(cause => failed.has(cause)).map(cause => html('details', {open: failed.get(cause).length <= 5 ? '' : undefined},
      html('summary', {}, html('span', {class: 'code'}, cause), `: ${counted(failed.get(cause).length, NOUN)}`),
      table([...ARCHIVE_COLUMNS, ['Message', archive => archive.message?.replace(`${archive.path}: `, ''), 'text']], failed.get(cause)))));
}

const runName = run => (run.run === null ? 'no run number' : `run ${run.run}`);
const timeslicesText = (count, indices) => (count === null ? 'unknown' : count === 0 ? '0' : `${countText(count)} (${indices})`);
const lossText = archive => [
  archive.lost_data && (archive.lost_percent === null ? 'lost data' : `${rounded(archive.lost_percent)} % lost`),
  archive.truncated && 'cut off',
].filter(Boolean).join(', ');

// What the totals lack although they count as done, for the top of the page.
function lossNotes({archives, runs, with_lost_data: lossy, truncated}) {
  const MOST_RUNS = 5;
  const worst = highest(archives.filter(archive => archive.lost_data).map(archive => archive.lost_percent ?? 0));
  const inRuns = kind => {
    const own = runs.filter(run => run[`${kind}_timeslices`] > 0);
    const parts = own.slice(0, MOST_RUNS).map(run => `${timeslicesText(run[`${kind}_timeslices`], run[`${kind}_indices`])} in ${runName(run)}`);
    return own.length > 0 && `Timeslices are ${kind}: ${parts.join('; ')}${own.length > MOST_RUNS ? '; …' : '.'}`;
  };
  return [
    lossy > 0 && `Data were lost in ${counted(lossy, NOUN)}${worst > 0 ? `, up to ${rounded(worst)} % of the bytes` : ''}.`,
    truncated > 0 && `${counted(truncated, NOUN)} could be unpacked only up to a cut.`,
    inRuns('missing'), inRuns('repeated'),
  ].filter(Boolean).map(note);
}

function runSection({runs, archives}) {
  const incomplete = archives.filter(lossText);
  return runs.length > 0 && section('runs', 'Runs and losses',
    table([
      ['Run', run => run.run ?? 'unknown'],
      ['Done', run => `${countText(run.states.done)} of ${countText(sum(Object.values(run.states)))}`, 'number'],
      ['Digis', run => countText(run.digis), 'number'],
      ['Missing timeslices', run => timeslicesText(run.missing_timeslices, run.missing_indices), 'text'],
      ['Repeated timeslices', run => timeslicesText(run.repeated_timeslices, run.repeated_indices), 'text'],
    ], runs, 24),
    incomplete.length > 0 && table([...ARCHIVE_COLUMNS, ['Loss', lossText]], incomplete));
}

function digiSection({archives, median_digis: median, digi_tolerance: tolerance}) {
  const done = archives.filter(archive => archive.digis !== null), outliers = done.filter(archive => archive.outlier);
  if (done.length === 0) return null;
  const margin = Math.max(0.5, archives.length / 100), size = archives.length > 200 ? 2 : 3.5;
  const usual = {shape: 'dot', colour: COLOURS.blue, size}, hasRange = median !== null;
  const y = amountAxis('Digis', '', Math.max(highest(done.map(archive => archive.digis)), hasRange ? median + tolerance : 0));
  return section('digis', 'Digis per archive', figure(plot({
    width: 1240, y,
    x: linearAxis('Archive (position in the dataset)', -margin, archives.length - 1 + margin, {whole: true, most: 12}),
    draw: (toX, toY, box) => {
      const places = own => own.map(archive => [toX(archive.position), archive.digis === null ? toY(0) - 6 : toY(archive.digis)]);
      return [
        hasRange && svg('rect', {...box, y: toY(median + tolerance), height: toY(Math.max(0, median - tolerance)) - toY(median + tolerance), fill: COLOURS.sky, opacity: 0.18}),
        marks(places(done.filter(archive => !archive.outlier)), usual),
        marks(places(archives.filter(hasFailed)), STATE_STYLES.failed),
        marks(places(outliers), OUTLIER_MARK),
      ];
    },
    describe: at => {
      const archive = archives[Math.round(at)];
      return archive && `${archive.position}: ${baseName(archive.path)}\n${archive.digis === null ? archive.state : counted(archive.digis, 'digi')}`;
    },
  }), legend([[usual, 'done'], [OUTLIER_MARK, 'outlier'], [STATE_STYLES.failed, 'failed or cancelled']]),
  hasRange && `The band is the usual range around the median of ${countText(median)} digis.`),
  outliers.length > 0 && html('div', {id: 'outliers'}, html('h3', {}, 'Outliers'), table([
    ...ARCHIVE_COLUMNS,
    ['Digis', archive => countText(archive.digis), 'number'],
    ['Of the median', archive => median > 0 && `${countText(100 * archive.digis / median)} %`, 'number'],
    ['Size', archive => archive.size !== null && withUnit(archive.size, 'B'), 'number'],
    ['', archive => archive.truncated && 'cut off'],
  ], outliers, 8)));
}

function throughputPlot(groups) {
  const x = amountAxis(`${HEADING} bytes per second of a task`, 'B/s', highest(groups.map(group => highest(group.rates))));
  const y = {
    label: '', ticks: groups.map((group, line) => [line, group.name.length > 26 ? `…${group.name.slice(-25)}` : group.name]),
    fraction: line => 1 - (line + 0.5) / groups.length,
  };
  const each = {shape: 'dot', colour: COLOURS.sky, size: 2.5}, middle = {shape: 'diamond', colour: COLOURS.black, size: 5};
  return figure(plot({
    x, y, height: 52 + Math.max(60, 20 * groups.length), left: 16 + 7.5 * highest(y.ticks.map(([, text]) => text.length)),
    draw: (toX, toY) => [
      marks(groups.flatMap((group, line) => group.rates.map(rate => [toX(rate), toY(line)])), each),
      marks(groups.map((group, line) => [toX(group.median), toY(line)]), middle),
    ],
  }), legend([[each, 'an attempt'], [middle, 'median']]));
}

function throughputSection({attempts}) {
  const MOST_ROWS = 16;
  const timed = attempts.map(attempt => ({...attempt, seconds: secondsOf(attempt.finished_at) - secondsOf(attempt.started_at)}))
    .filter(attempt => attempt.state === 'done' && attempt.started_at !== null && attempt.seconds > 0 && attempt.bytes !== null);
  if (timed.length === 0) return null;
  const grouped = nameOf => [...groupBy(timed, nameOf)].map(([name, own]) => {
    const rates = own.map(attempt => attempt.bytes / attempt.seconds);
    return {name, own, rates, median: medianOf(rates)};
  }).sort((a, b) => a.median - b.median);
  const figures = (heading, groups, shown) => table([
    [heading, group => group.name], ['Attempts', group => countText(group.own.length), 'number'],
    ['Data', group => withUnit(sum(group.own.map(attempt => attempt.bytes)), 'B'), 'number'],
    ['Median time', group => durationText(medianOf(group.own.map(attempt => attempt.seconds))), 'number'],
    ['Median rate', group => withUnit(group.median, 'B/s'), 'number'],
  ], groups, shown);
  const nodes = grouped(attempt => `${attempt.node} · ${attempt.backend}`);
  const extremes = nodes.length > MOST_ROWS ? [...nodes.slice(0, MOST_ROWS / 2), ...nodes.slice(-MOST_ROWS / 2)] : nodes;
  return section('throughput', 'Throughput', row(
    html('div', {}, throughputPlot(extremes), nodes.length > MOST_ROWS && remark(`The slowest and the fastest of ${countText(nodes.length)}.`)),
    html('div', {}, figures('Backend', grouped(attempt => attempt.backend)), html('p', {}), figures('Node and backend', nodes, 8))));
}

// An attempt waits from `queued` to `started`, and runs from there to `ended`.
function spanOf(attempt, now) {
  const [queued, started, finished] = [attempt.queued_at, attempt.started_at, attempt.finished_at].map(secondsOf);
  const ended = finished ?? (attempt.state === 'queued' || attempt.state === 'running' ? now : started ?? queued);
  return {attempt, queued: queued ?? started ?? ended, started: started ?? ended, ended};
}

function timelineSection({attempts, archives, made_at: madeAt}) {
  const spans = attempts.map(attempt => spanOf(attempt, secondsOf(madeAt))).filter(span => span.ended !== null);
  if (spans.length === 0) return null;
  const start = Math.floor(lowest(spans.map(span => span.queued))), length = highest(spans.map(span => span.ended)) - start;
  const [factor, unit] = timeUnitFor(Math.max(3, length)), byArchive = groupBy(spans, span => span.attempt.position);
  const height = Math.min(380, Math.max(90, 16 * archives.length)), thickness = Math.min(10, Math.max(1.2, 0.7 * height / archives.length));
  const draw = (toX, toY) => {
    const at = seconds => toX((seconds - start) / factor);
    const bars = (own, from, to, colour) => svg('path', {
      stroke: colour, 'stroke-width': thickness,
      d: own.map(span => `M${at(span[from]).toFixed(1)},${toY(span.attempt.position).toFixed(1)}h${Math.max(1.5, at(span[to]) - at(span[from])).toFixed(1)}`).join(''),
    });
    const inState = state => spans.filter(span => span.attempt.state === state);
    return [
      bars(spans.filter(span => span.started > span.queued), 'queued', 'started', COLOURS.pale),
      ['done', 'running', 'cancelled', 'failed'].map(state => bars(inState(state), 'started', 'ended', STATE_STYLES[state].colour)),
      ['running', 'cancelled', 'failed'].map(state => marks(inState(state).map(span => [at(span.ended), toY(span.attempt.position)]), STATE_STYLES[state])),
    ];
  };
  const describeSpan = ({attempt, started, ended}) => [`attempt ${attempt.number}: ${attempt.cause ?? attempt.state}`,
    attempt.node, ended > started && durationText(ended - started)].filter(Boolean).join(', ');
  return section('timeline', 'Time line', figure(plot({
    width: 1240, height: height + 52, draw,
    x: linearAxis(`Time since ${timeText(start)} [${unit}]`, 0, 1.02 * length / factor, {most: 12}),
    y: linearAxis(HEADING, -0.5, archives.length - 0.5, {whole: true, most: 6}),
    describe: (at, up) => {
      const archive = archives[Math.floor(up * archives.length)];
      return [`${archive.position}: ${baseName(archive.path)}`, ...(byArchive.get(archive.position) ?? []).slice(-8).map(describeSpan)].join('\n');
    },
  }), legend([[STATE_STYLES.pending, 'waiting in the queue'], ...['done', 'running', 'failed', 'cancelled'].map(state => [STATE_STYLES[state], state])])));
}

function coverageNote({workload, quality, states, directory}) {
  if (workload !== 'unpack') return false;
  const covered = quality?.inputs.length ?? 0;
  if (states.done === 0) return note('No archive is done, so there are no quality plots.');
  return covered < states.done && note(`The quality plots cover ${countText(covered)} of the ${countText(states.done)} archives ` +
    `that are done: the histograms of the others are missing or unreadable. “cbmunpack report” can read their digi files in ${directory}.`);
}

function showDatasetPage(dataset) {
  const {quality, states, archives} = dataset, failed = states.failed + states.cancelled;
  showPage(`Dataset ${dataset.dataset}`,
    [dataset.owner, dataset.directory, quality && settingsText(quality), timeText(secondsOf(dataset.made_at)), `cbmbatch ${dataset.version}`].filter(Boolean).join(' · '),
    [
      html('div', {class: 'tiles'},
        tile(`${countText(states.done)} of ${countText(archives.length)}`, `${NOUN}s done`),
        tile(countText(failed), 'failed or cancelled', failed > 0),
        dataset.unit && tile(dataset.digis < 1e9 ? countText(dataset.digis) : powerForm(dataset.digis), dataset.unit), tile(withUnit(dataset.output_bytes, 'B'), 'of output'),
        quality && faultTiles(quality)),
      archives.length > 0 && stateBar(dataset),
      !dataset.up_to_date && note('The states could not be checked against Slurm and the output folder, and may be out of date.'),
      lossNotes(dataset),
      coverageNote(dataset),
      quality?.notes.map(note),
    ],
    [
      failureSection(dataset), runSection(dataset), dataset.workload === 'unpack' && digiSection(dataset), throughputSection(dataset), timelineSection(dataset),
      ...(quality ? qualitySections(quality) : []),
    ]);
}

showDatasetPage(report);
