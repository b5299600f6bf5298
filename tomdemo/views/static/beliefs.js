// The table of tracked beliefs and the true state.
tomdemo.createBeliefTable = ({ places, rows }) => {
  const { createElement } = tomdemo;
  const container = createElement(".scroll");
  const createChip = ({ thing, isFalse }) =>
    createElement("span.chip", { "data-wrong": isFalse }, thing, isFalse && createElement("small", "false"));
  const createCell = (beliefs, place) => {
    const chips = beliefs.filter((belief) => belief.place === place).map(createChip);
    const isRuledOut = beliefs.every((belief) => belief.ruledOut.includes(place));
    return createElement("td", chips, isRuledOut && createElement("span.muted", { title: "Ruled out" }, "✕"));
  };
  const createRow = ({ heading, presence, isWitness, things }) =>
    createElement(
      "tr",
      { "data-truth": heading === "Really" },
      createElement("th", heading, createElement("small", isWitness ? "perceives this" : presence)),
      [...places, null].map((place) => createCell(things, place)),
    );
  const header = createElement("thead", tomdemo.createTableRow("th", ["", ...places, "not known"]));
  const update = (step) =>
    container.replaceChildren(
      createElement("table.beliefs", header, createElement("tbody", rows[step].map(createRow))),
    );
  const description = "Where each thing is, and where each person thinks it is. ✕ is a place that they have ruled out.";
  const source = createElement("p.source", "Tracked by rule from the events up to this step, as read");
  return { node: tomdemo.createCard("Beliefs beside the truth", description, container, source), update };
};
