// Requests to the server outside Gradio's queue, and the dialogs that the panels share.
(() => {
  const { createElement } = tomdemo;
  const EXPORT_LABELS = {
    html: "A page that works offline",
    pdf: "Slides, without the notes",
    mp4: "A video of the replay",
    gif: "The replay as an animated image",
    zip: "An archive to import elsewhere",
    txt: "The methods paragraph",
    json: "The record",
  };

  // Given Gradio's <base href="./">, Plotly names its clip paths by the page's URL. That changes with each step, and
  // the browser would then download the page again. Relative URLs resolve the same without the element.
  document.querySelector("base")?.remove();

  /** Sends a GET request, or a POST request if there is a `body`. A refusal is thrown with the server's message. */
  tomdemo.callApi = async (route, body) => {
    const options = body && {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(`tomdemo/api/${route}`, options).catch(() => {
      throw new Error("The server is not answering. Start it again, and retry.");
    });
    if (!response.ok) throw new Error(`The server failed (${response.status}). Its log has the details.`);
    const result = await response.json();
    if (result.refusal) throw new Error(result.refusal);
    return result;
  };

  tomdemo.showDialog = (dialog) => {
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("input, textarea, select")?.focus();
    return dialog;
  };

  /** Creates a modal dialog and shows it. */
  tomdemo.openDialog = (title, ...body) => {
    const closeButton = createElement("button", "✕", { "aria-label": "Close", onclick: () => dialog.close() });
    const titleBar = createElement(".bar", createElement("h2.detail", title), closeButton);
    const dialog = createElement(
      "dialog.dialog",
      { "aria-label": title, onclose: () => dialog.remove() },
      titleBar,
      body,
    );
    dialog.classList.add("td");
    return tomdemo.showDialog(dialog);
  };

  tomdemo.showError = (error) =>
    tomdemo.openDialog("That could not be done", createElement("p", { role: "alert" }, error.message));

  /** Creates a row of `fields` with a submit button. The enclosing dialog closes when `onSubmit` resolves. */
  tomdemo.createForm = (label, onSubmit, ...fields) => {
    const form = createElement("form.form", fields, createElement("button.action", label));
    form.onsubmit = async (event) => {
      event.preventDefault();
      try {
        await onSubmit();
        form.closest("dialog")?.close();
      } catch (error) {
        tomdemo.showError(error);
      }
    };
    return form;
  };

  tomdemo.presentRuns = (runIds) =>
    Promise.all(runIds.map((runId) => tomdemo.callApi(`runs/${runId}`))).then(tomdemo.openPresenter, tomdemo.showError);

  const downloadExport = async (route, extension) => {
    const response = await tomdemo.requestExport(route, extension);
    if (!response) return;
    const disposition = response.headers.get("content-disposition");
    if (!disposition) throw new Error((await response.json()).refusal);
    const fileName = decodeURIComponent(disposition.match(/filename(?:="|\*=utf-8'')([^"]+)/)[1]);
    tomdemo.downloadFile(URL.createObjectURL(await response.blob()), fileName);
    const { count, first } = JSON.parse(response.headers.get("X-Export-Warnings"));
    if (!count) return;
    const remainder = count > 1 && createElement("p", `Further warnings: ${count - 1}.`);
    tomdemo.openDialog("The export is incomplete", createElement("p", { role: "alert" }, first), remainder);
  };

  /** `route` is "runs/ID" or "sessions/ID". `hasStatements` is true for a run that can be saved as a case file. */
  tomdemo.openExportDialog = (route, extensions, methodsParagraph, hasStatements) => {
    const forms = extensions.map((extension) => {
      const label = createElement("span", EXPORT_LABELS[extension]);
      return tomdemo.createForm(`Save .${extension}`, () => downloadExport(route, extension), label);
    });
    if (hasStatements) {
      const downloadCase = async () => tomdemo.downloadCaseFile(await tomdemo.callApi(`${route}/case`));
      const label = createElement("span", "A case file of the events and claims, with your edits");
      forms.push(tomdemo.createForm("Download the case", downloadCase, label));
    }
    const footer = methodsParagraph && [
      createElement("p.description", "For a chart's SVG, PNG or CSV, point at the chart."),
      createElement("h3", "Methods"),
      createElement("p.description", methodsParagraph),
    ];
    tomdemo.openDialog("Export", forms, footer);
  };
})();
