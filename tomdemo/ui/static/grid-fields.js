// The Grid tab's side panels: the live inference, and the fields for the objects, the spots and the map's size.
(() => {
  const { createElement, gridEdits } = tomdemo;

  /** `fraction` is the bar's length. With `onclick`, the row is a button. */
  const createBarRow = ({ label, text, fraction, colour }, properties) =>
    createElement(
      properties ? "button.live-row" : ".live-row",
      properties,
      createElement("span", label),
      createElement("span.live-bar", { "--td-colour": colour, "--td-percentage": `${100 * fraction}%` }),
      createElement("b", text),
    );

  /** Returns the bars of a `GridPreview` of grid_preview.py. A click on an option calls `onSelect(index)`. */
  tomdemo.createGridBars = (preview, hypothesis, onSelect) => {
    const getProperties = (index) => ({ "aria-pressed": index === hypothesis, onclick: () => onSelect(index) });
    const createGroup = (title, rows) => createElement(".live-group", createElement("h4", title), rows);
    return [
      createGroup(
        preview.question,
        preview.options.map((bar, index) => createBarRow(bar, getProperties(index))),
      ),
      ...preview.estimates.map(({ title, bars }) =>
        createGroup(
          title,
          bars.map((bar) => createBarRow(bar)),
        ),
      ),
    ];
  };

  const createSpotRow = (grid, name, edit) => {
    const { holds, might_hold: mightHold } = grid.spots[name];
    const contents = [...grid.objects, "nothing"];
    const setContents = (...values) => edit((draft) => gridEdits.setContents(draft, name, ...values));
    const select = createElement(
      "select",
      { "aria-label": `Spot ${name} holds`, onchange: () => setContents(select.value, mightHold) },
      contents.map((value) => createElement("option", { value, selected: value === holds }, value)),
    );
    const createCheckbox = (content) => {
      const others = mightHold.filter((other) => other !== content);
      const checkbox = createElement("input", {
        type: "checkbox",
        checked: mightHold.includes(content),
        "aria-label": `Spot ${name} might hold ${content}`,
        onchange: () => setContents(holds, checkbox.checked ? [...others, content] : others),
      });
      return createElement("label", checkbox, content);
    };
    const removeButton = createElement("button", "✕", {
      "aria-label": `Remove spot ${name}`,
      disabled: Object.keys(grid.spots).length === 1,
      onclick: () => edit((draft) => gridEdits.removeSpot(draft, name)),
    });
    return createElement(
      ".map-fields",
      createElement("b", `${name} holds`),
      select,
      createElement("span", "The agent thinks it might instead hold"),
      contents.filter((content) => content !== holds).map(createCheckbox),
      removeButton,
    );
  };

  /** Returns the rows of fields for `grid`. `edit(change)` applies `change(grid)` to the editor's draft. */
  tomdemo.createGridFields = (grid, maxSideLength, edit) => {
    const objectsInput = createElement("input", { type: "text", size: 30, value: grid.objects.join(", ") });
    objectsInput.setAttribute("aria-label", "Trucks");
    objectsInput.onchange = () => {
      const names = objectsInput.value.split(",").map((name) => name.trim());
      edit((draft) => gridEdits.setObjects(draft, names.filter(Boolean)));
    };
    const onchange = () => {
      if (!sizeInputs.every((input) => input.reportValidity())) return;
      edit((draft) => gridEdits.resizeMap(draft, ...sizeInputs.map((input) => input.valueAsNumber)));
    };
    const sizeInputs = Object.entries({ Columns: grid.rows[0].length, Rows: grid.rows.length }).map(([label, value]) =>
      createElement("input", {
        type: "number",
        min: 1,
        max: maxSideLength,
        required: true,
        value,
        onchange,
        "aria-label": label,
      }),
    );
    return [
      createElement(
        ".map-fields",
        createElement("b", "Trucks"),
        objectsInput,
        createElement("label", "Columns", sizeInputs[0]),
        createElement("label", "Rows", sizeInputs[1]),
      ),
      ...Object.keys(grid.spots).map((name) => createSpotRow(grid, name, edit)),
    ];
  };
})();
