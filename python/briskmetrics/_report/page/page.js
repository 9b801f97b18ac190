// Sorts a table by the column whose heading is clicked. Cells without a value come last either way.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(cell) {
  if (!cell.classList.contains("number")) return cell.textContent || null;
  return "value" in cell.dataset ? Number(cell.dataset.value) : null;
}

function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * (typeof a === "number" ? (a > b) - (a < b) : collator.compare(a, b));
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
    keyed.sort(([a], [b]) => compare(a, b, direction));
    body.replaceChildren(...keyed.map(([, row]) => row));
  });
}
