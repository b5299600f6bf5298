// The video and the editable timeline of a plan, which follow the selected step.
(() => {
  const { createCard, createElement, createTableRow } = tomdemo;
  const FIELD_NAMES = ["action", "object", "place", "facts"];
  const COLUMN_NAMES = ["", "", "Time", "Who", "Action", "Object", "Place", "Facts", "From", ""];

  /** Returns the last step of row `rowIndex` that is not a frame, or else the last from it or an earlier row. */
  const findStep = ({ steps }, rowIndex) => {
    const eventStep = steps.findLastIndex(({ line, playerTime }) => line === rowIndex && !Number.isFinite(playerTime));
    return eventStep < 0 ? steps.findLastIndex(({ line }) => line === null || line <= rowIndex) : eventStep;
  };

  /** Returns the `Row` of perception/editing.py for each event. */
  const listRows = (events) =>
    events.map((event, index) => ({
      event: index,
      ...Object.fromEntries(FIELD_NAMES.map((name) => [name, event[name]])),
    }));

  tomdemo.createTimelineEditor = (view, selectStep, host) => {
    const { events, confidenceNote } = view.timeline;
    const isEditable = Boolean(host.submitRequest);
    const rows = listRows(events);
    const restoreRows = () => {
      for (const [index, rowNode] of rowNodes.entries()) {
        for (const input of rowNode.querySelectorAll("input")) {
          input.value = events[index][input.name];
          rows[index][input.name] = input.value;
        }
      }
    };
    const submitRows = (editedRows) => host.submitRequest({ rows: editedRows }, restoreRows);
    const createInput = (row, name, label, properties) =>
      createElement("input", {
        name,
        value: row[name],
        title: row[name],
        autocomplete: "off",
        readOnly: !isEditable,
        "aria-label": label,
        oninput({ target }) {
          row[name] = target.value;
        },
        ...properties,
      });
    const createEventRow = (event, index) => {
      const onchange = () => submitRows(rows);
      const inputs = FIELD_NAMES.map((name) =>
        createInput(rows[index], name, `Step ${index + 1} ${name}`, { onchange }),
      );
      inputs.at(-1).title = event.sourcedFacts;
      const createRowButton = (text, verb, getRows) =>
        createElement("button", text, {
          "aria-label": `${verb} step ${index + 1}`,
          onclick: () => submitRows(getRows()),
        });
      const removeRow = () => rows.toSpliced(index, 1);
      const confirmRow = () => rows.with(index, { ...rows[index], is_confirmed: true });
      const buttons = event.isSuggestion
        ? [createRowButton("✓ Confirm", "Confirm", confirmRow), createRowButton("✕ Reject", "Reject", removeRow)]
        : createRowButton("✕", "Remove", removeRow);
      const doubtMark =
        event.isSuggestion && createElement("b.doubt", "?", { title: "A suggestion, which may be false" });
      const thumbnail = event.frame && createElement("img", { src: event.frame, alt: "" });
      const cells = [[String(index + 1), doubtMark], thumbnail, event.time, event.actor, ...inputs, event.source];
      const rowNode = createTableRow("td", [...cells, isEditable && buttons]);
      rowNode.dataset.suggestion = event.isSuggestion;
      return Object.assign(rowNode, { onclick: () => selectStep(findStep(view, index)) });
    };
    const createInsertionRow = () => {
      const newRow = { event: null, action: "", object: "", place: "", facts: "" };
      const appendRow = () => submitRows([...rows, newRow]);
      const onkeydown = ({ key }) => {
        if (key === "Enter") appendRow();
      };
      const inputs = FIELD_NAMES.map((name) =>
        createInput(newRow, name, `New ${name}`, { placeholder: name, onkeydown }),
      );
      const addButton = createElement("button", "+", { "aria-label": "Add the step", onclick: appendRow });
      return createTableRow("td", ["", "", "", "C", ...inputs, "", addButton]);
    };
    const rowNodes = events.map(createEventRow);
    const header = createElement("thead", createTableRow("th", COLUMN_NAMES));
    const body = createElement("tbody", rowNodes, isEditable && createInsertionRow());
    const container = createElement(".scroll", createElement("table.table.events", header, body));
    const sentences = [
      confidenceNote,
      events.some((event) => event.isSuggestion) && "A row with ? is only a suggestion.",
      isEditable && "Correct a cell and press Enter to plan again.",
    ];
    const update = (step) => {
      const { line } = view.steps[step];
      for (const [index, rowNode] of rowNodes.entries()) rowNode.dataset.lit = index === line ? "sentence" : "";
      tomdemo.scrollToRow(container, rowNodes[line]);
    };
    return { node: createCard("The timeline", sentences.filter(Boolean).join(" "), container), update };
  };

  tomdemo.createVideoPanel = (view, selectStep, host) => {
    const { events, video, marking } = view.timeline;
    const player = tomdemo.createPlayer(video);
    const stepTimes = view.steps.map(({ line, playerTime }, step) =>
      step ? (playerTime ?? events[line]?.playerTime ?? null) : 0,
    );
    const getTimeDistance = (step) => Math.abs((stepTimes[step] ?? Infinity) - player.currentTime);
    let isFollowingPlayer = false;
    let seekTime = null;
    player.ontimeupdate = () => {
      if (Math.abs(player.currentTime - seekTime) < 0.02) return; // `update` caused this event.
      if (stepTimes.slice(1).every((time) => time === null)) return;
      isFollowingPlayer = true;
      selectStep(
        [...stepTimes.keys()].reduce((best, step) => (getTimeDistance(step) <= getTimeDistance(best) ? step : best)),
      );
      isFollowingPlayer = false;
    };
    const update = (step) => {
      const time = stepTimes[step];
      if (isFollowingPlayer || time === null) return;
      seekTime = Math.min(Math.max(time, 0) + 0.005, player.duration || Infinity);
      player.currentTime = seekTime;
    };
    const markEvent = () => {
      player.pause();
      const playerTime = player.currentTime;
      const texts = [
        ...events.flatMap(({ object, place }) => [`the ${object}`, `the ${place}`]),
        ...view.options.map((option) => option.text),
      ];
      tomdemo.openMarkDialog(marking, playerTime, texts, (mark, onRefusal) =>
        host.submitRequest({ rows: listRows(events), mark, playerTime }, onRefusal),
      );
    };
    const markBar = host.submitRequest && createElement(".bar.corner", tomdemo.createMarkButton(markEvent));
    return { node: createCard("The video", null, markBar, createElement(".canvas", player)), update };
  };
})();
