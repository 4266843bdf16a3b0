// Light or dark: the system's choice, until the button is pressed.

const system = matchMedia("(prefers-color-scheme: dark)");
const button = document.getElementById("theme");
const other = () => ((localStorage.getItem("esir.theme") ?? (system.matches && "dark")) === "dark" ? "light" : "dark");

function show() {
  document.documentElement.dataset.theme = localStorage.getItem("esir.theme") ?? "";
  button.textContent = other() === "dark" ? "Dark theme" : "Light theme";
}

button.addEventListener("click", () => {
  localStorage.setItem("esir.theme", other());
  show();
});
system.addEventListener("change", show);
show();
