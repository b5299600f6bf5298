// The entry points of the viewer, which the application and exported pages both call.
(() => {
  const { createElement } = tomdemo;
  const RENDERERS = {
    plan: tomdemo.renderPlan,
    timeline: tomdemo.renderPlan,
    video: tomdemo.renderVideoAnswer,
    report: tomdemo.renderReport,
    "video-report": tomdemo.renderReport,
    ratings: tomdemo.renderRatings,
    compare: tomdemo.renderComparison,
  };

  /**
   * Renders `view` into `root`. `initialState` may have a step, a hypothesis and a tab.
   *
   * Each member of `host` is optional: `onStateChange(state)`, `openRun(runId)`, `submitRequest(request, onRefusal)`,
   * `editLine(lineIndex)` and the element `toolbar`. Without `submitRequest` the view is read-only.
   */
  tomdemo.renderRun = (root, view, initialState = {}, host = {}) => {
    const notesNode = createElement("p.notes");
    const onStateChange = (state) => {
      const notes = (view.notes ?? []).filter(({ step }) => step === null || step === state.step);
      notesNode.replaceChildren(...notes.map(({ text }) => createElement("span", text)));
      host.onStateChange?.(state);
    };
    const [header, ...body] = RENDERERS[view.kind](view, initialState, { ...host, onStateChange });
    if (host.toolbar) header.prepend(host.toolbar);
    const attributes = { "data-run": view.id, "data-kind": view.kind };
    root.replaceChildren(createElement(".run", attributes, header, notesNode, body));
  };

  /** Renders an exported page, which has one run or the runs of a session. */
  tomdemo.renderStandalonePage = (root, views) => {
    document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
    const runSelect = createElement(
      "select",
      { "aria-label": "Run", hidden: views.length < 2, onchange: () => renderSelectedRun() },
      views.map(({ title }) => createElement("option", title)),
    );
    const runContainer = createElement("div");
    const methodsNode = createElement("p.description");
    const presentButton = createElement("button", "Present", { onclick: () => tomdemo.openPresenter(views) });
    const toolbar = createElement(".toolbar", runSelect, presentButton);
    const renderSelectedRun = () => {
      const view = views[runSelect.selectedIndex];
      tomdemo.renderRun(runContainer, view, {}, { toolbar });
      methodsNode.textContent = view.methods;
    };
    root.append(runContainer, createElement("details", createElement("summary", "Methods"), methodsNode));
    renderSelectedRun();
  };
})();
