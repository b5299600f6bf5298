// The chart of the actions available at a step. It changes at every step, so its bars are elements: Plotly takes
// several frames to draw them. An export is drawn by Plotly from the same values.
tomdemo.createActionChart = (view) => {
  const { createElement } = tomdemo;
  const chart = view.actions;
  const figure = structuredClone(chart.figure);
  const traces = figure.data;
  const legendItems = traces.map(({ name }) => createElement("span.legend-item", name));
  const rowsNode = createElement(".choice-rows");
  const ticks = ["0%", "Probability", "100%"].map((text) => createElement("span", text));
  const plot = createElement(".choices", rowsNode, createElement(".choice-axis", ticks));
  const source = createElement("p.source", chart.source);
  const node = tomdemo.createCard(chart.title, chart.description, createElement(".legend", legendItems), plot, source);
  const heading = node.querySelector("h3");
  node.classList.add("td-chart");
  node.append(tomdemo.createExportButtons(chart, figure, () => heading.textContent));

  const createBar = ({ name, marker, x }, rowIndex) =>
    createElement(".choice-bar", {
      "--td-colour": marker.color,
      "--td-percentage": `${100 * x[rowIndex]}%`,
      title: `${name}: ${(100 * x[rowIndex]).toFixed(1)}%`,
    });
  const createRow = (text, rowIndex) =>
    createElement(
      ".choice",
      createElement("span", text),
      traces.map((trace) => createBar(trace, rowIndex)),
    );
  const update = (step, hypothesis) => {
    const { colour, letter } = view.options[hypothesis];
    const { labels, texts, values } = chart.frames[hypothesis][step - 1] ?? { labels: [], texts: [], values: [] };
    const positions = [...labels.keys()];
    traces.at(-1).marker.color = colour;
    for (const [index, trace] of traces.entries()) {
      Object.assign(trace, { x: values[index] ?? [], y: positions });
      legendItems[index].style.setProperty("--td-colour", trace.marker.color);
    }
    Object.assign(figure.layout.yaxis, { tickvals: positions, ticktext: labels });
    heading.textContent = `Choices at step ${step}, if (${letter})`;
    const placeholder = createElement("p.no-choice", "No choice is scored at this step.");
    rowsNode.replaceChildren(...(texts.length ? texts.map(createRow) : [placeholder]));
  };
  return { node, update };
};
