// The navigation bar and the browser's history. Gradio's own tab bar is hidden, and selects pages on behalf of this one.
//
// A history entry is `{page, runIds, state}`. The URL has `tab`, or else the `run`, the runs that it is compared `with`
// and the `step`. The rest of the viewer's state is in `history.state`, which survives a reload.
(() => {
  const { createElement } = tomdemo;
  const DEFAULT_PAGE = "gallery";
  const RESULT_PAGE = "result";
  const STATE_WRITE_DELAY_MS = 150; // Browsers rate-limit `replaceState`.
  let currentEntry = null;
  let resultEntry = null;
  let displayedPage = DEFAULT_PAGE;
  let navigationCount = 0;
  let stateTimer = null;
  let updateBar = null;

  const listGradioTabs = () => [...document.querySelectorAll("#pages > .tab-wrapper [role=tab]")];
  const findGradioTab = (page) => listGradioTabs().find((tab) => tab.dataset.tabId === page);

  const formatUrl = ({ page, runIds: [runId, ...otherIds] = [], state = {} }) => {
    const fields = {
      tab: !runId && page !== DEFAULT_PAGE && page,
      run: runId,
      with: otherIds.join(),
      step: state.step,
    };
    const url = new URL(location);
    url.search = new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0));
    return url.href;
  };

  const readEntry = () => {
    const query = new URLSearchParams(location.search);
    if (!query.get("run")) {
      const page = query.get("tab");
      return { page: page !== RESULT_PAGE && findGradioTab(page) ? page : DEFAULT_PAGE };
    }
    const runIds = [query.get("run"), ...(query.get("with")?.split(",") ?? [])].filter(Boolean);
    const step = /^\d+$/.test(query.get("step")) && { step: Number(query.get("step")) };
    return { page: RESULT_PAGE, runIds, state: { ...history.state?.viewerState, ...step } };
  };

  const isCurrent = ({ page, runIds }) => page === currentEntry.page && runIds?.join() === currentEntry.runIds?.join();

  const writeEntry = (method) => {
    clearTimeout(stateTimer);
    history[method]({ viewerState: currentEntry.state }, "", formatUrl(currentEntry));
  };

  /** Displays the page of `entry`. It becomes a new history entry unless it has the current one's page and runs. */
  const visitEntry = (entry) => {
    navigationCount++;
    const isNew = !isCurrent(entry);
    if (isNew) writeEntry("replaceState");
    currentEntry = entry;
    writeEntry(isNew ? "pushState" : "replaceState");
    displayedPage = entry.page;
    const tab = findGradioTab(entry.page);
    tab.click();
    document.title = `${entry.title ?? tab.textContent} · tomdemo`;
    updateBar?.();
  };

  const visitPage = (page) => visitEntry(page === RESULT_PAGE ? resultEntry : { page });

  const restoreEntry = () => {
    navigationCount++;
    clearTimeout(stateTimer);
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    currentEntry = readEntry();
    if (currentEntry.runIds) tomdemo.openRuns(currentEntry.runIds, { state: currentEntry.state });
    else visitEntry(currentEntry);
  };

  const startNavigation = () => {
    addEventListener("popstate", restoreEntry);
    // A finished job may select its page from the server.
    new MutationObserver(() => {
      const { tabId } = listGradioTabs().find((tab) => tab.ariaSelected === "true").dataset;
      if (tabId !== displayedPage) visitPage(tabId);
    }).observe(document.querySelector("#pages > .tab-wrapper"), { subtree: true, attributeFilter: ["aria-selected"] });
    restoreEntry();
  };

  tomdemo.navigation = {
    /** Increases with each navigation, so that a slow request can tell that the user has gone elsewhere. */
    getCount: () => navigationCount,

    /** Records what the Result page has. With `selectsPage` false, the user stays on any other page. */
    setResult(runIds, title, state, selectsPage) {
      resultEntry = { page: RESULT_PAGE, runIds, title, state };
      if (selectsPage || displayedPage === RESULT_PAGE) visitEntry(resultEntry);
      else updateBar?.();
    },

    /** Stores the viewer's state in the current history entry, and adds no entry. */
    setResultState(state) {
      resultEntry.state = state;
      if (currentEntry !== resultEntry) return;
      clearTimeout(stateTimer);
      stateTimer = setTimeout(() => writeEntry("replaceState"), STATE_WRITE_DELAY_MS);
    },
  };

  /** Returns a link's click handler, which leaves a click that opens a new tab or window to the browser. */
  tomdemo.createLinkHandler = (navigate) => (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate();
  };

  /** `advancedPages` maps the id of each page in the Advanced menu to its description. */
  tomdemo.panels.navigation = (root, advancedPages) => {
    if (!advancedPages || currentEntry) return;
    startNavigation();
    const getLabel = (page) => findGradioTab(page).textContent;
    const buttons = listGradioTabs()
      .map((tab) => tab.dataset.tabId)
      .filter((page) => !(page in advancedPages))
      .map((page) =>
        createElement("button", getLabel(page), { role: "tab", value: page, onclick: () => visitPage(page) }),
      );
    const createMenuLink = ([page, description]) => {
      const onclick = tomdemo.createLinkHandler(() => {
        menu.hidePopover();
        visitPage(page);
      });
      const text = [createElement("b", getLabel(page)), createElement("span", description)];
      return createElement("a", { href: `?tab=${page}`, onclick }, text);
    };
    const menu = createElement(".menu", { popover: "auto" }, Object.entries(advancedPages).map(createMenuLink));
    const menuButton = createElement("button.menu-button", { popoverTargetElement: menu });
    updateBar = () => {
      for (const button of buttons) {
        button.ariaSelected = button.value === displayedPage;
        button.hidden = button.value === RESULT_PAGE && !resultEntry;
      }
      const isAdvanced = displayedPage in advancedPages;
      menuButton.textContent = isAdvanced ? `Advanced: ${getLabel(displayedPage)}` : "Advanced";
      menuButton.ariaCurrent = isAdvanced ? "page" : null;
    };
    updateBar();
    const tabList = createElement("div", { role: "tablist" }, buttons);
    root.replaceChildren(createElement("nav.navigation", createElement("b", "tomdemo"), tabList, menuButton, menu));
  };
})();
