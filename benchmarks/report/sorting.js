// A heading's button sorts its table: figures best first, names from A, and again to reverse.
// Cells with no figure stay last either way.
for (const button of document.querySelectorAll("thead button")) {
  button.addEventListener("click", () => {
    const heading = button.closest("th");
    const body = heading.closest("table").tBodies[0];
    const byName = heading.cellIndex === 0;
    const was = heading.getAttribute("aria-sort");
    const ascending = was ? was === "descending" : byName;
    const sign = ascending ? 1 : -1;
    const compare = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (byName) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const [x, y] = [a, b].map((cell) => parseFloat(cell.dataset.value));
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
    };
    body.append(...[...body.rows].sort(compare));
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  });
}
