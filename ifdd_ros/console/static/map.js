// The map. It is given metres east and north, and every name goes in as text.
"use strict";

const siteMap = (() => {
  const still = { zoomAnimation: false, fadeAnimation: false, markerZoomAnimation: false };
  const map = L.map("map", { ...still, attributionControl: false, zoomSnap: 0.25, maxZoom: 24 });
  const [grid, ground] = [L.layerGroup().addTo(map), L.layerGroup().addTo(map)];
  const drawn = { posts: new Map(), aircraft: new Map() };
  const now = { site: null, posts: [], aircraft: [] };
  const ROOM_FOR_A_PIN = 16000; // square pixels, with less than which labels are shortened
  let tiles = null;

  const place = ([east, north]) => {
    const { origin, degrees } = now.site;
    return L.latLng(origin[0] + north * degrees[0], origin[1] + east * degrees[1]);
  };
  const metres = ({ lat, lng }) => {
    const { origin, degrees } = now.site;
    return [(lng - origin[1]) / degrees[1], (lat - origin[0]) / degrees[0]];
  };
  const line = (points, className) => L.polyline(points.map(place), { className, interactive: false });

  function pin(kind, at, options = {}) {
    const html = document.createElement("div");
    html.innerHTML = "<i></i><span><b></b> <em></em></span>";
    const icon = L.divIcon({ className: `pin ${kind}`, html, iconSize: [0, 0] });
    const marker = L.marker(place(at), { icon, keyboard: false, ...options });
    marker.say = (parts, state = "") => {
      [...html.lastChild.children].forEach((part, index) => {
        if (part.textContent !== parts[index]) part.textContent = parts[index];
      });
      if (html.className !== state) html.className = state;
      return marker;
    };
    return Object.assign(marker, { dot: html.firstChild, label: html.lastChild });
  }

  function drawGrid() {
    const bounds = map.getBounds();
    const [[west, south], [east, north]] = [bounds.getSouthWest(), bounds.getNorthEast()].map(metres);
    const least = (60 * (east - west)) / Math.max(map.getSize().x, 1);
    const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
    const lines = [];
    for (let x = Math.ceil(west / step) * step; x < east; x += step) lines.push([[x, south], [x, north]]);
    for (let y = Math.ceil(south / step) * step; y < north; y += step) lines.push([[west, y], [east, y]]);
    const ruled = L.polyline(lines.map((ends) => ends.map(place)), { className: "grid", interactive: false });
    grid.clearLayers().addLayer(ruled);
    ruled.bringToBack();
    const ceiling = now.site.ceiling === null ? "" : ` · ceiling ${now.site.ceiling} m`;
    byId("scale").textContent = `North is up · grid ${step >= 1000 ? `${step / 1000} km` : `${step} m`}${ceiling}`;
  }

  function drawSite() {
    const { pads, fence, keep_out, edges, zooms } = now.site;
    ground.clearLayers();
    const area = (points, className) => L.polygon(points.map(place), { className, interactive: false });
    if (fence) ground.addLayer(area(fence, "fence"));
    for (const points of keep_out) ground.addLayer(area(points, "keep-out"));
    for (const ends of edges) ground.addLayer(line(ends, "edge"));
    for (const at of pads) ground.addLayer(pin("pad", at, { interactive: false, zIndexOffset: -2000 }));
    tiles?.remove();
    const levels = zooms && { minNativeZoom: zooms[0], maxNativeZoom: zooms[1], minZoom: zooms[0] - 2, maxZoom: 24 };
    tiles = levels && L.tileLayer(address("tiles/{z}/{x}/{y}"), levels).addTo(map);
  }

  // Keeps one set of layers for each name in `items`, and redraws only those that changed.
  function keep(kind, make, update) {
    const names = new Set(now[kind].map((item) => item.name));
    for (const [name, one] of drawn[kind])
      if (!names.has(name)) {
        one.layers.forEach((layer) => layer.remove());
        drawn[kind].delete(name);
      }
    for (const item of now[kind]) {
      if (!drawn[kind].has(item.name))
        drawn[kind].set(item.name, { layers: make(item).map((layer) => layer.addTo(map)) });
      const one = drawn[kind].get(item.name), text = JSON.stringify(item);
      if (one.text !== text) update(item, ...one.layers);
      one.text = text;
    }
  }

  const mayMove = ({ movable }) => movable && "operator" in document.body.dataset;

  function makePost(item) {
    const { name, at } = item, draggable = mayMove(item);
    const marker = pin("post", at, { draggable, zIndexOffset: -1000 });
    const current = () => now.posts.find((one) => one.name === name);
    if (draggable) {
      marker.on("click", () => editor.open(current()));
      marker.on("dragstart", () => (marker.held = true));
      marker.on("dragend", () => {
        editor.open(current(), metres(marker.getLatLng()));
        marker.held = false;
        marker.setLatLng(place(current().at)); // it has not moved until the server says so
      });
    }
    return [marker, L.circle(place(at), { radius: 1, interactive: false }), line([], "via")];
  }

  function updatePost({ at, radius, label, state, via_at }, marker, circle, via) {
    if (!marker.held) marker.setLatLng(place(at));
    marker.say(label, state);
    circle.setLatLng(place(at)).setRadius(radius).getElement().setAttribute("class", `zone ${state}`);
    via.setLatLngs(via_at ? [at, via_at].map(place) : []);
  }

  function makeAircraft({ name, at }) {
    const marker = pin("aircraft", at).on("click", () => {
      const row = byId(`aircraft-${name}`);
      row.open = true;
      row.scrollIntoView({ block: "nearest" });
    });
    return [marker, line([], "route")];
  }

  function updateAircraft({ at, label, state, route }, marker, way) {
    const [east, north] = route.find((point) => Math.hypot(point[0] - at[0], point[1] - at[1]) > 5) ?? [];
    marker.setLatLng(place(at)).say(label, east === undefined ? state : `${state} heading`);
    marker.dot.style.rotate = east === undefined ? "" : `${Math.atan2(east - at[0], north - at[1])}rad`;
    way.setLatLngs(route.length ? [at, ...route].map(place) : []);
  }

  // Trouble is labelled first, and aircraft on the ground last.
  const rank = ({ state, airborne }) => (state.includes("bad") ? 0 : airborne === undefined ? 1 : airborne ? 2 : 3);

  // Each label keeps its spot by its pin, or takes a free one. If there is none, zooming in shows it.
  function placeLabels() {
    const size = map.getSize(), frame = byId("map").getBoundingClientRect();
    const pins = ["posts", "aircraft"]
      .flatMap((kind) => now[kind].map((item) => [item, drawn[kind].get(item.name)?.layers[0]]))
      .filter(([, marker]) => marker)
      .map(([item, marker]) => ({ marker, rank: rank(item), ...map.latLngToContainerPoint(marker.getLatLng()) }))
      .sort((a, b) => a.rank - b.rank);
    const inView = pins.filter(({ x, y }) => x >= 0 && y >= 0 && x <= size.x && y <= size.y);
    byId("map").classList.toggle("crowded", inView.length * ROOM_FOR_A_PIN > size.x * size.y);
    const widths = pins.map(({ marker }) => marker.label.offsetWidth);
    const taken = inView.map(({ x, y }) => [x - 12, y - 12, x + 12, y + 12]);
    for (const tool of document.querySelectorAll("#tools, #scale, .leaflet-bar")) {
      const { left, top, right, bottom } = tool.getBoundingClientRect();
      taken.push([left - frame.x, top - frame.y, right - frame.x, bottom - frame.y]);
    }
    const free = ([a, b, c, d]) =>
      a >= 0 && b >= 0 && c <= size.x && d <= size.y &&
      !taken.some(([e, f, g, h]) => a < g && e < c && b < h && f < d);
    pins.forEach(({ marker, x, y }, index) => {
      const width = widths[index], row = (dy) => [-width / 2, -12, 12 - width].map((dx) => [dx, dy]);
      const near = [...row(-37), ...row(17), [17, -10], [-17 - width, -10]];
      const spots = [...near, ...row(-60), ...row(40)];
      const box = ([dx, dy]) => [x + dx - 1, y + dy - 1, x + dx + width + 1, y + dy + 21];
      if (!(near[marker.spot] && free(box(near[marker.spot])))) marker.spot = spots.findIndex((one) => free(box(one)));
      const spot = spots[marker.spot], [dx, dy] = spot ?? [0, -10], { style, parentNode } = marker.label;
      if (spot) taken.push(box(spot));
      style.visibility = spot ? "visible" : "hidden";
      style.translate = `${dx}px ${dy}px`;
      parentNode.style.setProperty("--stalk", dy + 10);
    });
  }

  function fit(points) {
    const margin = Math.min(60, map.getSize().x / 10);
    map.fitBounds(points.map(place), { paddingTopLeft: [margin, 60], paddingBottomRight: [margin, 44], maxZoom: 21, animate: false });
  }
  const fitSite = () => fit([...now.site.pads, ...now.posts.map((one) => one.at), ...(now.site.fence ?? [])]);

  function show(layers) {
    const frame = ({ site }) => JSON.stringify([site?.origin, site?.pads]), before = frame(now);
    Object.assign(now, layers);
    if (!now.site || !Object.keys(layers).length) return;
    if (frame(now) !== before) {
      for (const one of [...drawn.posts.values(), ...drawn.aircraft.values()]) one.text = "";
      fitSite();
    }
    if (layers.site) drawSite();
    byId("add-post").hidden = !now.posts.some(mayMove);
    keep("posts", makePost, updatePost);
    keep("aircraft", makeAircraft, updateAircraft);
    placeLabels();
  }

  map.on("moveend", () => (drawGrid(), placeLabels()));
  new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));
  byId("fit-site").onclick = fitSite;
  byId("fit-pads").onclick = () => fit(now.site.pads.length ? now.site.pads : [now.posts[0].at]);
  return { map, now, show, place, metres, pin };
})();
