// Draws a `GridSceneView` of grid_view.py. The map's unit is one cell, and all other text is in normal flow.
(() => {
  const { createElement } = tomdemo;
  const OFFSETS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
  const ACTION_LABELS = { up: "↑", down: "↓", left: "←", right: "→", pause: "pause", take: "take" };
  const MIN_ARROW_PROBABILITY = 0.03;
  const TRAIL_OFFSET = 0.13;
  const TRUCK_OUTLINE = "M.06 .2h.62v.14h.14l.12 .2v.22h-.88z";

  const createShape = (tag, className, attributes, ...children) => {
    const shape = tomdemo.createSvgElement(tag, attributes);
    if (className) shape.classList.add(`td-map-${className}`);
    shape.append(...children.flat().filter(Boolean));
    return shape;
  };

  /** Returns the cells, as [column, row], at which `rows` has `symbol`. */
  tomdemo.findGridCells = (rows, symbol) =>
    rows.flatMap((row, y) => [...row].flatMap((other, x) => (other === symbol ? [[x, y]] : [])));

  const createCells = (className, cells) =>
    createShape("path", className, { d: cells.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("") });

  /** Each move is drawn to its right of the cells' centres, so that a way back does not cover the way out. */
  const createTrail = (className, path) => {
    const points = path.slice(1).flatMap(([x, y], index) => {
      const [dx, dy] = [x - path[index][0], y - path[index][1]];
      const [endX, endY] = [x + 0.5 - dy * TRAIL_OFFSET, y + 0.5 + dx * TRAIL_OFFSET];
      const pointAt = (distance) => `${endX - dx * distance},${endY - dy * distance}`;
      return dx || dy ? [pointAt(1 - TRAIL_OFFSET), pointAt(TRAIL_OFFSET)] : [];
    });
    return createShape("polyline", className, { points: points.join(" ") });
  };

  const createCircle = (className, [x, y], r) => createShape("circle", className, { cx: x + 0.5, cy: y + 0.5, r });

  // The letter is set large and scaled down, since a browser's minimum font size applies before scaling.
  const createTruck = (name, holds, colour, [x, y]) =>
    createShape(
      "g",
      holds === "nothing" ? "empty" : "truck",
      { transform: `translate(${x} ${y})` },
      holds === "nothing"
        ? createShape("rect", null, { x: 0.08, y: 0.12, width: 0.84, height: 0.76, rx: 0.1 })
        : [
            createShape("path", null, { d: TRUCK_OUTLINE, fill: colour ?? "#8793A5" }),
            [0.26, 0.74].map((cx) => createShape("circle", null, { cx, cy: 0.78, r: 0.1 })),
          ].flat(),
      createShape("text", null, { x: holds === "nothing" ? 50 : 40, y: 64, transform: "scale(0.01)" }, name),
    );

  const createArrow = ([x, y], [dx, dy], probability, colour) =>
    createShape("path", "arrow", {
      d: "M-.3 -.14h.26v-.18l.38 .32l-.38 .32v-.18h-.26z",
      fill: colour,
      transform:
        `translate(${x + 0.5 + dx * 0.75} ${y + 0.5 + dy * 0.75}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI}) ` +
        `scale(${Math.sqrt(probability)})`,
    });

  const drawMap = (svg, { map, colours }, step, visibleRows, overlay) => {
    const { rows, spots, path } = map;
    const [width, height] = [rows[0].length, rows.length];
    const walkedPath = path.slice(0, step + 1);
    const pauses = walkedPath.filter((cell, index) => index && `${cell}` === `${path[index - 1]}`);
    const lines = [
      ...Array.from({ length: width + 1 }, (_, x) => `M${x} 0v${height}`),
      ...Array.from({ length: height + 1 }, (_, y) => `M0 ${y}h${width}`),
    ];
    const isOnSpot = rows[walkedPath.at(-1)[1]][walkedPath.at(-1)[0]] in spots;
    const [agentX, agentY] = walkedPath.at(-1);
    svg.setAttribute("viewBox", `-0.05 -0.05 ${width + 0.1} ${height + 0.1}`);
    svg.replaceChildren(
      createShape("rect", "floor", { width, height }),
      createCells(
        "visible",
        tomdemo.findGridCells(
          visibleRows.slice(0, height).map((row) => row.slice(0, width)),
          "1",
        ),
      ),
      createShape("path", "lines", { d: lines.join("") }),
      createCells("wall", tomdemo.findGridCells(rows, "#")),
      createTrail("trail", walkedPath),
      createCircle("start", path[0], 0.2),
      ...pauses.map((cell) => createCircle("pause", cell, 0.36)),
      ...Object.entries(spots).map(([name, { holds }]) =>
        createTruck(name, holds, colours[holds], tomdemo.findGridCells(rows, name)[0]),
      ),
      ...overlay,
      isOnSpot
        ? createCircle("agent", [agentX + 0.28, agentY - 0.28], 0.2)
        : createCircle("agent", [agentX, agentY], 0.3),
    );
  };

  const createSwatch = (colour, ...text) => createElement("span.legend-item", { "--td-colour": colour }, text);

  const createSpotKey = ({ map, colours }) =>
    Object.entries(map.spots).map(([name, { holds }]) => createSwatch(colours[holds], `${name}: ${holds}`));

  const createBeliefRows = ({ map, colours, sightingSteps }, step, probabilities) => {
    const values = probabilities.values();
    const hiddenSpots = Object.entries(map.spots).filter(([, spot]) => spot.might_hold.length > 1);
    return hiddenSpots.map(([name, spot]) => {
      const entries = spot.might_hold.map((content) => [content, values.next().value]);
      const isSeen = sightingSteps[name] <= step;
      const items = entries
        .filter(([, probability]) => !isSeen || probability)
        .map(([content, probability]) =>
          createSwatch(colours[content], `${content} ${Math.round(100 * probability)}%`),
        );
      const heading = createElement("span.map-heading", `Its belief about ${name}`);
      return [heading, createElement(".map-items", items, isSeen && createElement("span", "(seen)"))];
    });
  };

  const createValueRow = ({ actions, values, nextAction }, hypothesis) => {
    const items = actions.map((action, index) =>
      createElement(
        "span.map-value",
        { "data-taken": action === nextAction, title: action === nextAction ? `${action}: taken next` : action },
        `${ACTION_LABELS[action]} ${values[hypothesis][index].toFixed(1)}`,
      ),
    );
    const content = items.length ? items : createElement("span.map-value", "none, as the path has ended");
    return [createElement("span.map-heading", "Value of each move"), createElement(".map-items", content)];
  };

  /**
   * Returns the panel for `view.grid`. `view.options` gives the hypotheses' colours.
   * For the editor, `setView` replaces the view, and `drawDraft` draws a map that has not been solved yet.
   */
  tomdemo.createGridScene = (initialView) => {
    let view = initialView;
    let visibleRows = [];
    const svg = createShape("svg", "drawing", { role: "img", "aria-label": "The map" });
    const keyNode = createElement(".legend");
    const agentNode = createElement(".map-agent-state.inferred");
    const description = "An arrow's area is the move's probability. A box marks the next move.";
    const mapNode = createElement(".map", svg);
    const node = tomdemo.createCard("What the agent sees and does", description, mapNode, keyNode, agentNode);
    node.classList.add("td-map-scene");

    const update = (step, hypothesis) => {
      const { grid, options } = view;
      const frame = grid.frames[step];
      const arrows = frame.actions.flatMap((action, index) =>
        action in OFFSETS && frame.probabilities[hypothesis][index] >= MIN_ARROW_PROBABILITY
          ? createArrow(frame.cell, OFFSETS[action], frame.probabilities[hypothesis][index], options[hypothesis].colour)
          : [],
      );
      visibleRows = frame.visible;
      drawMap(svg, grid, step, visibleRows, [createShape("g", null, { class: "td-inferred" }, arrows)]);
      svg.setAttribute("aria-label", `The map, with the agent at column ${frame.cell[0]}, row ${frame.cell[1]}`);
      keyNode.replaceChildren(...createSpotKey(grid), createSwatch("var(--td-visible)", "in view"));
      agentNode.replaceChildren(
        createElement("b", `If it ${grid.conditions[hypothesis]}, the exact planner gives:`),
        ...createBeliefRows(grid, step, frame.beliefs[hypothesis]).flat(),
        ...createValueRow(frame, hypothesis),
      );
    };
    return {
      node,
      mapNode,
      update,
      setView(newView) {
        view = newView;
      },
      drawDraft: (map) => drawMap(svg, { map, colours: view?.grid.colours ?? {} }, Infinity, visibleRows, []),
      markCell: (cell) => svg.append(createCells("cursor", [cell])),
      /** Returns the cell under a pointer event. It may be outside the map. */
      locateCell({ clientX, clientY }) {
        const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
        return [Math.floor(x), Math.floor(y)];
      },
    };
  };
})();
