import pytest
import torch

from mogao import MogaoError
from mogao.models.stored import load_tensors, save_tensors


@pytest.mark.parametrize("name", ["a.mogao", "caf\udce9/\udcff.mogao"])
def test_any_name_gives_back_what_was_saved(tmp_path, name):
    tensors = {"empty": torch.zeros(0, 3), "half": torch.arange(6).reshape(2, 3).half(), "scalar": torch.tensor(7)}
    save_tensors(tmp_path / name, "style", 1, tensors, {"name": name})
    loaded, header = load_tensors(tmp_path / name, "style", 1)
    torch.testing.assert_close(loaded, tensors, rtol=0, atol=0)
    assert header == {"kind": "style", "format": 1, "name": name}


def test_no_beginning_of_a_file_passes_for_the_whole(tmp_path):
    save_tensors(path := tmp_path / "a.mogao", "style", 1, {"a": torch.ones(4)}, {})
    data = path.read_bytes()
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(MogaoError, match="cut off"):
            load_tensors(path, "style", 1)
