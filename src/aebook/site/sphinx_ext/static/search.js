// Searches `pages`, the index that search.py writes to search-entries.js.

"use strict";

const STOP_WORDS = new Set("a an and are does for how in is of on the to what why".split(" "));
const ABBREVIATIONS = { thm: "theorem", eqn: "equation", "§": "section" };
const MAX_RESULTS = 40;
const EXCERPT_LENGTH = 260; // characters
const WORD_PATTERN = /[\p{L}\p{N}\p{M}]+/gu;

// Each rule maps British and American spellings, or inflections, to one stem.
const STEMMING_RULES = [
  [/([iy])z(?=[aei])/, "$1s"], // minimize, analyze
  [/(?<=\w\w)our/, "or"], // colour, neighbourhood
  [/ll/g, "l"], // labelled
  [/^gray/, "grey"],
  [/^artif(?=act)/, "artef"],
  [/(?<=\w{3})ie[sd]$/, "y"],
  [/(?<=\w\w[^su])s$/, ""],
  [/(?<=\w{3})(ing|ed|e)$/, ""],
  [/([bt])er$/, "$1r"], // center, fiber
  [/(?<=\w\w)ens$/, "enc"], // license
];
const stemCache = new Map();

const searchEntries = pages.flatMap(([page, pageEntries]) =>
  pageEntries.map((entry) => ({ ...entry, page, chapter: pageEntries[0], link: `${page}#${entry.anchor}` })),
);

function stemWord(word) {
  if (!stemCache.has(word)) {
    let stem = word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    for (const [pattern, replacement] of STEMMING_RULES) stem = stem.replace(pattern, replacement);
    stemCache.set(word, stem);
  }
  return stemCache.get(word);
}

function splitWords(text) {
  return text.match(WORD_PATTERN) ?? [];
}

// Return the stems of `text`, without stop words.
function extractKeywords(text) {
  return splitWords(text).filter((word) => !STOP_WORDS.has(word.toLowerCase())).map(stemWord);
}

// The keywords are concatenated, so that "auto-encoder" matches "autoencoder".
function makeLookupKey(text) {
  return extractKeywords(text).join("");
}

// Return the stems of `text` with a space on each side, for whole-word substring matching.
function normaliseAndStemText(text) {
  return ` ${splitWords(text).map(stemWord).join(" ")} `;
}

// `passage` is the text to quote, and `keywords` are the stems to highlight in it.
function createHit(entry, passage, keywords) {
  return { entry, passage, keywords };
}

// Return a hit that quotes the first passage at or after `entry`.
function createOpeningHit(entry, keywords = []) {
  const laterEntries = searchEntries.slice(searchEntries.indexOf(entry));
  const entryWithText = laterEntries.find((candidate) => candidate.lead ?? candidate.text.length);
  return createHit(entry, entryWithText?.lead ?? entryWithText?.text[0] ?? "", keywords);
}

// Match "Theorem 4.1", "fig. 2.1", "(4.2)" or "4.2". Sections rank first, then exercises.
function searchByNumber(query) {
  const match = query.toLowerCase().match(/^([a-z§]*)\.?\s*(\(?)(\d+(?:\.\d+)*)[.)]?$/);
  if (!match) return [];
  const [, prefix, parenthesis, number] = match;
  let kind = ABBREVIATIONS[prefix] ?? prefix;
  if (!prefix && parenthesis) kind = "equation";
  const getRank = (entry) => {
    if (entry.kind === "section") return 0;
    return entry.label.startsWith("Exercise") ? 1 : 2;
  };
  return searchEntries
    .filter(({ label }) => label?.endsWith(` ${number}`) && label.toLowerCase().startsWith(kind))
    .sort((first, second) => getRank(first) - getRank(second))
    .map((entry) => createOpeningHit(entry));
}

// Return a hit for the target of the "See" link of `glossaryEntry`, quoting its use of the term.
function findDefinitionHit(glossaryEntry, query) {
  const target = searchEntries.find(({ link }) => link === glossaryEntry.see);
  if (!target) return undefined;
  const isInsideTarget = (entry) => entry.page === target.page && (target === target.chapter || entry.within === target.anchor);
  const candidates = [target, ...searchEntries.filter(isInsideTarget)];
  const names = [query, ...glossaryEntry.names];
  const keywords = names.flatMap(extractKeywords);
  for (const name of names) {
    for (const { defines, text } of candidates) {
      for (const [definedTerm, passageIndex] of defines) {
        if (makeLookupKey(definedTerm) === makeLookupKey(name)) return createHit(target, text[passageIndex], keywords);
      }
    }
  }
  const passages = candidates.flatMap(({ text }) => text);
  for (const name of names) {
    const passage = passages.find((text) => normaliseAndStemText(text).includes(normaliseAndStemText(name)));
    if (passage) return createHit(target, passage, keywords);
  }
  return createOpeningHit(target, keywords);
}

// Match glossary terms, terms in bold, titles and API names.
function searchByName(query) {
  const queryKey = makeLookupKey(query);
  if (!queryKey) return [];
  const keywords = extractKeywords(query);
  const matchesQuery = (name) => makeLookupKey(name) === queryKey;
  // An exact match ranks above a stemmed match, and then a headword above a synonym.
  const getRank = ({ names }) => {
    const exactIndex = names.findIndex((name) => name.toLowerCase() === query.toLowerCase());
    if (exactIndex >= 0) return Math.min(exactIndex, 1);
    return matchesQuery(names[0]) ? 2 : 3;
  };
  const glossaryEntries = searchEntries.filter(({ names }) => names?.some(matchesQuery));
  const proseHits = [];
  for (const entry of glossaryEntries.sort((first, second) => getRank(first) - getRank(second))) {
    const definitionHit = findDefinitionHit(entry, query);
    if (definitionHit) proseHits.push(definitionHit);
    proseHits.push(createHit(entry, entry.text[0], keywords));
  }
  for (const entry of searchEntries) {
    for (const [definedTerm, passageIndex] of entry.defines) {
      if (matchesQuery(definedTerm)) proseHits.push(createHit(entry, entry.text[passageIndex], keywords));
    }
  }
  const apiHits = [];
  for (const entry of searchEntries) {
    if (entry.kind !== "api" && matchesQuery(entry.title)) proseHits.push(createOpeningHit(entry, keywords));
    if (entry.kind === "api" && `.${entry.title}`.endsWith(`.${query}`)) apiHits.push(createOpeningHit(entry));
  }
  const isIdentifier = /[._]/.test(query);
  return isIdentifier ? [...apiHits, ...proseHits] : [...proseHits, ...apiHits];
}

function getEntryWeight(entry) {
  if (entry.kind === "api") return 0.2;
  return entry.chapter.label ? 1 : 0.7; // numbered chapters rank above reference pages
}

// Return the entries that contain every keyword, in descending order of score.
function searchFullText(query, { matchPrefixes }) {
  const keywords = extractKeywords(query);
  if (!keywords.length) return [];
  const wordEnd = matchPrefixes ? "" : " ";
  const phrase = normaliseAndStemText(query).trimEnd() + wordEnd;
  const countMatches = (text, keyword) => text.split(` ${keyword}${wordEnd}`).length - 1;
  const getCoverage = (text) => keywords.filter((keyword) => countMatches(text, keyword) > 0).length / keywords.length;
  const hits = [];
  for (const entry of searchEntries) {
    const title = normaliseAndStemText(entry.title);
    const passages = entry.text.map(normaliseAndStemText);
    const fullText = title + passages.join("");
    if (getCoverage(fullText) < 1) continue;
    const titleScore = getCoverage(title) === 1 ? 5 : 0;
    const passageScores = passages.map((text) => (text.includes(phrase) ? 4 : 0) + getCoverage(text));
    const bestPassageScore = Math.max(0, ...passageScores);
    const frequencyScore = Math.log(1 + Math.min(...keywords.map((keyword) => countMatches(fullText, keyword))));
    const score = getEntryWeight(entry) * (titleScore + 2 * bestPassageScore + frequencyScore);
    const passage = bestPassageScore ? entry.text[passageScores.indexOf(bestPassageScore)] : createOpeningHit(entry).passage;
    hits.push({ ...createHit(entry, passage, keywords), score });
  }
  return hits.sort((first, second) => second.score - first.score);
}

function searchBook(query) {
  // "Theorem 99.9" names one block, and must not match a theorem that contains those digits.
  const [, prefix] = query.toLowerCase().match(/^([a-z§]+)\.?\s*\d+(\.\d+)+$/) ?? [];
  const kind = ABBREVIATIONS[prefix] ?? prefix;
  if (kind && searchEntries.some(({ label }) => label?.toLowerCase().startsWith(`${kind} `))) return searchByNumber(query);
  let hits = [...searchByNumber(query), ...searchByName(query), ...searchFullText(query, { matchPrefixes: false })];
  if (!hits.length) hits = searchFullText(query, { matchPrefixes: true });
  // Keep the first hit for each entry.
  return hits.filter((hit, index) => hits.findIndex(({ entry }) => entry === hit.entry) === index);
}

// Return `text` as strings and <mark> elements.
function highlightKeywords(text, keywords) {
  const segments = text.split(new RegExp(`(${WORD_PATTERN.source})`, "u"));
  return segments.map((segment, index) => {
    const isKeyword = index % 2 === 1 && keywords.includes(stemWord(segment));
    return isKeyword ? createElement("mark", {}, segment) : segment;
  });
}

// Return about EXCERPT_LENGTH characters of `passage`, from the sentence with the first keyword.
function createExcerpt(passage, keywords) {
  const wordMatches = [...passage.matchAll(WORD_PATTERN)];
  const keywordMatches = keywords.map((keyword) => wordMatches.find(([word]) => stemWord(word) === keyword));
  const keywordOffset = keywordMatches.find(Boolean)?.index ?? 0;
  const sentenceOffset = passage.slice(0, keywordOffset).match(/^.*[.?!] /s)?.[0].length ?? 0;
  const isNearSentenceStart = keywordOffset - sentenceOffset < EXCERPT_LENGTH / 2;
  let start = 0;
  if (passage.length > EXCERPT_LENGTH) {
    start = isNearSentenceStart ? sentenceOffset : passage.indexOf(" ", keywordOffset - EXCERPT_LENGTH / 3) + 1;
  }
  const end = passage.indexOf(" ", start + EXCERPT_LENGTH);
  const excerpt = end < 0 ? passage.slice(start) : `${passage.slice(start, end)} …`;
  return start > 0 && !isNearSentenceStart ? `… ${excerpt}` : excerpt;
}

function formatHeading({ label, title }) {
  return [label, title].filter(Boolean).join(": ");
}

function renderHit({ entry, passage, keywords }) {
  const { page, anchor, chapter } = entry;
  // highlightQuotedPassage in book.js reads the `quote` parameter.
  const linksToPassage = entry.kind === "section" && keywords.length > 0 && passage;
  const queryString = linksToPassage ? `?quote=${extractLetters(passage).slice(0, 48)}` : "";
  const heading = highlightKeywords(formatHeading(entry) || formatHeading(chapter), keywords);
  const listItem = createElement("li", {}, createElement("a", { href: `${page}${queryString}#${anchor}` }, ...heading));
  if (anchor !== chapter.anchor) listItem.append(createElement("small", {}, formatHeading(chapter)));
  listItem.append(createElement("p", {}, ...highlightKeywords(createExcerpt(passage, keywords), keywords)));
  return listItem;
}

function formatSummary(query, hitCount) {
  if (hitCount === 0) return `Nothing matches “${query}”. Try fewer words, or the glossary.`;
  if (hitCount > MAX_RESULTS) return `The best ${MAX_RESULTS} of ${hitCount} results for “${query}”.`;
  return `${hitCount} result${hitCount === 1 ? "" : "s"} for “${query}”.`;
}

{
  const query = (new URLSearchParams(location.search).get("q") ?? "").trim().slice(0, 200);
  for (const input of queryAll("form[role=search] input")) input.value = query;
  if (query) {
    const hits = searchBook(query);
    document.querySelector(".search-summary").textContent = formatSummary(query, hits.length);
    document.getElementById("search-results").append(...hits.slice(0, MAX_RESULTS).map(renderHit));
  }
}
