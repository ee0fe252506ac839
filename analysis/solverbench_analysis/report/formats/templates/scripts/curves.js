// Profiles, cactus plots and distributions of the algorithms that are shown, as `figures/profiles.py` makes them.

const MOST_STEPS = 500;

/** [value, weight at or below it] for each distinct value of these [value, weight]; null is a failure. */
function cumulative(weighted) {
  const steps = [];
  let total = 0;
  for (const [value, weight] of weighted.filter(([value]) => Number.isFinite(value)).sort((a, b) => a[0] - b[0])) {
    total += weight;
    if (steps.at(-1)?.[0] === value) steps.pop();
    steps.push([value, total]);
  }
  return steps;
}

const shares = (values) => cumulative(values.map((value) => [value, 1 / values.length]));

/** Dolan and Moré's profile, against the best of these algorithms alone. */
function performanceProfile(algorithms) {
  let rows = everyInstance.map((instance) => algorithms.map((algorithm) => drawnScore(algorithm, instance)));
  const shortest = d3.min(rows.flat().filter((score) => score > 0));
  const floor = metric.isTime && rows.some((row) => row.includes(0)) ? shortest : undefined;
  if (floor) rows = rows.map((row) => row.map((score) => (score === null ? null : Math.max(score, floor))));
  const ratios = !rows.some((row) => d3.min(row) < 0 || (d3.min(row) === 0 && d3.max(row) > 0));
  const distances = rows.map((row) => {
    const best = metric.sign > 0 ? d3.min(row) : d3.max(row);
    const ratio = (score) => (score === best ? 1 : metric.sign > 0 ? score / best : best / score);
    return row.map((score) => (score === null ? null : ratios ? ratio(score) : Math.abs(score - best)));
  });
  return { ratios, floor, steps: algorithms.map((_, column) => shares(distances.map((row) => row[column]))) };
}

/** Instances solved by each time. A run counts as its share of its instance. */
function cactus(algorithm) {
  const weighted = (runs) => runs.map((value) => [value, 1 / runs.length]);
  return cumulative(everyInstance.flatMap((instance) => weighted(runValues(algorithm, instance))));
}

/** The share of instances with each score or a better one, from the best score on. */
function distribution(algorithm) {
  const costs = everyInstance.map((instance) => metric.sign * (drawnScore(algorithm, instance) ?? NaN));
  return shares(costs).map(([cost, share]) => [metric.sign * cost, share]);
}

const SHARE_AXIS = { domain: [0, 1], grid: true, ticks: 5, tickFormat: ".0%", labelAnchor: "center", labelArrow: "none" };
const SHORTFALL = " Higher is better, and a curve that ends below 100% has failures.";

/** Steps drawn from one edge of the axis to the other. */
function shareFigure(steps, across, yLabel, falling = false) {
  const [start, end] = falling ? across.scale.domain.toReversed() : across.scale.domain;
  return {
    x: across.scale, y: { ...SHARE_AXIS, label: yLabel }, marginLeft: 56, curve: "step-after", points: steps,
    lines: steps.map((own) => [[start, 0], ...own, [end, own.at(-1)?.[1] ?? 0]]),
    say: ([value, share]) => `${d3.format(".1%")(share)} at ${significant(value)}`,
  };
}

// By the name of the paper's figure: each gives axes, a line for each algorithm, and a caption.
const CURVES = {
  "performance-profile": {
    title: "Performance profile",
    applies: everyAlgorithm.length > 1,
    make(algorithms, ticks) {
      const { ratios, floor, steps } = performanceProfile(algorithms), start = ratios ? 1 : 0;
      const values = [start, ...steps.flat().map(([value]) => value)], largest = d3.max(values);
      const what = ratios ? `${metric.label}: ${metric.sign > 0 ? "ratio to" : "factor below"} the best` : `${metric.measure}: distance from the best`;
      const across = numberAxis(largest > start ? values : [start, start + 1], what, { ticks, logarithmic: (ratios && largest > 8) || undefined });
      const caption = `The share of instances on which an algorithm is within a given ${ratios ? "factor" : "distance"} of the best of the ${algorithms.length} that are shown.`;
      const zero = floor ? ` A time of zero counts as ${floor}, the shortest that was measured.` : "";
      return { ...shareFigure(steps, across, "share of instances"), caption: caption + SHORTFALL + zero };
    },
  },
  cactus: {
    title: "Cactus plot",
    applies: metric.isTime && (data.runs !== null || !data.repeated),
    make(algorithms, ticks) {
      const points = algorithms.map((algorithm) => cactus(algorithm).map(([time, solved]) => [solved, time]));
      const times = points.flat().map(([, time]) => time);
      const up = numberAxis(times, metric.runLabel, { logarithmic: d3.quantile(times, 0.8) < d3.max(times) / 10 });
      const across = numberAxis([0, 1, ...points.flat().map(([solved]) => solved)], `instances solved, of ${grouped(everyInstance.length)}`, { ticks, logarithmic: false });
      return {
        x: across.scale, y: up.scale, marginLeft: leftMargin(up), curve: "step-before", points,
        lines: points.map((own) => (own.length ? [[0, own[0][1]], ...own] : [])),
        say: ([solved, time]) => `${d3.format(",.1~f")(solved)} solved within ${significant(time)}`,
        caption: `Further right and lower is better; a curve ends at the number solved.${data.repeated ? " A run counts as its share of its instance." : ""}`,
      };
    },
  },
  ecdf: {
    title: "Distribution of scores",
    applies: true,
    make(algorithms, ticks) {
      const steps = algorithms.map(distribution), across = numberAxis(steps.flat().map(([score]) => score), metric.measure, { ticks });
      const caption = `The share of instances with each score or a better one.${SHORTFALL}`;
      return { ...shareFigure(steps, across, "share of instances at least as good", metric.sign < 0), caption };
    },
  },
};

/** Without steps that are too small to see. Those that are kept are exact. */
function thinned(points) {
  const stride = Math.ceil(points.length / MOST_STEPS);
  return points.filter((_, place) => place < 2 || place % stride === 0 || place >= points.length - 2);
}

function drawCurves() {
  const kind = one("#curve-kind").value, holder = one("#curve-chart"), width = holder.clientWidth, algorithms = chosen.shown;
  const { lines, points, curve, say, caption, ...axes } = CURVES[kind].make(algorithms, width < 500 ? 4 : 7);
  const named = points.flatMap((own, place) => thinned(own).map((point) => [...point, algorithms[place]]));
  const marks = [
    lines.map((line, place) => Plot.line(thinned(line), { curve, className: `curve-${algorithms[place]}`, ...lineStyle(algorithms[place]) })),
    Plot.tip(named, Plot.pointer({ title: (point) => `${nameOf(point[2])}\n${say(point)}` })),
  ];
  holder.replaceChildren(chart(width, width < 500 ? 300 : 400, { ...axes, marks }));
  one("#curve-caption").textContent = caption;
  for (const files of all("#curves .files")) files.hidden = files.dataset.figure !== kind;
  for (const box of all("#shown input")) box.checked = algorithms.includes(Number(box.value));
  pickOut();
}

/** Let one curve stand out: that of the algorithm given, or else the one chosen in the list. */
function pickOut(algorithm = one("#picked").value) {
  const picked = one(`#curve-chart .curve-${algorithm}`);
  for (const curve of all("#curve-chart [class^='curve-']")) {
    curve.style.opacity = !picked || curve === picked ? 1 : 0.18;
    curve.style.strokeWidth = curve === picked ? "3px" : "1.6px";
  }
}

function shownBox(algorithm) {
  const box = element("input", { type: "checkbox", value: algorithm, onfocus: () => pickOut(algorithm), onblur: () => pickOut() });
  const hover = { onpointerenter: () => pickOut(algorithm), onpointerleave: () => pickOut() };
  return element("label", hover, box, lineSample(algorithm), nameOf(algorithm));
}

function startCurves() {
  offer(one("#curve-kind"), Object.entries(CURVES).filter(([, { applies }]) => applies).map(([kind, { title }]) => [kind, title]));
  offer(one("#picked"), [["", "none"], ...everyAlgorithm.map((algorithm) => [algorithm, nameOf(algorithm)])]);
  one("#shown").append(...everyAlgorithm.map(shownBox));
  one("#shown").addEventListener("change", () => {
    const ticked = all("#shown input:checked").map((box) => Number(box.value));
    choose("shown", ticked.length ? ticked : chosen.shown); // the last one stays
  });
  one("#curve-kind").addEventListener("change", drawCurves);
  one("#picked").addEventListener("change", () => pickOut());
  one("[data-show='all']").addEventListener("click", () => choose("shown", everyAlgorithm));
  one("[data-show='pair']").addEventListener("click", () => choose("shown", everyAlgorithm.filter((a) => chosen.pair.includes(a))));
  for (const shortcut of all("[data-show]")) shortcut.hidden = everyAlgorithm.length < 3;
  keepDrawn(drawCurves, "chose-shown", "resized");
}
