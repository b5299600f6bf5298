// Lists the legibility faults under an element: clipped, overlapping or small text, short plots, and option cards
// that differ from the posterior chart. Text may scroll inside a `scrollable` selector.
window.auditLayout = (root, { minFontSize = 0, scrollable = ".td-scroll" } = {}) => {
  const MIN_PLOT_HEIGHT = 200;
  const TOLERANCE = 1.5;
  const faults = [];
  const isVisible = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const intersect = (first, second) => ({
    left: Math.max(first.left, second.left),
    right: Math.min(first.right, second.right),
    top: Math.max(first.top, second.top),
    bottom: Math.min(first.bottom, second.bottom),
  });
  const hasArea = ({ left, right, top, bottom }) => right - left > TOLERANCE && bottom - top > TOLERANCE;
  const isSame = (first, second) => Object.keys(first).every((key) => Math.abs(first[key] - second[key]) <= TOLERANCE);

  const clipsByElement = new Map();
  const listClips = (element) => {
    if (!element || element === document.body)
      return [{ bounds: { left: 0, top: 0, right: innerWidth, bottom: innerHeight } }];
    if (!clipsByElement.has(element)) {
      const clips = element.matches(":modal") ? listClips(null) : listClips(element.parentElement);
      const isClipping = getComputedStyle(element).overflow !== "visible" && !element.matches("svg *");
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const bounds = { left, right, top, bottom };
      const own = isClipping || element.matches(".td-card, .td-place, .td-figure, .td-bubble") ? [{ bounds }] : [];
      if (element.matches(scrollable)) own[0] = { bounds, isScrollable: true };
      if (element.matches("tbody")) {
        const header = element.parentElement.querySelector("thead th")?.getBoundingClientRect();
        if (header) own.push({ bounds: { ...bounds, top: header.bottom }, isScrollable: true });
      }
      clipsByElement.set(element, [...own, ...clips]);
    }
    return clipsByElement.get(element);
  };

  const boxes = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const text = node.data.trim().slice(0, 40);
    if (!text || !isVisible(node.parentElement) || node.parentElement.closest("details:not([open]) > :not(summary)"))
      continue;
    const fontSize = parseFloat(getComputedStyle(node.parentElement).fontSize);
    if (fontSize < minFontSize - 0.05) faults.push(`"${text}" is ${fontSize.toFixed(1)} px`);
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const { left, right, top, bottom } of range.getClientRects()) {
      // A line box is taller than its glyphs.
      let box = { left, right, top: top + 0.15 * fontSize, bottom: bottom - 0.15 * fontSize };
      for (const { bounds, isScrollable } of listClips(node.parentElement)) {
        if (!hasArea(box)) break;
        const visiblePart = intersect(box, bounds);
        if (!isScrollable && !isSame(box, visiblePart)) faults.push(`"${text}" is clipped`);
        box = visiblePart;
      }
      if (hasArea(box)) boxes.push({ node, text, box });
    }
  }
  for (const [index, first] of boxes.entries()) {
    for (const second of boxes.slice(0, index)) {
      if (first.node !== second.node && hasArea(intersect(first.box, second.box)))
        faults.push(`"${first.text}" overlaps "${second.text}"`);
    }
  }

  for (const plot of [...root.querySelectorAll(".td-canvas .nsewdrag, .td-choices")].filter(isVisible)) {
    const { height } = plot.getBoundingClientRect();
    if (height < MIN_PLOT_HEIGHT - 0.5) faults.push(`a plot is ${Math.round(height)} px high`);
  }

  const getColumn = (element) => element.closest("[data-column]")?.dataset.column;
  const cards = [...root.querySelectorAll(".td-probability")].filter(isVisible);
  for (const cursor of [...root.querySelectorAll(".td-cursor")].filter(isVisible)) {
    const plot = cursor.nextElementSibling;
    if (plot.layout.yaxis.title.text !== "Posterior" || plot.closest(".td-tiles")) continue;
    for (const card of cards.filter((card) => getColumn(card) === getColumn(cursor))) {
      const index = card.parentElement.querySelector(".td-letter").textContent.charCodeAt(0) - "a".charCodeAt(0);
      const plotted = 100 * plot.data[index].y[cursor.dataset.step];
      if (!(Math.abs(parseFloat(card.textContent.replace(/^[<>]/, "")) - plotted) <= 0.51))
        faults.push(`a card shows ${card.textContent} where the chart has ${plotted.toFixed(1)}%`);
    }
  }
  return [...new Set(faults)];
};
