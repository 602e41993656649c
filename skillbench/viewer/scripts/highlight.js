// Finds a grader's quote in the rendered answer, and marks it.
//
// A quote is Markdown, and the page shows it rendered. So both are reduced to their plain characters before
// they are compared, and each character of the page remembers the text node that it came from.

const PASSAGE_SEPARATOR = " \u2026 ";
const MIN_QUOTE_LENGTH = 8;
const ELLIPSIS = /\[?\.{3,}\]?/;
const LINE_MARKER = /^[ \t>]*(?:#{1,6}|[-+*\u2022]|\d+[.)])[ \t](?:\[[ xX]\])?|^[ \t]*>|^[ \t|:-]+$|```\w*$/gm;
const CODE_FENCE = /^[ \t]*```.*$/gm;
const LINK = /\[([^[\]\n]*)\]\([^()\n]*\)/g;
const QUOTED = /["\u201c\u00ab\u300c]([^"\u201d\u00bb\u300d]+)["\u201d\u00bb\u300d]|(?<!\w)['`\u2018](.+?)['`\u2019](?!\w)/g;
const DECORATION = /[\s*_`~|\\"'\u201c\u201d\u2018\u2019\u00ab\u00bb]/g;
const ALL_BUT_LETTERS = /[^\p{L}\p{M}]/gu;
const ALL_BUT_LETTERS_AND_DIGITS = /[^\p{L}\p{M}\p{N}]/gu;

/** Return a character's plain form. It takes one at a time, since a letter's case can depend on its neighbours. */
function normalize(character, ignored) {
  const plain = character.normalize("NFKD").toUpperCase().toLowerCase();
  return plain.replace(/[\u2010\u2013\u2014\u2212]/g, "-").replace(ignored, "");
}

/** The text under some elements, without the `ignored` characters, in which quotes can be looked up. */
class SearchableText {
  constructor(roots, ignored) {
    this.ignored = ignored;
    this.nodes = roots.flatMap(textNodes);
    this.text = "";
    this.origins = [];
    const cache = {};
    this.nodes.forEach((node, index) => {
      let start = 0;
      for (const character of node.data) {
        const plain = (cache[character] ??= normalize(character, ignored));
        const end = start + character.length;
        this.text += plain;
        for (let count = plain.length; count; count--) this.origins.push({ index, start, end });
        start = end;
      }
    });
  }

  /** Return the ranges of text nodes that a fragment covers, or null if it is not there. */
  find(fragment) {
    const plain = [...fragment].map((character) => normalize(character, this.ignored)).join("");
    const wanted = plain.replace(/^[.,;:\u3002]+|[.,;:\u3002]+$/g, "");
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

/** Highlight each grade's evidence under the roots. Return a map from each grade to its <mark> elements. */
function highlight(roots, grades) {
  const texts = new Map();
  const textWithout = (ignored) => {
    if (!texts.has(ignored)) texts.set(ignored, new SearchableText(roots, ignored));
    return texts.get(ignored);
  };
  const ranges = grades.flatMap((grade) => findEvidence(grade, textWithout).map((range) => ({ ...range, grade })));
  const marks = new Map(grades.map((grade) => [grade, []]));
  for (const node of roots.flatMap(textNodes)) {
    wrap(node, ranges.filter((range) => range.node === node), marks);
  }
  return marks;
}

/** Return the ranges of the page that a grade's evidence quotes. */
function findEvidence({ evidence = "", basis, passed, unverified, noScore }, textWithout) {
  if (unverified || noScore) return [];
  const isVerified = passed && basis === "quote";
  const minLength = basis === "quote" ? 1 : MIN_QUOTE_LENGTH;
  // A verified quote is known to be there, so it may be matched without the list numbers that rendering removed.
  const looseMatch = isVerified ? ALL_BUT_LETTERS : ALL_BUT_LETTERS_AND_DIGITS;

  const find = (quote) => {
    if (quote.trim().length < minLength) return null;
    const plain = quote.replace(LINE_MARKER, "").replace(LINK, "$1");
    const text = textWithout(DECORATION);
    const unfenced = quote.replace(CODE_FENCE, "");
    return text.find(quote) ?? text.find(unfenced) ?? text.find(plain) ?? textWithout(looseMatch).find(plain);
  };
  const findLines = (quote) => (isVerified ? quote.split("\n").flatMap((line) => find(line) ?? []) : []);
  const findParts = (quote) =>
    find(quote) ?? quote.normalize("NFKC").split(ELLIPSIS).flatMap((part) => find(part) ?? findLines(part));

  const ranges = evidence.split(PASSAGE_SEPARATOR).flatMap(findParts);
  if (isVerified && ranges.length) return ranges;
  // Any other evidence may be a sentence with quotes in it.
  const innerQuotes = [...evidence.matchAll(QUOTED)].map((match) => match[1] ?? match[2]);
  return [...ranges, ...innerQuotes.filter((quote) => quote.length >= MIN_QUOTE_LENGTH).flatMap(findParts)];
}

/** Put the ranges of a text node in <mark> elements. Quotes can overlap, so it is cut at every start and end. */
function wrap(node, ranges, marks) {
  if (!ranges.length || !node.data.trim()) return;
  const cuts = [...new Set([0, node.length, ...ranges.flatMap(({ start, end }) => [start, end])])];
  cuts.sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const text = node.data.slice(cuts[index], end);
    const grades = ranges.filter((range) => range.start <= cuts[index] && end <= range.end).map(({ grade }) => grade);
    if (!grades.length) return text;
    const title = [...new Set(grades.map((grade) => grade.text))].join("\n");
    const mark = h(grades.every((grade) => grade.passed) ? "mark" : "mark.against", { title }, text);
    for (const grade of grades) marks.get(grade).push(mark);
    return mark;
  });
  node.replaceWith(...pieces);
}
