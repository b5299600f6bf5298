// The text that the models read at the selected step, and their scores.
tomdemo.createPromptPanel = ({ transcripts, decisions, isReadByModels }) => {
  const { createCard, createElement } = tomdemo;
  const promptNode = createElement("pre.scroll");
  const scoresNode = createElement(".scroll");
  const promptDescription = isReadByModels
    ? "The exact text under the selected hypothesis. The faded part comes after this step."
    : "The rational policy reads no text. This is what a language model would be given.";
  const isSequence = decisions.flat()[0]?.rows[0] === "forward";
  const scoresDescription = isSequence
    ? "Forward: the log-probability of the step under this option. Backward: what the step adds to the option's."
    : "Log-probability of each continuation, normalised over those listed.";
  const node = createElement(
    ".grid.pair",
    createCard("The prompt", promptDescription, promptNode),
    createCard("Token scores at this step", scoresDescription, scoresNode),
  );
  const scoresHeading = node.lastChild.querySelector("h3");

  const createPromptNodes = ({ transcript, position }, hypothesis) => {
    const { opening, endings } = transcripts[transcript];
    const pieces = transcripts[transcript].pieces[hypothesis];
    const remainder = createElement("span.muted", pieces.slice(position + 1).join(""));
    const nodes = [pieces.slice(0, position).join(""), createElement("mark", pieces[position]), remainder];
    if (opening) {
      const prefix = `\n\n${opening}${pieces.slice(1, position).join("")}`;
      nodes.push(prefix, createElement("mark", pieces[position]), endings[hypothesis]);
    }
    return [...nodes, "\n\n"];
  };
  const createScoreTable = (decision, hypothesis) => {
    const columns = Object.values(decision.scores).map((rows) => rows[hypothesis]);
    const rows = decision.rows.map((label, index) => [label, ...columns.map((column) => column[index].toFixed(3))]);
    return tomdemo.createTable([["Continuation", ...Object.keys(decision.scores)], ...rows]);
  };
  /** Returns the first step from `step` on that has a decision, or else the last one that has. */
  const findScoredStep = (step) => {
    const nextStep = decisions.findIndex((stepDecisions, index) => index >= step && stepDecisions.length);
    return nextStep >= 0 ? nextStep : decisions.findLastIndex((stepDecisions) => stepDecisions.length);
  };
  const update = (step, hypothesis) => {
    const scoredStep = findScoredStep(step);
    const stepDecisions = decisions[scoredStep] ?? [];
    promptNode.replaceChildren(...stepDecisions.flatMap((decision) => createPromptNodes(decision, hypothesis)));
    scoresNode.replaceChildren(...stepDecisions.map((decision) => createScoreTable(decision, hypothesis)));
    scoresHeading.textContent =
      scoredStep === step || scoredStep < 0
        ? "Token scores at this step"
        : `No action is scored at this step. Token scores at step ${scoredStep}`;
  };
  return { node, update };
};
