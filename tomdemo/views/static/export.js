// Export of a chart as an image or as CSV.
(() => {
  const { createElement } = tomdemo;

  tomdemo.downloadFile = (href, fileName) => createElement("a", { href, download: fileName }).click();

  const renderImage = (chart, figure, title, format) => {
    const gridColours = { gridcolor: "#dfe4ec", zerolinecolor: "#566275" };
    const layout = { ...figure.layout, ...chart.captionLayout };
    layout.xaxis = { ...layout.xaxis, ...gridColours };
    layout.yaxis = { ...layout.yaxis, ...gridColours };
    layout.title = { ...layout.title, text: createElement("p", title).innerHTML };
    const options = { format, width: layout.width, height: layout.height, scale: format === "png" ? 2 : 1 };
    return Plotly.toImage(structuredClone({ data: figure.data, layout }), options);
  };

  // A head's projection is filled in the browser. It has only numbers and constant names, so no field needs quoting.
  const formatProjectionCsv = (figure) => {
    const rows = figure.data
      .filter((trace) => trace.opacity !== 0)
      .flatMap(({ name, text, x, y }) =>
        x.map((_, index) => [name ?? text?.[index] ?? "this case", x[index], y[index]]),
      );
    return [["Series", "First component", "Second component"], ...rows].map((row) => `${row.join()}\r\n`).join("");
  };

  /** `figure` is the chart's mutable figure, and `getTitle` returns its current title. */
  tomdemo.createExportButtons = (chart, figure, getTitle) => {
    const buildUrl = (format) => {
      if (format !== "csv") return renderImage(chart, figure, getTitle(), format);
      const csv = chart.figure.data.length ? chart.csv : formatProjectionCsv(figure);
      return `data:text/csv;charset=utf-8,${encodeURIComponent(csv)}`;
    };
    const exportChart = async (format) => {
      const stem = getTitle().replace(/[^\p{L}\p{N}]+/gu, "-");
      tomdemo.downloadFile(await buildUrl(format), `${stem.slice(0, 60).toLowerCase()}.${format}`);
    };
    const createButton = (label) =>
      createElement("button", label, {
        onclick: () => exportChart(label.toLowerCase()),
        title: `Save this chart as ${label}`,
      });
    return createElement(".export-buttons", ["SVG", "PNG", "CSV"].map(createButton));
  };
})();
