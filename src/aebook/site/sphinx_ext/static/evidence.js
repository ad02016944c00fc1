// Shows the evidence for a ✓ in a popover. evidence_panels.py generates the templates.

"use strict";

{
  const panel = document.getElementById("evidence");
  let activeMark;
  // Light dismiss closes the popover on pointerdown, before the click event is dispatched.
  let markOpenAtPointerDown;

  function positionPanel() {
    const anchorRect = (activeMark.closest(".equation") ?? activeMark).getBoundingClientRect();
    const centredLeft = anchorRect.left + anchorRect.width / 2 - panel.offsetWidth / 2;
    const maxLeft = document.documentElement.clientWidth - panel.offsetWidth - 8;
    const left = Math.max(8, Math.min(centredLeft, maxLeft));
    const spaceAbove = anchorRect.top - 64;
    const spaceBelow = innerHeight - anchorRect.bottom - 16;
    panel.style.maxHeight = "";
    const opensBelow = spaceBelow >= Math.min(panel.offsetHeight, spaceAbove);
    panel.style.maxHeight = `${opensBelow ? spaceBelow : spaceAbove}px`;
    const top = opensBelow ? anchorRect.bottom + 8 : anchorRect.top - panel.offsetHeight - 12;
    Object.assign(panel.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
  }

  function openPanel(mark) {
    const templates = queryAll(`template[data-evidence~="${mark.hash.slice(1)}"]`);
    panel.querySelector("div").replaceChildren(...templates.map(({ content }) => content.cloneNode(true)));
    panel.querySelector(":scope > a").href = mark.href;
    // Everything outside an open modal dialog is inert.
    (mark.closest("dialog") ?? document.body).append(panel);
    activeMark = mark;
    mark.focus({ preventScroll: true }); // focus returns here when the popover closes
    panel.showPopover();
    positionPanel();
    panel.focus({ preventScroll: true });
  }

  // Without the Popover API, a mark remains an ordinary link.
  if (panel.showPopover) {
    for (const mark of queryAll("a.claim")) {
      mark.ariaHasPopup = "dialog";
      mark.addEventListener("pointerdown", () => {
        markOpenAtPointerDown = panel.matches(":popover-open") ? activeMark : undefined;
      });
      interceptClick(mark, (event) => {
        const isClosingClick = markOpenAtPointerDown === mark && event.detail === 1;
        if (!isClosingClick) openPanel(mark);
      });
    }
  }
  const handleToggle = ({ target }) => {
    if (target !== panel) positionPanel();
  };
  panel.addEventListener("toggle", handleToggle, { capture: true });
  panel.addEventListener("click", ({ target }) => {
    if (target.closest("a, button")) panel.hidePopover();
  });
  addEventListener("resize", () => {
    if (activeMark) positionPanel();
  });
}
