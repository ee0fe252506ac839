// Axes and line styles for Observable Plot, after those of the paper's figures.

const DASHES = [null, "8,3", "2,2.4", "10,2.4,2,2.4", "16,4", "6,2,2,2,2,2", "4,4"];
const FAILURE_MARGIN = 0.1; // of an axis

function lineStyle(algorithm) {
  return { stroke: colourOf(algorithm), strokeDasharray: DASHES[data.algorithms[algorithm].line % DASHES.length] };
}

function lineSample(algorithm) {
  const { stroke, strokeDasharray } = lineStyle(algorithm);
  const sample = d3.create("svg").attr("width", 26).attr("height", 10).attr("aria-hidden", true);
  sample.append("path").attr("d", "M0,5H26").style("stroke", stroke).attr("stroke-width", 2.5).attr("stroke-dasharray", strokeDasharray);
  return sample.node();
}

function legendItems(algorithms) {
  return algorithms.map((algorithm) => element("span", {}, lineSample(algorithm), nameOf(algorithm)));
}

function tickText(value) {
  const size = Math.abs(value);
  return d3.format(size === 0 || (size >= 1e-3 && size < 1e7) ? ",.10~f" : ".6~e")(value).replace("e+", "e");
}

/** Whether a linear axis would squeeze most of the values into a corner. */
function spansDecades(values) {
  const sizes = values.map(Math.abs).filter((size) => size > 0);
  return sizes.length > 0 && d3.max(sizes) > 30 * d3.quantile(sizes, 0.25);
}

/** At least two, since one gives no scale. */
function linearTicks(low, high, about) {
  const ticks = d3.ticks(low, high, about);
  return ticks.length > 1 || about > 10 ? ticks : linearTicks(low, high, about + 1);
}

function logarithmicTicks(low, high, smallest, most) {
  const powers = d3.range(Math.floor(Math.log10(smallest)), Math.log10(Math.max(high, -low)) + 1);
  const zero = low <= 0 && high >= 0 ? [0] : [];
  const within = (sizes) => sizes.flatMap((size) => [-size, size]).filter((tick) => tick >= low && tick <= high);
  const withFactors = (factors) => within(powers.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`))));
  const fitting = (zero.length ? [[1]] : [[1, 2, 5], [1, 3], [1]]).map(withFactors).find((ticks) => ticks.length <= most);
  const stride = Math.ceil(withFactors([1]).length / most);
  const spaced = powers.filter((power) => power % stride === 0 && (!zero.length || power > powers[0]));
  const ticks = [...zero, ...(fitting ?? within(spaced.map((power) => Number(`1e${power}`))))];
  return ticks.length > 1 || most > 10 ? ticks : logarithmicTicks(low, high, smallest, most + 1);
}

/**
 * An axis that fits the values. If one is null, it ends in a margin for failures, on the worse side.
 * Gives Plot's `scale` options, the `place` of a value or a failure, and the ends of the `margin`.
 */
function numberAxis(values, label, { ticks = 6, logarithmic, worseSide = metric.sign } = {}) {
  const known = values.filter((value) => value !== null);
  let [low, high] = known.length ? d3.extent(known) : [0, 1];
  if (high - low <= 1e-12 * Math.abs(high)) [low, high] = [-1, 1].map((side) => low + side * (Math.abs(low) * 0.05 || 1));
  const curved = logarithmic ?? spansDecades(known);
  const smallest = Math.max(d3.min(known, (value) => Math.abs(value) || undefined), Math.max(high, -low) * 1e-30);
  const type = !curved ? "linear" : low > 0 ? "log" : "symlog";
  const make = { linear: d3.scaleLinear, log: d3.scaleLog, symlog: () => d3.scaleSymlog().constant(smallest) }[type];
  const at = make().domain([low, high]).invert;
  const beyond = (share) => at(worseSide > 0 ? 1.04 + share : -0.04 - share);
  const margin = known.length < values.length ? [beyond(0), beyond(FAILURE_MARGIN)] : null;
  const scale = {
    type, label, constant: smallest, grid: true, labelAnchor: "center", labelArrow: "none", tickFormat: tickText,
    domain: d3.extent([at(-0.04), at(1.04), ...(margin ?? [])]),
    ticks: !known.length ? [] : curved ? logarithmicTicks(low, high, smallest, ticks) : linearTicks(low, high, ticks),
  };
  const middle = beyond(FAILURE_MARGIN / 2);
  return { scale, margin, middle, place: (value) => value ?? middle };
}

/** The shaded margin of an "x" or "y" axis, if it has one. */
function marginMarks(axis, which) {
  if (!axis.margin) return [];
  const words = which === "x" ? { frameAnchor: "top", dy: -14 } : { frameAnchor: "right", dx: 10, rotate: 90, textAnchor: "middle" };
  return [
    Plot.rect([0], { [`${which}1`]: axis.margin[0], [`${which}2`]: axis.margin[1], fill: "var(--faint)" }),
    Plot.text(["failed"], { [which]: () => axis.middle, fill: "var(--muted)", ...words }),
  ];
}

/** Room on the left for an axis's label and its longest tick. */
function leftMargin(axis) {
  return 32 + 6.7 * (d3.max(axis.scale.ticks, (tick) => tickText(tick).length) ?? 0);
}

const ruler = element("canvas").getContext("2d");
ruler.font = '12px -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif'; // that of a chart
const textWidth = (text) => ruler.measureText(text).width;

/** Text cut in the middle to fit that many pixels. */
function fitted(text, pixels) {
  let cut = text;
  for (let half = Math.min(text.length >> 1, 80); half > 1 && textWidth(cut) > pixels; half--) {
    cut = `${text.slice(0, half)}…${text.slice(1 - half)}`;
  }
  return cut;
}

function chart(width, height, options) {
  return Plot.plot({ width, height, marginTop: 20, marginRight: 22, marginBottom: 40, ...options });
}
