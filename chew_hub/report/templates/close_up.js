// The timeline that zooms. chew_hub/report/close_up.py makes its data.
(async () => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("close-up-data").textContent);
  const SHORTEST_S = 0.5, FIRST_VIEW_S = 30, COLUMNS = 1000, ROW_PX = 20, LEAD_IN_S = 0.3;
  const STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800];

  function unpacked(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
  }

  // The first index from 0 to `count` for which `isPast` holds.
  function search(count, isPast) {
    let low = 0;
    while (low < count) {
      const middle = (low + count) >> 1;
      if (isPast(middle)) count = middle; else low = middle + 1;
    }
    return low;
  }

  const rows = await unpacked(data.rows).json();
  for (const row of rows) {
    let reached = 0;
    row.starts = row.starts.map((step) => (reached += step) / 1000);
    row.ends = row.starts.map((start, index) => start + row.lengths[index] / 1000);
    row.longest = row.lengths.reduce((most, length) => Math.max(most, length / 1000), 0);
  }
  const signal = data.signal;
  if (signal) {
    signal.blocks = new Float64Array(await unpacked(signal.blocks).arrayBuffer());
    signal.levels = new Uint8Array(await unpacked(signal.levels).arrayBuffer());
  }

  const face = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: data.clock?.zone ?? "UTC" });
  function shown(seconds, decimals = 0) {
    const clock = data.clock;
    const exact = Number((seconds + (clock ? (clock.zone ? clock.start_s : clock.since_midnight_s) : 0)).toFixed(decimals));
    const whole = Math.floor(exact), fraction = (exact - whole).toFixed(decimals).slice(1);
    if (clock) return face.format(1000 * whole) + fraction;
    const two = (number) => String(number).padStart(2, "0"), minutes = Math.floor(whole / 60);
    return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}${fraction}`;
  }

  // The points in view; or where there are more than columns to show them in, each column's lowest and highest.
  function signalIn(start, end) {
    const { blocks, levels, block: size, step_s: step } = signal, count = blocks.length / 3;
    const width = Math.max(step, (end - start) / COLUMNS), points = { x: [], low: [], high: [] };
    const add = (x, value) => { points.x.push(x); points.low.push(value); points.high.push(value); };
    for (let block = search(count, (b) => blocks[3 * b] + size * step >= start); block < count && blocks[3 * block] <= end + step; block++) {
      const [first, lowest, highest] = blocks.subarray(3 * block, 3 * block + 3);
      for (let index = 0; index < size; index++) {
        const time = first + index * step, level = levels[block * size + index], last = points.x.length - 1;
        if (!level || time < start - step || time > end + step) continue;
        const value = lowest + (highest - lowest) * (level - 1) / (signal.top - 1);
        if (last >= 0 && time - points.x[last] < 0.999 * width) {
          points.low[last] = Math.min(points.low[last], value);
          points.high[last] = Math.max(points.high[last], value);
        } else {
          if (last >= 0 && time - points.x[last] > 1.5 * width + step) add(time - width, NaN);
          add(time, value);
        }
      }
    }
    if (signal.is_sound) points.low = points.high.map((peak) => -peak);
    return points;
  }

  // Those in view, with any that are too close to tell apart joined.
  function marksIn(row, start, end) {
    const joined = [], least = (end - start) / COLUMNS;
    let count = 0;
    for (let index = search(row.starts.length, (i) => row.starts[i] >= start - row.longest); row.starts[index] <= end; index++) {
      const from = row.starts[index], to = row.ends[index], last = joined.at(-1);
      if (to < start) continue;
      count++;
      if (last && to - last[1] < 2 * least) last[1] = Math.max(last[1], to); else joined.push([from, to]);
    }
    return { joined, count };
  }

  const view = new Bokeh.Range1d({ start: 0, end: data.duration_s, bounds: [0, data.duration_s], min_interval: Math.min(SHORTEST_S, data.duration_s) });
  const rowsPx = ROW_PX * Math.max(1, rows.length), signalPx = signal ? 170 : 0, rowHeight = ROW_PX / (signalPx || ROW_PX);
  const zoom = new Bokeh.WheelZoomTool({ dimensions: "width", maintain_focus: false, speed: 1 / 300 });
  const plot = Bokeh.Plotting.figure({
    x_range: view, y_range: [-rowHeight * Math.max(1, rows.length), signal ? 1 : 0], height: rowsPx + signalPx + 55,
    sizing_mode: "stretch_width", tools: ["xpan", zoom], toolbar_location: null, x_axis_label: data.caption,
  });
  plot.toolbar.active_scroll = zoom;
  const [timeAxis] = plot.below, [rowAxis] = plot.left, middleOf = (index) => -rowHeight * (index + 0.5);
  // Text as an object, since Bokeh would take a string with dollar signs for mathematics.
  const named = (pairs) => new Map(pairs.map(([place, text]) => [place, new Bokeh.PlainText({ text })]));
  const names = [...rows.map((row, index) => [middleOf(index), row.name]), ...(signal ? [[0.5, signal.name]] : [])];
  rowAxis.setv({ ticker: new Bokeh.FixedTicker({ ticks: names.map(([place]) => place) }), major_label_overrides: named(names), major_label_text_font_size: "12px" });
  timeAxis.setv({ ticker: new Bokeh.FixedTicker({ ticks: [] }), axis_label_text_font_style: "normal", major_label_text_font_size: "12px" });
  for (const grid of plot.center) grid.visible = false;

  const source = (...columns) => new Bokeh.ColumnDataSource({ data: Object.fromEntries(columns.map((name) => [name, []])) });
  const fields = (...columns) => Object.fromEntries(columns.map((name) => [name, { field: name }]));
  const bars = source("left", "right", "top", "bottom", "color", "alpha"), dots = source("x", "y", "color", "marker");
  const band = source("x0", "y0", "x1", "y1"), line = source("x", "y");
  plot.quad({ source: bars, ...fields("left", "right", "top", "bottom", "color", "alpha") });
  plot.segment({ source: band, ...fields("x0", "y0", "x1", "y1"), color: "#333333" });
  plot.line({ source: line, ...fields("x", "y"), color: "#333333" });
  plot.scatter({ source: dots, ...fields("x", "y", "color", "marker"), size: 8, line_color: "white" });
  const playhead = new Bokeh.Span({ dimension: "height", location: 0, line_color: "#d55e00", line_width: 2, visible: false });
  plot.add_layout(playhead);

  const asColumns = (target, records) => { target.data = Object.fromEntries(Object.keys(target.data).map((name) => [name, records.map((record) => record[name])])); };
  function draw() {
    const { start, end } = view, points = signal ? signalIn(start, end) : { x: [], low: [], high: [] };
    const known = [...points.low, ...points.high].filter(Number.isFinite), lowest = Math.min(...known), span = Math.max(...known) - lowest || 1;
    const [lows, highs] = [points.low, points.high].map((values) => values.map((value) => 0.05 + 0.88 * (value - lowest) / span));
    band.data = { x0: points.x, y0: lows, x1: points.x, y1: highs };
    line.data = { x: [...points.x, NaN, ...points.x], y: [...highs, NaN, ...lows] };
    const boxes = [], peaks = [], counts = [];
    rows.forEach((row, index) => {
      const { joined, count } = marksIn(row, start, end), color = row.colour;
      if (count && row.is_events) counts.push(`${row.name}: ${count}`);
      for (const [left, right] of joined) {
        boxes.push({ left, right, top: middleOf(index) + 0.38 * rowHeight, bottom: middleOf(index) - 0.38 * rowHeight, color, alpha: row.is_events ? 0.6 : 1 });
        if (signal && !row.is_events && row.is_model) boxes.push({ left, right, top: 1, bottom: 0, color, alpha: 0.1 });
        if (signal && row.is_events && count <= 200) {
          const x = (left + right) / 2, onSignal = highs[search(points.x.length - 1, (i) => points.x[i] + points.x[i + 1] >= 2 * x)];
          peaks.push({ x, y: row.is_model ? onSignal : 0.97, color, marker: row.is_model ? "circle" : "inverted_triangle" });
        }
      }
    });
    asColumns(bars, boxes);
    asColumns(dots, peaks);
    const step = STEPS_S.find((own) => (end - start) / own <= 7) ?? STEPS_S.at(-1), offset = data.clock?.since_midnight_s ?? 0, ticks = [];
    for (let number = Math.ceil((start + offset) / step); number * step - offset <= end; number++) ticks.push(number * step - offset);
    timeAxis.major_label_overrides = named(ticks.map((tick) => [tick, shown(tick, step < 1 ? 1 : 0)]));
    timeAxis.ticker.ticks = ticks;
    byId("close-up-view").textContent = [`${shown(start, 1)} to ${shown(end, 1)}`, ...(data.clock ? [`from ${start.toFixed(1)} s into the recording`] : []), ...counts].join("; ");
    Object.assign(byId("close-up").dataset, { start, end, points: points.x.length, marked: peaks.length });
    Object.assign(byId("overview-view").style, { left: `${100 * start / data.duration_s}%`, width: `${100 * (end - start) / data.duration_s}%` });
  }

  let isDue = false;
  const drawSoon = () => { if (!isDue) { isDue = true; requestAnimationFrame(() => { isDue = false; draw(); }); } };
  view.properties.start.change.connect(drawSoon);
  view.properties.end.change.connect(drawSoon);

  const centre = () => (view.start + view.end) / 2, length = () => view.end - view.start;
  function show(middle, seconds) {
    const kept = Math.min(Math.max(seconds, SHORTEST_S), data.duration_s), start = Math.min(Math.max(middle - kept / 2, 0), data.duration_s - kept);
    view.setv({ start, end: start + kept });
  }
  // A page on, or to the next mark where that page has none.
  function turn(direction) {
    const edge = direction > 0 ? view.end : view.start, times = rows.flatMap((row) => {
      const own = direction > 0 ? row.starts : row.ends, index = search(own.length, (i) => own[i] >= edge);
      return own[direction > 0 ? index : index - 1] ?? [];
    });
    const away = Math.min(...times.map((time) => Math.abs(time - edge)));
    show(edge + direction * (0.4 * length() + (away > length() && Number.isFinite(away) ? away : 0)), length());
  }
  const actions = {
    whole: () => show(0, Infinity), out: () => show(centre(), 3 * length()), in: () => show(centre(), length() / 3),
    earlier: () => turn(-1), later: () => turn(1), stop: () => byId("sound").pause(),
  };
  for (const button of document.querySelectorAll("#close-up button")) button.onclick = actions[button.value];
  byId("overview").onclick = (event) => {
    const { left, width } = byId("overview").getBoundingClientRect();
    show(data.duration_s * (event.clientX - left) / width, Math.min(length(), Math.max(FIRST_VIEW_S, data.duration_s / 100)));
  };

  if (data.sound) {
    const audio = byId("sound"), { pieces, piece_s: pieceS } = data.sound;
    function follow() {
      const index = Math.min(Math.floor(audio.currentTime / pieceS), pieces.length - 1);
      playhead.setv({ location: audio.currentTime + (pieces[index] - index) * pieceS, visible: !audio.paused });
      if (playhead.location > view.end) audio.pause();
      if (playhead.visible) requestAnimationFrame(follow);
    }
    audio.onplay = follow;
    plot.on_event("tap", ({ x }) => {
      const time = Math.max(0, x - LEAD_IN_S), index = pieces.indexOf(Math.floor(time / pieceS));
      if (index < 0) return void (byId("close-up-view").textContent = "This page holds no sound from there.");
      audio.currentTime = index * pieceS + time % pieceS;
      audio.play();
    });
  }

  const firsts = rows.filter((row) => row.is_events).map((row) => row.starts[0]);
  show((firsts.length ? Math.min(...firsts) : 0) + 0.45 * FIRST_VIEW_S, FIRST_VIEW_S);
  byId("close-up").hidden = byId("overview").hidden = false;
  draw();
  await Bokeh.Plotting.show(plot, byId("close-up-plot"));
  byId("close-up").dataset.ready = true;
})();
