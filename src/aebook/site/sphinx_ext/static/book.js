// Shared helpers and page enhancements. Reading and navigation work without this script.

"use strict";

function queryAll(selector, root = document) {
  return [...root.querySelectorAll(selector)];
}

function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

// Return `text` in lower case, with every character outside a-z removed.
function extractLetters(text) {
  return text.normalize("NFKD").toLowerCase().replace(/[^a-z]/g, "");
}

function getEdition() {
  return document.querySelector(".release").textContent;
}

// Call `handler` instead of following `link`, unless a modifier key requests a new tab or window.
function interceptClick(link, handler) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    handler(event);
  });
}

// Run the script at `url`, and resolve to its element.
function loadScript(url) {
  return new Promise((resolve, reject) => {
    const script = createElement("script", { src: url });
    script.onload = () => resolve(script);
    script.onerror = () => reject(new Error(`${script.src} could not be loaded.`));
    document.head.append(script);
  });
}

// Resolve to the text of the site's file at `url`. Works from file://: see script_wrappers.py.
async function readSiteFile(url) {
  const script = await loadScript(`${url}.js`);
  return script.twin;
}

function downloadBlob(blob, filename) {
  const link = createElement("a", { href: URL.createObjectURL(blob), download: filename });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function initThemeToggle() {
  const { dataset } = document.documentElement;
  const button = document.querySelector(".theme-toggle");
  const getOppositeTheme = () => (dataset.theme === "dark" ? "light" : "dark");
  const updateLabel = () => {
    button.textContent = getOppositeTheme();
    button.ariaLabel = `Switch to the ${getOppositeTheme()} theme`;
  };
  button.addEventListener("click", () => {
    dataset.theme = getOppositeTheme();
    updateLabel();
    try {
      localStorage.setItem("aebook-theme", dataset.theme);
    } catch {
      // Storage is disabled, so the choice applies to this page only.
    }
  });
  button.hidden = false;
  updateLabel();
}

// Return the absolute URL of `path`, or "" on file:// when no base URL is configured.
function resolveCitationUrl(dialog, path) {
  // A local path is private, and of no use to anyone else.
  const servedRoot = location.protocol === "file:" ? "" : dialog.dataset.root;
  const baseUrl = dialog.dataset.address ?? servedRoot;
  if (!baseUrl) return "";
  const url = new URL(path, new URL(baseUrl, location.href)).href;
  return url.replace(/[{}]/g, encodeURIComponent); // BibTeX requires balanced braces
}

function openCitationDialog(dialog, control) {
  const setField = (name, text) => (document.getElementById(`citation-${name}`).textContent = text);
  const { path } = control.dataset;
  const url = resolveCitationUrl(dialog, path);
  const plainText = control.dataset.plain.replace(/<edition>(?=\.$)/, getEdition());
  const bibtex = control.dataset.bibtex.replace("<edition>", getEdition());
  setField("title", control.ariaLabel);
  setField("link", url || path || "index.html");
  setField("plain", `${plainText} ${url}`.trim());
  setField("bibtex", url ? bibtex.replaceAll("<url>", () => url) : bibtex.replace(/^.*<url>.*\n/gm, ""));
  dialog.showModal();
}

function initCitationDialog() {
  const dialog = document.getElementById("citation");
  for (const control of queryAll("a.cite")) {
    interceptClick(control, () => openCitationDialog(dialog, control));
  }
  for (const copyButton of queryAll(".format button", dialog)) {
    // The accessible name must contain the visible text.
    const setButtonText = (text) => {
      copyButton.textContent = text;
      copyButton.ariaLabel = `${text}: ${copyButton.previousElementSibling.textContent}`;
    };
    copyButton.addEventListener("click", async () => {
      const field = copyButton.nextElementSibling;
      try {
        await navigator.clipboard.writeText(field.textContent);
        setButtonText("Copied");
      } catch {
        getSelection().selectAllChildren(field); // the Clipboard API needs a secure context
        setButtonText("Selected");
      }
    });
    dialog.addEventListener("close", () => setButtonText("Copy"));
  }
  dialog.addEventListener("click", (event) => {
    if (event.detail > 1) event.preventDefault(); // the second click of a double click on "cite"
    else if (event.target === dialog) dialog.close();
  });
}

function scrollToCurrentChapter(container) {
  const currentLink = container.querySelector(".chapters a.current");
  if (!currentLink) return;
  const offset = currentLink.getBoundingClientRect().top - container.getBoundingClientRect().top;
  container.scrollTop += offset - container.clientHeight / 2;
}

// Open each chapter list at the current chapter, and close a menu after use.
function initMenus() {
  for (const link of queryAll(".chapters a.current")) link.ariaCurrent = "page";
  queryAll(".bd-sidebar-primary").forEach(scrollToCurrentChapter);
  for (const menu of queryAll(".menu")) {
    menu.addEventListener("toggle", () => {
      if (menu.open) scrollToCurrentChapter(menu.lastElementChild);
    });
    addEventListener("click", ({ target }) => {
      if (!menu.contains(target) || target.closest("a")) menu.open = false;
    });
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape") menu.open = false;
    });
  }
}

// On file://, browsers ignore the `download` attribute and display the notebook's JSON.
function initNotebookDownloads() {
  if (location.protocol !== "file:") return;
  for (const link of queryAll("a[href$='.ipynb']:not([href*='://'])")) {
    interceptClick(link, async () => {
      const blob = new Blob([await readSiteFile(link.href)], { type: "application/x-ipynb+json" });
      downloadBlob(blob, decodeURIComponent(link.pathname.split("/").pop()));
    });
  }
}

// Store the open <details> in the history entry, so that Back and Reload restore the scroll position.
function persistDetailsState() {
  const detailsElements = queryAll("article details");
  for (const index of history.state?.open ?? []) {
    if (detailsElements[index]) detailsElements[index].open = true;
  }
  const saveState = () => {
    const openIndices = [...detailsElements.keys()].filter((index) => detailsElements[index].open);
    history.replaceState({ open: openIndices }, "");
  };
  // Printing toggles every element at once, and browsers rate-limit replaceState.
  let timerId;
  const scheduleSave = () => {
    clearTimeout(timerId);
    timerId = setTimeout(saveState);
  };
  for (const details of detailsElements) details.addEventListener("toggle", scheduleSave);
  addEventListener("hashchange", scheduleSave);
}

// Highlight the passage whose letters are in the `quote` parameter of a search result's URL.
function highlightQuotedPassage() {
  const quote = new URLSearchParams(location.search).get("quote");
  const section = document.getElementById(location.hash.slice(1));
  if (!quote || !section) return;
  const passage = queryAll("p, tr, dt, caption", section).find((element) => {
    // The quote of a short paragraph continues into the display formula that follows it.
    const formulaText = element.nextElementSibling?.querySelector(".formula")?.textContent ?? "";
    return extractLetters(element.textContent + formulaText).includes(quote);
  });
  if (!passage) return;
  passage.classList.add("quoted");
  passage.closest("details")?.setAttribute("open", "");
  if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") return;
  const scrollToPassage = () => {
    if (passage.getBoundingClientRect().bottom > 0.8 * innerHeight) passage.scrollIntoView({ block: "center" });
  };
  addEventListener("load", () => document.fonts.ready.then(() => requestAnimationFrame(scrollToPassage)));
}

// Expand the collapsed cell or solution that the URL fragment points to.
function expandFragmentTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const details = target?.matches(".cell") ? target.querySelector("details") : target?.closest("details");
  if (details && !details.open) {
    details.open = true;
    target.scrollIntoView();
  }
}

// Put a scroll container in the tab order only while its content overflows.
function makeScrollContainersFocusable() {
  const observer = new ResizeObserver((entries) => {
    // Read every width before any write, to avoid a reflow per element.
    const overflowFlags = entries.map(({ target }) => target.scrollWidth > target.clientWidth);
    entries.forEach(({ target }, index) => {
      if (overflowFlags[index]) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    });
  });
  const containers = queryAll("article :is(.formula, pre, .pst-scrollable-table-container, .output)");
  document.fonts.ready.then(() => containers.forEach((container) => observer.observe(container)));
}

// Print in the light theme, with solutions and proofs expanded.
function initPrintMode() {
  const { dataset } = document.documentElement;
  addEventListener("beforeprint", () => {
    const previousTheme = dataset.theme;
    const collapsedElements = queryAll("article details:not([open], .hide)");
    dataset.theme = "light";
    for (const details of collapsedElements) details.open = true;
    const restoreState = () => {
      dataset.theme = previousTheme;
      for (const details of collapsedElements) details.open = false;
    };
    addEventListener("afterprint", restoreState, { once: true });
  });
}

for (const form of queryAll("form[role=search]")) form.hidden = false;
initThemeToggle();
initCitationDialog();
initMenus();
initNotebookDownloads();
persistDetailsState();
expandFragmentTarget();
highlightQuotedPassage();
makeScrollContainersFocusable();
initPrintMode();
addEventListener("hashchange", expandFragmentTarget);
