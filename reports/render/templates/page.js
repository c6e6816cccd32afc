// A heading sorts its table. The yardsticks are in the footer, so they stay below.
function sortKey(cell) {
  if (cell.classList.contains("text")) return cell.textContent.trim() || null;
  if (!("value" in cell.dataset)) return null;
  return cell.dataset.value === "inf" ? Infinity : Number(cell.dataset.value);
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => sortKey(row.cells[heading.cellIndex]));
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : (a > b) - (a < b));
  });
  body.append(...rows);
}

for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

// A chart shows the curves that are ticked, and brings out the one whose name is pointed at.
for (const chart of document.querySelectorAll(".chart")) {
  const boxes = [...chart.querySelectorAll("input")];
  const curves = chart.querySelectorAll(".curve");
  const update = () => boxes.forEach((box, index) => curves[index].classList.toggle("off", !box.checked));
  chart.addEventListener("change", update);
  for (const button of chart.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      boxes.forEach((box, index) => (box.checked = index < Number(button.value)));
      update();
    });
  }
  boxes.forEach((box, index) => {
    box.parentElement.addEventListener("pointerenter", () => curves[index].classList.add("pointed"));
    box.parentElement.addEventListener("pointerleave", () => curves[index].classList.remove("pointed"));
  });
}

// One view shows at a time: the one that holds the link's target. Without scripts, all do.
function follow() {
  const target = document.getElementById(location.hash.slice(1)) ?? document.getElementById("home");
  for (const view of document.querySelectorAll(".view")) view.hidden = !view.contains(target);
  if (target instanceof HTMLDetailsElement) target.open = true;
  if (target.classList.contains("view")) scrollTo(0, 0);
  else target.scrollIntoView();
}

addEventListener("hashchange", follow);
follow();
