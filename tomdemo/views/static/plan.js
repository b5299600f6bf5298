// A plan. One step and one hypothesis are selected, and each panel's `update(step, hypothesis)` makes no request.
(() => {
  const { createActionChart, createChart, createElement, createLazyPanel, createPanelGrid, createStaticPanel } =
    tomdemo;

  tomdemo.createStepChart = (view, chart, selectStep) => {
    const card = createChart(chart, chart.cursor && ((point) => selectStep(point.x)));
    let renderedHypothesis = null;
    const update = (step, hypothesis) => {
      card.moveCursor(step);
      if (!chart.byHypothesis || renderedHypothesis === hypothesis) return;
      renderedHypothesis = hypothesis;
      card.setTitle(`${chart.title}, if (${view.options[hypothesis].letter})`);
      card.updateFigure(({ data }) => {
        for (const [index, trace] of data.entries()) trace.y = chart.byHypothesis[hypothesis][index];
      });
    };
    return { node: card.node, update };
  };

  const createTableTab = (title, description, rows) => {
    const card = tomdemo.createCard(title, description, createElement(".scroll.wrapped", tomdemo.createTable(rows)));
    return createPanelGrid("row", createStaticPanel(card));
  };

  const createStagePanel = ({ stage, options }) => {
    const { node, update, highlightPlaces } = tomdemo.createStage(stage);
    return {
      node: tomdemo.createCard(stage.title, stage.description, node, createElement("p.source", stage.source)),
      update: (step, hypothesis) => update(step, hypothesis, options[hypothesis]?.colour),
      highlightPlaces,
    };
  };

  /** Returns the panel that shows what happens: the video or the stage. It is null if the plan has neither. */
  tomdemo.createScenePanel = (view, selectStep, host) => {
    if (view.timeline?.video) return tomdemo.createVideoPanel(view, selectStep, host);
    if (view.grid) return tomdemo.createGridScene(view);
    return view.stage && createStagePanel(view);
  };

  /** Lays out a scene, the text and the charts. Each is optional. `layout` is a CSS class for their grid areas. */
  const createReplay = (view, layout, scene, text, selectStep) => {
    const posterior = view.posterior && tomdemo.createStepChart(view, view.posterior, selectStep);
    const panels = Object.entries({ scene, text, posterior, choices: view.actions && createActionChart(view) });
    const present = panels.filter(([, panel]) => panel);
    for (const [area, { node }] of present) node.dataset.area = area;
    return createPanelGrid(`replay.${layout}`, ...present.map(([, panel]) => panel));
  };

  /** Returns a function for each tab that creates its panel. */
  const listTabFactories = (view, host, selectStep) => {
    const createCharts = (charts) => charts.map((chart) => tomdemo.createStepChart(view, chart, selectStep));
    const createEditor = () => tomdemo.createLineList(view, selectStep, host);
    const createScene = () => tomdemo.createScenePanel(view, selectStep, host);
    const isProse = view.stage?.hasSearch && view.lines.some((line) => line.isSetting || line.pieces.length > 1);
    const tabs = {};
    if (view.grid) {
      const charts = [...view.grid.estimates, view.posterior];
      tabs.Replay = () => createPanelGrid("replay.map-replay", createScene(), ...createCharts(charts.slice(0, 2)));
      const createChoices = () => (view.actions ? [createActionChart(view)] : []);
      if (view.actions || charts.length > 2) {
        tabs.Details = () => createPanelGrid("row", ...createCharts(charts.slice(2)), ...createChoices());
      }
    } else if (view.timeline) {
      const createTimeline = () => tomdemo.createTimelineEditor(view, selectStep, host);
      tabs.Replay = () => createReplay(view, "timed", createScene(), createTimeline(), selectStep);
      if (view.timeline.video && view.stage) {
        tabs.Scene = () => createReplay(view, "household", createStagePanel(view), createEditor(), selectStep);
      }
    } else if (isProse) {
      tabs.Replay = () => {
        const scene = createScene();
        const story = tomdemo.createStoryText(view, scene.highlightPlaces, selectStep);
        return createReplay(view, "household", scene, story, selectStep);
      };
    } else tabs.Replay = () => createReplay(view, "story", createScene(), createEditor(), selectStep);
    if (!view.timeline && (view.beliefs || isProse)) {
      const createBeliefs = () => (view.beliefs ? [tomdemo.createBeliefTable(view.beliefs)] : []);
      tabs.Events = () => createPanelGrid("row", createEditor(), ...createBeliefs());
    }
    if (view.evidence.length) tabs.Evidence = () => createPanelGrid("row", ...createCharts(view.evidence));
    if (view.policies.length) tabs.Policies = () => createPanelGrid("tiles", ...createCharts(view.policies));
    if (view.grid?.comparisons.length) {
      tabs["Desires by policy"] = () => createPanelGrid("row", ...createCharts(view.grid.comparisons));
    }
    if (view.prompts) tabs.Prompts = () => tomdemo.createPromptPanel(view.prompts);
    if (view.fusion) {
      const description = "Each step and fact is marked with where it came from.";
      tabs.Fusion = () => createTableTab("Text and video together", description, view.fusion);
    }
    if (view.themes) {
      const { links } = view.themes;
      const openRetelling = ({ pointIndex }) => links[pointIndex] && host.openRun?.(links[pointIndex]);
      tabs.Themes = () => createPanelGrid("row", createStaticPanel(createChart(view.themes, openRetelling).node));
    }
    if (!view.isFreeText && !view.grid) {
      const description =
        "The notation of case files. P and Q are people, T a thing, L a place, R a room and V a state. Join statements with “;”.";
      tabs.Verbs = () => createTableTab("The verbs", description, view.verbs);
    }
    return tabs;
  };

  tomdemo.findLeadingHypothesis = (view) => {
    const probabilities = view.options.map((option) => option.probability);
    return Math.max(probabilities.indexOf(Math.max(...probabilities)), 0);
  };

  tomdemo.renderPlan = (view, initialState, host) => {
    const state = { step: view.steps.length - 1, hypothesis: tomdemo.findLeadingHypothesis(view), ...initialState };
    const selectStep = (step) => setState({ step });
    const isSelectable = Boolean(view.prompts || view.grid);
    const header = tomdemo.createHeader(view, isSelectable ? (hypothesis) => setState({ hypothesis }) : null);
    if (view.clarification) header.node.querySelector(".td-options").after(tomdemo.createClarification(view, host));
    const factories = Object.entries(listTabFactories(view, host, selectStep));
    const tabs = Object.fromEntries(factories.map(([name, createPanel]) => [name, createLazyPanel(createPanel)]));
    const tabBar = tomdemo.createTabBar(view, tabs, host, (tab) => setState({ tab }));
    const scrubber = tomdemo.createScrubber(view, state, selectStep);

    function setState(changes) {
      Object.assign(state, changes);
      state.step = tomdemo.clampStep(view, state.step);
      state.tab = tabBar.showTab(state.tab);
      if (isSelectable) {
        for (const [index, node] of header.optionNodes.entries())
          node.setAttribute("aria-pressed", index === state.hypothesis);
      }
      header.update(state.step);
      scrubber.update(state.step);
      tabs[state.tab].update(state.step, state.hypothesis);
      host.onStateChange(state);
    }
    setState({});
    return [header.node, ...tabBar.nodes, scrubber.node];
  };
})();
