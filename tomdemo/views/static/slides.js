// Draws the slides of slide-outline.js, for Present and for the PDF and replay exports.
(() => {
  const { createCard, createElement } = tomdemo;
  const MAX_WARNING_COUNT = 3;
  const MAX_ENLARGED_MARKER_SIZE = 15;
  const MARKER_SIZE_INCREASE = 5;
  const END_TOLERANCE_SECONDS = 0.05;
  const AXIS_TITLE_BREAK = /^(?=[^<]{23,}$)(.{12,20}) /;
  // To fit, large type shrinks to the base size, then the box may grow, and the base size shrinks last.
  const FIT_LEVELS = [
    ...[1, 0.6, 0.3, 0].map((emphasis) => ({ emphasis, growth: 0, scale: 1 })),
    ...[1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3].map((scale) => ({ emphasis: 0, growth: 1, scale })),
  ];

  const isOverflowing = (node) => node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1;

  const fitText = (node) => {
    for (const level of FIT_LEVELS) {
      for (const [name, value] of Object.entries(level)) node.style.setProperty(`--td-${name}`, value);
      if (!isOverflowing(node)) return;
    }
  };

  /** Hides the last sentences of a chart's description until its plot has the minimum height. */
  const fitDescription = (card) => {
    const sentences = [...card.querySelectorAll(".td-description > span")];
    for (const sentence of sentences) sentence.hidden = false;
    while (sentences.length && isOverflowing(card)) sentences.pop().hidden = true;
  };

  /** Splits a card's description into an element for each sentence, without the instructions for the mouse. */
  const splitDescription = (card) => {
    const description = card.querySelector(".td-description");
    const sentences = description?.textContent.split(/(?<=\. )/).filter((text) => !text.startsWith("Click"));
    description?.replaceChildren(...sentences.map((text) => createElement("span", text)));
  };

  const createParagraphs = (texts) => texts.map((text) => createElement("p", text));
  const createTextBox = (className, ...contents) =>
    createElement(`.fitted.${className}`, createElement("div", ...contents));

  const createRepliesPanel = ({ replies }) => {
    const sections = Object.entries(replies).map(([name, text]) => [
      createElement("h3", name),
      createElement("p", text || "(It wrote nothing.)"),
    ]);
    return tomdemo.createStaticPanel(createTextBox("slide-text", sections));
  };

  const createPlotPanel = (view, chart, selectStep) => {
    const slideChart = structuredClone(chart);
    const { data, layout } = slideChart.figure;
    for (const { marker } of data) if (marker?.size <= MAX_ENLARGED_MARKER_SIZE) marker.size += MARKER_SIZE_INCREASE;
    for (const { colorbar } of data) if (colorbar) colorbar.title.side = "top"; // At the side, it meets the ticks.
    layout.uniformtext = { minsize: 20, mode: "hide" }; // Plotly would otherwise shrink a label to fit its bar.
    layout.margin = { ...layout.margin, t: 18, r: layout.xaxis.tickformat ? 48 : 12 }; // For the last tick labels.
    layout.yaxis.title = { text: layout.yaxis.title.text.replace(AXIS_TITLE_BREAK, "$1<br>"), standoff: 16 };
    return tomdemo.createStepChart(view, slideChart, selectStep);
  };

  const createChartPanel = (view, { kind, chart }, selectStep) => {
    if (kind === "replies") return createRepliesPanel(view);
    if (kind === "stage") return tomdemo.createScenePanel({ ...view, timeline: null }, selectStep, {});
    const panel = kind === "choices" ? tomdemo.createActionChart(view) : createPlotPanel(view, chart, selectStep);
    splitDescription(panel.node);
    return panel;
  };

  /** Stops playback at `endTime`, the last frame that the model saw, since what follows may show the answer. */
  const limitPlayback = (player, endTime) => {
    player.addEventListener("play", () => {
      if (player.currentTime >= endTime - END_TOLERANCE_SECONDS) player.currentTime = 0;
    });
    player.addEventListener("timeupdate", () => {
      if (player.paused || player.currentTime < endTime) return;
      player.pause();
      player.currentTime = endTime;
    });
  };

  /** Returns the scene's `panel`, which is null if the run has none, and its video `player`. */
  const createScene = (view, selectStep) => {
    let panel = null;
    // The video selects the step only as it plays, since pausing it also reports its time.
    if (view.posterior) panel = tomdemo.createScenePanel(view, (step) => player?.paused || selectStep(step), {});
    if (view.video) {
      const card = createCard("The video", null, createElement(".canvas", tomdemo.createPlayer(view.video)));
      panel = tomdemo.createStaticPanel(card);
    }
    const player = panel?.node.querySelector("video");
    if (player) {
      player.controls = false;
      player.preload = "auto";
      limitPlayback(player, view.timeline ? (view.timeline.endTime ?? Infinity) : view.frames.at(-1).playerTime);
    }
    return { panel, player };
  };

  const createSentence = ({ pieces }, step) => [
    pieces.map(({ text, steps }) => (pieces.length > 1 && steps.includes(step) ? createElement("mark", text) : text)),
    " ",
  ];

  /** Returns the story's sentence at the step of `slide`, then its caption and its effect. */
  tomdemo.createStepText = (view, { step, sentences, title }) => {
    const { caption, effect } = view.steps[step];
    const isCaptionNew = sentences.some(({ text }) => text.replace(/\.$/, "") !== caption.replace(/\.$/, ""));
    return [
      createElement("p.slide-sentence", isCaptionNew ? sentences.map((line) => createSentence(line, step)) : caption),
      createElement(
        "p.slide-caption",
        createElement("b", title),
        isCaptionNew && ` ${caption}`,
        " ",
        createElement("span.effect", effect),
      ),
    ];
  };

  const createClosingPage = ({ explanation, method, how, warnings, clarification }) => {
    const omittedCount = warnings.length - MAX_WARNING_COUNT;
    const caveats = [
      ...(clarification ? [`The answer depends on a question that is still open: ${clarification.question}`] : []),
      ...warnings.slice(0, MAX_WARNING_COUNT),
      ...(omittedCount > 0 ? [`Further warnings: ${omittedCount}.`] : []),
    ];
    return createTextBox(
      "slide-text",
      explanation && [createElement("h3", "Explanation"), createElement("p", explanation)],
      createElement(".slide-caveats", createParagraphs(caveats)),
      createElement("h3", "Method"),
      createElement(explanation ? ".slide-method" : "div", createParagraphs([method, how].filter(Boolean))),
    );
  };

  const createPage = (view, { kind, title, paragraphs, rows }) => {
    if (kind === "closing") return createClosingPage(view);
    const body = rows ? tomdemo.createTable(rows) : createParagraphs(paragraphs);
    return createTextBox("slide-text", createElement("h3", title), body);
  };

  /**
   * Returns the `node` that displays any slide of `view`, its video `player` if it has one, and `showSlide(state)`.
   *
   * `state` has the `slide`, the `chartIndex` into its charts, the `hypothesis` and `isRevealed`. `footer` is an
   * element. `selectStep(step)` is called when a chart is clicked, and as the video plays.
   */
  tomdemo.createSlideRenderer = (view, footer, selectStep) => {
    const header = tomdemo.createHeader({ ...view, explanation: "", warnings: [], keepsOptionOrder: true });
    header.node.classList.add("td-fitted");
    const { panel: scene, player } = createScene(view, selectStep);
    const sceneNode = createElement(".slide-scene", scene?.node);
    const pageNode = createElement(".slide-page");
    const chartNode = createElement(".slide-chart");
    const stepNode = createElement(".fitted.slide-step");
    const progressNode = createElement(".slide-progress");
    const body = createElement(".slide-body", sceneNode, pageNode, chartNode);
    // Without a scene, the sentence takes its position.
    if (!scene) pageNode.before(stepNode);
    const attributes = { "data-run": view.id, "data-kind": view.kind };
    const node = createElement("section.slide", attributes, header.node, body, progressNode, scene && stepNode, footer);
    const chartPanels = new Map();
    let displayedEntry = null;

    const fitBody = () => {
      if (!node.clientHeight) return;
      for (const box of [stepNode, ...body.querySelectorAll(".td-slide-text")]) fitText(box);
      if (displayedEntry) fitDescription(chartPanels.get(displayedEntry).node);
    };
    const fitSlide = () => {
      fitText(header.node);
      fitBody();
    };
    new ResizeObserver(fitSlide).observe(node);

    const showChart = (entry) => {
      displayedEntry = entry;
      if (entry && !chartPanels.has(entry)) {
        chartPanels.set(entry, createChartPanel(view, entry, selectStep));
        chartNode.append(chartPanels.get(entry).node);
      }
      for (const [other, panel] of chartPanels) panel.node.hidden = other !== entry;
      chartNode.hidden = !entry;
    };

    const showSlide = ({ slide, chartIndex, hypothesis, isRevealed }) => {
      const step = slide.step ?? (slide.kind === "closing" ? view.steps?.length - 1 : 0);
      const entry = isRevealed || slide.kind === "chart" ? slide.charts[chartIndex] : null;
      Object.assign(node.dataset, { slide: slide.kind, revealed: isRevealed });
      if (view.steps) header.update(step);
      sceneNode.hidden = !scene || slide.kind !== "scene";
      if (sceneNode.hidden) player?.pause();
      pageNode.hidden = !(slide.kind === "closing" || slide.paragraphs || slide.rows);
      pageNode.replaceChildren(...(pageNode.hidden ? [] : [createPage(view, slide)]));
      stepNode.hidden = !slide.sentences;
      progressNode.hidden = stepNode.hidden;
      if (slide.sentences) {
        stepNode.replaceChildren(createElement("div", tomdemo.createStepText(view, slide)));
        progressNode.style.setProperty("--td-percentage", `${(100 * step) / Math.max(view.steps.length - 1, 1)}%`);
      }
      showChart(entry);
      fitBody();
      // An update would move a playing video back to its step's time.
      if (!sceneNode.hidden && (player?.paused ?? true)) scene.update(step, hypothesis);
      chartPanels.get(entry)?.update(step, hypothesis);
    };
    return { node, player, showSlide };
  };

  /** Returns the text of the stylesheets that slides need in another document. */
  tomdemo.getSlideCss = () =>
    [...document.querySelectorAll('[data-viewer-styles], [id="plotly.js-style-global"]')]
      .flatMap(({ sheet }) => [...sheet.cssRules].map((rule) => rule.cssText))
      .join("\n");
})();
