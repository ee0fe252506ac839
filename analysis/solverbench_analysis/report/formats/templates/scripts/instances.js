// The instances: filters, and a table of how the chosen algorithms did on each.

const ROWS_A_PAGE = 50, PANELS_A_PAGE = 24, FIRST_FEATURES = 3;
const filters = one("#filters").elements;
const classes = data.features.flatMap((feature) =>
  feature.numeric ? [] : [...new Set(feature.values)].filter((value) => value !== null).sort(collator.compare).map((value) => ({ feature, value })));

/** Whether an instance passes the filters as they are set now. */
function instanceFilter() {
  const [a, b] = chosen.pair, text = filters.text.value.toLowerCase(), status = filters.status.value;
  const group = classes[filters.group.value], feature = data.features[filters.feature.value];
  const { least, most } = filters;
  const whose = { first: [a], second: [b], any: everyAlgorithm }[filters.whose.value];
  const results = {
    wins: (i) => resultOn(i, a, b) > 0,
    ties: (i) => resultOn(i, a, b) === 0,
    loses: (i) => resultOn(i, a, b) < 0,
    beaten: (i) => data.ranks.some((ranks) => ranks[i] < data.ranks[a][i]),
  };
  const tests = [
    text && ((i) => data.instances[i].toLowerCase().includes(text)),
    group && ((i) => group.feature.values[i] === group.value),
    feature && least.value && ((i) => feature.values[i] !== null && feature.values[i] >= least.valueAsNumber),
    feature && most.value && ((i) => feature.values[i] !== null && feature.values[i] <= most.valueAsNumber),
    status && ((i) => whose.some((algorithm) => status in endingOf(algorithm, i).statuses)),
    results[filters.result.value],
  ].filter(Boolean);
  return (instance) => tests.every((test) => test(instance));
}

function offerFilters() {
  const [a, b] = chosen.pair, [first, second] = chosen.pair.map(nameOf), any = ["", "any"];
  const numeric = [...data.features.entries()].filter(([, feature]) => feature.numeric);
  const statuses = new Set(data.endings.flatMap((ending) => Object.keys(ending.statuses)));
  offer(filters.group, [any, ...classes.map(({ feature, value }, place) => [place, `${feature.name}: ${value}`])]);
  offer(filters.feature, [any, ...numeric.map(([place, feature]) => [place, feature.name])]);
  offer(filters.status, [any, ...[...statuses].sort().map((status) => [status, status])]);
  offer(filters.whose, [["first", first], ["second", second], ["any", "any algorithm"]]);
  offer(filters.result, [any, ["wins", `${first} wins`], ["ties", "a tie"], ["loses", `${first} loses`], ["beaten", `${first} is not the best`]]);
  const unused = { group: !classes.length, feature: !numeric.length, least: !numeric.length, most: !numeric.length, whose: a === b, result: a === b };
  for (const [name, hidden] of Object.entries(unused)) filters[name].parentNode.hidden = hidden;
}

function scoreCell(algorithm, rival, instance) {
  const key = endingOf(algorithm, instance).failed === 1 ? metric.sign * Infinity : data.scores[algorithm][instance];
  return [resultText(algorithm, instance, rival), key, "", "", resultOn(instance, algorithm, rival) > 0];
}

function leadCell(a, b, instance) {
  const lead = leadOn(instance, a, b);
  return [Number.isFinite(lead) ? scoreText(lead) : `${lead > 0 ? "wins" : "loses"} by failures`, lead];
}

function bestText(instance) {
  const best = bestOn(instance);
  return best.length > 2 ? `${best.length} tied` : best.map(nameOf).join(", ");
}

/** [heading, function that gives an instance's cell] for each column. Features come last, as their number varies. */
function instanceColumns() {
  const [a, b] = chosen.pair;
  const filtered = [classes[filters.group.value]?.feature, data.features[filters.feature.value]].filter(Boolean);
  const features = [...new Set([...data.features.slice(0, FIRST_FEATURES), ...filtered])].map(({ name, numeric, values }) =>
    [name, (i) => (numeric ? [scoreText(values[i]), values[i]] : (values[i] ?? ""))]);
  const instance = ["Instance", (i) => data.instances[i]];
  const own = (algorithm, rival) => [[nameOf(algorithm), (i) => scoreCell(algorithm, rival, i)], ["Status", (i) => statusText(algorithm, i)]];
  if (a === b) return [instance, ...own(a, a), ...features];
  return [
    instance,
    [metric.leadUnit ? `Lead (${metric.leadUnit})` : "Lead", (i) => leadCell(a, b, i)],
    ...own(a, b),
    ...own(b, a),
    ["Rank", (i) => [String(data.ranks[a][i]), data.ranks[a][i]]],
    ["Best", bestText],
    ...features,
  ];
}

function differencesCaption(shown) {
  const [first, second] = chosen.pair.map(nameOf), total = counted(everyInstance.length, "instance");
  return [
    element("b", {}, shown === everyInstance.length ? `${total}.` : `${grouped(shown)} of ${total}.`),
    ` Scores are the ${metric.measure}. ${metric.failureCost}`.trimEnd(),
    first === second ? "" : ` The lead is how much better ${first} is than ${second}, and the rank is its own among all ${everyAlgorithm.length}.`,
    " A heading sorts, and a name opens its instance. Filters also apply to the tables of instances below, but to no test or total.",
  ];
}

class DifferencesTable extends SortedTable {
  rowNode(row) {
    const node = super.rowNode(row);
    node.firstChild.replaceChildren(instanceButton(row.instance));
    return node;
  }

  fill(instances) {
    const columns = instanceColumns();
    const heading = ([title, cell]) => element("th", { scope: "col", className: typeof cell(0) === "string" ? "words" : "" }, element("span", {}, title));
    one("thead", this.figure).replaceChildren(element("tr", {}, ...columns.map(heading)));
    one("figcaption", this.figure).replaceChildren(...differencesCaption(instances.length));
    if (this.column >= columns.length) this.column = null;
    this.rows = instances.map((instance) => ({ instance, cells: columns.map(([, cell]) => cell(instance)) }));
    this.markHeadings();
    this.update();
  }
}

function startInstances() {
  const differences = new DifferencesTable(one("#differences"), ROWS_A_PAGE);
  const trellis = new Pager(PANELS_A_PAGE, drawTrellis), redrawTrellis = () => trellis.turnTo(trellis.start);
  one("#trellis .legend").before(trellis.node);
  one("#trellis").addEventListener("toggle", redrawTrellis);
  keepDrawn(redrawTrellis, "chose-shown", "resized");
  differences.onUpdate = (rows) => trellis.list(rows.map((row) => row.instance));

  const byInstance = reportTables.filter(({ figure }) => figure.closest("#instances") && /^(Instance|Problem)$/.test(one("th", figure).textContent));
  let wasFiltered = false;
  function refresh() {
    filters.least.disabled = filters.most.disabled = !filters.feature.value;
    const instances = everyInstance.filter(instanceFilter()), filtered = instances.length < everyInstance.length;
    differences.fill(instances);
    const names = new Set(instances.map((instance) => data.instances[instance]));
    for (const table of filtered || wasFiltered ? byInstance : []) {
      table.keep = (row) => !filtered || names.has(row.cells?.[0] ?? row.node.cells[0].textContent);
      table.figure.dataset.filtered = filtered;
      table.update();
    }
    wasFiltered = filtered;
  }
  keepDrawn(offerFilters, "chose-pair");
  keepDrawn(refresh, "chose-pair");
  one("#filters").addEventListener("input", refresh);
  one("#filters").addEventListener("reset", () => setTimeout(refresh)); // the fields are cleared after the event
  one("#filters").addEventListener("submit", (event) => event.preventDefault());
}
