import pytest
import torch

from mogao.models.dh_mamba import DhMamba, DhMambaConfig
from mogao.training.muon import Muon
from mogao.training.optimizers import build_optimizers
from mogao.training.recipe import Optimization


@pytest.mark.parametrize("shape", [(24, 5, 3, 3), (40, 18)])
def test_muon_is_pytorchs_on_the_flattened_weight(shape):
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for _ in range(2)]
    theirs = [x.detach().flatten(1).clone().requires_grad_() for x in ours]
    muon = Muon(ours, 0.9, 0.1, torch.float32)
    muon.param_groups[0]["lr"] = 0.1
    reference = torch.optim.Muon(theirs, 0.1, 0.1, 0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn(shape)
            b.grad = a.grad.flatten(1).clone()
        muon.step()
        reference.step()
    torch.testing.assert_close([x.flatten(1) for x in ours], theirs, rtol=0, atol=4e-3)  # theirs is in bfloat16


@pytest.mark.parametrize("name", ["adamw", "muon"])
def test_each_weight_has_one_optimizer_and_the_scans_constants_do_not_decay(name):
    network = DhMamba(DhMambaConfig(dims=[20], depths=[1], decoder_depths=[1]))
    optimizers = build_optimizers(network, Optimization(name=name, weight_decay=0.1), torch.float32).values()
    decays = [(id(p), group["weight_decay"]) for o in optimizers for group in o.param_groups for p in group["params"]]
    assert sorted(key for key, _ in decays) == sorted(map(id, network.parameters()))
    mixer = network.levels[0].cross.mixer
    assert [dict(decays)[id(p)] for p in (mixer.A_log, mixer.D, mixer.norm.weight, mixer.out.weight)] == [0, 0, 0, 0.1]
