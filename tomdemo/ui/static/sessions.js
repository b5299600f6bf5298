// The Sessions tab: the named sessions, and the runs of one session or of all.
(() => {
  const { callApi, createElement, createForm, openDialog, showError } = tomdemo;
  const JOB_REFRESH_INTERVAL_MS = 1000;
  const KIND_LABELS = {
    plan: "Story",
    minds: "Story",
    video: "Video",
    timeline: "Timeline",
    report: "Benchmark",
    "video-report": "Benchmark",
    ratings: "Ratings",
  };
  const query = { session: "", search: "", offset: 0, ...JSON.parse(sessionStorage.getItem("tomdemoSessionsQuery")) };

  const createTimestamp = (time) =>
    createElement("time", new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));

  const createButton = (text, onclick, label) =>
    createElement("button.action", text, { onclick }, label && { "aria-label": label, title: label });

  /** Lists the running jobs of every browser tab in `container`, so that the job of a closed tab can be cancelled. */
  const pollJobs = async (container, onJobEnd) => {
    const { jobs } = await callApi("jobs").catch(() => ({ jobs: [] }));
    const staleRows = new Map([...container.children].map((row) => [row.dataset.id, row]));
    for (const job of jobs) {
      const row = staleRows.get(job.id) ?? container.appendChild(createElement(".running", { "data-id": job.id }));
      tomdemo.renderJob(row, job);
      staleRows.delete(job.id);
    }
    for (const row of staleRows.values()) row.remove();
    if (staleRows.size) onJobEnd();
    if (!jobs.length) return;
    setTimeout(() => container.checkVisibility() && pollJobs(container, onJobEnd), JOB_REFRESH_INTERVAL_MS);
  };

  const getEmptyMessage = () => {
    if (query.search) return "Nothing matches. Try fewer words.";
    if (query.session) return "Open a run and choose “Add to session”.";
    return "No runs yet. Open a case in the Gallery, or type a story.";
  };

  tomdemo.panels.sessions = (root, value) => {
    if (!value) return;
    const sidebar = createElement("nav.side");
    const titleBar = createElement(".bar");
    const jobList = createElement("div");
    const runList = createElement("div");
    const searchInput = createElement("input.search", {
      type: "search",
      placeholder: "Search titles, answers and notes",
      "aria-label": "Search",
      value: query.search,
      oninput: () => loadPage({ search: searchInput.value, offset: 0 }),
    });
    let requestCount = 0;

    const loadPage = async (queryChanges) => {
      const requestIndex = ++requestCount;
      sessionStorage.tomdemoSessionsQuery = JSON.stringify(Object.assign(query, queryChanges));
      const page = await callApi(`library?${new URLSearchParams(query)}`).catch(showError);
      if (requestIndex === requestCount && page.runs) renderPage(page);
    };
    const postAndReload = (route, body, queryChanges) => callApi(route, body).then(() => loadPage(queryChanges));
    const openRenameDialog = (route, name) => {
      const input = createElement("input", { value: name, required: true, maxLength: 200, "aria-label": "New name" });
      openDialog(
        "Rename",
        createForm("Rename", () => postAndReload(`${route}/rename`, { name: input.value }), input),
      );
    };
    const openDeleteDialog = (route, warning, queryChanges) => {
      const onSubmit = () => postAndReload(`${route}/delete`, {}, queryChanges);
      openDialog("Delete?", createForm("Delete", onSubmit, createElement("span", warning)));
    };

    const createRunButtons = ({ id, title }) => {
      const renameButton = createButton("Rename", () => openRenameDialog(`runs/${id}`, title));
      if (!query.session) {
        const warning = `“${title}” goes for good, with its notes, its upload and, if no other run has it, its video.`;
        return [renameButton, createButton("Delete", () => openDeleteDialog(`runs/${id}`, warning))];
      }
      const arrangeRun = (body) =>
        postAndReload(`sessions/${query.session}/arrange`, { run: id, ...body }).catch(showError);
      return [
        createButton("↑", () => arrangeRun({ by: -1 }), "Move up"),
        createButton("↓", () => arrangeRun({ by: 1 }), "Move down"),
        createButton("Remove", () => arrangeRun({})),
        renameButton,
      ];
    };
    const createRunRow = (run) => {
      const onclick = tomdemo.createLinkHandler(() => tomdemo.openRuns([run.id]));
      const summary = [createElement("b", run.title), createElement("p", run.outcome)];
      return createElement(
        ".session",
        createElement("span.kind", KIND_LABELS[run.kind]),
        createElement("a", { href: `?run=${run.id}`, onclick }, summary),
        createTimestamp(run.created),
        createElement(".bar", createRunButtons(run)),
      );
    };
    const createInterruptedRow = ({ title, created }) => {
      const advice = "It never finished. Run it again; a benchmark, calibration or training resumes.";
      const dismissButton = createButton("Dismiss all", () => postAndReload("interrupted/dismiss", {}));
      return createElement(
        ".session",
        createElement("span.kind", "Interrupted"),
        createElement("div", createElement("b", title), createElement("p", advice)),
        createTimestamp(created),
        createElement(".bar", dismissButton),
      );
    };
    const createSidebarItem = ({ id, name, runs }) =>
      createElement(
        "button",
        { "aria-pressed": id === query.session, onclick: () => loadPage({ session: id, offset: 0 }) },
        createElement("span", name),
        runs && createElement("small", String(runs.length)),
      );
    const createSessionButtons = ({ id, name, runs }) => {
      const route = `sessions/${id}`;
      const compareRuns = () => tomdemo.openRuns(runs.slice(0, 4));
      return [
        runs.length > 0 && createButton("Present", () => tomdemo.presentRuns(runs)),
        runs.length > 1 && createButton("Compare", compareRuns),
        createButton("Export", () => tomdemo.openExportDialog(route, ["html", "pdf", "zip", "txt"])),
        createButton("Rename session", () => openRenameDialog(route, name)),
        createButton("Delete session", () => openDeleteDialog(route, "Its runs stay under All runs.", { session: "" })),
      ].filter(Boolean);
    };
    const createPageButton = (text, offset) => offset !== null && createButton(text, () => loadPage({ offset }));

    const renderPage = ({ runs, sessions, interrupted, newer, older }) => {
      const session = sessions.find(({ id }) => id === query.session);
      if (query.session && !session) return loadPage({ session: "" });
      sidebar.replaceChildren(...[{ id: "", name: "All runs" }, ...sessions].map(createSidebarItem));
      titleBar.replaceChildren(createElement("h2.detail", session?.name ?? "All runs"));
      if (session) titleBar.append(...createSessionButtons(session));
      runList.replaceChildren(
        ...interrupted.map(createInterruptedRow),
        ...(runs.length ? runs.map(createRunRow) : [createElement("p.empty", getEmptyMessage())]),
        createElement(".bar", createPageButton("‹ Previous", newer), createPageButton("Next ›", older)),
      );
    };
    const content = createElement(".column", titleBar, searchInput, jobList, runList);
    root.replaceChildren(createElement(".library", sidebar, content));
    loadPage();
    pollJobs(jobList, loadPage);
  };
})();
