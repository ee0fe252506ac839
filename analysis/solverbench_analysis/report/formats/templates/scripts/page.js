// What every report does: sorting, copying, unfolding and printing.

const reportTables = all("figure.table[id^='table-']").map(reportTable);

one("#copy").addEventListener("click", async ({ target }) => {
  const methods = one("#methods");
  getSelection().selectAllChildren(methods);
  try {
    await navigator.clipboard.writeText(methods.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected"; // a page served over plain HTTP has no clipboard
  }
});

for (const link of all(".print-table")) {
  link.addEventListener("click", () => {
    link.closest("figure").classList.add("printed-alone");
    print();
  });
}

let unfoldedForPrint = [];
addEventListener("beforeprint", () => {
  unfoldedForPrint = all("details:not([open], #trellis)");
  for (const details of unfoldedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfoldedForPrint) details.open = false;
  one(".printed-alone")?.classList.remove("printed-alone");
});
