// Finds a grader's quote in the rendered answer, and marks it.
//
// The grader quoted Markdown, and judge/quotes.py forgave it whitespace, case, decoration and ellipses.
// So both sides are reduced in the same way here, remembering where in the page each character came from.

const ELLIPSIS = /\[?\.{3,}\]?/;
const LINE_MARKER = /^[ \t>]*(?:#{1,6}|[-+\u2022]|\d+[.)])[ \t]|^[ \t]*>|^[ \t|:-]+$|```\w*$/gm;
const LINK = /\[([^[\]\n]*)\]\([^()\n]*\)/g;
const QUOTED = /["\u201c`]([^"\u201d`]{8,})["\u201d`]|(?<!\w)'([^']{8,})'(?!\w)/g;
const DECORATION = /[\s*_`~|\\"'\u201c\u201d\u2018\u2019\u00ab\u00bb]/g;
const ALL_BUT_LETTERS = /[^\p{L}\p{M}]/gu;

/** Taken a character at a time, since upper and lower case can depend on the neighbours. */
function fold(character, ignored) {
  const plain = character.normalize("NFKD").toUpperCase().toLowerCase();
  return plain.replace(/[\u2010\u2013\u2014\u2212]/g, "-").replace(ignored, "");
}

/** The text under some elements, less the `ignored` characters. */
class Reading {
  constructor(roots, ignored) {
    Object.assign(this, { ignored, text: "", origins: [], nodes: roots.flatMap(textNodes) });
    const folds = {};
    this.nodes.forEach((node, index) => {
      let start = 0;
      for (const character of node.data) {
        const folded = (folds[character] ??= fold(character, ignored));
        const end = start + character.length;
        this.text += folded;
        for (let count = folded.length; count; count--) this.origins.push({ index, start, end });
        start = end;
      }
    });
  }

  /** The stretches of text nodes that a fragment covers, or null. */
  find(fragment) {
    const folded = [...fragment].map((character) => fold(character, this.ignored)).join("");
    const wanted = folded.replace(/^[.,;:\u3002]+|[.,;:\u3002]+$/g, "");
    const at = wanted ? this.text.indexOf(wanted) : -1;
    if (at < 0) return null;
    const [first, last] = [this.origins[at], this.origins[at + wanted.length - 1]];
    return this.nodes.slice(first.index, last.index + 1).map((node, offset, covered) => ({
      node,
      start: offset === 0 ? first.start : 0,
      end: offset === covered.length - 1 ? last.end : node.length,
    }));
  }
}

function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

/** Marks the evidence of each grade under the roots, and returns each grade's marks. */
function highlight(roots, grades) {
  const exact = new Reading(roots, DECORATION);
  let loose;
  const stretches = grades.flatMap((grade) =>
    fragmentsOf(grade).flatMap((fragment) => {
      const unmarked = fragment.replace(LINE_MARKER, "").replace(LINK, "$1");
      let found = exact.find(fragment) ?? exact.find(unmarked);
      // A quote that was verified is there, though rendering may have taken its bullets and numbers away.
      if (!found && grade.basis === "quote" && grade.passed) {
        found = (loose ??= new Reading(roots, ALL_BUT_LETTERS)).find(unmarked);
      }
      return (found ?? []).map((stretch) => ({ ...stretch, grade }));
    }),
  );
  const marks = new Map(grades.map((grade) => [grade, []]));
  for (const node of exact.nodes) wrap(node, stretches.filter((stretch) => stretch.node === node), marks);
  return marks;
}

function fragmentsOf({ evidence = "", basis, unverified }) {
  if (unverified || basis === "absence" || basis === "whole") return [];
  if (basis) return evidence.normalize("NFKC").split(ELLIPSIS);
  // Other tools' evidence is a quote, or a sentence with quotes in it.
  const quotes = [evidence, ...[...evidence.matchAll(QUOTED)].map((match) => match[1] ?? match[2])];
  return quotes.flatMap((quote) => quote.normalize("NFKC").split(ELLIPSIS)).filter((quote) => quote.length >= 8);
}

/** Cuts the node wherever a stretch starts or ends, since quotes can overlap. */
function wrap(node, stretches, marks) {
  if (!stretches.length || !node.data.trim()) return;
  const cuts = [...new Set([0, node.length, ...stretches.flatMap(({ start, end }) => [start, end])])];
  cuts.sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const text = node.data.slice(cuts[index], end);
    const grades = stretches.filter((s) => s.start <= cuts[index] && end <= s.end).map((s) => s.grade);
    if (!grades.length) return text;
    const title = [...new Set(grades.map((grade) => grade.text))].join("\n");
    const mark = h(grades.every((grade) => grade.passed) ? "mark" : "mark.against", { title }, text);
    for (const grade of grades) marks.get(grade).push(mark);
    return mark;
  });
  node.replaceWith(...pieces);
}
