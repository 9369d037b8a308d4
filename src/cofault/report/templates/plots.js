// Draws each figure as it comes into view, and all of them for printing.
(() => {
  "use strict";

  const FIGURES = JSON.parse(document.getElementById("figures").textContent);
  const INK = "#14304f", EXPECTED = "#1c7c54", BAND = "rgba(28, 124, 84, 0.16)";
  const FAULT = "#b3261e", GRID = "#e8eaed", SOFT = "#5b6470";
  const PAPER_WIDTH = 680, LANE_HEIGHT = 26;
  const BUCKETS = 300, READABLE_SWINGS = 50, VISIBLE_SHARE = 0.05;
  const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, typesetMath: false };

  // Plotly reads tags and entities in any text, and %{...} in some.
  const asText = (text) => text.replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

  function unpack(text, Numbers) {
    return new Numbers(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer);
  }

  const isDated = (figure) => figure.clock === "utc" || figure.clock === "local";

  // Stamps are given as text, since Plotly would move numbers into the reader's time zone.
  function place(figure, seconds) {
    if (!isDated(figure)) return seconds;
    const micros = Math.round(seconds * 1e6), whole = Math.floor(micros / 1e6);
    const fraction = String(micros - whole * 1e6).padStart(6, "0").replace(/0+$/, "");
    const stamp = new Date(whole * 1000).toISOString().slice(0, 19).replace("T", " ");
    return fraction ? `${stamp}.${fraction}` : stamp;
  }

  function secondsAt(figure, x) {
    if (!isDated(figure)) return x;
    const [day, time = "00:00"] = x.split(" ");
    return Date.parse(`${day}T${time.length < 3 ? time + ":00" : time}Z`) / 1000;
  }

  function moment(figure, seconds) {
    if (!isDated(figure)) return `t=${+seconds.toPrecision(14)}`;
    return place(figure, seconds) + (figure.clock === "utc" ? " UTC" : "");
  }

  function view(figure, name) {
    const [first, last] = figure.run, [from, to] = figure.views?.[name] ?? figure.run;
    const span = [Math.max(from, first), Math.min(to, last)];
    const margin = (span[1] - span[0] || 100 * figure.step) / 100;
    return [span[0] - margin, span[1] + margin];
  }

  function layoutOf(figure, span, left) {
    const unit = { rows: "row", seconds: "s", utc: "UTC", local: "" }[figure.clock];
    return {
      margin: { l: left, r: 28, t: 4, b: 34 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: SOFT },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      hoverlabel: { bgcolor: "white", bordercolor: SOFT, font: { color: "#1b1f24" }, align: "left" },
      xaxis: {
        type: isDated(figure) ? "date" : "linear",
        range: span.map((seconds) => place(figure, seconds)),
        exponentformat: "none", gridcolor: GRID, zeroline: false, linecolor: SOFT, ticks: "outside",
        ticklen: 3,
      },
      annotations: [{
        text: unit, xref: "paper", yref: "paper", x: 1, y: 0, xanchor: "left", yanchor: "bottom",
        showarrow: false, visible: Boolean(unit),
      }],
    };
  }

  // The rows of one plot, with a blank one in each gap of the recording.
  function rowsOf(plot) {
    const names = ["observed", "expected", "low", "high"], gaps = new Set(plot.gaps), rows = [];
    const lines = names.map((name) => unpack(plot[name], Float32Array));
    unpack(plot.times, Float64Array).forEach((time, at) => {
      if (gaps.has(at)) rows.push({ time, gap: true, observed: NaN, expected: NaN, low: NaN, high: NaN });
      const values = lines.map((line, k) => [names[k], plot.origin + line[at % line.length]]);
      rows.push({ time, ...Object.fromEntries(values) });
    });
    return rows;
  }

  // A crowded view is thinned evenly, lest the finer detail at an onset look like a change.
  function rowsInView(rows, [from, to]) {
    const inView = rows.filter((row, at) =>
      (rows[at + 1] ?? row).time >= from && (rows[at - 1] ?? row).time <= to);
    if (inView.length <= 4 * BUCKETS) return inView;
    const buckets = new Map();
    for (const row of inView) {
      const at = Math.floor((BUCKETS * (row.time - from)) / (to - from));
      (buckets.get(at) ?? buckets.set(at, []).get(at)).push(row);
    }
    const departure = (row) => row.observed - row.expected;
    const keys = [(row) => row.observed, (row) => -row.observed, departure, (row) => -departure(row)];
    const best = (bucket, key) =>
      bucket.reduce((kept, row) => (key(row) > key(kept) || Number.isNaN(key(kept)) ? row : kept));
    const kept = new Set([...buckets.values()].flatMap((bucket) => keys.map((key) => best(bucket, key))));
    return inView.filter((row) => row.gap || kept.has(row));
  }

  const extent = (values) => values.filter(Number.isFinite).reduce(
    ([least, most], value) => [Math.min(least, value), Math.max(most, value)],
    [Infinity, -Infinity]);

  // The eye cannot compare lines that swing all the time, or a departure dwarfed by their range.
  function needsDifference(figure, plot, rows) {
    const expected = rows.map((row) => row.expected).filter(Number.isFinite);
    if (plot.flat || plot.states.length || !expected.length) return false;
    const travel = expected.reduce((sum, y, at) => sum + Math.abs(y - (expected[at - 1] ?? y)), 0);
    const [least, most] = extent(expected);
    const [, furthest] = extent(rows.map((row) => Math.abs(row.observed - row.expected)));
    const dwarfed = "finding" in figure && !plot.stated && furthest < VISIBLE_SHARE * (most - least);
    return dwarfed || (travel > READABLE_SWINGS * (most - least) && furthest < most - least);
  }

  const asDifference = ({ time, observed, expected, low, high }) => (
    { time, observed: observed - expected, expected: 0 * expected, low: low - expected, high: high - expected });

  // One closed outline for each stretch that was checked.
  function outlines(rows) {
    const points = [];
    let stretch = [];
    for (const row of [...rows, { low: NaN }]) {
      if (!Number.isNaN(row.low)) stretch.push(row);
      else if (stretch.length) {
        for (const { time, high } of stretch) points.push([time, high]);
        for (const { time, low } of stretch.reverse()) points.push([time, low]);
        points.push([stretch[0].time, null]);
        stretch = [];
      }
    }
    return points;
  }

  function reading(plot, value, band) {
    if (plot.states.length) return asText(plot.states[Math.round(value)] ?? "a new state");
    const digits = Math.ceil(Math.log10(Math.abs(value) / band)) + 3;
    const shown = +value.toPrecision(Number.isFinite(digits) ? Math.min(Math.max(digits, 1), 15) : 6);
    return plot.unit ? `${shown} ${asText(plot.unit)}` : `${shown}`;
  }

  function hoverText(figure, plot, { time, observed, expected, low, high }) {
    if (Number.isNaN(observed)) return "";
    const say = (value) => reading(plot, value, high - low);
    const lines = [moment(figure, time), `observed <b>${say(observed)}</b>`];
    if (Number.isNaN(expected)) return [...lines, "not checked"].join("<br>");
    const band = plot.states.length ? [] : [`band ${say(low)} to ${say(high)}`];
    return [...lines, `expected ${say(expected)}`, ...band].join("<br>");
  }

  // What is in view fills the plot. A band far wider than the readings, or than usual, is cut off.
  function heightOf(rows, stated) {
    let [least, most] = extent([...rows.flatMap((row) => [row.observed, row.expected]), ...stated]);
    if (least > most) return [0, 1];
    const widths = rows.map((row) => row.high - row.low).filter(Number.isFinite).sort((a, b) => a - b);
    const usual = rows.filter((row) => row.high - row.low <= 2 * widths[widths.length >> 1]);
    const [low, high] = extent(usual.flatMap((row) => [row.low, row.high]));
    const room = 2 * (most - least) || Infinity;
    least = Math.min(least, Math.max(low, least - room));
    most = Math.max(most, Math.min(high, most + room));
    const margin = (most - least || Math.abs(most) || 1) * 0.08;
    return [least - margin, most + margin];
  }

  function marksOf(figure, stated) {
    if (!figure.finding) return [];
    const [x0, x1] = [figure.finding.start, figure.finding.end].map((time) => place(figure, time));
    const upright = { yref: "paper", y0: 0, y1: 1, layer: "between" };
    const edge = (x, line) => ({ type: "line", x0: x, x1: x, ...upright, line });
    return [
      { type: "rect", x0, x1, ...upright, fillcolor: "rgba(179,38,30,0.05)", line: { width: 0 } },
      ...figure.others.map(([number, time]) => ({
        ...edge(place(figure, time), { color: SOFT, width: 1, dash: "dot" }),
        label: { text: `${number}`, textposition: "end", xanchor: "left", yanchor: "top", textangle: 0 },
      })),
      edge(x0, { color: FAULT, width: 1.5 }),
      ...(figure.lasts ? [] : [edge(x1, { color: FAULT, width: 1, dash: "dot" })]),
      ...stated.map((y) => ({
        type: "line", x0, x1, y0: y, y1: y, layer: "between",
        line: { color: "#b45f06", width: 2, dash: "dot" },
      })),
    ];
  }

  function drawPlot(div, figure, plot, allRows, span, differenceAsked) {
    const real = rowsInView(allRows, span);
    const difference = differenceAsked ?? needsDifference(figure, plot, real);
    const rows = difference ? real.map(asDifference) : real, states = difference ? [] : plot.states;
    const stated = plot.stated?.map((y) => (difference ? y - plot.stated[1] : y)) ?? [];
    div.closest("figure").classList.toggle("difference", difference);

    const x = rows.map((row) => place(figure, row.time)), band = outlines(rows);
    const line = (name) => rows.map((row) => (Number.isNaN(row[name]) ? null : row[name]));
    const observed = line("observed"), shape = plot.states.length ? "hv" : "linear";
    // A reading with no neighbour makes no line.
    const lone = rows.filter((row, at) =>
      observed[at] !== null && (observed[at - 1] ?? observed[at + 1] ?? null) === null);
    const quiet = { mode: "lines", hoverinfo: "skip" };
    const traces = [
      {
        ...quiet, name: "band", x: band.map(([time]) => place(figure, time)),
        y: band.map(([, y]) => y), fill: "toself", fillcolor: BAND, line: { width: 0 },
      },
      {
        ...quiet, name: "expected", x, y: line("expected"),
        line: { color: EXPECTED, width: 1.5, dash: "5px,3px", shape },
      },
      {
        name: "observed", x, y: observed, mode: "lines", line: { color: INK, width: 1.2, shape },
        hoverinfo: "text", hovertext: real.map((row) => hoverText(figure, plot, row)),
      },
      {
        ...quiet, name: "lone", mode: "markers", marker: { color: INK, size: 4 },
        x: lone.map((row) => place(figure, row.time)), y: lone.map((row) => row.observed),
      },
    ];
    const layout = layoutOf(figure, span, 64);
    if (plot !== figure.plots.at(-1)) {
      Object.assign(layout, { annotations: [], margin: { ...layout.margin, b: 8 } });
      layout.xaxis.showticklabels = false;
    }
    layout.hovermode = "closest";
    layout.hoverdistance = 60;
    layout.shapes = marksOf(figure, stated);
    layout.yaxis = {
      range: heightOf(rows, stated), fixedrange: true, gridcolor: GRID, zeroline: false,
      exponentformat: "e", minexponent: 6, nticks: 5, automargin: true,
    };
    if (states.length) {
      layout.yaxis.tickvals = states.map((_, at) => at);
      layout.yaxis.ticktext = states.map((state) => asText(state.slice(0, 16)));
    }
    Plotly.react(div, traces, { ...layout, ...sizeOf(div) }, CONFIG);
  }

  function drawPlots(box, figure) {
    const divs = [...box.querySelectorAll(".plot")], rows = figure.plots.map(rowsOf);
    const home = view(figure, "finding");
    let shown, difference;
    function show(span) {
      shown = span;
      divs.forEach((div, at) => drawPlot(div, figure, figure.plots[at], rows[at], span, difference));
    }
    show(home);
    for (const div of divs) {
      div.on("plotly_relayout", (change) => {
        if (change["xaxis.range[0]"] === undefined && change["xaxis.range[1]"] === undefined) return;
        show(div.layout.xaxis.range.map((x) => secondsAt(figure, x)));
      });
      div.on("plotly_doubleclick", () => show(home));
    }
    for (const button of box.querySelectorAll("[data-view]")) {
      button.onclick = () => show(view(figure, button.dataset.view));
    }
    box.querySelector(".subtract").onclick = () => {
      difference = !box.querySelector(".difference");
      show(shown);
    };
  }

  function drawTimeline(box, figure) {
    const div = box.querySelector(".plot"), { bars } = figure, home = view(figure, "run");
    const rowOf = ([number]) => document.getElementById(`${box.dataset.run}-row-${number}`);
    const describe = (bar) => [...rowOf(bar).cells].filter((_, at) => at && at !== 3)
      .map((cell) => asText(cell.textContent)).join("<br>");
    const at = (seconds) => place(figure, seconds), few = bars.length <= 30;
    const lasting = bars.filter((bar) => bar[4]), told = { hoverinfo: "text", hovertext: bars.map(describe) };
    const traces = [
      {
        mode: "lines", hoverinfo: "skip", line: { color: "#e3a19c", width: 10 },
        x: bars.flatMap(([, , start, end]) => [at(start), at(end), null]),
        y: bars.flatMap(([, lane]) => [lane, lane, null]),
      },
      {
        mode: "markers", hoverinfo: "skip", cliponaxis: false,
        marker: { symbol: "triangle-right", size: 15, color: "#e3a19c", opacity: 1 },
        x: lasting.map((bar) => at(bar[3])), y: lasting.map((bar) => bar[1]),
      },
      {
        ...told, mode: few ? "markers+text" : "markers", text: bars.map(([number]) => `${number}`),
        textfont: { color: "white", size: 11 }, cliponaxis: false,
        marker: few ? { size: 19, color: FAULT } : { symbol: "line-ns-open", size: 10, color: FAULT },
        x: bars.map((bar) => at(bar[2])), y: bars.map((bar) => bar[1]),
      },
    ];
    const layout = layoutOf(figure, home, 34);
    layout.hovermode = "closest";
    layout.yaxis = { range: [figure.lanes - 0.5, -0.5], fixedrange: true, visible: false };
    div.style.height = `${figure.lanes * LANE_HEIGHT + layout.margin.t + layout.margin.b}px`;
    Plotly.newPlot(div, traces, { ...layout, ...sizeOf(div) }, CONFIG);
    div.on("plotly_doubleclick", () => Plotly.relayout(div, { "xaxis.range": home.map(at) }));
    div.on("plotly_click", ({ points }) => {
      const bar = bars[points[0].pointNumber];
      (document.getElementById(`${box.dataset.run}-${bar[0]}`) ?? rowOf(bar)).scrollIntoView();
    });
  }

  const sizeOf = (div) => ({ width: div.clientWidth, height: div.clientHeight });
  const waiting = new Set(document.querySelectorAll("[data-figure]"));

  function draw(box) {
    if (!waiting.delete(box)) return;
    const figure = FIGURES[box.dataset.figure];
    (figure.bars ? drawTimeline : drawPlots)(box, figure);
  }

  function fit() {
    for (const div of document.querySelectorAll(".js-plotly-plot")) {
      if (div.clientWidth && div.layout.width !== div.clientWidth) Plotly.relayout(div, sizeOf(div));
    }
  }

  const observer = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.isIntersecting) draw(entry.target);
  }, { rootMargin: "600px" });
  waiting.forEach((box) => observer.observe(box));

  // Plots have a size in pixels, so the page takes the paper's width before they are drawn.
  const main = document.querySelector("main");
  addEventListener("beforeprint", () => {
    main.style.width = `${PAPER_WIDTH}px`;
    fit();
    [...waiting].forEach(draw);
  });
  addEventListener("afterprint", () => {
    main.style.width = "";
    fit();
  });
  addEventListener("resize", fit);
})();
