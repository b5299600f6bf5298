// The card that renders a `Chart` of charts.py with Plotly.
(() => {
  const { createElement } = tomdemo;

  const buildThemedLayout = (layout, style) => {
    const gridcolor = style.getPropertyValue("--td-border");
    const zerolinecolor = style.getPropertyValue("--td-text-muted");
    const size = parseFloat(style.fontSize) * parseFloat(style.getPropertyValue("--td-small"));
    const styleAxis = (axis) => ({ ...axis, gridcolor, zerolinecolor, title: { ...axis.title, font: { size } } });
    return {
      ...layout,
      xaxis: styleAxis(layout.xaxis),
      yaxis: styleAxis(layout.yaxis),
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      font: { family: style.fontFamily, size, color: style.color },
    };
  };

  /** The figure is rendered whenever the card has a size, and after `updateFigure`. `onClick` gets Plotly's point. */
  tomdemo.createChart = (chart, onClick) => {
    const plot = createElement(".plot");
    const canvas = createElement(".canvas", plot);
    const source = createElement("p.source", chart.source);
    const node = tomdemo.createCard(chart.title, chart.description, canvas, source);
    const heading = node.querySelector("h3");
    const figure = structuredClone(chart.figure);
    node.append(tomdemo.createExportButtons(chart, figure, () => heading.textContent));
    node.classList.add("td-chart");
    const cursor = chart.cursor && canvas.insertBefore(createElement(".cursor"), plot);
    let cursorStep = null;

    // The cursor is an element behind the plot, so that a change of step does not render the figure again.
    const positionCursor = () => {
      const plotArea = plot.querySelector(".nsewdrag");
      if (!cursor || !plotArea || cursorStep === null) return;
      const [x, y, width, height] = ["x", "y", "width", "height"].map((key) => Number(plotArea.getAttribute(key)));
      const [minimum, maximum] = chart.figure.layout.xaxis.range;
      const cursorWidth = Math.max(width / (maximum - minimum), 3);
      const left = x + (width * (cursorStep - minimum)) / (maximum - minimum) - cursorWidth / 2;
      cursor.style.cssText = `left:${left}px;top:${y}px;width:${cursorWidth}px;height:${height}px`;
      cursor.dataset.step = cursorStep;
    };
    const renderFigure = () => {
      const { clientWidth: width, clientHeight: height } = canvas;
      if (!width || !height) return;
      const layout = { ...buildThemedLayout(figure.layout, getComputedStyle(node)), width, height };
      const isFirstRender = !plot.data;
      Plotly.react(plot, figure.data, layout, { displayModeBar: false, showSendToCloud: false }).then(positionCursor);
      if (isFirstRender && onClick) plot.on("plotly_click", (event) => onClick(event.points[0]));
    };
    const observer = new ResizeObserver(() => {
      if (node.isConnected) return renderFigure();
      observer.disconnect();
      Plotly.purge(plot);
    });
    observer.observe(canvas);
    plot.addEventListener("themechange", renderFigure);
    return {
      node,
      setTitle(title) {
        heading.textContent = title;
      },
      updateFigure(mutateFigure) {
        mutateFigure(figure);
        renderFigure();
      },
      moveCursor(step) {
        cursorStep = step;
        positionCursor();
      },
    };
  };

  // Plotly does not follow CSS variables, so the charts are rendered again when the theme changes.
  let wasDark = document.body.classList.contains("dark");
  new MutationObserver(() => {
    const isDark = document.body.classList.contains("dark");
    if (isDark === wasDark) return;
    wasDark = isDark;
    for (const plot of document.querySelectorAll(".td-plot")) plot.dispatchEvent(new Event("themechange"));
  }).observe(document.body, { attributeFilter: ["class"] });
})();
