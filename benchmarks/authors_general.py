"""Adapters for GSCALE-I in the authors' checkout. As a script, it runs their MLP pipeline in a folder.

Their folders each have a module called `utils`, so the two methods cannot share a process.
"""

import runpy
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from authors import as_columns, load_lscale_i

from crl_core.arrays import Array

RECORD = "pipeline.npz"


def glm_encoder(checkout: Path, samples: Array, between: Array, latents: Array) -> tuple[Array, float]:
    """GSCALE-I-GLM at its defaults: the encoder of arctanh(X), and CPU seconds. It only logs `latents`."""
    load_lscale_i(checkout)  # makes their `utils` importable
    sys.path.append(str(checkout.resolve() / "GSCALE-I-GLM"))
    torch, method = import_module("torch"), import_module("g_scale_i_algos").g_scale_i_glm_tanh
    torch.manual_seed(0)
    torch.set_num_threads(1)
    differences, points, truth = (torch.tensor(as_columns(a)).float() for a in (between, samples, latents))
    start = time.process_time()
    decoder = method(samples.shape[1], len(between), len(samples), differences, points, zs_obs=truth)
    return np.linalg.pinv(decoder.detach().numpy()), time.process_time() - start


def mlp_pipeline(checkout: Path, folder: Path) -> None:
    """The three scripts of `run_once.sh`, seeded and on one thread. Generating the data is not timed."""
    scripts, torch = checkout / "GSCALE-I-MLP", import_module("torch")
    sys.path.insert(0, str(scripts))
    torch.manual_seed(0)
    torch.set_num_threads(1)

    def run(script: str, *options: str) -> dict[str, Any]:
        with patch("sys.argv", [script, "-d", str(folder), *options]), patch("torch.set_num_threads"):
            return runpy.run_path(str(scripts / script), run_name="__main__")

    with patch("numpy.random.default_rng", return_value=np.random.default_rng(0)):
        world = run("generate_data.py")
    data = {"samples": world["x_samples"], "latents": world["z_samples"][0], "graph": world["scm"].adj_mat}
    np.savez(folder / "world.npz", **data)
    start = time.process_time()
    run("run_score_diff.py", "--device", "cpu")
    network = run("run_gscalei.py", "--device", "cpu")["DenseAutoencoderTanh"](world["d"], world["n"])
    seconds = time.process_time() - start
    network.load_state_dict(torch.load(folder / "gscalei.pth", weights_only=True))
    estimate = network.encoder(torch.tensor(data["samples"][0]).float()).detach().numpy()
    np.savez(folder / RECORD, estimate=estimate, seconds=seconds)


if __name__ == "__main__":
    mlp_pipeline(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
