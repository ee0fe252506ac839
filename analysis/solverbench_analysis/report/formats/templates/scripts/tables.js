// Tables that sort, filter and turn pages.
//
// A cell is a string for words, or [text, key, aside, mark, bold] for a number, as `page_tables.py` packs it.
// A row is {cells}, or {node} if it came as HTML; whichever it lacks is made when first needed.

const collator = new Intl.Collator("en", { numeric: true });

function cellsOf(row) {
  const read = (cell) => ("key" in cell.dataset ? [cell.textContent, cell.dataset.key] : cell.textContent);
  return (row.cells ??= [...row.node.cells].map(read));
}

function cellNode(cell) {
  if (typeof cell === "string") return element("td", { className: cell.length > 26 ? "words wraps" : "words" }, cell);
  const [text, , aside, mark, bold] = cell;
  const node = element("td", { className: text === "failed" ? "failed" : "" }, bold ? element("b", {}, text) : text);
  if (aside) node.append(" ", element("small", {}, aside));
  if (mark) node.append(" ", element("span", { className: "mark" }, mark));
  return node;
}

/** Null for no value. */
function sortKey(cell) {
  if (typeof cell === "string") return cell || null;
  return cell[1] === "" || cell[1] === null ? null : Number(cell[1]);
}

function compareKeys(a, b) {
  return typeof a === "string" ? collator.compare(a, b) : (a > b) - (a < b);
}

class SortedTable {
  constructor(figure, pageSize, readRows) {
    Object.assign(this, { figure, readRows, keep: () => true, column: null, sign: 1 });
    this.pager = new Pager(pageSize, (rows) => this.show(rows));
    one(".scroll", figure).after(this.pager.node);
    const head = one("thead", figure);
    head.addEventListener("click", (event) => this.sortBy(event.target.closest("th")));
    head.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.sortBy(event.target.closest("th"));
    });
    this.markHeadings();
  }

  markHeadings() {
    for (const heading of all("thead th", this.figure)) {
      // Not <button>, which Chromium leaves out when it repeats a heading on the next printed page.
      Object.assign(heading.firstElementChild, { role: "button", tabIndex: 0 });
      heading.ariaSort = heading.cellIndex !== this.column ? null : this.sign > 0 ? "ascending" : "descending";
    }
  }

  sortBy(heading) {
    if (!heading) return;
    this.sign = heading.cellIndex === this.column ? -this.sign : 1;
    this.column = heading.cellIndex;
    this.markHeadings();
    this.update();
  }

  update() {
    this.rows ??= this.readRows();
    const rows = this.rows.filter(this.keep);
    if (this.column !== null) {
      const keys = new Map(rows.map((row) => [row, sortKey(cellsOf(row)[this.column])]));
      rows.sort((first, second) => {
        const a = keys.get(first), b = keys.get(second);
        if (a === null || b === null) return (a === null) - (b === null); // no value goes last, either way
        return this.sign * compareKeys(a, b);
      });
    }
    this.pager.list(rows);
    this.onUpdate?.(rows);
  }

  rowNode(row) {
    return element("tr", {}, ...row.cells.map(cellNode));
  }

  show(rows) {
    one("tbody", this.figure).replaceChildren(...rows.map((row) => (row.node ??= this.rowNode(row))));
    one(".scroll", this.figure).scrollTop = 0;
  }
}

/** One of the report's own tables, with the rows that the HTML had no room for. */
function reportTable(figure) {
  const first = all("tbody tr", figure).map((node) => ({ node })), later = one(".later-rows", figure);
  const readRows = () => first.concat(later ? JSON.parse(later.textContent).map((cells) => ({ cells })) : []);
  const table = new SortedTable(figure, first.length, readRows);
  if (later) table.update();
  return table;
}
