// Marking an event at the playhead: the keyboard shortcut, and the dialog that yields a row's action, object and place.
(() => {
  const { createElement } = tomdemo;
  const ARTICLES = "an?|the|some|his|her|their|my";
  const PREPOSITIONS = "in|into|inside|on|onto|from|out|off|at|to|towards?|under|over";
  const NAME_BOUNDARY = `${ARTICLES}|${PREPOSITIONS}|and|or|of|with|for|is|are|was|were|person`;
  const NAME_PATTERN = new RegExp(`\\b(?:${ARTICLES})(?=((?: (?!(?:${NAME_BOUNDARY})\\b)[\\p{L}'-]+){1,3}))`, "gu");
  const TEXT_FIELDS = "textarea, select, input:not([type=range], [type=file])";

  /** Returns the noun phrases that follow an article in `texts`. */
  const listNames = (texts) => {
    const matches = texts.join("\n").toLowerCase().matchAll(NAME_PATTERN);
    return [...new Set(Array.from(matches, (match) => match[1].trim()))].sort();
  };

  const addArticle = (name) => (!name || new RegExp(`^(?:${ARTICLES}) `, "i").test(name) ? name : `the ${name}`);

  /** A location may be typed with its own preposition, as in "under the sink". */
  const formatPlace = (location, preposition, surfaces) => {
    if (!location || new RegExp(`^(?:${PREPOSITIONS}) `, "i").test(location)) return location;
    const isSurface = surfaces.some((surface) => ` ${location.toLowerCase()}`.endsWith(` ${surface}`));
    return `${preposition ?? (isSurface ? "on" : "in")} ${addArticle(location)}`;
  };

  /** Formats `seconds` as m:ss.cc. */
  tomdemo.formatTime = (seconds) => {
    const centiseconds = Math.round(seconds * 100);
    return `${Math.floor(centiseconds / 6000)}:${((centiseconds % 6000) / 100).toFixed(2).padStart(5, "0")}`;
  };

  /** Creates a button that `key` also clicks, while it is visible and the user is not typing or in a dialog. */
  tomdemo.createShortcutButton = (label, key, onclick) => {
    const hint = createElement("kbd", key, { "aria-hidden": true });
    return createElement("button.action", label, hint, { "aria-keyshortcuts": key, onclick });
  };

  document.addEventListener("keydown", (event) => {
    const isModified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isModified || event.target.matches?.(TEXT_FIELDS) || document.querySelector("dialog[open]")) return;
    const button = [...document.querySelectorAll(".td [aria-keyshortcuts]")].find(
      (node) => node.ariaKeyShortcuts === event.key?.toUpperCase() && node.checkVisibility(),
    );
    if (!button) return;
    event.preventDefault();
    button.click();
  });

  tomdemo.createMarkButton = (onclick) => tomdemo.createShortcutButton("Mark an event", "M", onclick);

  /**
   * `marking` is the `MarkingView` of marking_view.py, and the names in `texts` are suggested.
   *
   * `onSubmit(mark, onRefusal)` receives the action, object and place. `onRefusal(message)` reopens the dialog.
   */
  tomdemo.openMarkDialog = ({ verbs, surfaces }, seconds, texts, onSubmit) => {
    const nameList = createElement(
      "datalist",
      { id: "td-event-names" },
      listNames(texts).map((value) => createElement("option", { value })),
    );
    const createNameInput = (placeholder) => {
      const input = createElement("input", { placeholder, maxLength: 60, autocomplete: "off" });
      input.setAttribute("list", nameList.id);
      return input;
    };
    const verbOptions = Object.keys(verbs).map((verb) => createElement("option", verb));
    const verbSelect = createElement("select", { "aria-label": "Verb" }, verbOptions);
    verbSelect.value = "take";
    const objectInput = createNameInput("milk");
    const locationInput = createNameInput("fridge");
    const sentenceNode = createElement("output");
    const refusalNode = createElement("p.refusal");
    const getMark = () => {
      const { action, preposition, hasObject } = verbs[verbSelect.value];
      const object = hasObject ? addArticle(objectInput.value.trim()) : "";
      return { action, object, place: formatPlace(locationInput.value.trim(), preposition, surfaces) };
    };
    const updateForm = () => {
      const { hasObject } = verbs[verbSelect.value];
      Object.assign(objectInput, { disabled: !hasObject, required: hasObject });
      locationInput.required = !hasObject;
      sentenceNode.textContent = tomdemo.formatMark(getMark());
    };
    const reopenDialog = (message) => {
      refusalNode.textContent = message;
      tomdemo.showDialog(dialog);
    };
    const form = tomdemo.createForm(
      "Add the event",
      () => onSubmit(getMark(), reopenDialog),
      createElement("label.field", "Verb", verbSelect),
      createElement("label.field", "Object", objectInput),
      createElement("label.field", "Location", locationInput),
      sentenceNode,
    );
    form.classList.add("td-mark-form");
    form.oninput = updateForm;
    updateForm();
    const dialog = tomdemo.openDialog(`Mark an event at ${tomdemo.formatTime(seconds)}`, refusalNode, form, nameList);
  };

  tomdemo.formatMark = ({ action, object, place }) => ["C", action, object, place].filter(Boolean).join(" ");
})();
