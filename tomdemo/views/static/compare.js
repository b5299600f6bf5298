// Several runs on one scrubber, whose steps are the rows of their alignment by event.
(() => {
  const { createElement } = tomdemo;

  const createSummary = (view, column, host) => {
    const openButton =
      host.openRun && createElement("button.link", "Open alone", { onclick: () => host.openRun(column.id) });
    const header = tomdemo.createHeader({ ...column, explanation: null, keepsOptionOrder: true });
    header.node.querySelector("h2").hidden = Boolean(view.question);
    const changeNodes = header.optionNodes.map((optionNode) => {
      const changeNode = createElement("span.change", { title: "Percentage points from the first column" });
      optionNode.querySelector(".td-probability").before(changeNode);
      return changeNode;
    });
    const update = ({ step, changes }) => {
      if (column.steps.length) header.update(step);
      for (const [index, changeNode] of changeNodes.entries()) changeNode.textContent = changes[index];
    };
    const nameBar = createElement("div", openButton, createElement("h3.variant-name", column.name));
    return { node: createElement(".comparison-summary", nameBar, header.node), update };
  };

  const createStepTable = (view, selectStep) => {
    const createCell = ({ step, label }, columnIndex) => {
      if (label !== null) return createElement("td", createElement("small", String(step)), label);
      return createElement("td", view.columns[columnIndex].steps.length > 0 && { className: "td-gap" });
    };
    const rows = view.steps
      .slice(1)
      .map(({ cells, isShared }, index) =>
        createElement("tr", { "data-changed": !isShared, onclick: () => selectStep(index + 1) }, cells.map(createCell)),
      );
    const table = createElement(
      "table.steps",
      { "aria-label": "Steps, aligned by event" },
      createElement("tbody", rows),
    );
    const node = createElement(".scroll.aligned-steps", { hidden: !rows.length }, table);
    let selectedRow = null;
    const revealRow = () => tomdemo.scrollToRow(node, selectedRow);
    new ResizeObserver(revealRow).observe(node);
    const update = (step) => {
      delete selectedRow?.dataset.lit;
      selectedRow = rows[step - 1];
      if (selectedRow) selectedRow.dataset.lit = "sentence";
      revealRow();
    };
    return { node, update };
  };

  /** The chart's axis has the run's own step numbers. */
  const createColumnChart = (view, columnIndex, selectStep) => {
    const { chart, explanation } = view.columns[columnIndex];
    if (!chart) return tomdemo.createStaticPanel(createElement("p.explanation", explanation));
    const selectPoint = ({ x }) => {
      const alignedStep = view.steps.findIndex(({ cells }) => cells[columnIndex].step === x);
      if (alignedStep >= 0) selectStep(alignedStep);
    };
    const card = tomdemo.createChart(chart, chart.cursor && selectPoint);
    return { node: card.node, update: ({ step }) => card.moveCursor(step) };
  };

  tomdemo.renderComparison = (view, initialState, host) => {
    const state = { step: view.steps.length - 1, ...initialState };
    const selectStep = (step) => {
      state.step = tomdemo.clampStep(view, step);
      for (const [index, cell] of view.steps[state.step].cells.entries()) {
        summaries[index].update(cell);
        charts[index].update(cell);
      }
      stepTable.update(state.step);
      scrubber.update(state.step);
      host.onStateChange(state);
    };
    const summaries = view.columns.map((column) => createSummary(view, column, host));
    const stepTable = createStepTable(view, selectStep);
    const charts = view.columns.map((_, index) => createColumnChart(view, index, selectStep));
    const scrubber = tomdemo.createScrubber(view, state, selectStep);
    const createRow = (panels) =>
      createElement(
        ".comparison-row",
        panels.map(({ node }, index) => {
          node.dataset.column = index;
          return node;
        }),
      );
    selectStep(state.step);
    const heading = createElement("header.header", { hidden: !view.question }, createElement("h2", view.question));
    return [heading, createRow(summaries), stepTable.node, createRow(charts), scrubber.node];
  };
})();
