// A video model's answer: its input and output, its heads, the sweep, the controls, occlusion and the attack.
(() => {
  const { createCard, createChart, createElement, createStaticPanel, createTable } = tomdemo;

  const createFrameStrip = (frames, onClick) => {
    const createTile = (frame) =>
      createElement(
        onClick ? "button" : "figure",
        { onclick: onClick && (() => onClick(frame)) },
        createElement("img", { src: frame.url, alt: `Frame at ${frame.time.toFixed(1)} seconds` }),
        `${frame.time.toFixed(1)} s`,
      );
    return createElement(".strip", frames.map(createTile));
  };

  const createInputCard = (view) => {
    if (!view.video) {
      const transcript = createElement("p.scroll.transcript", view.story);
      return createCard("The narration", "These are the lines that the model read.", transcript);
    }
    const player = tomdemo.createPlayer(view.video);
    const seekToFrame = ({ playerTime }) => {
      player.currentTime = playerTime;
    };
    return createCard(
      "The video",
      "Below it are the frames that the model saw. Click one to go there.",
      createElement(".canvas", player),
      createFrameStrip(view.frames, seekToFrame),
      view.story && createElement("p.scroll.narration", createElement("b", "It also read: "), view.story),
    );
  };

  const createAnswerTab = (view, setState) => {
    const createReplyCard = ([name, text]) =>
      createCard(
        name,
        null,
        createElement("p.scroll.reply", text || "(It wrote nothing.)"),
        createElement("p.source", view.method),
      );
    const selectHead = ({ x, y }) => setState({ tab: "Heads", head: [x, y] });
    const cards = view.replies
      ? Object.entries(view.replies).map(createReplyCard)
      : [createChart(view.probabilities).node, createChart(view.heads.effects, selectHead).node];
    return createElement(view.replies ? ".grid.watch" : ".grid.answer", createInputCard(view), cards);
  };

  const OCCLUSION_PROMPTS = {
    frames: ["Which frames does the answer rest on?", "This answers again without each frame.", "Remove each frame"],
    regions: [
      "Which regions does the answer rest on?",
      "This masks each ninth of the picture and encodes every frame again, so it takes nine times as long as a first answer.",
      "Mask each region",
    ],
  };

  const createOcclusionTab = ({ occlusion, frames }, host) => {
    const createUnitCard = (unit) => {
      if (!occlusion.charts[unit]) {
        const [title, description, label] = OCCLUSION_PROMPTS[unit];
        const button = createElement("button.action", label, { onclick: () => host.submitRequest({ occlude: unit }) });
        return host.submitRequest && createCard(title, description, createElement(".bar", button));
      }
      const chart = createChart(occlusion.charts[unit]);
      if (unit === "frames") chart.node.querySelector(".td-canvas").after(createFrameStrip(frames));
      else {
        const source = new URL(frames.at(-1).url, document.baseURI).href;
        const image = { source, x: 0, y: 1, sizex: 1, sizey: 1, sizing: "stretch", layer: "below" };
        chart.updateFigure(({ layout }) => Object.assign(layout, { images: [image] }));
      }
      return chart.node;
    };
    return createElement(".grid.pair.occlusion", occlusion.available.map(createUnitCard));
  };

  const createControlsTab = ({ chart, table, findings, available }, host) => {
    const createButton = ([control, name]) =>
      createElement("button.action", name, { onclick: () => host.submitRequest({ control }) });
    const card = createCard(
      "Does the answer hold up?",
      null,
      createElement(".bar", host.submitRequest && Object.entries(available).map(createButton)),
      createElement(
        ".scroll",
        findings.map((finding) => createElement("p.finding", finding)),
        createTable(table),
      ),
    );
    return createElement(".grid.pair", card, createChart(chart).node);
  };

  const createAttackTab = ({ attack, method }, host) => {
    if (!attack) {
      const onclick = () => host.submitRequest({ attack: true });
      const card = createCard(
        "Can a faint change to the pixels turn the answer?",
        "This follows the model's gradients, and takes about half a minute on a laptop.",
        createElement(".bar", createElement("button.action", "Attack the frames", { onclick })),
      );
      return createElement(".grid", card);
    }
    const rows = Object.entries(attack.frames).flatMap(([name, frames]) => [
      createElement("b", name),
      createFrameStrip(frames),
    ]);
    const table = createElement(".scroll", createTable(attack.table));
    return createElement(
      ".grid.wide",
      createCard("Clean and attacked frames", attack.description, createElement(".scroll.large", rows)),
      createCard("What that did to the answer", null, table, createElement("p.source", method)),
    );
  };

  tomdemo.renderVideoAnswer = (view, initialState, host) => {
    const state = { ...initialState };
    const tabs = { Answer: createStaticPanel(createAnswerTab(view, setState)) };
    if (view.heads) tabs.Heads = tomdemo.createHeadsPanel(view, setState, host);
    const sweepCards = view.sweeps.map((chart) => createChart(chart).node);
    if (sweepCards.length) tabs.Sweep = createStaticPanel(createElement(".grid.row", sweepCards));
    if (view.controls) tabs.Controls = createStaticPanel(createControlsTab(view.controls, host));
    if (view.occlusion && (host.submitRequest || Object.keys(view.occlusion.charts).length)) {
      tabs.Evidence = createStaticPanel(createOcclusionTab(view, host));
    }
    const canAttack = view.controls && view.video && host.submitRequest;
    if (view.attack || canAttack) tabs.Attack = createStaticPanel(createAttackTab(view, host));
    const promptCard = createCard("The exact prompt", null, createElement("pre.scroll", view.prompt));
    tabs.Prompt = createStaticPanel(createElement(".grid", promptCard));
    const tabBar = tomdemo.createTabBar(view, tabs, host, (tab) => setState({ tab }));

    function setState(changes) {
      Object.assign(state, changes);
      state.tab = tabBar.showTab(state.tab);
      tabs[state.tab].update(state);
      host.onStateChange(state);
    }
    setState({});
    return [tomdemo.createHeader(view).node, ...tabBar.nodes];
  };
})();
