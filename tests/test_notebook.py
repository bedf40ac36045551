from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


def test_the_walkthrough_stores_no_output_and_recovers_the_diamond():
    notebook = nbformat.read(ROOT / "docs/walkthrough.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": ROOT}}).execute()
    outputs = [output for cell in code for output in cell.outputs]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Z1 → Z2, Z1 → Z3, Z2 → Z4, Z3 → Z4" in printed
    assert "Identified: latents. Wrong edges: 0." in printed
    assert sum("application/vnd.plotly.v1+json" in output.get("data", {}) for output in outputs) == 10
