// The edits of a grid in the Grid tab. Each changes a `Grid` of records/grid.py in place, and keeps its path valid.
(() => {
  const SPOT_NAMES = [..."ABCDEF"];
  const MOVES = [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ];

  const getSymbol = ({ rows }, [x, y]) => rows[y]?.[x];
  const isOpen = (grid, cell) => ![undefined, "#"].includes(getSymbol(grid, cell));
  const isFree = (grid, cell) => getSymbol(grid, cell) === ".";

  const setSymbol = ({ rows }, [x, y], symbol) => {
    rows[y] = rows[y].slice(0, x) + symbol + rows[y].slice(x + 1);
  };

  const getObjectInReach = (grid) => {
    const holds = grid.spots[getSymbol(grid, grid.path.at(-1))]?.holds;
    return holds && holds !== "nothing" ? holds : null;
  };

  /** Ends the path before its first blocked cell, and removes a `takes` that is no longer possible. */
  const repairPath = (grid) => {
    const blockedIndex = grid.path.findIndex((cell) => !isOpen(grid, cell));
    if (blockedIndex > 0) grid.path.length = blockedIndex;
    if (blockedIndex > 0 || grid.takes !== getObjectInReach(grid)) grid.takes = null;
  };

  /** Returns the cells after `start` on a shortest route to `end`, or none if there is no route. */
  const findRoute = (grid, start, end) => {
    const routes = new Map([[`${start}`, []]]);
    for (const route of routes.values()) {
      const [x, y] = route.at(-1) ?? start;
      if (x === end[0] && y === end[1]) return route;
      for (const cell of MOVES.map(([dx, dy]) => [x + dx, y + dy])) {
        if (isOpen(grid, cell) && !routes.has(`${cell}`)) routes.set(`${cell}`, [...route, cell]);
      }
    }
    return [];
  };

  const appendCells = (grid, cells) => {
    if (cells.length) Object.assign(grid, { path: [...grid.path, ...cells], takes: null });
  };

  tomdemo.gridEdits = {
    getSymbol,
    getObjectInReach,
    extendPath: (grid, cell) => appendCells(grid, findRoute(grid, grid.path.at(-1), cell)),
    addPause: (grid) => appendCells(grid, [grid.path.at(-1)]),
    takeObject(grid) {
      grid.takes = getObjectInReach(grid);
    },
    setStart(grid, cell) {
      if (isOpen(grid, cell)) Object.assign(grid, { path: [cell], takes: null });
    },
    setWall(grid, cell, isWall) {
      if (!["#", "."].includes(getSymbol(grid, cell)) || `${cell}` === `${grid.path[0]}`) return;
      setSymbol(grid, cell, isWall ? "#" : ".");
      repairPath(grid);
    },
    /** Returns the new spot's name, or undefined if `cell` is occupied. It holds an object that no spot has yet. */
    addSpot(grid, cell) {
      if (!isFree(grid, cell)) return undefined;
      if (Object.keys(grid.spots).length >= SPOT_NAMES.length) {
        throw new Error(`A map has at most ${SPOT_NAMES.length} spots. Remove one first.`);
      }
      const name = SPOT_NAMES.find((other) => !(other in grid.spots));
      const heldObjects = Object.values(grid.spots).map((spot) => spot.holds);
      const holds = grid.objects.find((object) => !heldObjects.includes(object)) ?? grid.objects[0];
      grid.spots[name] = { holds, might_hold: [] };
      setSymbol(grid, cell, name);
      return name;
    },
    moveSpot(grid, name, cell) {
      if (!isFree(grid, cell)) return;
      setSymbol(grid, tomdemo.findGridCells(grid.rows, name)[0], ".");
      setSymbol(grid, cell, name);
      repairPath(grid);
    },
    removeSpot(grid, name) {
      setSymbol(grid, tomdemo.findGridCells(grid.rows, name)[0], ".");
      delete grid.spots[name];
      repairPath(grid);
    },
    /** `mightHold` are the contents that the agent considers. With none but `holds`, it knows the spot's contents. */
    setContents(grid, name, holds, mightHold) {
      const contents = [...grid.objects, "nothing"].filter((other) => other === holds || mightHold.includes(other));
      grid.spots[name] = { holds, might_hold: contents.length > 1 ? contents : [] };
      repairPath(grid);
    },
    /** A name that replaces another at the same index renames it. A removed object leaves its spots empty. */
    setObjects(grid, objects) {
      const previous = grid.objects;
      const rename = (name) => {
        const replacement = objects[previous.indexOf(name)];
        if (objects.includes(name)) return name;
        return replacement && !previous.includes(replacement) ? replacement : "nothing";
      };
      Object.assign(grid, { objects, takes: grid.takes && rename(grid.takes) });
      for (const [name, spot] of Object.entries(grid.spots)) {
        grid.spots[name] = { holds: rename(spot.holds), might_hold: [...new Set(spot.might_hold.map(rename))] };
      }
      repairPath(grid);
    },
    resizeMap(grid, width, height) {
      const spotCells = Object.keys(grid.spots).map((name) => tomdemo.findGridCells(grid.rows, name)[0]);
      const outside = [grid.path[0], ...spotCells].find(([x, y]) => x >= width || y >= height);
      if (outside) throw new Error(`That size would remove the start or the spot at [${outside.join(", ")}].`);
      grid.rows = Array.from({ length: height }, (_, y) => (grid.rows[y] ?? "").padEnd(width, ".").slice(0, width));
      repairPath(grid);
    },
  };
})();
