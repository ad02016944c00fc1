// Resolves to the layout errors of the page at `url`, at a desktop width and at a phone width.
// The page loads in an iframe, because Firefox and WebKit have no window as narrow as a phone.
async (url) => {
  const iframe = Object.assign(document.createElement("iframe"), { src: url, width: 1300, height: 800 });
  document.body.replaceChildren(iframe);
  await new Promise((resolve) => (iframe.onload = resolve));
  const page = iframe.contentDocument;
  const queryAll = (selector, root = page) => [...root.querySelectorAll(selector)];
  const getRect = (element) => element.getBoundingClientRect();
  const getFontSize = (element) => parseFloat(getComputedStyle(element).fontSize);
  const getVisibleTokens = (formula) => queryAll("mi, mn, mo, mtext", formula).filter((token) => getRect(token).width);
  const getTopLevelRects = (formula) => [...(formula.querySelector("math > mrow:only-child") ?? formula.firstChild).children].map(getRect);
  const getContentExtent = (formula) => {
    const rects = getTopLevelRects(formula);
    return { left: Math.min(...rects.map((rect) => rect.left)), right: Math.max(...rects.map((rect) => rect.right)) };
  };
  // Firefox reserves up to 1 em for stretchy brackets.
  const fitsContainer = (formula) => {
    const { left, right } = getContentExtent(formula);
    return right - left < formula.clientWidth - 1.5 * getFontSize(formula);
  };

  // Whether a line break separates a formula from its punctuation, or a claim mark from its word.
  function hasOrphanedPunctuation(element) {
    const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT);
    const range = page.createRange();
    const isClaimMark = element.matches("a");
    walker.currentNode = element;
    let text = isClaimMark ? walker.previousNode() : walker.nextNode();
    while (!isClaimMark && element.contains(text)) text = walker.nextNode();
    if (!(isClaimMark ? /\S$/ : /^[.,;:)]/).test(text.data) || text.parentElement.closest("math")) return false;
    range.setStart(text, isClaimMark ? text.length - 1 : 0);
    range.setEnd(text, isClaimMark ? text.length : 1);
    if (isClaimMark) return getRect(element).left < getRect(range).left;
    return getRect(range).left < getRect(element.lastChild).left;
  }

  // Each check maps a message to a selector and a predicate that is true for a faulty element.
  const commonChecks = {
    "the page scrolls horizontally": ["html", (html) => html.scrollWidth > html.clientWidth],
    "a display formula is off centre": [".formula", (formula) => {
      const { left, right } = getContentExtent(formula);
      return fitsContainer(formula) && Math.abs(left + right - getRect(formula).left - getRect(formula).right) > getFontSize(formula);
    }],
    "a display formula scrolls although it fits": [".formula", (formula) => fitsContainer(formula) && formula.scrollWidth > formula.clientWidth + 1],
    "a display formula is clipped on the left": [".formula", (formula) => getContentExtent(formula).left < getRect(formula).left - 1],
    "a display formula wraps": [".formula", (formula) =>
      getTopLevelRects(formula).some((rect, index, rects) => index && rect.width && rect.left < rects[index - 1].left - getFontSize(formula) / 2)],
    "punctuation is orphaned": ["article :is(.math, :not(.equation) > a.claim)", hasOrphanedPunctuation],
    "a figure has the wrong aspect ratio": [".plot img", (image) =>
      getRect(image).width && Math.abs(getRect(image).height / getRect(image).width - image.getAttribute("height") / image.getAttribute("width")) > 0.01],
    "an overlay is misaligned with its figure": [".stage", (container) => {
      const overlayRect = getRect(container.querySelector(".live"));
      const imageRect = getRect(container.querySelector(".plot-light img"));
      return ["left", "top", "width", "height"].some((key) => Math.abs(overlayRect[key] - imageRect[key]) > 1);
    }],
    "a slider is too narrow to drag": [".controls input", (slider) => getRect(slider.parentElement).width && getRect(slider).width < 120],
    "no section list is visible": ["html:has(article h2)", () => !queryAll(".on-this-page nav, .sections summary").some((list) => getRect(list).width)],
  };
  const desktopChecks = {
    "a display formula overflows": [".formula", (formula) => formula.scrollWidth > formula.clientWidth + 1],
    "an accent is too high": ["mover[accent]", (mover) =>
      /^[ˆ¯˜˙]$/.test(mover.lastChild.textContent) && getRect(mover.firstChild).top - getRect(mover).top > 0.4 * getFontSize(mover)],
    "a prime is too small": ["mo", (operator) => /^[′″]$/.test(operator.textContent) && getFontSize(operator) < 0.9 * getFontSize(operator.parentElement)],
    "a function name touches its argument": ["mo", (operator) =>
      operator.textContent === "\u2061" && /^[\p{L}\p{N}]/u.test(operator.nextSibling?.textContent ?? "") &&
      getRect(operator.nextSibling).left - getRect(operator.previousSibling).right < 0.1 * getFontSize(operator)],
    "an inline fraction is full size": [".math mfrac:not([displaystyle=true])", (fraction) => getFontSize(fraction.firstChild) > 0.9 * getFontSize(fraction.closest("math"))],
    "a superscript is too low": ["msup", (msup) =>
      getVisibleTokens(msup).length && getRect(msup.lastChild).top > getRect(msup.firstChild).top + 0.3 * getFontSize(msup)],
    "a figure did not load": [".plot-light img", (image) => !image.complete || !image.naturalWidth],
    "a script did not run": ["figure:has(.plot)", (figure) => !figure.querySelector(".enlarge") || figure.querySelector(".live:not(.ready)")],
    "an animated path has no stroke colour": ["path.moving", (path) => path.style.stroke === "" || !/^(none|rgb)/.test(getComputedStyle(path).stroke)],
    "the maths font did not load": ["html:has(math)", () => ![...page.fonts].some((font) => /Math/.test(font.family) && font.status === "loaded")],
  };

  page.documentElement.dataset.theme = "light";
  for (const details of queryAll("article details:not(.hide)")) details.open = true;
  // WebKit gives a text range an empty rectangle inside a section that it skips while off screen.
  for (const section of queryAll("article section")) section.style.contentVisibility = "visible";
  await Promise.allSettled(queryAll(".plot-light img").map((image) => Object.assign(image, { loading: "eager" }).decode()));
  const errors = [];
  for (const [width, checks] of [[1300, { ...commonChecks, ...desktopChecks }], [375, commonChecks]]) {
    iframe.width = width;
    // Force a layout of both documents.
    getRect(iframe);
    getRect(page.body);
    await page.fonts.ready;
    for (const [message, [selector, isFaulty]] of Object.entries(checks)) {
      const faultyElements = queryAll(selector).filter(isFaulty);
      if (faultyElements.length) {
        errors.push(`${width} px: ${message}, ${faultyElements.length} times: ${faultyElements[0].textContent.trim().slice(0, 60)}`);
      }
    }
  }
  return errors;
}
