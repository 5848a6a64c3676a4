// @ts-check
// Shows the items a page at a time. Their text only ever becomes text nodes.
"use strict";

/** @typedef {[string, string]} Note A label, and what is said under it. */
/** @typedef {{text: ?string, facts: string, grades: Note[]}} Side */
/** @typedef {{name: string, group: number, tenant: ?string, outcome: string, reason: ?Note,
 *   messages: Note[], answers: (?Side)[], votes: Note[], words?: string}} Item */

const PAGE = 10;
/** Answers whose table of words would be larger than this are not compared. */
const MOST_CELLS = 4e6;
/** @type {Record<string, string>} */
const TONES = { loss: "bad", bad: "doubtful", unanswered: "doubtful", win: "good", tie: "neutral" };

/** @type {(id: string) => any} */
const part = (id) => document.getElementById(id);
const [search, group, outcome, reason, diff, list] =
  ["search", "group", "outcome", "reason", "diff", "items"].map(part);
/** @type {Item[]} */
const items = JSON.parse(part("data").textContent);
let chosen = items;
let first = 0;

/** @type {(tag: string, classes: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, classes, ...children) {
  const node = Object.assign(document.createElement(tag), { className: classes });
  node.append(...children);
  return node;
}

/**
 * Marks the words that are outside a longest common subsequence of two texts.
 * @type {(texts: string[]) => (Node | string)[][]}
 */
function compare(texts) {
  const word = /\s+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}_]+|./gsu;
  const [a, b] = texts.map((text) => text.match(word) ?? []);
  if (a.length * b.length > MOST_CELLS) return texts.map((text) => [text]);
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length; i--; )
    for (let j = b.length; j--; )
      common[i][j] =
        a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const shared = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      shared[0].add(i++);
      shared[1].add(j++);
    } else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return [marked(a, shared[0], "del"), marked(b, shared[1], "ins")];
}

/** @type {(words: string[], shared: Set<number>, tag: string) => (Node | string)[]} */
function marked(words, shared, tag) {
  /** @type {{own: boolean, text: string}[]} */
  const runs = [];
  words.forEach((text, at) => {
    const bridges = text === " " && runs.at(-1)?.own && at + 1 < words.length && !shared.has(at + 1);
    const [own, last] = [Boolean(bridges) || !shared.has(at), runs.at(-1)];
    if (last?.own === own) last.text += text;
    else runs.push({ own, text });
  });
  return runs.map(({ own, text }) => (own ? element(tag, "", text) : text));
}

/** @type {(all: Note[], classes?: string) => HTMLElement} */
function notes(all, classes = "") {
  const rows = all.map(([label, text]) =>
    element("div", "", element("dt", "", label), element("dd", "", text)));
  return element("dl", `notes ${classes}`, ...rows);
}

/** @type {(item: Item) => HTMLElement[]} */
function sides({ answers }) {
  const texts = answers.map((side) => side?.text ?? "");
  const shown = diff.checked && texts.every(Boolean) ? compare(texts) : texts.map((it) => [it]);
  return ["Baseline", "Candidate"].map((title, at) => {
    const side = answers[at];
    const facts = element("span", "", side?.facts ?? "no answer");
    const node = element("div", "", element("h4", "", title, facts));
    if (side?.text != null) node.append(element("pre", side.text ? "" : "empty", ...shown[at]));
    node.append(notes(side?.grades ?? []));
    return node;
  });
}

/** @type {(item: Item) => HTMLElement} */
function card(item) {
  const place = [group.options[item.group + 1].text, item.tenant, item.name].filter(Boolean);
  const badge = element("span", `badge ${TONES[item.outcome]}`, item.outcome);
  const title = element("h3", "", badge, item.reason?.[0] ?? "", element("small", "", place.join(" · ")));
  const node = Object.assign(element("article", "card", title), { tabIndex: -1 });
  const earlier = item.messages.slice(0, -1);
  if (earlier.length) {
    const summary = element("summary", "", `Earlier messages (${earlier.length})`);
    node.append(element("details", "", summary, notes(earlier, "prompt")));
  }
  node.append(notes(item.messages.slice(-1), "prompt"), element("div", "sides", ...sides(item)));
  const said = [...item.votes, ...(item.answers[1]?.grades ?? [])];
  const why = item.reason?.[1];
  /** @type {Note[]} */
  const unsaid = why && !said.some(([, text]) => text && why.endsWith(text)) ? [["Why", why]] : [];
  node.append(notes([...unsaid, ...item.votes], "votes"));
  return node;
}

function show() {
  const page = chosen.slice(first, first + PAGE);
  list.replaceChildren(...page.map(card));
  const among = chosen.length < items.length ? ` that match, among ${items.length}` : "";
  part("status").textContent = page.length
    ? `Items ${first + 1} to ${first + page.length} of ${chosen.length}${among}`
    : "No item matches.";
  part("previous").disabled = first === 0;
  part("next").disabled = first + PAGE >= chosen.length;
}

/** @type {(item: Item) => string} */
function words(item) {
  const { name, tenant, reason, messages, votes, answers } = item;
  const said = answers.map((side) => [side?.text, side?.grades]);
  return (item.words ??= [name, tenant, reason, messages, votes, said].flat(5).join("\n").toLowerCase());
}

function filter() {
  const wanted = search.value.trim().toLowerCase();
  const [inGroup, withOutcome, forReason] = [group.value, outcome.value, reason.value];
  chosen = items.filter((item) =>
    (!inGroup || item.group === Number(inGroup)) &&
    (!withOutcome || item.outcome === withOutcome) &&
    (!forReason || item.reason?.[0] === forReason) &&
    (!wanted || words(item).includes(wanted)));
  first = 0;
  show();
}

/** @type {(pages: number) => void} */
function turn(pages) {
  const next = first + pages * PAGE;
  if (next < 0 || next >= chosen.length) return;
  first = next;
  show();
  visit(list.firstChild);
}

/** @type {(node: ?HTMLElement) => void} */
function visit(node) {
  node?.focus({ preventScroll: true });
  node?.scrollIntoView();
}

/** @type {(by: number) => void} */
function step(by) {
  const cards = [...list.children];
  const at = cards.findIndex((node) => node.contains(document.activeElement));
  const next = cards[at < 0 ? 0 : at + by];
  if (next) visit(next);
  else turn(by);
  if (!next && by < 0 && cards[0] !== list.firstChild) visit(list.lastChild);
}

/** @type {(select: HTMLSelectElement, of: (item: Item) => string | undefined) => void} */
function offer(select, of) {
  const counts = new Map();
  for (const value of items.map(of)) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const [value, count] of counts) select.add(new Option(`${value} (${count})`, value));
}

/** @type {Record<string, () => void>} */
const KEYS = {
  "/": () => search.focus(),
  j: () => step(1),
  k: () => step(-1),
  n: () => turn(1),
  p: () => turn(-1),
};

document.addEventListener("keydown", (event) => {
  const typing = event.target === search || event.target instanceof HTMLSelectElement;
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
for (const button of document.querySelectorAll("button")) {
  if (!button.dataset.group) continue;
  button.onclick = () => {
    part("filter").reset();
    [group.value, reason.value] = [button.dataset.group, button.value];
    filter();
    visit(list.firstChild);
    part("answers").scrollIntoView();
  };
}
part("filter").oninput = (/** @type {Event} */ event) => (event.target === diff ? show() : filter());
part("filter").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  visit(list.firstChild);
};
part("previous").onclick = () => turn(-1);
part("next").onclick = () => turn(1);

offer(outcome, (item) => item.outcome);
offer(reason, (item) => item.reason?.[0]);
show();
