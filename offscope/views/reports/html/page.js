// A finding's rows are laid out when it is opened, a page at a time. Text is only ever set as text.
const PAGE = 200;
const ROLES = { "-": "removed", "+": "added", "~": "changed", "\u00b1": "changed", "!": "breaking" };
const data = JSON.parse(document.getElementById("rows").textContent);
const filter = document.getElementById("filter");
const findings = [...document.querySelectorAll("details:not(.library)")].map((element, index) => ({
  ...data[index],
  element,
  matching: data[index].rows,
  anchors: new Map(Object.entries(data[index].links).map(([n, anchor]) => [data[index].rows[n], anchor])),
  heading: [...element.querySelectorAll("summary > span, summary > strong")]
    .map((part) => part.textContent).join(" ").toLowerCase(),
}));

function add(parent, name, text = "") {
  const child = parent.appendChild(document.createElement(name));
  child.textContent = text;
  return child;
}

function show(finding) {
  const holder = finding.element.querySelector(".rows");
  holder.replaceChildren();
  if (!finding.element.open) return;
  const wide = Object.assign(add(holder, "div"), { className: "wide", tabIndex: 0 });
  const table = add(wide, "table");
  const head = add(add(table, "thead"), "tr");
  for (const title of finding.titles) add(head, "th", title);
  const body = add(table, "tbody");
  const button = add(holder, "button");
  button.onclick = () => {
    for (const row of finding.matching.slice(body.rows.length, body.rows.length + PAGE)) {
      const line = add(body, "tr");
      for (const cell of row.slice(0, -1)) add(line, "td", cell).className = cell.length > 40 ? "long" : "";
      const anchor = finding.anchors.get(row);
      if (anchor) {
        line.cells[1].textContent = "";
        add(line.cells[1], "a", row[1]).href = `#${anchor}`;
      }
      line.title = row.at(-1);
      line.firstChild.className = ROLES[row[0]] ?? "";
    }
    const left = finding.matching.length - body.rows.length;
    button.textContent = `Show more (${left.toLocaleString("en")} left)`;
    button.hidden = !left;
  };
  button.onclick();
}

function applyFilter() {
  const sought = filter.value.trim().toLowerCase();
  let rows = 0;
  let opened = 0;
  for (const finding of findings) {
    finding.lines ??= finding.rows.map((row) => row.join(" ").toLowerCase());
    const whole = finding.heading.includes(sought);
    finding.matching = whole ? finding.rows : finding.rows.filter((_, n) => finding.lines[n].includes(sought));
    finding.element.hidden = !whole && !finding.matching.length;
    finding.element.open = Boolean(sought) && !finding.element.hidden && opened++ < 5;
    rows += finding.matching.length;
    show(finding);
  }
  const said = rows === 1 ? "1 row matches" : `${rows.toLocaleString("en")} rows match`;
  document.getElementById("matches").textContent = sought ? said : "";
}

for (const finding of findings) finding.element.addEventListener("toggle", () => show(finding));
// A link leads to a type's layout, which is folded until then.
document.addEventListener("click", (event) => {
  if (event.target.hash) document.getElementById(event.target.hash.slice(1)).open = true;
});
filter?.addEventListener("input", applyFilter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && filter && document.activeElement !== filter) {
    event.preventDefault();
    filter.focus();
  }
});
