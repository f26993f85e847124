// The graph is drawn from the table under it, so the two cannot differ.
const container = document.getElementById("graph");
const nodes = new Map();
const edges = [];
for (const row of document.querySelectorAll("#links tbody tr")) {
  const [from, claim, to] = row.querySelectorAll("a");
  const { source, target, status } = row.dataset;
  nodes.set(source, { data: { id: source, label: from.textContent, href: from.href } });
  nodes.set(target, { data: { id: target, label: to.textContent, href: to.href } });
  const relation = claim.textContent;
  edges.push({ data: { source, target, status, relation, label: `${relation}\n${status}`, href: claim.href } });
}

const ink = "#1f4e5f";
const graph = cytoscape({
  container,
  elements: [...nodes.values(), ...edges],
  layout: { name: "dagre", rankDir: container.clientWidth < 600 ? "TB" : "LR", rankSep: 95, nodeSep: 35, padding: 16 },
  maxZoom: 1.4,
  userZoomingEnabled: false,
  style: [
    {
      selector: "node",
      style: {
        label: "data(label)", shape: "round-rectangle", width: 112, height: 54, "font-size": 14,
        "text-wrap": "wrap", "text-max-width": 104, "text-valign": "center",
        "background-color": "#eef4f5", "border-width": 1, "border-color": ink,
      },
    },
    { selector: `#${container.dataset.centre}`, style: { "border-width": 3, "font-weight": "bold" } },
    {
      selector: "edge",
      style: {
        label: "data(label)", "curve-style": "bezier", width: 2, "font-size": 12, "text-wrap": "wrap",
        "line-color": ink, "target-arrow-color": ink, "source-arrow-color": ink, "target-arrow-shape": "vee",
        "text-background-color": "#fff", "text-background-opacity": 1, "text-background-padding": 2,
      },
    },
    { selector: 'edge[relation = "causes"]', style: { "target-arrow-shape": "triangle" } },
    { selector: 'edge[relation = "requires"]', style: { "target-arrow-shape": "diamond" } },
    { selector: 'edge[relation = "contradicts"]', style: { "target-arrow-shape": "tee", "source-arrow-shape": "tee" } },
    { selector: 'edge[status = "proposed"]', style: { "line-style": "dashed" } },
    { selector: 'edge[status = "disputed"]', style: { "line-style": "dotted", color: "#9a3412", "font-weight": "bold" } },
  ],
});
graph.on("tap", "node, edge", (event) => location.assign(event.target.data("href")));
// Zooming starts once the graph is touched, so that it does not catch a scroll down the page.
graph.on("tapstart", () => graph.userZoomingEnabled(true));
