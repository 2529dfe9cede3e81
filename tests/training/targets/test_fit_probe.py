import csv

import numpy as np
import pytest
from safetensors import safe_open

from mogao.errors import MogaoError
from mogao.models.network import CLASSES
from mogao.storage import file_hash
from mogao.training.targets.classes import PROBE, unit_vectors
from mogao.training.targets.features import Dinov2
from mogao.training.targets.fit_probe import examples, fit_probe
from mogao.training.targets.teacher import write_entry


def test_three_points_teach_the_classes_of_a_whole_photo(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.ones((6, 10), int)
    truth[3:, :5], truth[3:, 5:] = CLASSES.index("water"), CLASSES.index("hair")
    features = (rng.normal(0, 9, (len(CLASSES), 64))[truth] + rng.normal(0, 2, (6, 10, 64))).astype(np.int8)
    (tmp_path / "a.jpg").write_text("only its hash is read")
    (tmp_path / "points.csv").write_text("photo,x,y,class\na.jpg,.5,.1,sky\na.jpg,.1,.9,water\na.jpg,.9,.6,hair\n")
    with pytest.raises(MogaoError, match="has no labels"):
        examples(tmp_path / "points.csv", tmp_path, tmp_path)
    write_entry(Dinov2().entry(tmp_path, file_hash(tmp_path / "a.jpg")), {"features": features})
    probe = fit_probe(*examples(tmp_path / "points.csv", tmp_path, tmp_path))
    assert ((unit_vectors(features) @ probe["weight"].numpy().T + probe["bias"].numpy()).argmax(2) == truth).all()


def test_the_shipped_probe_and_its_points_have_todays_classes():
    with safe_open(PROBE, "np") as file:
        assert tuple(file.metadata()["classes"].split()) == CLASSES
    assert {row["class"] for row in csv.DictReader(PROBE.with_suffix(".csv").read_text().splitlines())} == set(CLASSES)
