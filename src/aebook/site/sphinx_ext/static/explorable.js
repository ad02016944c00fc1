// Displays the precomputed frames of an interactive figure. Each figure's script calls `explore`.

"use strict";

function explore(figureId, { layers, readouts, sliders, pads }) {
  const figure = document.getElementById(figureId);
  const svg = figure.querySelector(".live");
  svg.querySelector(".marks").innerHTML = layers.map((layer) => layer.svg).join("");
  const layerElements = queryAll(".moving", figure);
  const readoutElements = queryAll("output b", figure);
  const inputs = queryAll("input", figure);

  // A repeated frame is stored as the index of its first occurrence. A static layer has one frame.
  function getFrame({ frames }, frameIndex) {
    const frame = frames[frameIndex % frames.length];
    return typeof frame === "number" ? frames[frame] : frame;
  }

  // Rewriting identical text would make a screen reader announce it again.
  function setText(element, text) {
    if (element.textContent !== text) element.textContent = text;
  }

  function renderFrame() {
    let frameIndex = 0;
    inputs.forEach((input, index) => {
      const { stops } = sliders[index];
      frameIndex = frameIndex * stops.length + input.valueAsNumber;
      input.setAttribute("aria-valuetext", stops[input.value]);
      setText(input.nextElementSibling, stops[input.value]);
    });
    layers.forEach((layer, index) => {
      if (layer.attribute === "text") setText(layerElements[index], getFrame(layer, frameIndex));
      else layerElements[index].setAttribute(layer.attribute, getFrame(layer, frameIndex));
    });
    readouts.forEach((readout, index) => setText(readoutElements[index], getFrame(readout, frameIndex)));
  }

  function getSliderValues() {
    return inputs.map((input) => input.valueAsNumber);
  }

  function setSliderValues(values) {
    inputs.forEach((input, index) => (input.value = values[index]));
    renderFrame();
  }

  // The viewBox is centred in the element, whose aspect ratio differs in the figure viewer.
  function toSvgPoint({ clientX, clientY }) {
    const rect = svg.getBoundingClientRect();
    const { width, height } = svg.viewBox.baseVal;
    const scale = Math.min(rect.width / width, rect.height / height);
    return [
      (clientX - rect.x - rect.width / 2) / scale + width / 2,
      (clientY - rect.y - rect.height / 2) / scale + height / 2,
    ];
  }

  function findNearestIndex(points, [x, y]) {
    const distances = points.map((point) => Math.hypot(point[0] - x, point[1] - y));
    return distances.indexOf(Math.min(...distances));
  }

  // Return a function from a pointer position to slider values, for a drag from `startPoint`.
  // Each track lists the position of one slider's marker, or of one handle, at every stop.
  function createDragMapper({ places: tracks, handles: hasHandles }, startPoint) {
    if (!hasHandles) {
      return (point) => tracks.map((track, index) => findNearestIndex(track, point) % sliders[index].stops.length);
    }
    const [startValue] = getSliderValues();
    const handlePositions = tracks.map((track) => track[startValue]);
    const draggedTrack = tracks[findNearestIndex(handlePositions, startPoint)];
    return (point) => {
      const handlePosition = point.map((value, axis) => value - startPoint[axis] + draggedTrack[startValue][axis]);
      return [findNearestIndex(draggedTrack, handlePosition)];
    };
  }

  function initDragArea(area, areaData) {
    const movesVertically = areaData.places.some((track) => track.some(([, y]) => y !== track[0][1]));
    let startValues, mapToSliderValues, preventsScrolling;
    const followPointer = (event) => {
      if (area.hasPointerCapture(event.pointerId)) setSliderValues(mapToSliderValues(toSvgPoint(event)));
    };
    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      startValues = getSliderValues();
      mapToSliderValues = createDragMapper(areaData, toSvgPoint(event));
      // A touch on the marker starts a drag. Any other touch may start a scroll.
      const isOnMarker = mapToSliderValues(toSvgPoint(event)).every(
        (value, index) => Math.abs(value - startValues[index]) <= Math.max(1, 0.1 * sliders[index].stops.length),
      );
      preventsScrolling = (isOnMarker && movesVertically) || figure.closest("dialog") !== null;
      area.setPointerCapture(event.pointerId);
      if (event.pointerType !== "touch") followPointer(event);
    });
    const handleTouchStart = (event) => {
      if (event.target === area && preventsScrolling) event.preventDefault();
    };
    svg.addEventListener("touchstart", handleTouchStart, { passive: false });
    area.addEventListener("pointermove", followPointer);
    area.addEventListener("pointerup", followPointer);
    area.addEventListener("pointercancel", () => setSliderValues(startValues));
  }

  queryAll(".pad", figure).forEach((area, index) => initDragArea(area, pads[index]));
  // A touch moves a slider immediately, so revert it if the touch becomes a scroll.
  for (const input of inputs) {
    let startValues;
    input.addEventListener("pointerdown", () => (startValues = getSliderValues()));
    input.addEventListener("pointercancel", () => setSliderValues(startValues));
  }
  figure.querySelector(".reset").addEventListener("click", () => setSliderValues(sliders.map(({ start }) => start)));
  figure.addEventListener("input", renderFrame);
  renderFrame();
  svg.classList.add("ready");
}
