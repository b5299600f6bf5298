// The Result page's viewer. It fetches each view itself, so that opening a saved run does not wait for Gradio.
(() => {
  const { callApi, createElement, navigation } = tomdemo;
  const viewerMounted = Promise.withResolvers();
  let root = null;
  let triggerEvent = null;
  let displayed = null;
  let requestCount = 0;
  let deliveredNonce = null;
  /** The run that Gradio's controls must show, and the run that a request in flight sets them to. */
  let controlledRunId = null;
  let pendingRunId = null;

  const setPageData = (data) => Object.assign(root.closest("#result-page").dataset, data);

  const getReportKey = (view) => view.cases && `tomdemoReport:${view.id}`;

  /** The controls are hidden from the request until its response, since they would change another run. */
  const requestControls = () => {
    if (pendingRunId) return;
    pendingRunId = controlledRunId;
    setPageData({ controls: "pending" });
    // Gradio's handling of the event takes two frames' time, so the run and its charts are painted first.
    const sendRequest = () => triggerEvent("select", { run: pendingRunId });
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(sendRequest)));
  };

  tomdemo.onControlsSet = () => {
    const isStale = pendingRunId !== controlledRunId;
    pendingRunId = null;
    if (isStale) requestControls();
    else setPageData({ controls: "set" });
  };

  /** A report reopens as it was left. A run that is derived from the displayed one keeps its step and its tab. */
  const getInheritedState = (view) => {
    if (getReportKey(view)) return JSON.parse(sessionStorage.getItem(getReportKey(view)));
    if (displayed?.view.kind !== view.kind || ![view.parent, view.id].includes(displayed.view.id)) return null;
    const { hypothesis: _hypothesis, step, ...state } = displayed.state;
    // An edit may add steps, and the last step stays selected.
    return step < displayed.view.steps?.length - 1 ? { ...state, step } : state;
  };

  const createExpectedAnswer = ({ expected, options, answer, report }) => {
    const { letter, text } = options.find((option) => option.letter === expected);
    const onclick = () => tomdemo.openRuns([report]);
    return createElement(
      "p.expected",
      { "data-wrong": answer !== expected },
      createElement("b", answer === expected ? "✓ Right." : "✕ Wrong."),
      createElement("span", `The expected answer is (${letter}) ${text}`),
      report && createElement("button.link", "Back to the benchmark", { onclick }),
    );
  };

  const renderView = (view, initialState) => {
    const current = { view, state: initialState };
    displayed = current;
    const host = {
      onStateChange(state) {
        if (displayed !== current) return;
        current.state = state;
        navigation.setResultState(state);
        if (getReportKey(view)) sessionStorage.setItem(getReportKey(view), JSON.stringify(state));
      },
      openRun: (runId) => tomdemo.openRuns([runId]),
      /** `onRefusal` is called with the message if the request fails or is cancelled. */
      submitRequest(request, onRefusal) {
        tomdemo.onRefusal = onRefusal;
        triggerEvent("submit", { run: view.id, request });
      },
      editLine: (lineIndex) => tomdemo.openLineEditor(view, lineIndex, host).catch(tomdemo.showError),
    };
    const updateView = (changes) => renderView({ ...view, ...changes }, current.state);
    const toolbar = view.kind !== "compare" && tomdemo.createToolbar(view, () => current.state, host, updateView);
    setPageData({ kind: view.kind, freeText: Boolean(view.isFreeText) });
    tomdemo.renderRun(root, view, initialState, { ...host, toolbar });
    if (view.expected) root.firstChild.prepend(createExpectedAnswer(view));
  };

  const loadRuns = async (runIds, { state, tab, selectsPage = true, hasControls = false }) => {
    const requestIndex = ++requestCount;
    const navigationCount = navigation.getCount();
    const isComparison = runIds.length > 1;
    const route = isComparison
      ? `compare?${new URLSearchParams({ runs: runIds })}`
      : `runs/${encodeURIComponent(runIds[0])}`;
    const view = await callApi(route);
    if (requestIndex !== requestCount) return;
    tomdemo.onRefusal = null;
    const inheritedState = getInheritedState(view);
    const initialState = { ...(state ?? inheritedState), ...(tab && { tab }) };
    if (!inheritedState || tab) scrollTo(0, 0);
    navigation.setResult(runIds, view.title, initialState, selectsPage && navigationCount === navigation.getCount());
    root = await viewerMounted.promise;
    if (requestIndex !== requestCount) return;
    renderView(view, initialState);
    if (hasControls || isComparison) return;
    controlledRunId = view.id;
    requestControls();
  };

  /** Displays one run or a comparison of several, at `options.state` if it is given. It throws if that is refused. */
  tomdemo.loadRuns = (runIds, options = {}) => {
    tomdemo.showStatus(null);
    return loadRuns(runIds, options);
  };

  /** Like `loadRuns`, but a refusal is displayed as the status. */
  tomdemo.openRuns = (runIds, options) => tomdemo.loadRuns(runIds, options).catch(tomdemo.showErrorStatus);

  tomdemo.panels.viewer = (panelRoot) => viewerMounted.resolve(panelRoot);

  /** `delivery` names the runs that a job produced. The same response set the controls to `delivery.run`. */
  tomdemo.panels.delivery = (_root, delivery, trigger) => {
    triggerEvent = trigger;
    if (!delivery || delivery.nonce === deliveredNonce) return;
    deliveredNonce = delivery.nonce;
    controlledRunId = delivery.run;
    loadRuns(delivery.runIds, { ...delivery, hasControls: true }).catch(tomdemo.showErrorStatus);
  };
})();
