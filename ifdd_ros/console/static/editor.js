// Moves, adds or removes a post. Nothing is ordered until the operator confirms it.
"use strict";

const editor = (() => {
  const form = byId("editor"), input = form.elements, outcome = byId("outcome");
  let draft = null, previews = 0, turn = Promise.resolve();

  const fields = () => ({
    order: "post",
    name: input.name.value.trim(),
    position: [input.east, input.north, input.height].map((one) => one.valueAsNumber),
    radius: input.radius.valueAsNumber,
    worth: input.worth.valueAsNumber,
    via: input.via.value || null,
  });

  function preview() {
    const mine = ++previews, known = siteMap.now.posts.some((one) => one.name === fields().name);
    input.name.setCustomValidity(known && !input.name.readOnly ? "A post has that name already." : "");
    if (!form.checkValidity()) return void (outcome.textContent = form.querySelector("input:invalid").validationMessage);
    draft.setLatLng(siteMap.place(fields().position));
    outcome.textContent = "Working out the coverage…";
    // One at a time, and none for a place that the post has already left.
    turn = turn.then(async () => {
      if (mine !== previews) return;
      const { text } = await post("preview", fields(), 180).catch(() => ({ text: "No forecast: the connection was lost." }));
      if (mine === previews) outcome.textContent = text;
    });
  }

  function moveTo(at) {
    [input.east.value, input.north.value] = at.map((metres) => +metres.toFixed(1));
    preview();
  }

  function close() {
    form.hidden = true;
    draft?.remove();
  }

  function open(one, at = one.at.slice(0, 2), isNew = false) {
    close();
    const others = siteMap.now.posts.filter((other) => other.name !== one.name);
    input.via.replaceChildren(new Option("none", ""), ...others.map(({ name }) => new Option(name, name)));
    const values = { name: one.name, height: one.at[2], radius: one.radius, worth: one.worth, via: one.via ?? "" };
    for (const [name, value] of Object.entries(values)) input[name].value = value;
    input.name.readOnly = !isNew;
    input.remove.hidden = isNew;
    draft = siteMap.pin("post", at, { draggable: true, zIndexOffset: 2000 }).say(["", ""], "draft").addTo(siteMap.map);
    draft.on("dragend", () => moveTo(siteMap.metres(draft.getLatLng())));
    form.hidden = false;
    moveTo(at);
    form.scrollIntoView({ block: "nearest" });
  }

  byId("add-post").onclick = () => {
    const { posts } = siteMap.now;
    let number = posts.length + 1;
    while (posts.some((one) => one.name === `post ${number}`)) number++;
    const fresh = { ...posts[0], name: `post ${number}`, worth: 1, via: null };
    open(fresh, siteMap.metres(siteMap.map.getCenter()), true);
  };
  siteMap.map.on("click", ({ latlng }) => form.hidden || moveTo(siteMap.metres(latlng)));
  byId("posts").onclick = ({ target }) => {
    const one = siteMap.now.posts.find(({ name }) => name === target.dataset.edit);
    if (one) open(one);
  };
  form.onchange = preview;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (await order(fields())) close();
  };
  input.remove.onclick = async () => {
    const { name } = fields();
    if ((await confirmed(`Stop watching ${name}?`, "Remove")) && (await order({ order: "remove_post", name }))) close();
  };
  input.cancel.onclick = close;
  return { open };
})();
