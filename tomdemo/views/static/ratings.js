// A comparison of models with human ratings.
(() => {
  const { createCard, createChart, createElement, createStaticPanel, createTable } = tomdemo;

  /** A chart that has a `run` opens it on a click. */
  const createFigures = (charts, host, selector = "") =>
    createElement(
      `.figures.scroll${selector}`,
      charts.map((chart) => {
        const { node } = createChart(chart, chart.run && (() => host.openRun?.(chart.run)));
        node.style.setProperty("--td-row-count", chart.figure.layout.yaxis.tickvals?.length ?? 0);
        return node;
      }),
    );

  const createPanel = (...nodes) =>
    createStaticPanel(createElement(nodes.length > 1 ? ".grid.model-comparison" : ".grid", nodes));

  const createScrollingCard = (title, description, ...body) =>
    createCard(title, description, createElement(".scroll", body));

  const createPanels = (view, host) => {
    const { comparison, conditions, pairs, sweep } = view;
    const caption = createElement("p.source", view.how);
    const pairDescription =
      "Both models are correlated with people on the same resamples. The interval is 95%, and p is two-sided.";
    return {
      Comparison: createPanel(
        createFigures([comparison], host),
        createScrollingCard("Correlation with people", null, view.tables.map(createTable), caption),
      ),
      Agreement: createPanel(createFigures(view.scatters, host, ".agreement")),
      ...(pairs.length && {
        "Paired tests": createPanel(createScrollingCard("Differences in r", pairDescription, pairs.map(createTable))),
      }),
      ...(conditions.length && { "By condition": createPanel(createFigures(conditions, host, ".wide")) }),
      "Case by case": createPanel(createFigures(view.overlays, host, ".wide")),
      ...(sweep && {
        Sweep: createPanel(
          createFigures(sweep.charts, host),
          createScrollingCard(sweep.title, sweep.description, createTable(sweep.table)),
        ),
      }),
      Methods: createPanel(createScrollingCard("Methods", null, createElement("p.methods-text", view.methods))),
    };
  };

  tomdemo.renderRatings = (view, initialState, host) =>
    tomdemo.renderTabs(view, initialState, host, () => createPanels(view, host));
})();
