() => {
  // Gradio evaluates this file as one expression, so it must not end with a semicolon.
  // Returns an id that is unique to this browser tab and survives a reload. A duplicated tab gets a copy of
  // sessionStorage, so the stored id is reused only if the page that had it was unloaded or discarded.
  const { tomdemoTabId, tomdemoTabOpen } = sessionStorage;
  if (!tomdemoTabId || (tomdemoTabOpen === "true" && !document.wasDiscarded)) {
    sessionStorage.tomdemoTabId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  }
  const setTabOpen = (isOpen) => sessionStorage.setItem("tomdemoTabOpen", isOpen);
  setTabOpen(true);
  addEventListener("pageshow", () => setTabOpen(true));
  addEventListener("pagehide", () => setTabOpen(false));
  return sessionStorage.tomdemoTabId;
}
