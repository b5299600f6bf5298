// The Grid tab. Each edit is drawn at once, and then solved by the server, with one request in flight at a time.
(() => {
  const { callApi, createElement, gridEdits } = tomdemo;
  const STORAGE_KEY = "tomdemoGridDraft";
  const MAX_UNDO_COUNT = 500;
  const KEY_OFFSETS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
  const TOOL_HINTS = {
    Path: "Drag the agent, or click where it goes. Keys: the arrows move, Space pauses, Enter takes, Backspace undoes.",
    Walls: "Drag to draw walls, or from a wall to erase them. Keys: the arrows select a cell, and Space changes it.",
    Trucks: "Click to place a truck, or drag one. Keys: the arrows select a cell, and Space places a truck.",
    Start: "Click where the agent starts, which clears the path. Keys: the arrows select a cell, and Space sets it.",
  };
  /** `{name, question, model, grid}`, as `GridDraft` of grid_api.py. */
  let draft = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  const undoStack = [];
  let refreshEditor = null;

  const pushUndo = (snapshot) => {
    undoStack.push(snapshot);
    if (undoStack.length > MAX_UNDO_COUNT) undoStack.shift();
  };

  /** Opens a saved grid run in the editor. Undo restores the draft that it replaces. */
  tomdemo.editGridRun = async (runId) => {
    const savedDraft = await callApi(`runs/${runId}/grid`);
    if (draft) pushUndo(JSON.stringify(draft));
    draft = savedDraft;
    refreshEditor?.();
    document.querySelector("#pages [role=tab][data-tab-id=grid]").click();
  };

  /** Returns the function that a stroke of `tool` from `firstCell` applies to the grid at each cell. */
  const startStroke = (tool, grid, firstCell) => {
    const symbol = gridEdits.getSymbol(grid, firstCell);
    let spotName = symbol in grid.spots ? symbol : undefined;
    const placeSpot = (target, cell) => {
      if (spotName) gridEdits.moveSpot(target, spotName, cell);
      else spotName = gridEdits.addSpot(target, cell);
    };
    return {
      Path: gridEdits.extendPath,
      Walls: (target, cell) => gridEdits.setWall(target, cell, symbol !== "#"),
      Trucks: placeSpot,
      Start: gridEdits.setStart,
    }[tool];
  };

  /** Returns the cells on the line from `start`, exclusive, to `end`. A fast pointer skips cells. */
  const interpolateCells = (start, end) => {
    const length = Math.max(Math.abs(end[0] - start[0]), Math.abs(end[1] - start[1]));
    return Array.from({ length }, (_, index) =>
      start.map((value, axis) => Math.round(value + ((end[axis] - value) * (index + 1)) / length)),
    );
  };

  tomdemo.panels.gridEditor = (root, settings, trigger) => {
    if (!settings || root.firstChild) return;
    const { examples, models, maxSideLength } = settings;
    const loadExample = ({ id, grid }, hasPath) => {
      const path = hasPath ? {} : { path: [grid.path[0]], takes: null };
      return { name: id, question: "", model: draft?.model ?? "default", grid: structuredClone({ ...grid, ...path }) };
    };
    draft ??= loadExample(examples[0], false);
    let tool = "Path";
    let cursor = null;
    let preview = null;
    let selectedHypothesis = null;
    let isSolving = false;
    let solvedJson = null;
    let fieldsJson = null;

    const scene = tomdemo.createGridScene(null);
    const barsNode = createElement(".scroll.live");
    const fieldsNode = createElement(".map-field-rows");
    const hintNode = createElement("span.description");
    const statusNode = createElement("p.map-status", { role: "status" });
    const sourceNode = createElement("p.source");

    const showStatus = (text, isRefusal) => {
      statusNode.textContent = text;
      statusNode.dataset.refusal = isRefusal;
    };

    const drawScene = () => {
      const isSolved = preview && solvedJson === JSON.stringify(draft);
      if (isSolved) {
        const fractions = preview.options.map((option) => option.fraction);
        const hypothesis =
          selectedHypothesis in fractions ? selectedHypothesis : fractions.indexOf(Math.max(...fractions));
        scene.update(preview.grid.frames.length - 1, hypothesis);
        const hadFocus = barsNode.contains(document.activeElement);
        barsNode.replaceChildren(...tomdemo.createGridBars(preview, hypothesis, selectHypothesis));
        if (hadFocus) barsNode.querySelector("[aria-pressed=true]").focus();
      } else scene.drawDraft(draft.grid);
      root.dataset.solved = Boolean(isSolved);
      if (cursor && tool !== "Path") scene.markCell(cursor);
    };

    function selectHypothesis(index) {
      selectedHypothesis = index === selectedHypothesis ? null : index;
      drawScene();
    }

    const solveDraft = async () => {
      if (isSolving) return;
      isSolving = true;
      const requestJson = JSON.stringify(draft);
      try {
        preview = await callApi("grids", draft);
        solvedJson = requestJson;
        scene.setView(preview);
        sourceNode.textContent = preview.grid.source;
        showStatus(preview.explanation, false);
      } catch (error) {
        showStatus(error.message, true);
      }
      isSolving = false;
      if (requestJson === JSON.stringify(draft)) drawScene();
      else solveDraft();
    };

    const renderFields = () => {
      const { objects, spots, rows } = draft.grid;
      const json = JSON.stringify([objects, spots, rows.length, rows[0].length]);
      if (json === fieldsJson) return;
      fieldsJson = json;
      const focusedLabel = fieldsNode.contains(document.activeElement) && document.activeElement.ariaLabel;
      fieldsNode.replaceChildren(...tomdemo.createGridFields(draft.grid, maxSideLength, editGrid));
      [...fieldsNode.querySelectorAll("[aria-label]")].find((node) => node.ariaLabel === focusedLabel)?.focus();
    };

    refreshEditor = () => {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(draft));
      for (const [key, input] of Object.entries(inputs)) input.value = draft[key];
      takeButton.disabled = Boolean(draft.grid.takes) || !gridEdits.getObjectInReach(draft.grid);
      undoButton.disabled = !undoStack.length;
      renderFields();
      drawScene();
      solveDraft();
    };

    /** Applies `change(draft)`. An error that it throws is shown, and the draft is restored. */
    const editDraft = (change) => {
      const snapshot = JSON.stringify(draft);
      try {
        change(draft);
      } catch (error) {
        draft = JSON.parse(snapshot);
        fieldsJson = null;
        renderFields();
        showStatus(error.message, true);
      }
      if (snapshot === JSON.stringify(draft)) return;
      pushUndo(snapshot);
      refreshEditor();
    };

    function editGrid(change) {
      editDraft(({ grid }) => change(grid));
    }

    const undoEdit = () => {
      if (undoStack.length) draft = JSON.parse(undoStack.pop());
      refreshEditor();
    };

    const selectTool = (name) => {
      tool = name;
      for (const button of toolButtons) button.setAttribute("aria-pressed", button.textContent === name);
      hintNode.textContent = TOOL_HINTS[name];
      drawScene();
    };

    const { mapNode } = scene;
    mapNode.tabIndex = 0;
    mapNode.setAttribute("role", "application");
    mapNode.setAttribute("aria-label", "Map editor");
    mapNode.onpointerdown = (event) => {
      let lastCell = scene.locateCell(event);
      if (event.button || !gridEdits.getSymbol(draft.grid, lastCell)) return;
      const applyStroke = startStroke(tool, draft.grid, lastCell);
      cursor = null;
      editGrid((grid) => applyStroke(grid, lastCell));
      mapNode.setPointerCapture(event.pointerId);
      mapNode.onpointermove = (moveEvent) => {
        const cell = scene.locateCell(moveEvent);
        const cells = interpolateCells(lastCell, cell);
        for (const next of tool === "Walls" ? cells : cells.slice(-1)) editGrid((grid) => applyStroke(grid, next));
        lastCell = cell;
      };
    };
    mapNode.onlostpointercapture = () => {
      mapNode.onpointermove = null;
    };
    mapNode.onkeydown = (event) => {
      const origin = (tool !== "Path" && cursor) || draft.grid.path.at(-1);
      const target = KEY_OFFSETS[event.key]?.map((offset, axis) => origin[axis] + offset);
      if (event.key === "Backspace") undoEdit();
      else if (!target && ![" ", "Enter"].includes(event.key)) return;
      else if (tool === "Path" && target) editGrid((grid) => gridEdits.extendPath(grid, target));
      else if (tool === "Path") editGrid(event.key === " " ? gridEdits.addPause : gridEdits.takeObject);
      else if (target) {
        cursor = gridEdits.getSymbol(draft.grid, target) ? target : origin;
        drawScene();
      } else editGrid((grid) => startStroke(tool, grid, origin)(grid, origin));
      event.preventDefault();
    };

    const createButton = (label, onclick) => createElement("button.action", label, { onclick });
    const toolButtons = Object.keys(TOOL_HINTS).map((name) =>
      createButton(name, () => {
        selectTool(name);
        mapNode.focus();
      }),
    );
    const takeButton = createButton("Take", () => editGrid(gridEdits.takeObject));
    const undoButton = createButton("Undo", undoEdit);
    const exampleSelect = createElement(
      "select",
      { "aria-label": "Example" },
      createElement("option", { value: "" }, "Open an example…"),
      examples.map(({ id }, index) => createElement("option", { value: index }, id)),
    );
    exampleSelect.onchange = () => {
      editDraft((target) => Object.assign(target, loadExample(examples[exampleSelect.value], true)));
      exampleSelect.value = "";
    };
    const inputs = {
      model: createElement(
        "select",
        Object.entries(models).map(([value, text]) => createElement("option", { value }, text)),
      ),
      name: createElement("input", { type: "text", maxLength: 200 }),
      question: createElement("input", { type: "text", placeholder: "Optional: What did the agent think was at B?" }),
    };
    for (const [key, input] of Object.entries(inputs)) {
      input.onchange = () => editDraft((target) => Object.assign(target, { [key]: input.value }));
    }
    const saveButton = createElement("button.action.primary", "Save as a run", {
      onclick: () => trigger("submit", { draft }),
    });

    root.replaceChildren(
      createElement(
        ".map-editor",
        createElement(
          ".bar",
          createElement(".bar", { role: "group", "aria-label": "Tool" }, toolButtons),
          createButton("Pause", () => editGrid(gridEdits.addPause)),
          takeButton,
          undoButton,
          createButton("Clear path", () => editGrid((grid) => gridEdits.setStart(grid, grid.path[0]))),
          exampleSelect,
          createElement("label", "Model", inputs.model),
          saveButton,
        ),
        hintNode,
        scene.node,
        tomdemo.createCard("What we infer", null, statusNode, barsNode, sourceNode),
        fieldsNode,
        createElement(
          ".map-run-fields",
          createElement("label", "Name", inputs.name),
          createElement("label", "Question", inputs.question),
        ),
      ),
    );
    selectTool(tool);
    refreshEditor();
  };
})();
