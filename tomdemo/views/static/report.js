// A benchmark report.
(() => {
  const { createCard, createChart, createElement, createStaticPanel, createTable } = tomdemo;
  const CASE_FILTERS = {
    All: () => true,
    Errors: (row) => row.predictions.some(({ isWrong }) => isWrong),
    Disagreements: (row) => row.hasDisagreement,
  };

  const createChartGrid = (layout, charts) =>
    createElement(
      `.grid.${layout}`,
      charts.map((chart) => createChart(chart).node),
    );

  /** `createTabs(state, setState)` returns the panels by name. */
  tomdemo.renderTabs = (view, initialState, host, createTabs) => {
    const state = { ...initialState };
    const setState = (changes) => host.onStateChange(Object.assign(state, changes));
    const selectTab = (name) => setState({ tab: tabBar.showTab(name) });
    const tabBar = tomdemo.createTabBar(view, createTabs(state, setState), host, selectTab);
    selectTab(state.tab);
    return [tomdemo.createHeader(view).node, ...tabBar.nodes];
  };

  /** `openCase(index)` is undefined in a read-only view. */
  const createCaseRow = (row, isLastOpened, openCase) => {
    const onclick = () => openCase(row.index);
    return createElement(
      "tr",
      { "data-lit": isLastOpened ? "sentence" : "" },
      createElement("td", row.canOpen && openCase ? createElement("button.link", row.id, { onclick }) : row.id),
      createElement("td", row.task),
      createElement("td", `(${row.answer})`),
      row.predictions.map(({ text, isWrong }) =>
        createElement("td", { "data-wrong": isWrong }, isWrong ? `✕ ${text}` : text),
      ),
    );
  };

  /** `state` has the table's `filter` and `scrollTop`, and the `caseIndex` that was opened last. */
  const createCaseTable = (view, host, state, setState) => {
    const openCase =
      host.submitRequest &&
      ((caseIndex) => {
        setState({ caseIndex, scrollTop: table.scrollTop });
        host.submitRequest({ case: caseIndex });
      });
    const body = createElement("tbody");
    const applyFilter = (name) => {
      for (const button of buttons) button.setAttribute("aria-pressed", button.value === name);
      const rows = view.cases
        .filter(CASE_FILTERS[name])
        .map((row) => createCaseRow(row, row.index === state.caseIndex, openCase));
      body.replaceChildren(...(rows.length ? rows : [tomdemo.createTableRow("td", ["None."])]));
    };
    const buttons = Object.entries(CASE_FILTERS).map(([name, predicate]) => {
      const onclick = () => {
        applyFilter(name);
        table.scrollTop = 0;
        setState({ filter: name, scrollTop: 0 });
      };
      const label = `${name} (${view.cases.filter(predicate).length})`;
      return createElement("button.action", label, { value: name, onclick });
    });
    applyFilter(state.filter ?? "All");
    const header = tomdemo.createTableRow("th", ["Case", "Type", "Expected", ...view.methodNames]);
    const table = createElement(".scroll", createElement("table.table", createElement("thead", header), body));
    table.onscroll = () => table.clientHeight && setState({ scrollTop: table.scrollTop });
    // An element can be scrolled only once it has a size.
    new ResizeObserver(() => {
      table.scrollTop = state.scrollTop ?? 0;
    }).observe(table);
    const description = openCase && "Click one to see its reasoning.";
    return createElement(".grid", createCard("The questions", description, createElement(".bar", buttons), table));
  };

  tomdemo.renderReport = (view, initialState, host) => {
    const accuracyCard = createCard(
      "Accuracy",
      view.kind === "report" && "A refusal or a tie counts as wrong.",
      createElement(".scroll", view.tables.map(createTable)),
      createElement("p.source", view.method),
    );
    return tomdemo.renderTabs(view, initialState, host, (state, setState) => ({
      Accuracy: createStaticPanel(createElement(".grid.report", accuracyCard, createChartGrid("stack", view.charts))),
      Cases: createStaticPanel(createCaseTable(view, host, state, setState)),
    }));
  };
})();
