// The figures of one instance: its runs, its convergence curves and its fronts.

const RUNS_LABEL = data.runs ? metric.runLabel : metric.measure;

function instanceButton(instance) {
  return button(data.instances[instance], () => choose("instance", instance), "link");
}

/** A row for each algorithm that is shown, with a point for each run. A small one has no labels. */
function runsChart(instance, width, small) {
  const rows = chosen.shown, runs = rows.flatMap((algorithm) => runValues(algorithm, instance).map((value) => ({ algorithm, value })));
  const axis = numberAxis(runs.map((run) => run.value), small ? null : RUNS_LABEL, { ticks: width < 300 ? 2 : width < 600 ? 3 : 6 });
  const labelRoom = Math.min(0.45 * width, 15 + d3.max(rows, (algorithm) => textWidth(nameOf(algorithm))));
  const rowHeight = small ? Math.max(5, Math.min(16, 90 / rows.length)) : Math.max(17, Math.min(40, 200 / rows.length));
  const title = ({ algorithm, value }) => `${nameOf(algorithm)}\n${value === null ? statusText(algorithm, instance) : scoreText(value)}`;
  const marginBottom = small ? 22 : 40;
  return chart(width, 20 + marginBottom + rowHeight * rows.length, {
    marginBottom,
    marginLeft: small ? 14 : labelRoom,
    x: axis.scale,
    y: { type: "point", domain: rows, label: null, grid: !small, axis: small ? null : "left", tickSize: 0, tickFormat: (a) => fitted(nameOf(a), labelRoom - 14) },
    color: { type: "identity" },
    marks: [
      marginMarks(axis, "x"),
      small ? Plot.frame({ stroke: "var(--rule)" }) : [],
      Plot.dot(runs, {
        x: (run) => axis.place(run.value), y: "algorithm", fill: (run) => colourOf(run.algorithm),
        fillOpacity: 0.75, r: small ? 2.8 : 4, title, tip: !small,
      }),
    ],
  });
}

function convergenceChart({ budgets, medians, joined, ...labels }, width) {
  const curves = chosen.shown.map((algorithm) =>
    (medians[algorithm] ?? []).map((y, step) => ({ algorithm, x: budgets[step], y })).filter(({ y }) => y !== null));
  const across = numberAxis(budgets, labels.across, { ticks: 4, logarithmic: !joined && budgets[0] > 0 && budgets.at(-1) > 20 * budgets[0] });
  const up = numberAxis(curves.flat().map(({ y }) => y), labels.up, { ticks: 5 });
  const title = ({ algorithm, y }) => `${nameOf(algorithm)}\n${scoreText(y)}`;
  return chart(width, 280, {
    marginLeft: leftMargin(up), x: across.scale, y: up.scale,
    marks: [
      curves.map((points, place) => Plot.line(points, { x: "x", y: "y", curve: joined ? "linear" : "step-after", ...lineStyle(chosen.shown[place]) })),
      Plot.tip(curves.flat(), Plot.pointer({ x: "x", y: "y", title })),
    ],
  });
}

/** Points for two objectives, and parallel coordinates for more. */
function frontChart({ objectives, reference, points }, algorithms, width) {
  const sets = [["var(--rule)", reference], ...algorithms.map((a) => [colourOf(a), points[a]])];
  const every = [reference, ...Object.values(points)].flat(), linear = { ticks: 4, logarithmic: false };
  if (objectives === 2) {
    const [across, up] = [0, 1].map((f) => numberAxis(every.map((point) => point[f]), `f${f + 1}`, linear));
    const marks = sets.map(([fill, own]) => Plot.dot(own, { fill, r: 2.5 }));
    return chart(width, 300, { marginLeft: leftMargin(up), x: across.scale, y: up.scale, marks });
  }
  const up = numberAxis(every.flat(), "objective value", linear);
  const corners = (own) => own.flatMap((point, z) => point.map((y, f) => ({ x: `f${f + 1}`, y, z })));
  const marks = sets.map(([stroke, own]) => Plot.line(corners(own), { x: "x", y: "y", z: "z", stroke, strokeWidth: 0.6, strokeOpacity: 0.6 }));
  const x = { type: "point", domain: d3.range(objectives).map((f) => `f${f + 1}`), padding: 0.05, label: null };
  return chart(width, 300, { marginLeft: leftMargin(up), x, y: up.scale, marks });
}

/** [caption, function of a width] for each figure that the page has of an instance. */
function instanceFigures(instance) {
  const figures = [[data.runs || !data.repeated ? "A point for each run." : "Each algorithm's score. Its runs are in runs.csv.", (width) => runsChart(instance, width, false)]];
  for (const curves of data.curves?.[instance] ?? []) figures.push([curves.caption, (width) => convergenceChart(curves, width)]);
  for (const front of data.fronts?.[instance] ?? []) {
    const algorithms = chosen.shown.filter((algorithm) => algorithm in front.points);
    for (const together of front.objectives === 2 ? [algorithms] : algorithms.map((algorithm) => [algorithm])) {
      const caption = `The front of the median run of ${together.map(nameOf).join(", ")} on ${front.title}, thinned. The reference front is grey.`;
      figures.push([caption, (width) => frontChart(front, together, width)]);
    }
  }
  return figures;
}

function instanceNote(instance) {
  const features = data.features.filter(({ values }) => values[instance] !== null);
  const lacking = (data.curves || data.fronts) && !data.curves?.[instance] && !data.fronts?.[instance];
  return [
    features.map(({ name, values }) => `${name}: ${values[instance]}`).join(" · "),
    lacking && "The page holds no curves or fronts of this instance.",
    chosen.shown.length < everyAlgorithm.length && "Algorithms that are hidden under Curves are hidden here too.",
  ].filter(Boolean).map((text) => element("p", { className: "note" }, text));
}

function drawInstance() {
  const panel = one("#instance"), { instance } = chosen;
  panel.hidden = instance === null;
  if (panel.hidden) return;
  const figures = instanceFigures(instance);
  const holders = figures.map(() => element("div", { className: "chart" }));
  const captioned = figures.map(([caption], place) => element("figure", {}, holders[place], element("figcaption", {}, caption)));
  panel.replaceChildren(
    element("h3", {}, data.instances[instance], button("Close", () => choose("instance", null))),
    ...instanceNote(instance),
    element("div", { className: "side-by-side" }, ...captioned),
    element("div", { className: "legend", hidden: figures.length === 1 }, ...legendItems(chosen.shown)),
  );
  const width = holders[0].clientWidth;
  figures.forEach(([, draw], place) => holders[place].append(draw(width)));
}

function drawTrellis(instances) {
  const trellis = one("#trellis");
  if (!trellis.open) return;
  const holders = instances.map(() => element("div", { className: "chart" }));
  const panels = instances.map((instance, place) => element("figure", {}, element("figcaption", {}, instanceButton(instance)), holders[place]));
  one(".legend", trellis).replaceChildren(element("span", {}, `Across: ${RUNS_LABEL}, on each instance's own scale. Down:`), ...legendItems(chosen.shown));
  one(".panels", trellis).replaceChildren(...panels);
  const width = holders[0]?.clientWidth;
  instances.forEach((instance, place) => holders[place].append(runsChart(instance, width, true)));
}

/** The chosen instance takes the focus, and hands it back when it is closed. */
function startInstancePanel() {
  let opener = null;
  keepDrawn(drawInstance, "chose-instance", "chose-shown", "resized");
  addEventListener("chose-instance", () => {
    if (chosen.instance === null) return opener?.focus();
    opener = document.activeElement;
    one("#instance").focus();
  });
  one("#instance").addEventListener("keydown", (event) => event.key === "Escape" && choose("instance", null));
}
