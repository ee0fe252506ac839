// Two algorithms: their statistics as Python worded them, and a point for each instance.

function drawPairFacts() {
  const [a, b] = chosen.pair, entry = pairEntry(a, b);
  const words = (places) => places.map((place) => data.pairs.texts[place]);
  const [badge, tone, sentence] = words(entry.standing);
  const facts = entry.facts.map(words).map(([name, value, detail]) =>
    element("div", {}, element("dt", {}, name), element("dd", { className: "value" }, value), element("dd", {}, detail)));
  one("#pair").className = tone;
  one("#pair").replaceChildren(
    element("p", { className: "standing" }, element("span", { className: "badge" }, badge), element("span", {}, sentence)),
    element("p", { className: "versus" }, `${nameOf(a)} against ${nameOf(b)}. A positive lead or effect favours ${nameOf(a)}.`),
    element("dl", { className: "facts" }, ...facts),
  );
}

function pointText(instance) {
  const [a, b] = chosen.pair;
  return `${data.instances[instance]}\n${nameOf(a)}: ${resultText(a, instance, b)}\n${nameOf(b)}: ${resultText(b, instance, a)}`;
}

function drawScatter() {
  const [a, b] = chosen.pair, holder = one("#scatter"), size = Math.min(holder.clientWidth, 480);
  const axis = numberAxis(everyInstance.flatMap((i) => [drawnScore(a, i), drawnScore(b, i)]), "", { ticks: size < 400 ? 4 : 5 });
  const place = { x: (i) => axis.place(drawnScore(a, i)), y: (i) => axis.place(drawnScore(b, i)) };
  const label = (algorithm) => fitted(`${nameOf(algorithm)}: ${metric.measure}`, size - 70);
  const winner = (i) => [colourOf(b), "var(--muted)", colourOf(a)][resultOn(i, a, b) + 1];
  const filling = (i) => (resultOn(i, a, b) < 0 ? "transparent" : winner(i)); // two of many colours can look alike
  const plot = chart(size, size - leftMargin(axis) + 38, {
    marginLeft: leftMargin(axis),
    x: { ...axis.scale, label: label(a) },
    y: { ...axis.scale, label: label(b) },
    color: { type: "identity" },
    marks: [
      marginMarks(axis, "x"),
      marginMarks(axis, "y"),
      Plot.line(axis.scale.domain, { x: (end) => end, y: (end) => end, stroke: "var(--muted)", strokeWidth: 0.7 }),
      Plot.dot(everyInstance, { ...place, fill: filling, fillOpacity: 0.7, stroke: winner, strokeWidth: 1, r: everyInstance.length > 100 ? 3 : 4, className: "instances" }),
      Plot.tip(everyInstance, Plot.pointer({ ...place, title: pointText, lineWidth: 22 })),
    ],
  });
  plot.addEventListener("input", () => plot.value !== null && describePoint(plot.value));
  holder.replaceChildren(plot);
  holder.onkeydown = pointStepper(d3.sort(everyInstance, place.x, place.y), all(".instances circle", plot));
  one("#point").replaceChildren(
    `${metric.sign > 0 ? "Above" : "Below"} the diagonal, ${nameOf(a)} is better. A point is hollow where ${nameOf(b)} wins, and grey for a tie.`,
    " Point at one, or use the arrow keys, to name its instance.",
  );
}

function describePoint(instance) {
  const results = pointText(instance).slice(data.instances[instance].length).replaceAll("\n", " · ");
  one("#point").replaceChildren(instanceButton(instance), results);
}

/** A key handler that rings one point after another, from left to right. */
function pointStepper(order, circles) {
  const steps = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, End: Infinity, Home: -Infinity };
  let at = -1;
  return (event) => {
    if (event.key === "Enter" && at >= 0) {
      event.preventDefault();
      choose("instance", order[at]);
    }
    if (!(event.key in steps)) return;
    event.preventDefault();
    circles[order[at]]?.removeAttribute("style");
    at = Math.max(0, Math.min(order.length - 1, at + steps[event.key]));
    circles[order[at]].style.cssText = "stroke: var(--ink); stroke-width: 5px; paint-order: stroke; fill-opacity: 1";
    describePoint(order[at]);
  };
}

function startComparing() {
  const selects = all("select[data-side]");
  for (const select of selects) {
    offer(select, everyAlgorithm.map((algorithm) => [algorithm, nameOf(algorithm)]));
    select.addEventListener("change", () => {
      const pair = chosen.pair.with(select.dataset.side, Number(select.value));
      choose("pair", pair[0] === pair[1] ? chosen.pair.toReversed() : pair);
    });
  }
  one("#swap").addEventListener("click", () => choose("pair", chosen.pair.toReversed()));
  keepDrawn(() => selects.forEach((select) => (select.value = chosen.pair[select.dataset.side])), "chose-pair");
  keepDrawn(drawPairFacts, "chose-pair");
  keepDrawn(drawScatter, "chose-pair", "resized");
}
