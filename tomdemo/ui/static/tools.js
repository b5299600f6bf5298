// The toolbar of the displayed run, and its dialogs.
(() => {
  const { callApi, createElement, createForm, openDialog, showError } = tomdemo;
  const VIDEO_KINDS = ["video", "timeline"];

  /** Each of `entries` is a value, or a pair of a value and its text. */
  const createSelect = (label, entries) => {
    const pairs = entries.map((entry) => (Array.isArray(entry) ? entry : [entry, entry]));
    const options = pairs.map(([value, text]) => createElement("option", { value }, text));
    return createElement("select", { "aria-label": label }, options);
  };

  const openWhatIfDialog = (view, getState, host) => {
    const refusalNode = createElement("p.refusal");
    // A refusal reopens the dialog with its field values preserved.
    const reopenDialog = (message) => {
      refusalNode.textContent = message;
      tomdemo.showDialog(dialog);
    };
    const createChangeForm = (label, getChange, ...fields) =>
      createForm(label, () => host.submitRequest({ change: getChange() }, reopenDialog), ...fields);
    const createStepSelect = (label, steps) => {
      const select = createSelect(
        label,
        steps.map((step) => [step, `${step}. ${view.steps[step].label}`]),
      );
      select.value = steps.findLast((step) => step <= getState().step) ?? steps[0];
      return select;
    };
    const forms = [];
    const { things = [], places, people, hideable = [] } = view.changes ?? {};
    if (things.length) {
      const thingSelect = createSelect("Thing to move", things);
      const placeSelect = createSelect("New place", places);
      const fields = view.grid
        ? ["Spot", placeSelect, "held", thingSelect]
        : ["The", thingSelect, view.stage?.hasSearch ? "was in the" : "was last put in the", placeSelect];
      forms.push(createChangeForm("Move it", () => ({ move: [thingSelect.value, placeSelect.value] }), ...fields));
    }
    if (view.changes && view.steps.length > 1) {
      const stepSelect = createStepSelect("Step to drop", [...view.steps.keys()].slice(1));
      const effect = view.grid ? "never happened. Unless it is a pause, the path ends before it" : "never happened";
      forms.push(createChangeForm("Drop it", () => ({ drop: stepSelect.value }), stepSelect, effect));
    }
    if (hideable.length) {
      const personSelect = createSelect("Who misses it", people);
      const stepSelect = createStepSelect("Step to hide", hideable);
      const fields = [personSelect, "missed", stepSelect];
      forms.push(createChangeForm("Hide it", () => ({ hide: [stepSelect.value, personSelect.value] }), ...fields));
    }
    if (VIDEO_KINDS.includes(view.kind)) {
      const playerTime = document.querySelector("#viewer video")?.currentTime;
      const momentInput = createElement("input", {
        type: "text",
        size: 8,
        placeholder: "0:04",
        required: true,
        value: playerTime ? playerTime.toFixed(2) : "",
        "aria-label": "New query moment",
      });
      const fields = ["We had asked at", momentInput, "on the player's clock, in seconds or m:ss"];
      forms.push(createChangeForm("Ask then", () => ({ moment: momentInput.value }), ...fields));
    }
    if (view.policy) {
      const policySelect = createSelect("Other policy", view.other_policies);
      const onSubmit = () => host.submitRequest({ policy: policySelect.value }, reopenDialog);
      forms.push(createForm("Use it", onSubmit, "The policy was", policySelect));
    }
    const textArea = createElement("textarea", {
      value: view.text,
      rows: 9,
      required: true,
      "aria-label": "The case, reworded",
    });
    forms.push(createChangeForm("Run it", () => ({ text: textArea.value }), textArea));
    const description = createElement("p.description", "The result is a new run, and opens beside this one.");
    const dialog = openDialog("What if…", description, refusalNode, forms);
  };

  const openNewQuestionDialog = (view, host) => {
    const refusalNode = createElement("p.refusal");
    const reopenDialog = (message) => {
      refusalNode.textContent = message;
      tomdemo.showDialog(dialog);
    };
    const questionInput = createElement("input", { required: true, placeholder: "What is the person trying to do?" });
    const optionsInput = createElement("textarea", { rows: 4, placeholder: "make tea\nwash a cup" });
    const createSubmitButton = (label, usePlanner) =>
      createElement("button.action", label, { value: usePlanner ? "planner" : "" });
    const buttons = [
      createSubmitButton("Answer with VisionToM", false),
      createSubmitButton("Plan step by step too", true),
    ];
    const form = createElement(
      "form.form",
      createElement("label.field", "Question", questionInput),
      createElement("label.field", "Options, one a line", optionsInput),
      // Enter submits with the first button, which is the method of the displayed run.
      view.kind === "timeline" ? buttons.toReversed() : buttons,
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      const usePlanner = Boolean(event.submitter.value);
      host.submitRequest({ question: questionInput.value, options: optionsInput.value, usePlanner }, reopenDialog);
      dialog.close();
    };
    const description =
      "It is asked about this run's frames and narration. With no options, VisionToM writes an answer and the planner proposes some.";
    const dialog = openDialog("New question", createElement("p.description", description), refusalNode, form);
  };

  const openCompareDialog = async (view) => {
    const runList = createElement(".run-list");
    const selectedIds = new Set(view.parent ? [view.parent] : []);
    const searchInput = createElement("input.search", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search runs",
    });
    const createRunItem = ({ id, title, outcome }) => {
      const onchange = () => selectedIds.delete(id) || selectedIds.add(id);
      const checkbox = createElement("input", { type: "checkbox", checked: selectedIds.has(id), onchange });
      return createElement("label", checkbox, createElement("span", createElement("b", title), ` ${outcome}`));
    };
    const loadRuns = async () => {
      const search = searchInput.value;
      const { runs } = await callApi(`library?${new URLSearchParams({ search })}`);
      if (search !== searchInput.value) return;
      const candidates = runs.filter(
        ({ id, kind }) => id !== view.id && !kind.endsWith("report") && kind !== "ratings",
      );
      runList.replaceChildren(...candidates.map(createRunItem));
      if (!candidates.length) runList.append(createElement("p", "No other run is found. Try “What if…”."));
    };
    searchInput.oninput = loadRuns;
    await loadRuns();
    const form = createForm("Compare", () => tomdemo.loadRuns([view.id, ...selectedIds]), runList);
    openDialog("Compare with", searchInput, form);
  };

  const openNotesDialog = async (view, getState, updateView) => {
    const { notes } = await callApi(`runs/${view.id}`); // Another browser tab may have changed them.
    const createField = (step, label) => {
      const savedText = notes.find((note) => note.step === step)?.text ?? "";
      const textArea = createElement("textarea", {
        rows: 3,
        "aria-label": label,
        placeholder: label,
        value: savedText,
      });
      return { step, savedText, textArea };
    };
    const fields = [createField(null, "A note on this run")];
    const state = getState();
    if ("step" in state) fields.push(createField(state.step, `A note on step ${state.step}`));
    // An unedited field is not sent, so it cannot overwrite a note that was saved from another browser tab.
    const saveNotes = async () => {
      for (const field of fields.filter(({ textArea, savedText }) => textArea.value !== savedText)) {
        const text = field.textArea.value;
        updateView(await callApi(`runs/${view.id}/note`, { step: field.step, text }));
        field.savedText = text;
      }
    };
    openDialog("Notes", createForm("Save", saveNotes, ...fields.map(({ textArea }) => textArea)));
  };

  const openAddToSessionDialog = async (view) => {
    const { sessions } = await callApi("library");
    const nameInput = createElement("input", {
      required: true,
      maxLength: 200,
      "aria-label": "Session name",
      placeholder: "A new session's name",
    });
    const addRun = (session) => callApi("sessions", { session, runs: [view.id] });
    const rows = sessions.map(({ id, name, runs }) =>
      runs.includes(view.id)
        ? createElement("p.description", `Already in ${name}`)
        : createForm(`Add to ${name}`, () => addRun(id), createElement("span", `${runs.length} runs`)),
    );
    openDialog(
      "Add to a session",
      createForm("Add", () => addRun(nameInput.value), nameInput),
      rows,
    );
  };

  /** `getState()` returns the viewer's selection. `updateView(changes)` renders the view with changed fields. */
  tomdemo.createToolbar = (view, getState, host, updateView) => {
    const hasStatements = Boolean(view.lines) && !view.isFreeText;
    const extensions = ["html", ...tomdemo.listSlideFormats(view), "zip", "txt", "json"];
    const handlers = {
      "New question": VIDEO_KINDS.includes(view.kind) && (() => openNewQuestionDialog(view, host)),
      "Edit the grid": view.grid && (() => tomdemo.editGridRun(view.id).catch(showError)),
      "What if…": view.text && (() => openWhatIfDialog(view, getState, host)),
      Compare: view.text && (() => openCompareDialog(view).catch(showError)),
      Note: () => openNotesDialog(view, getState, updateView).catch(showError),
      "Add to session": () => openAddToSessionDialog(view).catch(showError),
      Present: () => tomdemo.presentRuns([view.id]),
      Export: () => tomdemo.openExportDialog(`runs/${view.id}`, extensions, view.methods, hasStatements),
    };
    const buttons = Object.entries(handlers).map(
      ([label, onclick]) => onclick && createElement("button", label, { onclick }),
    );
    return createElement(".toolbar", buttons);
  };
})();
