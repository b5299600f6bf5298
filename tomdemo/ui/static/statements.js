// Statements, edited as sentences with a menu in each slot. A statement is `{verb, args, negated}`.
// `catalog` is the `VerbCatalog` of views/verb_catalog.py.
(() => {
  const { createElement } = tomdemo;
  const ASKED = "?";
  const GENERIC_PEOPLE = ["someone", "everyone"];
  // No normalised name has punctuation, so these values cannot collide with one.
  const NEW_NAME_VALUE = "+new";
  const OMITTED_VALUE = "+omitted";
  const SLOT_NOUNS = { P: "person", Q: "other person", T: "thing", L: "place", R: "room", V: "state" };
  const KIND_HEADINGS = { P: "People", T: "Things", L: "Places", R: "Rooms", V: "States" };
  /** The kinds of name that a slot's menu has after its own. A thing can be given to a person, for example. */
  const SECONDARY_KINDS = { T: ["L"], L: ["R", "P", "T"] };

  const getSlotNoun = (slot) => SLOT_NOUNS[slot] ?? "name";
  const getNameKind = (slot) => (slot === "Q" ? "P" : slot);
  const formatName = (name, kind) =>
    kind === "P" ? name.replace(/(?<!\S)\p{L}/gu, (letter) => letter.toUpperCase()) : name;

  /** Mirrors `normalise_name`, so that the menus have the names that the server will store. */
  const normaliseName = (text) =>
    text.trim() === ASKED
      ? ASKED
      : (text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join(" ").replace(/^the /, "");

  /** Returns one slot letter for each of the statement's `args`. */
  const listSlots = (catalog, { verb, args }) => {
    const { slots } = catalog.verbs[verb];
    return [...slots.replace("Q", "Q".repeat(1 + Math.max(args.length - slots.length, 0)))].slice(0, args.length);
  };

  /** Returns a statement of `verb` whose slots have the names that `source`, if given, has in the same slots. */
  const createStatement = (catalog, verb, source) => {
    const { slots, optional, isClaim } = catalog.verbs[verb];
    const sourceSlots = source ? listSlots(catalog, source) : [];
    const args = [...slots].map((slot) => source?.args[sourceSlots.indexOf(slot)] ?? "");
    if (optional && !args.at(-1)) args.pop();
    return { verb, args, negated: isClaim && Boolean(source?.negated) };
  };

  /** Returns a `Map` from each kind of name to the names of that kind in `statements`. */
  const collectNames = (catalog, statements) => {
    const kindsByName = new Map();
    for (const statement of statements) {
      for (const [index, slot] of listSlots(catalog, statement).entries()) {
        const name = statement.args[index];
        if (["", ASKED, ...GENERIC_PEOPLE].includes(name)) continue;
        kindsByName.set(name, (kindsByName.get(name) ?? new Set()).add(getNameKind(slot)));
      }
    }
    const namesByKind = new Map();
    for (const [name, kinds] of kindsByName) {
      if (kinds.has("P") || kinds.has("R")) kinds.delete("L");
      for (const kind of kinds) namesByKind.set(kind, [...(namesByKind.get(kind) ?? []), name]);
    }
    return namesByKind;
  };

  /** Creates a button that does not submit its form. `label` is for a `text` that is only a symbol. */
  tomdemo.createButton = (className, text, onclick, label) =>
    createElement(
      `button.${className}`,
      text,
      { type: "button", onclick },
      label && { title: label, "aria-label": label },
    );
  const { createButton } = tomdemo;

  /** Returns the parts of `text`, with each slot letter that `pattern` captures replaced by its noun. */
  const renderSlotNouns = (text, pattern) =>
    text.split(pattern).map((part, index) => (index % 2 ? createElement("i", getSlotNoun(part)) : part));

  /** Shows every verb of `catalog.menus[role]` under its heading, and calls `onSelect(verb)` with the chosen one. */
  const openVerbMenu = (catalog, role, title, onSelect) => {
    const meaningNode = createElement("p.verb-meaning");
    const groups = Object.entries(catalog.menus[role]).map(([heading, verbs]) => {
      const buttons = verbs.map((verb) => {
        const { template, optional, meaning } = catalog.verbs[verb];
        const isAmbiguous = verbs.some((other) => other !== verb && catalog.verbs[other].template === template);
        const label = [
          renderSlotNouns(template, /\{(\w)\}/),
          isAmbiguous && ` (${verb})`,
          optional &&
            !template.startsWith(optional) && [", or ", ...renderSlotNouns(optional.replace("{P} ", ""), /\{(\w)\}/)],
        ];
        const showMeaning = () => meaningNode.replaceChildren(...renderSlotNouns(meaning, /\b([PQTLRV])\b/));
        const button = createButton("verb", label, () => {
          dialog.close();
          onSelect(verb);
        });
        button.dataset.keywords = `${heading} ${verb} ${button.textContent} ${meaning}`.toLowerCase();
        return Object.assign(button, { onmouseenter: showMeaning, onfocus: showMeaning });
      });
      return createElement("section", createElement("h3", heading), buttons);
    });
    const menu = createElement(".verb-menu", groups);
    const searchInput = createElement("input.search", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the kinds",
      oninput() {
        const words = searchInput.value.toLowerCase().split(" ");
        for (const button of menu.querySelectorAll("button"))
          button.hidden = !words.every((word) => button.dataset.keywords.includes(word));
      },
    });
    const dialog = tomdemo.openDialog(title, searchInput, menu, meaningNode);
    dialog.classList.add("td-wide-dialog", "td-verb-dialog");
  };

  /**
   * Creates the control for `statement.args[index]`: a menu of names, or a text input while a new one is typed.
   * `onOmit` is given if the slot is optional. `canAsk` offers the value that the question asks for.
   */
  const createNameField = (editor, statement, index, { slot, label, canAsk, onOmit }) => {
    const kind = getNameKind(slot);
    const noun = getSlotNoun(kind);
    const attributes = { required: true, "aria-label": label };
    const select = createElement("select", attributes);
    const input = createElement("input", attributes, { placeholder: `new ${noun}`, autocomplete: "off" });
    const createOption = (value, text) => createElement("option", { value }, text);
    const setName = (name) => {
      statement.args[index] = name;
      editor.notifyChange();
    };
    const updateOptions = () => {
      const groups = [kind, ...(SECONDARY_KINDS[kind] ?? [])].map((groupKind) => {
        const names = [...(editor.names.get(groupKind) ?? []), ...(kind === "P" ? GENERIC_PEOPLE : [])];
        const options = names.map((name) => createOption(name, formatName(name, groupKind)));
        return names.length > 0 && createElement("optgroup", { label: KIND_HEADINGS[groupKind] ?? "Names" }, options);
      });
      const name = statement.args[index];
      const options = [
        createElement("option", { value: "", hidden: true }, `${noun}…`),
        ...groups,
        canAsk && createOption(ASKED, "? (what is asked)"),
        onOmit && createOption(OMITTED_VALUE, `No ${noun}`),
        createOption(NEW_NAME_VALUE, `New ${noun}…`),
      ];
      select.replaceChildren(...options.filter(Boolean));
      if (![...select.options].some(({ value }) => value === name)) select.prepend(createOption(name, name));
      select.value = name;
    };
    const isMenuUseful = () => Boolean(statement.args[index] || editor.names.has(kind) || canAsk || onOmit);
    let previousName = "";
    select.onchange = () => {
      if (select.value === OMITTED_VALUE) return onOmit();
      if (select.value !== NEW_NAME_VALUE) return setName(select.value);
      previousName = statement.args[index];
      input.value = "";
      node.replaceChildren(input);
      input.focus();
    };
    input.oninput = () => setName(normaliseName(input.value) || previousName);
    input.onblur = () => {
      if (!document.hasFocus()) return; // The window lost the focus, and typing may continue.
      updateOptions();
      if (isMenuUseful()) node.replaceChildren(select);
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      input.blur();
      (node.nextElementSibling?.querySelector("input, select") ?? node.firstChild).focus();
    };
    const node = createElement("span.name", isMenuUseful() ? select : input);
    updateOptions();
    return { node, updateOptions };
  };

  /** Returns the sentence's nodes and its name fields. `render()` is called when the number of slots changes. */
  const createSentence = (editor, statement, role, render) => {
    const { slots, template, optional, isClaim, maxRepeatCount } = editor.catalog.verbs[statement.verb];
    const argSlots = listSlots(editor.catalog, statement);
    const isOmitted = statement.args.length < slots.length;
    const repeatCount = argSlots.filter((slot) => slot === "Q").length;
    const spliceArgs =
      (...parameters) =>
      () => {
        statement.args.splice(...parameters);
        render();
      };
    const fields = argSlots.map((slot, index) =>
      createNameField(editor, statement, index, {
        slot,
        label: slot === "Q" && repeatCount > 1 ? `other person ${index}` : getSlotNoun(slot),
        canAsk: isClaim && role !== "option",
        onOmit: optional && index === slots.length - 1 ? spliceArgs(index, 1) : null,
      }),
    );
    const nodes = (isOmitted ? optional : template).split(/\{(\w)\}/).flatMap((part, index) => {
      if (index % 2 === 0) return part;
      const slotFields = fields.filter((_, argIndex) => argSlots[argIndex] === part);
      return slotFields.flatMap((field, repeatIndex) => [repeatIndex > 0 && " thinks ", field.node]);
    });
    const lastRepeatIndex = argSlots.lastIndexOf("Q");
    const lastNoun = getSlotNoun(slots.at(-1));
    const buttons = [
      isOmitted && createButton("extend", `+ ${lastNoun}`, spliceArgs(slots.length, 0, ""), `Add the ${lastNoun}`),
      repeatCount > 0 &&
        repeatCount < maxRepeatCount &&
        createButton("extend", "+ level", spliceArgs(lastRepeatIndex + 1, 0, ""), "Add a level of belief"),
      repeatCount > 1 && createButton("extend", "− level", spliceArgs(lastRepeatIndex, 1), "Remove a level of belief"),
    ];
    const onchange = ({ target }) => {
      statement.negated = target.checked;
      editor.notifyChange();
    };
    const checkbox = createElement("input", { type: "checkbox", checked: statement.negated, onchange });
    const negation = isClaim && createElement("label.negation", checkbox, "Negate");
    return { node: createElement(".statement-text", nodes, buttons, negation), fields };
  };

  /**
   * Creates an editor, whose lists share their names. `listStatements()` returns every statement whose names the
   * menus offer. `onChange()` is called after each edit.
   */
  tomdemo.createStatementEditor = (catalog, listStatements, onChange) => {
    const fieldsByList = new Map();
    const editor = {
      catalog,
      names: null,
      notifyChange() {
        editor.names = collectNames(catalog, listStatements());
        for (const field of [...fieldsByList.values()].flat()) field.updateOptions();
        onChange?.();
      },
      /**
       * Returns an element that edits the array `statements` in place. `role` is a key of `catalog.menus`, and `noun`
       * names an item. A new item starts with the names of `getDefaults()`, if that returns a statement.
       */
      createList(statements, role, noun, getDefaults) {
        const list = createElement("ol.statement-list");
        const focusRow = (index, selector) =>
          (
            list.children[index]?.querySelector(selector) ??
            list.children[index]?.querySelector("button") ??
            addButton
          ).focus();
        const createRow = (statement, index) => {
          const label = `${noun} ${index + 1}`;
          const sentence = createSentence(editor, statement, role, () => render(index));
          fieldsByList.get(statements).push(...sentence.fields);
          const changeVerb = (verb) => {
            if (verb !== statement.verb) statements[index] = createStatement(catalog, verb, statement);
            render(index);
          };
          const createMoveButton = (symbol, direction, offset) => {
            const moveRow = () => {
              statements.splice(index + offset, 0, ...statements.splice(index, 1));
              render(index + offset, `.td-${direction}:enabled`);
            };
            const button = createButton(`icon.${direction}`, symbol, moveRow, `Move ${label} ${direction}`);
            return Object.assign(button, { disabled: !statements[index + offset] });
          };
          const removeRow = () => {
            statements.splice(index, 1);
            render(index);
          };
          const openMenu = () => openVerbMenu(catalog, role, `Change the ${noun}`, changeVerb);
          return createElement(
            "li.statement",
            { "aria-label": label },
            sentence.node,
            createButton("kind", "Change", openMenu, `Change the kind of ${label}`),
            statements.length > 1 && [createMoveButton("↑", "up", -1), createMoveButton("↓", "down", 1)],
            createButton("icon", "✕", removeRow, `Remove ${label}`),
          );
        };
        const render = (focusedIndex, selector = ":invalid") => {
          fieldsByList.set(statements, []);
          editor.notifyChange();
          list.replaceChildren(...statements.map(createRow));
          if (focusedIndex !== undefined) focusRow(focusedIndex, selector);
        };
        const appendStatement = (verb) => {
          const source = getDefaults?.();
          const isCopy = source?.verb === verb;
          statements.push(isCopy ? structuredClone(source) : createStatement(catalog, verb, source));
          render(statements.length - 1);
          addButton.scrollIntoView({ block: "nearest" });
        };
        const addLabel = `Add ${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
        const addButton = createButton("add", addLabel, () => openVerbMenu(catalog, role, addLabel, appendStatement));
        render();
        return createElement("div", list, addButton);
      },
    };
    return editor;
  };

  /** Opens the editor of `view.lines[lineIndex]`. A refusal reopens it with the edits preserved. */
  tomdemo.openLineEditor = async (view, lineIndex, host) => {
    const catalog = await tomdemo.callApi("verbs");
    const line = view.lines[lineIndex];
    const statements = line.statements.map(({ verb, args, negated }) => ({ verb, args: [...args], negated }));
    const savedStatements = view.lines.flatMap((other) => other.statements);
    const editor = tomdemo.createStatementEditor(catalog, () => [...savedStatements, ...statements]);
    const noun = { story: "event", question: "statement", option: "claim" }[line.role];
    const refusalNode = createElement("p.refusal", { role: "alert" });
    const reopenDialog = (message) => {
      refusalNode.textContent = message;
      tomdemo.showDialog(dialog);
    };
    const submitLine = () => host.submitRequest({ lines: { [lineIndex]: statements } }, reopenDialog);
    const form = tomdemo.createForm("Plan again", submitLine, editor.createList(statements, line.role, noun));
    form.classList.add("td-line-form");
    const title = {
      story: "What happens in this sentence?",
      question: "What does the question add?",
      option: "What does this option claim?",
    }[line.role];
    const dialog = tomdemo.openDialog(title, createElement("blockquote.quote", line.text), form, refusalNode);
  };
})();
