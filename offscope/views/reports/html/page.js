// The page can be read without this script. It adds the rest of each finding's rows, the filter,
// and a print of whole tables. Text from a file is only ever set as text.

const FIRST_ROWS = 15; // A longer table would push the next finding out of sight.
const MORE_ROWS = 100;
const MOST_OPENED = 10; // findings and entries that one filter opens
const MOST_PRINTED = 25_000; // rows in all, which is some hundreds of sheets

const filter = document.getElementById("filter");
const { fields, facts, texts, tables } = await unpack(document.getElementById("rows").textContent);

// Each finding, with its rows. A row holds the number of a text for each of the fields.
const findings = [...document.querySelectorAll(".finding")].map((element) => {
  const { columns, rows } = tables[element.querySelector(".body").id];
  return {
    element,
    columns,
    rows,
    matching: rows,
    heading: comparable(element.querySelector(".heading").textContent),
    folded: comparable(element.querySelector(".folded").textContent),
    table: element.querySelector("tbody"),
    rest: element.querySelector(".rest"),
  };
});

// All else that the filter can find, such as a type, a package or a note.
const entries = [...document.querySelectorAll("[data-names]")];

async function unpack(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

// ---- A finding's table

function add(parent, name, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(name), properties));
}

// Adds a row, and under it what it opens to. `_row` in findings.py writes the same.
function addRow(finding, numbers) {
  const row = Object.fromEntries(fields.map((field, at) => [field, texts[numbers[at]]]));
  const line = add(finding.table, "tr", { className: "row" });
  const name = add(line, "td", { className: "name" });
  add(add(name, "details"), "summary", { textContent: row.name });
  if (row.layout) {
    add(name, "a", { href: `#${row.layout}`, textContent: "Show the type" });
  }
  for (const field of finding.columns.slice(1)) {
    add(add(line, "td", { className: field }), "div", { textContent: row[field] });
  }

  const below = add(finding.table, "tr", { className: "facts" });
  const list = add(add(below, "td", { colSpan: finding.columns.length }), "dl");
  for (const [field, title] of Object.entries(facts)) {
    if (row[field]) {
      const fact = add(list, "div", { className: field });
      add(fact, "dt", { textContent: title });
      add(fact, "dd", { textContent: row[field] });
    }
  }
}

function shownRows(finding) {
  return finding.table.childElementCount / 2;
}

// Makes the table hold the first `count` matching rows, and says what it leaves out.
function showRows(finding, count) {
  while (shownRows(finding) > count) {
    finding.table.lastChild.remove();
    finding.table.lastChild.remove();
  }
  for (const row of finding.matching.slice(shownRows(finding), count)) {
    addRow(finding, row);
  }

  const shown = shownRows(finding);
  const left = finding.matching.length - shown;
  const unmatched = finding.rows.length - finding.matching.length;
  const said = [];
  if (left) {
    const matching = counted(finding.matching.length, unmatched ? "matching row" : "row");
    said.push(`These are the first ${shown.toLocaleString("en")} of ${matching}.`);
  }
  if (unmatched) {
    said.push(`The filter hides ${counted(unmatched, "other row")}.`);
  }
  finding.rest.textContent = said.join(" ");
  if (left) {
    // Each click doubles the table, so that even a very long one is whole after a few.
    const more = Math.min(left, Math.max(shown, MORE_ROWS));
    const label = `Show ${counted(more, "more row")}`;
    const button = add(finding.rest, "button", { textContent: label });
    button.addEventListener("click", () => {
      showRows(finding, shown + more);
      finding.table.children[2 * shown].querySelector("summary").focus({ preventScroll: true });
    });
  }
}

// A table that is only a little too long is shown whole.
function showFirstRows(finding) {
  showRows(finding, finding.matching.length > 2 * FIRST_ROWS ? FIRST_ROWS : Infinity);
}

// ---- The filter

let comparableTexts = null;
const openedByFilter = new Set();

// Neither case nor the kind of slash in a path matters.
function comparable(text) {
  return text.toLowerCase().replaceAll("\\", "/");
}

// Gives a test for a row. Many rows share a text, so each text is searched only once.
function rowTest(word) {
  comparableTexts ??= texts.map(comparable);
  const known = new Array(texts.length);
  const has = (number) => (known[number] ??= comparableTexts[number].includes(word));
  return (row) => row.some(has);
}

// Every word must be in the row, or in the heading of its finding.
function filterFindings(words) {
  const tests = new Map(words.map((word) => [word, rowTest(word)]));
  for (const finding of findings) {
    const needed = words.filter((word) => !finding.heading.includes(word));
    finding.matching = finding.rows.filter((row) => needed.every((word) => tests.get(word)(row)));
    if (!finding.matching.length && needed.every((word) => finding.folded.includes(word))) {
      finding.matching = finding.rows;
    }
    finding.element.hidden = !finding.matching.length;
    finding.table.replaceChildren();
  }
}

function filterEntries(words) {
  for (const entry of entries) {
    const text = comparable(`${entry.textContent} ${entry.dataset.names}`);
    entry.hidden = !words.every((word) => text.includes(word));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector(":is(.finding, [data-names]):not([hidden])");
  }
}

// Opens the first matches. What the reader opened is never closed, and neither is anything when
// the filter is cleared.
function openMatches(words) {
  if (words.length) {
    for (const element of openedByFilter) {
      element.open = false;
    }
  }
  openedByFilter.clear();
  if (words.length) {
    const matches = [...document.querySelectorAll(":is(.finding, .entry):not([hidden])")];
    for (const element of matches.slice(0, MOST_OPENED).filter((match) => !match.open)) {
      element.open = true;
      openedByFilter.add(element);
    }
  }
}

function describeMatches() {
  const shown = findings.filter((finding) => finding.matching.length);
  const rows = shown.reduce((sum, finding) => sum + finding.matching.length, 0);
  const others = entries.filter((entry) => !entry.hidden && !entry.querySelector("[data-names]"));
  const said = [];
  if (rows) {
    said.push(`${counted(rows, "row")} in ${counted(shown.length, "finding")}`);
  }
  if (others.length) {
    said.push(`${counted(others.length, "entry", "entries")} outside the findings`);
  }
  if (!said.length) {
    return "Nothing matches. The page lists only the names that a finding is about.";
  }
  const verb = rows + others.length === 1 ? "matches" : "match";
  return `${said.join(" and ")} ${verb} “${filter.value.trim()}”.`;
}

let applied = "";

function applyFilter(sought) {
  filter.value = sought;
  if (sought === applied) {
    return;
  }
  applied = sought;
  const words = comparable(sought).split(/\s+/).filter(Boolean);
  filterFindings(words);
  filterEntries(words);
  openMatches(words);
  findings.forEach(showFirstRows);
  document.getElementById("matches").textContent = words.length ? describeMatches() : "";
}

// Starting a filter and clearing it are each a step that Back undoes.
function changeFilter(sought) {
  const isStep = Boolean(sought) !== Boolean(applied);
  applyFilter(sought);
  // The reader may be far down the page, where the matches would be out of sight above.
  const first = document.querySelector("section:not([hidden])");
  if (sought && first && first.getBoundingClientRect().top < 0) {
    first.scrollIntoView();
  }
  history[isStep ? "pushState" : "replaceState"]({ filter: sought }, "");
}

// ---- Links, Back and Forward

function linkTarget() {
  return document.getElementById(location.hash.slice(1));
}

function unfold(target) {
  const folded = target?.closest("details");
  if (folded) {
    folded.open = true;
    openedByFilter.delete(folded);
  }
}

function followLink() {
  const target = linkTarget();
  if (target?.closest("[hidden]")) {
    applyFilter("");
  }
  unfold(target);
  (target?.closest("details") ?? target)?.scrollIntoView();
  history.replaceState({ filter: applied }, "");
}

// A step that the reader returns to remembers its filter. Any other comes from a link.
function arrive() {
  if (history.state) {
    applyFilter(history.state.filter);
    unfold(linkTarget());
  } else {
    followLink();
  }
}

// ---- Printing

let undoPrint = () => {};

// The most rows of one table that can be printed. Short tables leave their share to the long ones.
function longestPrinted() {
  const lengths = findings.map((finding) => finding.matching.length).sort((a, b) => a - b);
  let room = MOST_PRINTED;
  for (const [at, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - at));
    if (length > share) {
      return share;
    }
    room -= length;
  }
  return Infinity;
}

function prepareForPrint() {
  const closed = [...document.querySelectorAll(":is(.finding, .entry):not([open])")];
  const lengths = findings.map(shownRows);
  const longest = longestPrinted();
  closed.forEach((element) => (element.open = true));
  findings.forEach((finding) => showRows(finding, longest));
  undoPrint = () => {
    closed.forEach((element) => (element.open = false));
    findings.forEach((finding, at) => showRows(finding, lengths[at]));
  };
}

// ---- Start

filter.addEventListener("input", () => changeFilter(filter.value));
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    filter.select();
    filter.focus();
  } else if (event.key === "Escape" && filter.value) {
    changeFilter("");
  }
});
document.addEventListener("click", (event) => {
  // A link to where the page is already makes no step in the history, and must still open it.
  if (event.target.hash && event.target.hash === location.hash) {
    followLink();
  }
});
window.addEventListener("popstate", arrive);
window.addEventListener("beforeprint", prepareForPrint);
window.addEventListener("afterprint", () => undoPrint());

document.getElementById("search").hidden = false;
findings.forEach(showFirstRows);
arrive();
