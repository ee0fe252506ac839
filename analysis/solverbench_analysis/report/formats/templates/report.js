"use strict";

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const key = (cell) => cell.dataset.key ?? cell.textContent;
  const rows = [...body.rows].sort((first, second) => {
    const cell = first.cells[heading.cellIndex];
    const a = key(cell), b = key(second.cells[heading.cellIndex]);
    if (a === "" || b === "") return (a === "") - (b === ""); // no value goes last, either way
    return sign * ("key" in cell.dataset ? (+a > +b) - (+a < +b) : collator.compare(a, b));
  });
  body.append(...rows);
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    sortBy(heading);
  });
}

document.getElementById("copy").addEventListener("click", async ({ target }) => {
  const methods = document.getElementById("methods");
  getSelection().selectAllChildren(methods);
  try {
    await navigator.clipboard.writeText(methods.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected"; // a page served over plain HTTP has no clipboard
  }
});

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details.printed")) details.open = true;
});
