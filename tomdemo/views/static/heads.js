// The Heads tab: two layer × head heatmaps, and the details of the selected head.
(() => {
  const { createChart, createElement } = tomdemo;
  const POSITIVE_COLOUR = "#01665E";
  const NEGATIVE_COLOUR = "#8C510A";
  const SELECTION_COLOUR = "#E69F00";
  const CLUSTER_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down", "pentagon"];
  const ATTENTION_RGB = [255, 0, 170];
  const MAX_OVERLAY_ALPHA = 190;
  const SATURATION_QUANTILE = 0.97;
  const MAX_CACHE_SIZE = 8;
  const responseCache = new Map();

  const fetchJson = (url) => {
    if (responseCache.size > MAX_CACHE_SIZE) responseCache.clear();
    if (url && !responseCache.has(url))
      responseCache.set(
        url,
        fetch(url).then((response) => response.json()),
      );
    return responseCache.get(url);
  };

  /** Creates a card that displays one of `chartsByKey`, with a button for each. */
  const createChartSwitcher = (chartsByKey, onClick, onSelect) => {
    const entries = Object.entries(chartsByKey).map(([key, chart]) => [key, createChart(chart, onClick)]);
    for (const [cardKey, { node }] of entries) {
      const buttons = Object.entries(chartsByKey).map(([key, chart]) =>
        createElement("button", chart.name ?? key, { "aria-pressed": key === cardKey, onclick: () => onSelect(key) }),
      );
      node.querySelector("h3").before(createElement("nav.tabs.corner", buttons));
    }
    const showChart = (selectedKey) => {
      for (const [key, { node }] of entries) node.hidden = key !== selectedKey;
    };
    const nodes = entries.map(([, { node }]) => node);
    return { node: createElement(".grid", nodes), charts: Object.fromEntries(entries), showChart };
  };

  /** Returns the trace of one class of calibration cases. `headIndex` is layer × head count + head. */
  const buildClassTrace = (cloud, headIndex, name, isPositive) => {
    const points = cloud.points[headIndex];
    const indices = [...points.keys()].filter((index) => cloud.positive[index] === isPositive);
    const clusters = indices.map((index) => Math.max(cloud.clusters[headIndex]?.[index] ?? 0, 0));
    const symbol = clusters.map((cluster) => CLUSTER_SYMBOLS[cluster % CLUSTER_SYMBOLS.length]);
    const [x, y] = [0, 1].map((axis) => indices.map((index) => points[index][axis]));
    const color = isPositive ? POSITIVE_COLOUR : NEGATIVE_COLOUR;
    return { mode: "markers", name, x, y, hoverinfo: "skip", marker: { color, opacity: 0.55, size: 8, symbol } };
  };

  /** Returns the trace of the displayed case, which has one point or a point for each option. */
  const buildCaseTrace = (options, points) => {
    const trace = { x: points.map(([x]) => x), y: points.map(([, y]) => y), showlegend: false, hoverinfo: "skip" };
    if (points.length <= 1) {
      const marker = { size: 18, symbol: "star", color: SELECTION_COLOUR, line: { color: "#111", width: 1 } };
      return { ...trace, mode: "markers", marker };
    }
    const marker = { size: 20, color: options.map(({ colour }) => colour) };
    const text = options.map(({ letter }) => letter);
    return { ...trace, mode: "markers+text", marker, text, textfont: { color: "#fff" } };
  };

  const fillProjection = (figure, options, labels, cloud, placement, headIndex) => {
    const casePoints = placement?.points[headIndex] ?? [];
    figure.data = [
      buildClassTrace(cloud, headIndex, labels[0], true),
      buildClassTrace(cloud, headIndex, labels[1], false),
      buildCaseTrace(options, casePoints),
    ];
    figure.layout.annotations = [];
    const offset = placement?.arrows[headIndex];
    if (!offset) return;
    const [ax, ay] = casePoints[0];
    const x = ax + offset[0];
    const y = ay + offset[1];
    // An invisible point extends the axis ranges to the arrowhead.
    figure.data.push({ mode: "markers", x: [x], y: [y], opacity: 0, showlegend: false, hoverinfo: "skip" });
    const arrowStyle = { arrowhead: 2, arrowwidth: 2.5, arrowcolor: SELECTION_COLOUR };
    figure.layout.annotations.push({ x, y, ax, ay, axref: "x", ayref: "y", text: "", ...arrowStyle });
  };

  const createAttentionPanel = (view) => {
    const tiles = view.frames.map(({ url, time }) => {
      const canvas = createElement("canvas");
      const percentageNode = createElement("b");
      const image = createElement("img", { src: url, alt: `Frame at ${time.toFixed(1)} seconds` });
      const caption = createElement("figcaption", `${time.toFixed(1)} s `, percentageNode);
      return {
        canvas,
        percentageNode,
        node: createElement("figure", createElement(".overlay", image, canvas), caption),
      };
    });
    const node = tomdemo.createCard(
      "Where the head looks",
      "Pink patches get most attention within their frame. Each figure is the frame's share; the rest goes to text.",
      createElement(
        ".strip.scroll",
        tiles.map((tile) => tile.node),
      ),
      createElement("p.source", `${view.heads.model}, unsteered, at the prompt's last token`),
    );
    const update = (trace, headIndex) => {
      const bytes = atob(trace.patches);
      const [height, width] = trace.grid;
      for (const [frameIndex, { canvas, percentageNode }] of tiles.entries()) {
        const mask = new ImageData(width, height);
        const offset = (headIndex * tiles.length + frameIndex) * width * height;
        const weights = Array.from({ length: width * height }, (_, patch) => bytes.charCodeAt(offset + patch));
        // One patch often takes most of a head's attention, so the scale saturates at a quantile of each frame.
        const saturation = weights.toSorted((a, b) => a - b)[Math.floor(SATURATION_QUANTILE * (weights.length - 1))];
        for (const [patch, weight] of weights.entries()) {
          mask.data.set([...ATTENTION_RGB, MAX_OVERLAY_ALPHA * Math.min(weight / (saturation || 1), 1)], 4 * patch);
        }
        Object.assign(canvas, { width, height }).getContext("2d").putImageData(mask, 0, 0);
        for (const [index, property] of ["left", "top", "width", "height"].entries()) {
          canvas.style[property] = `${100 * trace.field[index]}%`;
        }
        percentageNode.textContent = `${(100 * trace.frame_attention[headIndex][frameIndex]).toFixed(1)}%`;
      }
    };
    return { node, update };
  };

  tomdemo.createHeadsPanel = (view, setState, host) => {
    const { heads } = view;
    const { steering } = heads;
    const selectHead = ({ x, y }) => setState({ head: [x, y] });
    const selectProbe = (probe) => setState({ probe, space: probe === "visual" ? "visual" : steering.mode });
    const probes = steering && createChartSwitcher(steering.probes, selectHead, selectProbe);
    const effects = heads.effects && createChart(heads.effects, selectHead);
    const spaces = Object.entries(steering?.projections ?? {}).filter(
      ([space]) => space !== "visual" || steering.probes.visual,
    );
    const projections =
      steering && createChartSwitcher(Object.fromEntries(spaces), null, (space) => setState({ space }));
    const attention = heads.traceUrl && view.frames.length > 0 ? createAttentionPanel(view) : null;
    const detailBar = createElement(".bar");
    const createColumn = (...panels) =>
      panels.some(Boolean) &&
      createElement(
        ".grid",
        panels.map((panel) => panel?.node),
      );
    const grid = createElement(".grid.pair", createColumn(probes, effects), createColumn(projections, attention));

    const createToggle = (setting, label, head) => {
      const isActive = String(steering[setting]) === String(head);
      const onclick = () => host.submitRequest({ [setting]: isActive ? null : head });
      return createElement("button.action", label, { "aria-pressed": isActive, onclick });
    };
    const update = async (state) => {
      const [layer, head] = heads.details[state.head?.[0]]?.[state.head[1]] ? state.head : heads.defaultHead;
      detailBar.replaceChildren(createElement("p.detail", heads.details[layer][head]));
      if (steering && host.submitRequest) {
        detailBar.append(createToggle("only", "Steer only this head", [layer, head]));
        detailBar.append(createToggle("silenced", "Silence this head", [layer, head]));
      }
      const probe = steering?.probes[state.probe] ? state.probe : steering?.task;
      const space = projections?.charts[state.space] ? state.space : steering?.mode;
      probes?.showChart(probe);
      projections?.showChart(space);
      const bounds = { x0: layer - 0.5, x1: layer + 0.5, y0: head - 0.5, y1: head + 0.5 };
      const shapes = [{ type: "rect", ...bounds, line: { color: SELECTION_COLOUR, width: 3 } }];
      for (const chart of [probes?.charts[probe], effects])
        chart?.updateFigure(({ layout }) => Object.assign(layout, { shapes }));
      const [atlas, trace] = await Promise.all([fetchJson(steering?.atlasUrl), fetchJson(heads.traceUrl)]);
      // An export has `null` in place of a missing file, and a warning about it.
      if (!trace) return;
      const headIndex = layer * heads.details[0].length + head;
      attention?.update(trace, headIndex);
      if (!atlas) return;
      const { labels } = steering.projections[space];
      projections.charts[space].updateFigure((figure) =>
        fillProjection(figure, view.options, labels, atlas.clouds[space], trace.placements[space], headIndex),
      );
    };
    return { node: createElement(".column", detailBar, grid), update };
  };
})();
