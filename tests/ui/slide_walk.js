// Walks the open presenter through every step of every case: unrevealed, then with each chart.
// The theme alternates from `isDark` with each walk, so two calls cover both themes at every step of every chart.
// Returns the faults that layout_audit.js finds, and the number of charts of each case.
window.walkSlides = async (isDark) => {
  const presenter = document.querySelector(".td-presenter");
  const faults = [];
  const chartCounts = [];
  const find = (selector) => presenter.querySelector(selector);
  const getChart = () => find(".td-slide-chart > :not([hidden])");
  const getSlideKind = () => find(".td-slide").dataset.slide;
  const getHint = (key) => find(`[aria-keyshortcuts="${key}"]`)?.lastChild.data;
  const press = (key) => presenter.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const waitForFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  let bodyHeight = 0;

  /** A panel is drawn in the next frame if it is new or its size has changed, and otherwise synchronously. */
  const auditSlide = async (isNewPanel) => {
    const { clientHeight } = find(".td-slide-body");
    if (isNewPanel || clientHeight !== bodyHeight) await waitForFrame();
    bodyHeight = clientHeight;
    const found = auditLayout(presenter, { minFontSize: 20, scrollable: ":not(*)" });
    for (const node of [presenter, ...presenter.querySelectorAll(".td-slide, .td-stage, .td-fitted, .td-chart")]) {
      if (node.scrollHeight > node.clientHeight + 2) found.push(`${node.className} overflows`);
    }
    if (find('[data-places="false"]')?.checkVisibility()) found.push("the stage omits places");
    const chart = getChart();
    if (chart?.checkVisibility() && !chart.querySelector(".nsewdrag, .td-choices, .td-stage")) found.push("no plot");
    const labels = [find(".td-slide-counter"), find(".td-slide-caption b"), chart?.querySelector("h3")];
    const position = [document.body.className, ...labels.map((node) => node?.textContent)].join(", ");
    faults.push(...found.map((fault) => `${position}: ${fault}`));
  };
  const walkSteps = async (key, hasStep) => {
    await auditSlide(true);
    while (hasStep()) {
      press(key);
      await auditSlide(false);
    }
  };
  const walkForward = () => walkSteps("ArrowRight", () => ["Next", "Next step"].includes(getHint("ArrowRight")));
  const walkBack = () => walkSteps("ArrowLeft", () => /^Step [1-9]/.test(find(".td-slide-caption b")?.textContent));

  do {
    if (chartCounts.length) press("ArrowRight");
    document.body.classList.toggle("dark", isDark);
    await walkForward();
    press("ArrowRight");
    const charts = new Set();
    for (; !charts.has(getChart()); press("c")) {
      charts.add(getChart());
      document.body.classList.toggle("dark", isDark === (charts.size % 2 === 0));
      await (charts.size % 2 ? walkBack() : walkForward());
    }
    while (getHint("ArrowRight") === "Next step") press("ArrowRight");
    chartCounts.push(charts.size);
    press("ArrowRight");
    if (getSlideKind() !== "closing") faults.push(`case ${chartCounts.length} has no closing slide`);
    await auditSlide(false);
  } while (getHint("ArrowRight"));
  return { faults, chartCounts };
};
