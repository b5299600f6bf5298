// A story's text: as prose linked to its steps, or line by line with the statements that were parsed from it.
(() => {
  const { createCard, createElement } = tomdemo;

  /** `highlightPlaces(indices, isHighlighted)` marks places on the stage. */
  tomdemo.createStoryText = (view, highlightPlaces, selectStep) => {
    const piecesByStep = new Map();
    const createPiece = ({ text, steps, places }) => {
      const node = createElement(steps.length ? "span.step-text" : places.length ? "span.place-text" : "span", text, {
        title: steps.length ? "Go to this step" : "",
        onclick: steps.length ? () => selectStep(steps.at(-1)) : null,
        onmouseenter: () => highlightPlaces(places, true),
        onmouseleave: () => highlightPlaces(places, false),
      });
      for (const step of steps) piecesByStep.set(step, [...(piecesByStep.get(step) ?? []), node]);
      return node;
    };
    const createSentence = ({ problem, pieces }) => {
      const attributes = problem && { "data-unread": true, title: `Not understood: ${problem}` };
      return createElement("span.sentence", attributes, pieces.map(createPiece), " ");
    };
    const lines = view.lines.filter((line) => line.role === "story");
    const sentences = lines.map(createSentence);
    const settingSentences = sentences.filter((_, index) => lines[index].isSetting);
    const settingNode = createElement(
      "details.story-setting",
      { hidden: !settingSentences.length, open: lines.some((line) => line.isSetting && line.problem) },
      createElement("summary", "The setting"),
      settingSentences,
    );
    const actionSentences = sentences.filter((_, index) => !lines[index].isSetting);
    const container = createElement(".scroll", settingNode, actionSentences);
    const node = createElement("section.card", { "aria-label": "The story" }, container);
    const update = (step) => {
      for (const highlighted of node.querySelectorAll("[data-lit]")) delete highlighted.dataset.lit;
      for (const piece of piecesByStep.get(step) ?? []) piece.dataset.lit = "words";
      const sentence = sentences[view.steps[step].line] ?? actionSentences[0];
      if (sentence) sentence.dataset.lit = "sentence";
      tomdemo.scrollToRow(container, sentence);
    };
    return { node, update };
  };

  /** Returns the line's statements as sentences, unless they would only repeat its text. */
  const createStatementSentences = ({ role, text, statements, isEdited }) => {
    const sentences = statements.map(({ sentence }) => sentence);
    const isVerbatim = sentences.join(". ").toLowerCase() === text.replace(/\.$/, "").toLowerCase();
    if (isVerbatim || (role === "question" && !sentences.length)) return null;
    const nodes = sentences.map((sentence) => createElement("span", sentence));
    const placeholder = createElement("i", role === "option" ? "No claim" : "No event");
    return createElement(".statements", { "data-edited": isEdited }, nodes.length ? nodes : placeholder);
  };

  tomdemo.createLineList = (view, selectStep, host) => {
    let optionCount = 0;
    const rows = view.lines.map((line, index) => {
      const step = view.steps.findLastIndex((candidate) => candidate.line === index);
      const text = line.role === "option" ? `(${String.fromCharCode(97 + optionCount++)}) ${line.text}` : line.text;
      const attributes = { "data-role": line.role, onclick: () => step > 0 && selectStep(step) };
      const editButton =
        host.editLine &&
        createElement("button.edit", "Edit", {
          "aria-label": `Edit line ${index + 1}`,
          onclick(event) {
            event.stopPropagation();
            host.editLine(index);
          },
        });
      const textNode = createElement("span", { "data-questioned": index === view.clarification?.line }, text);
      return createElement(".line", attributes, textNode, editButton, createStatementSentences(line));
    });
    const container = createElement(".scroll", rows);
    const update = (step) => {
      const { line } = view.steps[step];
      for (const [index, row] of rows.entries()) {
        row.dataset.lit = index === line ? "sentence" : "";
      }
      tomdemo.scrollToRow(container, rows[line]);
    };
    const description = host.editLine
      ? "Each sentence, and the events read in it. Edit any that is wrong."
      : "Each sentence, and the events read in it.";
    return { node: createCard("The story, as read", description, container), update };
  };
})();
