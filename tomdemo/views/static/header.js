// The top of a run: its question, options and warnings, and its tab bar.
(() => {
  const { createElement } = tomdemo;
  const MAX_UNSORTED_OPTION_COUNT = 4;
  const TIE_TOLERANCE = 1e-6;

  const createWarnings = ({ warnings, options }) =>
    createElement(
      "details.warnings",
      { open: warnings.length === 1 || !options.length },
      createElement("summary", warnings.length === 1 ? "Note" : `${warnings.length} notes`),
      warnings.map((warning) => createElement("p", warning)),
    );

  /** With `onSelect(index)`, the options are buttons. `update(step)` shows their probabilities after that step. */
  tomdemo.createHeader = (view, onSelect) => {
    const isOverflowing = view.options.length > MAX_UNSORTED_OPTION_COUNT;
    const optionNodes = view.options.map((option, index) =>
      createElement(
        onSelect ? "button.option" : ".option",
        { "--td-colour": option.colour, "--td-percentage": `${100 * option.probability}%`, title: option.text },
        { "data-leading": option.letter === view.answer, onclick: onSelect && (() => onSelect(index)) },
        createElement("span.letter", option.letter),
        createElement("span.option-text", option.text),
        createElement("b.probability", option.percentage),
      ),
    );
    const order = [...optionNodes.keys()];
    if (isOverflowing && !view.keepsOptionOrder) {
      order.sort((first, second) => view.options[second].probability - view.options[first].probability);
    }
    const node = createElement(
      "header.header",
      createElement("h2", view.question),
      createElement(
        ".options",
        { "data-overflowing": isOverflowing },
        order.map((index) => optionNodes[index]),
      ),
      view.explanation && createElement("p.explanation", view.explanation),
      view.warnings.length > 0 && createWarnings(view),
    );
    const update = (step) => {
      const { probabilities, percentages } = view.steps[step];
      const leaders = probabilities.filter((value) => value > Math.max(...probabilities) - TIE_TOLERANCE);
      const isLastStep = step === view.steps.length - 1;
      for (const [index, optionNode] of optionNodes.entries()) {
        const isLeading = leaders.length === 1 && probabilities[index] === leaders[0];
        optionNode.dataset.leading = isLastStep ? view.options[index].letter === view.answer : isLeading;
        optionNode.style.setProperty("--td-percentage", `${100 * probabilities[index]}%`);
        optionNode.querySelector(".td-probability").textContent = percentages[index];
      }
    };
    return { node, optionNodes, update };
  };

  /** Creates a plan's question for the user, with a button for each answer. They are disabled in a read-only view. */
  tomdemo.createClarification = ({ clarification, lines }, host) => {
    const setDisabled = (isDisabled) => {
      for (const button of buttons) button.disabled = isDisabled;
    };
    const buttons = clarification.answers.map((text, answerIndex) =>
      createElement("button", text, {
        onclick() {
          setDisabled(true); // A second click could answer the next run's question.
          host.submitRequest({ answerIndex }, () => setDisabled(false));
        },
      }),
    );
    setDisabled(!host.submitRequest);
    const sentence = lines[clarification.line]?.text;
    return createElement(
      "section.clarification",
      { "aria-label": "Clarification" },
      createElement(
        "div",
        createElement("h3", clarification.question),
        sentence && createElement("p", "The answer depends on how this is read: ", createElement("q", sentence)),
      ),
      createElement(".answers", buttons),
    );
  };

  /** `tabs` maps names to panels. `showTab(name)` falls back to the first tab, and returns the displayed tab's name. */
  tomdemo.createTabBar = (view, tabs, host, onSelect) => {
    const buttons = Object.keys(tabs).map((name) => createElement("button", name, { onclick: () => onSelect(name) }));
    const createLink = (runId, label) =>
      runId && host.openRun && createElement("button.link", label, { onclick: () => host.openRun(runId) });
    const node = createElement(
      "nav.tabs",
      buttons,
      createLink(view.rival, "Open VisionToM's answer"),
      createElement("span.method", view.method),
      createLink(view.parent, "Back to the run this came from"),
    );
    const showTab = (requestedName) => {
      const selectedName = tabs[requestedName] ? requestedName : Object.keys(tabs)[0];
      for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === selectedName);
      for (const [name, tab] of Object.entries(tabs)) tab.node.hidden = name !== selectedName;
      return selectedName;
    };
    return { nodes: [node, ...Object.values(tabs).map((tab) => tab.node)], showTab };
  };
})();
