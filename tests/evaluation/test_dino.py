import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file

from mogao import MogaoError
from mogao.evaluation.dino import TAPS, Dino
from mogao.evaluation.pretrained import standardized

BLOCK = {"norm1": "norm1", "norm2": "norm2", "mlp.fc1": "mlp.fc1", "mlp.fc2": "mlp.fc2"}


@pytest.mark.hub
def test_the_features_are_those_of_timms_transformer(peers):
    given = load_file(hf_hub_download("facebook/dinov2-small", "model.safetensors"))
    state = {"cls_token": given["embeddings.cls_token"], "pos_embed": given["embeddings.position_embeddings"]}
    for kind in "weight", "bias":
        state[f"patch_embed.proj.{kind}"] = given[f"embeddings.patch_embeddings.projection.{kind}"]
        state[f"norm.{kind}"] = given[f"layernorm.{kind}"]
        for i in range(12):
            ours, theirs = f"encoder.layer.{i}", f"blocks.{i}"
            names = BLOCK | {"attn.proj": "attention.output.dense"}
            state |= {f"{theirs}.{a}.{kind}": given[f"{ours}.{b}.{kind}"] for a, b in names.items()}
            parts = [given[f"{ours}.attention.attention.{part}.{kind}"] for part in ("query", "key", "value")]
            state[f"{theirs}.attn.qkv.{kind}"] = torch.cat(parts)
            state |= {f"{theirs}.ls{n}.gamma": given[f"{ours}.layer_scale{n}.lambda1"] for n in (1, 2)}
    reference = peers.timm.create_model("vit_small_patch14_dinov2").eval()
    reference.load_state_dict(state)
    picture = torch.rand(1, 3, 518, 518, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        wanted = reference.forward_intermediates(standardized(picture), list(TAPS), intermediates_only=True)
        torch.testing.assert_close(Dino()(picture), wanted, atol=2e-3, rtol=1e-3)


def test_another_networks_file_is_refused(tmp_path):
    save_file({"embeddings.cls_token": torch.zeros(1, 1, 768)}, tmp_path / "dinov2.safetensors")
    with pytest.raises(MogaoError, match="does not hold the weights of facebook/dinov2-small"):
        Dino(tmp_path)
