// Whatever comes from the server enters the page as text, never as markup.
export const $ = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

export function button(label, onclick) {
  return Object.assign(element("button", "", label), { type: "button", onclick });
}

// count gives "1 row" or "1,200 rows".
export function count(n, noun) {
  const number = n.toLocaleString("en-US");
  return noun ? `${number} ${noun}${n === 1 ? "" : "s"}` : number;
}

// setText leaves unchanged text alone, so that it can be selected.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// updateList keeps the items that stay, so that a click or the focus is not lost to a refresh.
export function updateList(list, entries, create, update) {
  const names = entries.map((entry) => entry.name);
  if (list.dataset.names !== names.join()) {
    list.dataset.names = names.join();
    list.replaceChildren(...names.map(create));
  }
  entries.forEach((entry, i) => update(list.children[i], entry));
}

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}
