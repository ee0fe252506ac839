// The embedded data, which `report/explorer` describes, and what the reader has chosen.
// Algorithms and instances are numbers: their places in the data.

const data = JSON.parse(one("#data").textContent);
const { metric } = data;
const everyAlgorithm = [...data.algorithms.keys()], everyInstance = [...data.instances.keys()];
const chosen = { pair: [data.foremost[0], data.foremost.at(-1)], shown: everyAlgorithm, instance: null };

const nameOf = (algorithm) => data.algorithms[algorithm].name;
const colourOf = (algorithm) => `var(--line-${data.algorithms[algorithm].line})`;
const endingOf = (algorithm, instance) => data.endings[data.ended[algorithm][instance]];
const pairEntry = (a, b) => data.pairs?.entries[`${a},${b}`];

/** The score as figures draw it: null where it lies in the margin of failures. */
function drawnScore(algorithm, instance) {
  return endingOf(algorithm, instance).inMargin ? null : data.scores[algorithm][instance];
}

/** Each run's value, with null for a failure; or the one score, where the page has no single runs. */
function runValues(algorithm, instance) {
  return data.runs ? data.runs[algorithm][instance] : [drawnScore(algorithm, instance)];
}

function statusText(algorithm, instance) {
  const statuses = Object.entries(endingOf(algorithm, instance).statuses);
  return statuses.length === 1 ? statuses[0][0] : statuses.map(([status, runs]) => `${runs} ${status}`).join(", ");
}

function resultText(algorithm, instance, rival = algorithm) {
  if (endingOf(algorithm, instance).failed === 1) return "failed";
  const tied = resultOn(instance, algorithm, rival) === 0;
  return scoreText(data.scores[algorithm][instance], tied ? null : data.scores[rival][instance]);
}

/** 1 where a wins the instance, 0 for a tie and -1 where it loses, as the tests count it. */
function resultOn(instance, a, b) {
  return pairEntry(a, b)?.results[instance] ?? Math.sign(data.ranks[b][instance] - data.ranks[a][instance]);
}

/** How much better a's score is than b's; infinite where failures decide. */
function leadOn(instance, a, b) {
  const result = resultOn(instance, a, b), own = data.scores[a][instance], other = data.scores[b][instance];
  if (result === 0) return 0;
  const unequalFailures = !metric.penalised && endingOf(a, instance).failed !== endingOf(b, instance).failed;
  return unequalFailures || own === null || other === null ? result * Infinity : metric.sign * (other - own);
}

/** The algorithms that rank first on an instance; none if every run failed. */
function bestOn(instance) {
  const first = Math.min(...data.ranks.map((ranks) => ranks[instance]));
  return everyAlgorithm.filter((a) => data.ranks[a][instance] === first && endingOf(a, instance).failed < 1);
}

/** Tell every part of the page that a choice has changed. */
function choose(what, value) {
  chosen[what] = value;
  dispatchEvent(new Event(`chose-${what}`));
}

/** Draw now, and again after each of these events. */
function keepDrawn(draw, ...events) {
  for (const event of events) addEventListener(event, draw);
  draw();
}
