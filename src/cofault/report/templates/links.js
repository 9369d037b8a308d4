// In a notebook's frame, a link to "#place" would load the notebook itself.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && location.protocol === "about:") {
    event.preventDefault();
    document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
  }
});

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
