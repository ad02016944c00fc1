// The full-screen figure viewer, and export of a figure with its attribution as PNG, PDF or SVG.

"use strict";

{
  const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
  const FONT_FAMILY = "DejaVu Sans, Verdana, sans-serif";
  const PIXELS_PER_POINT = 400 / 72;
  const JSPDF_URL = new URL("vendor/jspdf.umd.min.js", document.currentScript.src).href;
  const viewer = document.getElementById("figure-viewer");
  const statusMessage = viewer.querySelector("[role=status]");

  // Move `figure` instead of cloning it, so that an interactive figure keeps its listeners.
  function openViewer(figure, openButton) {
    const placeholder = createElement("figure");
    placeholder.style.height = `${figure.getBoundingClientRect().height}px`;
    figure.replaceWith(placeholder);
    viewer.append(figure);
    statusMessage.textContent = "";
    viewer.showModal();
    const restoreFigure = () => {
      placeholder.replaceWith(figure);
      openButton.focus({ preventScroll: true });
    };
    viewer.addEventListener("close", restoreFigure, { once: true });
  }

  function createSvgElement(tagName, attributes, text = "") {
    const element = document.createElementNS(SVG_NAMESPACE, tagName);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return element;
  }

  // Replace the initial frame in `svg` with the frame that `figure` displays, if it is interactive.
  function applyCurrentFrame(svg, figure) {
    const layers = figure.querySelector(".live.ready .marks")?.cloneNode(true);
    if (!layers) return;
    for (const initialLayer of queryAll("[id^=moving-]", svg)) initialLayer.setAttribute("display", "none");
    for (const text of queryAll("text", layers)) text.setAttribute("font-family", FONT_FAMILY);
    for (const image of queryAll("image", layers)) image.setAttribute("style", "image-rendering: pixelated");
    svg.append(layers);
  }

  // Resolve to the light SVG of `figure` above two lines of attribution, with its size in points.
  async function composeDrawing(figure) {
    const source = await readSiteFile(figure.querySelector(".plot-light").href);
    const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    applyCurrentFrame(svg, figure);
    const [, , width, plotHeight] = svg.getAttribute("viewBox").split(" ").map(Number);
    const figureLabel = figure.querySelector(".caption-number").textContent.trim();
    const attributionLines = [`${figureLabel} of ${viewer.dataset.book}, edition ${getEdition()}.`, viewer.dataset.licence];
    const fontSize = Math.min(7, width / (0.62 * attributionLines[0].length));
    const height = Math.ceil(plotHeight + 3.4 * fontSize);
    svg.prepend(createSvgElement("rect", { width, height, fill: "#fffffe" }));
    attributionLines.forEach((line, index) => {
      const y = plotHeight + 1.3 * (index + 1) * fontSize;
      svg.append(createSvgElement("text", { x: 4, y, "font-family": FONT_FAMILY, "font-size": fontSize, fill: "#5a6370" }, line));
    });
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.setAttribute("width", `${width}pt`);
    svg.setAttribute("height", `${height}pt`);
    // Vector editors do not support light-dark().
    const markup = new XMLSerializer().serializeToString(svg).replace(/light-dark\((#\w+),#\w+\)/g, "$1");
    return { markup, width, height };
  }

  async function rasterise({ markup, width, height }) {
    const image = createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
    await image.decode();
    const canvas = createElement("canvas", {
      width: Math.round(width * PIXELS_PER_POINT),
      height: Math.round(height * PIXELS_PER_POINT),
    });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas;
  }

  async function exportPng(drawing) {
    const canvas = await rasterise(drawing);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  // jsPDF is 420 kB, so it is loaded on first use.
  async function exportPdf(drawing) {
    if (!window.jspdf) await loadScript(JSPDF_URL);
    const { width, height } = drawing;
    const orientation = width > height ? "landscape" : "portrait";
    const pdf = new jspdf.jsPDF({ unit: "pt", format: [width, height], orientation });
    pdf.addImage({ imageData: await rasterise(drawing), format: "PNG", x: 0, y: 0, width, height, compression: "FAST" });
    return pdf.output("blob");
  }

  function exportSvg({ markup }) {
    return new Blob([markup], { type: "image/svg+xml" });
  }

  const EXPORTERS = { pdf: exportPdf, png: exportPng, svg: exportSvg };

  for (const figure of queryAll("article figure:has(.plot)")) {
    const openButton = createElement("button", { type: "button", className: "enlarge" }, "enlarge or save");
    openButton.addEventListener("click", () => openViewer(figure, openButton));
    figure.querySelector("figcaption p").append(" ", openButton);
    for (const link of queryAll(".plot", figure)) {
      interceptClick(link, () => {
        if (!viewer.open) openViewer(figure, openButton);
      });
    }
  }
  for (const saveButton of queryAll("[data-format]", viewer)) {
    saveButton.addEventListener("click", async () => {
      const figure = viewer.querySelector("figure");
      const { format } = saveButton.dataset;
      try {
        const drawing = await composeDrawing(figure);
        downloadBlob(await EXPORTERS[format](drawing), `${figure.id}.${format}`);
      } catch (error) {
        statusMessage.textContent = `Not saved: ${error.message}`;
      }
    });
  }
}
