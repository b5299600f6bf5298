// The scenario builder. Its draft is the `ScenarioDraft` of drafts.py, and is kept in `sessionStorage` across reloads.
(() => {
  const { callApi, createButton, createElement } = tomdemo;
  const MAX_OPTION_COUNT = 26;

  const createEmptyOption = () => ({ text: "", claims: [] });
  const createEmptyDraft = () => ({
    name: "",
    events: [],
    question: "",
    conditions: [],
    options: [createEmptyOption(), createEmptyOption()],
  });
  const listStatements = ({ events, conditions, options }) => [
    ...events,
    ...conditions,
    ...options.flatMap((option) => option.claims),
  ];

  /** `caseFile` is a response of the API's case routes. */
  tomdemo.downloadCaseFile = ({ name, text }) => {
    const stem = name
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 60)
      .toLowerCase();
    tomdemo.downloadFile(URL.createObjectURL(new Blob([text], { type: "application/json" })), `${stem}.json`);
  };

  const openBuilder = (catalog, draft, trigger) => {
    const saveDraft = () => {
      sessionStorage.tomdemoDraft = JSON.stringify(draft);
    };
    const editor = tomdemo.createStatementEditor(catalog, () => listStatements(draft), saveDraft);
    const createTextInput = (record, key, label, placeholder) =>
      createElement("input.wording", {
        value: record[key],
        placeholder,
        autocomplete: "off",
        "aria-label": label,
        oninput({ target }) {
          record[key] = target.value;
          saveDraft();
        },
      });

    const optionList = createElement("div");
    const createOption = (option, index) => {
      const letter = String.fromCharCode(97 + index);
      const removeOption = () => {
        draft.options.splice(index, 1);
        renderOptions();
      };
      // Options usually differ in one name, so a new claim starts from its counterpart in the previous option.
      const getDefaults = () => draft.options[index - 1]?.claims[option.claims.length];
      return createElement(
        ".draft-option",
        { role: "group", "aria-label": `Option (${letter})` },
        createElement(
          ".bar",
          createElement("b", `(${letter})`),
          createTextInput(option, "text", `Wording of option (${letter})`, "Wording (optional)"),
          createButton("icon", "✕", removeOption, `Remove option (${letter})`),
        ),
        editor.createList(option.claims, "option", "claim", getDefaults),
      );
    };
    const renderOptions = () => {
      optionList.replaceChildren(...draft.options.map(createOption));
      addOptionButton.hidden = draft.options.length >= MAX_OPTION_COUNT;
      editor.notifyChange();
    };
    const addOptionButton = createButton("add", "Add an option", () => {
      draft.options.push(createEmptyOption());
      renderOptions();
      optionList.lastChild.querySelector(".td-add").focus();
    });
    renderOptions();

    const refusalNode = createElement("p.refusal", { role: "alert" });
    /** Calls `onValid(caseFile)` if the server accepts the draft, and otherwise shows the reason. */
    const validateDraft = async (onValid) => {
      refusalNode.textContent = "";
      if (!form.reportValidity()) return;
      try {
        onValid(await callApi("cases", draft));
      } catch (error) {
        refusalNode.textContent = error.message;
      }
    };
    const submitDraft = () => {
      if (!dialog.open) return; // A double click validates twice.
      dialog.close();
      tomdemo.onRefusal = (message) => {
        if (document.querySelector(".td-builder-dialog")) return; // It was opened again while the job ran.
        refusalNode.textContent = message;
        tomdemo.showDialog(dialog);
      };
      trigger("submit", { draft });
    };
    const clearDraft = () => {
      if (!confirm("Remove all events and options?")) return;
      dialog.close();
      openBuilder(catalog, createEmptyDraft(), trigger);
    };

    const form = createElement(
      "form.builder",
      { onsubmit: (event) => event.preventDefault() },
      createElement(
        "section",
        createElement("h3", "Events"),
        createElement("p.description", "What happens, in order. No model reads these, so they are used exactly."),
        editor.createList(draft.events, "story", "event"),
      ),
      createElement(
        "section",
        createElement("h3", "Question"),
        createTextInput(draft, "question", "Question", "Which is most likely?"),
        editor.createList(draft.conditions, "condition", "condition"),
        createElement("h3", "Options"),
        createElement("p.description", "Each option is judged by its claims. Its wording is only a label."),
        optionList,
        addOptionButton,
      ),
    );
    const footer = createElement(
      ".bar",
      createTextInput(draft, "name", "Scenario name", "Name (optional)"),
      createElement(".detail"),
      createButton("action", "Clear", clearDraft),
      createButton("action", "Download the case", () => validateDraft(tomdemo.downloadCaseFile)),
      createButton("action.primary", "Run the scenario", () => validateDraft(submitDraft)),
    );
    const dialog = tomdemo.openDialog("Build from events", form, refusalNode, footer);
    dialog.classList.add("td-wide-dialog", "td-builder-dialog");
    if (!draft.events.length) form.querySelector(".td-add").focus();
  };

  tomdemo.panels.builder = (root, _, trigger) => {
    const openSavedDraft = (catalog) => {
      const draft = JSON.parse(sessionStorage.tomdemoDraft ?? "null") ?? createEmptyDraft();
      // A draft that outlives a server upgrade may have a verb that no longer exists.
      const isValid = listStatements(draft).every(({ verb }) => verb in catalog.verbs);
      openBuilder(catalog, isValid ? draft : createEmptyDraft(), trigger);
    };
    const onclick = () => callApi("verbs").then(openSavedDraft, tomdemo.showError);
    root.replaceChildren(createButton("open-builder", "Build from events", onclick));
  };
})();
